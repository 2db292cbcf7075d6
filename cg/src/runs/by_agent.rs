//! What the agent's own runs say of a check.

use super::check::Check;
use crate::files;
use crate::ledger::{Call, Ledger, Outcome, Sighting};
use crate::project::Project;
use crate::workspace::snapshot::Checkout;

/// A file's time comes from a clock that ticks less often than the one which dates a call.
const TICK_MILLIS: i64 = 12;

pub struct AgentsRuns<'a> {
    project: &'a Project,
    all: Vec<&'a Call>,
    /// The calls since anyone's last change to the checkout, and since the agent's own.
    on_this_tree: Vec<&'a Call>,
    since_its_change: Vec<&'a Call>,
}

impl<'a> AgentsRuns<'a> {
    /// With no snapshots, the recorded edits stand in.
    pub fn new(ledger: &'a Ledger, project: &'a Project, checkout: Option<&Checkout>) -> AgentsRuns<'a> {
        let [anyones, agents] = checkout.map_or([None; 2], Checkout::last_changes);
        let all: Vec<_> = ledger.calls().map(|(.., call)| call).collect();
        // Only its time can place someone else's change among the calls.
        let is_unplaced = anyones.is_some_and(|time| anyones != agents && first_since(ledger, &all, time).is_none());
        let is_older =
            anyones.zip(all.first().and_then(|first| first.when.from)).is_some_and(|(time, first)| time < first);
        let on_this_tree = if is_unplaced && !is_older { Vec::new() } else { calls_since(ledger, &all, anyones) };
        AgentsRuns { project, on_this_tree, since_its_change: calls_since(ledger, &all, agents), all }
    }

    /// Whether an exit code shows that it has passed on these very files, after `builds` had. That spares a run.
    pub fn has_proved(&self, check: &Check, builds: &[&Check]) -> bool {
        // No snapshot shows what a later command has done to ignored files.
        let wanted = Call::of_command(&check.command, None);
        let is_part = |seen: &Sighting| wanted.sightings().any(|part| self.is_same(seen, &part, check));
        let ends_in_other_work = |call: &&Call| {
            call.sightings().filter(|seen| seen.works || is_part(seen)).last().is_some_and(|seen| !is_part(&seen))
        };
        let last_work = self.on_this_tree.iter().rposition(ends_in_other_work);
        self.in_order(&self.on_this_tree[last_work.map_or(0, |at| at + 1)..], check, builds, |seen| seen.is_firm)
    }

    /// Whether the agent has seen it pass since its last change, if only through a pipe. That overrules a stage.
    pub fn has_seen_pass(&self, check: &Check, builds: &[&Check]) -> bool {
        self.in_order(&self.since_its_change, check, builds, |seen| seen.outcome == Outcome::Passed)
    }

    /// Whether it has passed for the agent at any time.
    pub fn has_ever_seen_pass(&self, check: &Check) -> bool {
        self.all.iter().any(|call| self.in_order(&[call], check, &[], |seen| seen.outcome == Outcome::Passed))
    }

    /// Whether the agent has run it since its last change, however that ended.
    pub fn has_run(&self, check: &Check) -> bool {
        let seen: Vec<_> = self.since_its_change.iter().flat_map(|call| call.sightings()).collect();
        let wanted = Call::of_command(&check.command, None);
        let mut parts = wanted.sightings().peekable();
        parts.peek().is_some() && parts.all(|part| seen.iter().any(|seen| self.is_same(seen, &part, check)))
    }

    /// Whether the user has refused it at the host's prompt in this session.
    pub fn was_refused(&self, check: &Check) -> bool {
        let wanted = Call::of_command(&check.command, None);
        let is_part =
            |seen: Sighting| wanted.sightings().any(|part| part.may_check && self.is_same(&seen, &part, check));
        self.all.iter().filter(|call| call.was_refused()).any(|call| call.sightings().any(is_part))
    }

    /// Whether the last run of each command that decides the check was good, and came after those of the builds.
    fn in_order(&self, calls: &[&Call], check: &Check, builds: &[&Check], is_good: impl Fn(&Sighting) -> bool) -> bool {
        let seen: Vec<_> = calls.iter().flat_map(|call| call.sightings()).collect();
        let places = |check: &Check| -> Option<Vec<usize>> {
            let wanted = Call::of_command(&check.command, None);
            let last = |part: Sighting| seen.iter().rposition(|seen| self.is_same(seen, &part, check));
            let parts = wanted.sightings().filter(|part| part.decides || part.may_check);
            let places = parts.map(|part| last(part).filter(|at| is_good(&seen[*at]) && !seen[*at].may_be_outdated));
            places.collect::<Option<Vec<_>>>().filter(|places| !places.is_empty())
        };
        let built = builds.iter().map(|build| places(build)).collect::<Option<Vec<_>>>();
        let built_at = built.map(|all| all.into_iter().flatten().max());
        places(check).zip(built_at).is_some_and(|(own, built_at)| own.into_iter().min() > built_at)
    }

    fn is_same(&self, seen: &Sighting, part: &Sighting, check: &Check) -> bool {
        let folder = || files::real(&self.project.folder.join(seen.folder));
        seen.takes_in(part) && folder() == files::real(&check.root.join(&check.folder).join(part.folder))
    }
}

/// The calls since a change at this time. One that makes that change and then runs a check is among them.
fn calls_since<'a>(ledger: &Ledger, calls: &[&'a Call], change: Option<i64>) -> Vec<&'a Call> {
    let by_time = change.and_then(|time| first_since(ledger, calls, time));
    let by_order = calls
        .iter()
        .rposition(|call| call.edits_work() || (change.is_some() && by_time.is_none() && call.writes_widely));
    let start = by_time.max(by_order).unwrap_or(0);
    let has_checked_since_its_edit = calls.get(start).is_some_and(|call| !call.swaps_code);
    calls.iter().skip(start + usize::from(!has_checked_since_its_edit)).copied().collect()
}

/// The place of the first call that had not ended by a time. `None` if the record does not span that time: it may
/// have no times, or go by another clock than the files.
fn first_since(ledger: &Ledger, calls: &[&Call], time: i64) -> Option<usize> {
    let last_begun = calls.iter().rposition(|call| call.when.from.is_some_and(|from| from <= time + TICK_MILLIS))?;
    let had_ended = calls[last_begun].when.to.is_some_and(|to| to + 1 < time);
    (ledger.last_time() >= Some(time)).then_some(last_begun + usize::from(had_ended))
}
