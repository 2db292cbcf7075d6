//! The judge's means in a hook or a worker: the session's checks, its breaker and its budget.

use super::history::Entry;
use super::{Watch, breaker, runs};
use crate::config::Settings;
use crate::judge::{self, Case, Judgement, Means, Subject};
use crate::model::{Purpose, Reviewer};
use crate::paths::Home;
use crate::runs::Catalogue;
use crate::session::Session;
use crate::store::{Store, spool::InCaseOfKill};
use crate::workspace::snapshot::Snapshots;

struct Judging<'a> {
    watch: &'a mut Watch,
    entry: &'a Entry,
    snapshots: Option<Snapshots>,
    has_time: bool,
    /// The agent waits for this judgement, so Esc can cut it short.
    is_stop: bool,
    unfinished: Option<InCaseOfKill>,
}

/// Judges a case. `snapshots` are those just taken, and `has_time` is whether it may wait for runs and a model.
pub(super) fn judge(
    watch: &mut Watch,
    entry: &Entry,
    case: &Case,
    snapshots: Option<Snapshots>,
    has_time: bool,
) -> Judgement {
    let is_stop = case.subject == Subject::Turn;
    judge::stop(case, &mut Judging { watch, entry, snapshots, has_time, is_stop, unfinished: None })
}

impl Means for Judging<'_> {
    fn home(&self) -> &Home {
        &self.watch.home
    }

    fn settings(&self) -> &Settings {
        self.watch.settings()
    }

    fn session(&self) -> Option<&Session> {
        Some(&self.watch.session)
    }

    fn fresh_snapshots(&mut self) -> Option<Snapshots> {
        self.snapshots.take()
    }

    fn catalogue(&mut self, case: &Case) -> Option<Catalogue> {
        runs::learn(self.watch, &case.ledger)
    }

    /// What is owed is saved first, so that Esc, or a new prompt that overtakes a worker, loses nothing.
    fn may_take_time(&mut self, since: Option<usize>) -> bool {
        if self.has_time && self.is_stop {
            self.unfinished = self.entry.in_case_of_kill(self.watch);
            let noted = self.watch.update(|state| {
                state.owes_review = true;
                state.unchecked.since = since.or(state.unchecked.since);
            });
            noted.unwrap_or_else(|error| tracing::warn!("{error:#}"));
        }
        self.has_time
    }

    fn is_awaited(&self) -> bool {
        crate::lock_timeout::is_hook()
    }

    fn reviewers(&mut self, purpose: Purpose) -> Vec<Reviewer> {
        breaker::available(self.watch, purpose)
    }

    fn pay(&self) -> bool {
        Store::open_and_spend(self.home(), self.settings().max_calls_per_hour).unwrap_or(false)
    }
}
