//! All that a judgement may do to the world: look at the files, run the checks and ask a model.

use super::{Case, Files, Subject};
use crate::config::Settings;
use crate::memory::rules::Rulebook;
use crate::model::{self, Purpose, Reviewer};
use crate::paths::Home;
use crate::runs::Catalogue;
use crate::session::{Session, SnapshotContext};
use crate::tools::{Before, View};
use crate::workspace::{Work, snapshot::Snapshots};
use std::sync::Arc;

/// What differs between a hook, a worker and `cg review`.
pub trait Means {
    fn home(&self) -> &Home;

    fn settings(&self) -> &Settings;

    /// The hooks' own record, if they have followed the session.
    fn session(&self) -> Option<&Session>;

    /// The snapshots of [`Files::Saved`], if the caller still has them in memory.
    fn fresh_snapshots(&mut self) -> Option<Snapshots>;

    /// The project's checks. `None` if nothing at all is to be run.
    fn catalogue(&mut self, case: &Case) -> Option<Catalogue>;

    /// Whether the judge may go on to the runs and the review now. It asks once, before either begins, and says
    /// which snapshot the runs are to be compared with.
    fn may_take_time(&mut self, since: Option<usize>) -> bool;

    /// Whether a host waits for the judgement, and ends it if it takes too long.
    fn is_awaited(&self) -> bool;

    /// The reviewers to ask now, in order, with one call counted against the budget.
    fn reviewers(&mut self, purpose: Purpose) -> Vec<Reviewer>;

    /// Counts one more model call against the budget, if there is room for it.
    fn pay(&self) -> bool;
}

impl dyn Means + '_ {
    pub(super) fn has_reviewer(&self, case: &Case) -> bool {
        !model::chain(self.settings(), case.host, case.purpose()).is_empty()
    }

    pub(super) fn rulebook<'a>(&'a self, case: &'a Case) -> Rulebook<'a> {
        Rulebook { home: self.home(), settings: self.settings(), project: &case.project }
    }

    /// The snapshots up to the stop that is judged. Its work takes in the turns whose review is owed.
    pub(super) fn snapshots(&mut self, case: &Case) -> Option<Arc<Snapshots>> {
        let mut snapshots = self.snapshots_of_turn(case)?;
        snapshots.first_turn = case.owed.map(|owed| owed.prompts);
        Some(Arc::new(snapshots))
    }

    /// The same, with this turn alone as the work.
    pub(super) fn snapshots_of_turn(&mut self, case: &Case) -> Option<Snapshots> {
        self.fresh_snapshots().or_else(|| match &case.files {
            Files::Saved(mark) => {
                let mut saved = self.session()?.snapshots(&case.project);
                saved.rewind_to(*mark);
                Some(saved)
            }
            Files::Live => self.context(case).look(),
            Files::Since(commit) => Snapshots::since_commit(&case.project.root, commit, self.home().root()).ok(),
            Files::Recorded => None,
        })
    }

    /// The files that a reviewer may see. `None` where the disk holds others than those of the work, or the user's home.
    pub(super) fn view(&self, case: &Case, snapshots: Option<Arc<Snapshots>>) -> Option<View> {
        let has_files = case.files != Files::Recorded || case.subject == Subject::Running;
        let root = case.workspace().filter(|_| has_files && !case.project.holds_home())?;
        let snapshots = snapshots.filter(|all| all.marks.len() > 1);
        let before = match (&snapshots, &case.files) {
            (_, Files::Since(commit)) => Before::Commit(commit.clone()),
            (Some(all), _) => Before::Snapshot(all.start_of_turn()),
            (None, _) => Before::Unknown,
        };
        Some(View::new(&root, &case.project, snapshots, before, self.home()))
    }

    /// The agent's diff, and what else has changed.
    pub(super) fn work(&self, case: &Case, snapshots: Option<Arc<Snapshots>>) -> Work {
        match case.workspace().filter(|_| case.files != Files::Recorded) {
            Some(root) => self.context(case).work(snapshots, &root, case.sent_back.map(|earlier| earlier.mark)),
            None => Work::recorded_only(&case.ledger),
        }
    }

    pub(super) fn context<'a>(&'a self, case: &'a Case) -> SnapshotContext<'a> {
        let host = case.host.unwrap_or(crate::host::Host::Claude);
        SnapshotContext {
            home: self.home(),
            host,
            project: &case.project,
            ledger: &case.ledger,
            session: self.session(),
        }
    }
}
