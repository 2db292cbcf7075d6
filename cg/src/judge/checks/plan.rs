//! Which checks a stop calls for, and in which checkouts.

use super::known_break;
use crate::judge::{Case, Extent, Means, Subject};
use crate::runs::{Catalogue, Check, Origin, Series, Trial, TrialResult, found};
use crate::session::Tracked;
use crate::workspace::snapshot::{Checkout, Difference, Snapshots, State};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Default)]
pub struct Plan {
    /// The snapshot that stands for "before", if there is one.
    pub since: Option<usize>,
    pub(super) checkouts: Vec<DueIn>,
}

/// What is due in one checkout.
pub(super) struct DueIn {
    pub root: PathBuf,
    /// `None` if no snapshot is from before the work.
    pub checkout: Option<Checkout>,
    /// In the order in which they are run.
    pub checks: Vec<Check>,
    /// All the builds there, due or not.
    pub builds: Vec<Check>,
    /// The checks that the work has taken away.
    pub lost: Vec<Trial>,
    pub has_changes: bool,
}

impl Plan {
    /// Whether it is worth a look at the files to find out.
    pub fn may_be_needed(case: &Case) -> bool {
        case.subject == Subject::Branch
            || case.ledger.may_have_written_this_turn()
            || case.owed.is_some()
            || !case.unchecked.keys.is_empty()
            || case.unchecked.since.is_some()
            || case.findings.proved().next().is_some()
    }

    pub fn of(case: &Case, means: &dyn Means, catalogue: &Catalogue, snapshots: Option<&Arc<Snapshots>>) -> Plan {
        let snapshots = snapshots.filter(|all| all.marks.len() > 1);
        let since = snapshots.map(|all| case.unchecked.since.unwrap_or(usize::MAX).min(all.start_of_turn()));
        let workspace = case.workspace().unwrap_or_default();
        let watched = snapshots.map(|all| all.checkouts(&case.project)).unwrap_or_default();
        let is_unwatched = watched.iter().all(|checkout| checkout.root != workspace) && Plan::may_be_needed(case);
        let roots = watched.into_iter().map(|checkout| (checkout.root.clone(), Some(checkout)));
        let planner = Planner { case, means, catalogue, since: since.unwrap_or(0), workspace: &workspace };
        let checkouts = roots.chain(is_unwatched.then(|| (workspace.clone(), None)));
        Plan { since, checkouts: checkouts.filter_map(|(root, checkout)| planner.due_in(root, checkout)).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.checkouts.is_empty()
    }
}

struct Planner<'a> {
    case: &'a Case,
    means: &'a dyn Means,
    catalogue: &'a Catalogue,
    since: usize,
    /// The checkout that the agent stands in.
    workspace: &'a Path,
}

impl Planner<'_> {
    fn due_in(&self, root: PathBuf, checkout: Option<Checkout>) -> Option<DueIn> {
        let Planner { case, means, .. } = *self;
        let is_elsewhere = root != self.workspace;
        let differences = checkout.as_ref().map(|checkout| checkout.differences_since(self.since));
        // In another checkout, other people are at work.
        let has_changes = match &differences {
            Some(all) => all.iter().any(|file| !is_elsewhere || file.may_be_agents),
            None => case.ledger.calls_this_turn().any(|call| call.writes_widely || call.edits_work()),
        };
        if !has_changes && case.unchecked.keys.is_empty() && case.findings.proved().next().is_none() {
            return None;
        }
        let changed = Changed { checkout: checkout.as_ref(), differences: differences.as_deref() };
        let find = || found::checks(&root, checkout.as_ref());
        let mut checks = self.catalogue.in_force(means.settings(), &case.project, &root, find);
        let mut lost = self.no_longer_found(&root, &checks, &changed);
        // Nobody has asked for a learned check, so one that cannot be had is missed only at the stop that lost it.
        // A set one is lost only if its settings have changed too, which count from the next prompt on.
        let has_new_settings = changed.paths().any(|path| path.ends_with(".correctionguy.toml"));
        let is_lost = |check: &mut Check| match check.origin {
            Origin::Learned => !check.lost_files().is_empty(),
            Origin::Project(_) if has_new_settings => check.lost_files().iter().any(|path| changed.has_removed(path)),
            _ => false,
        };
        for check in checks.extract_if(.., is_lost) {
            let is_news = check.lost_files().iter().any(|path| changed.has_removed(path));
            lost.extend(is_news.then(|| {
                Trial::not_run(check, TrialResult::NotRun("was not run, since a file that it names is gone".into()))
            }));
        }
        checks.retain(|check| check.is_set() || means.rulebook(case).allows(check));
        checks
            .iter_mut()
            .chain(lost.iter_mut().map(|trial| &mut trial.check))
            .for_each(|check| check.is_elsewhere = is_elsewhere);
        Series::put_in_order(&mut checks);
        let is_touched = |check: &Check| !check.is_inner || changed.touches(&root.join(&check.folder));
        let is_owed = |check: &Check| {
            case.unchecked.keys.contains(&check.key()) || known_break(case, check).is_some_and(Tracked::is_open)
        };
        let builds =
            checks.iter().filter(|check| check.is_build() && (is_touched(check) || is_owed(check))).cloned().collect();
        checks.retain(|check| (has_changes && is_touched(check) && case.extent != Extent::Proofs) || is_owed(check));
        (!checks.is_empty() || !lost.is_empty()).then_some(DueIn { root, checkout, checks, builds, lost, has_changes })
    }

    /// The found checks that this turn has taken out of the project's files, with nothing of their kind in their place.
    fn no_longer_found(&self, root: &Path, in_force: &[Check], changed: &Changed) -> Vec<Trial> {
        let earlier = changed.earlier_manifests();
        if earlier.is_empty() {
            return Vec::new();
        }
        let find = || found::checks_with(root, changed.checkout, &earlier);
        let mut gone = self.catalogue.in_force(self.means.settings(), &self.case.project, root, find);
        gone.retain(|check| {
            check.is_found()
                && !in_force.iter().any(|other| other.folder == check.folder && other.kinds() == check.kinds())
        });
        let result = || TrialResult::NotRun("is no longer in the project's files".into());
        gone.into_iter().map(|check| Trial::not_run(check, result())).collect()
    }
}

/// What the work has changed in a checkout, where that is known.
struct Changed<'a> {
    checkout: Option<&'a Checkout>,
    differences: Option<&'a [Difference]>,
}

impl Changed<'_> {
    fn all(&self) -> impl Iterator<Item = (PathBuf, &Difference)> {
        self.differences.into_iter().flatten().filter_map(|file| Some((self.checkout?.path(&file.name), file)))
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.all().map(|(path, _)| path)
    }

    /// What the changed files that declare checks held before.
    fn earlier_manifests(&self) -> found::Earlier {
        let earlier = |(path, file): (PathBuf, &Difference)| {
            let State::File(then) = file.then else { return Some((path, None)) };
            let read = self.checkout?.snapshots.read([(&file.name, then.id, then.kept)]);
            Some((path, Some(crate::decode::lines(read.get(&then.id)?))))
        };
        self.all().filter(|(path, _)| found::is_manifest(path)).filter_map(earlier).collect()
    }

    fn touches(&self, folder: &Path) -> bool {
        self.paths().any(|path| path.starts_with(folder))
    }

    fn has_removed(&self, lost: &Path) -> bool {
        self.all().any(|(path, file)| matches!(file.now, State::Absent) && path.starts_with(lost))
    }
}
