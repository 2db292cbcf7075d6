//! The look at a running session. It happens in a worker, and its findings wait for a later tool batch.

use super::history::Entry;
use super::watchdog::Watchdog;
use super::{Watch, breaker, judging};
use crate::files;
use crate::judge::{Case, Subject};
use crate::session::{Due, Session, Status, Tracked};
use crate::store::history::{Fate, Moment};
use anyhow::Result;

pub(super) const LOCK: &str = "monitor.lock";

/// Reviews the turn so far. `prompts` numbers the turn in which the look was asked for.
pub(super) fn look(watch: &mut Watch, prompts: u64) -> Result<()> {
    let Some(_lock) = files::try_lock(&watch.session.file(LOCK)) else { return Ok(()) };
    let mut entry = Entry::begin(watch, Moment::Monitor);
    let case = Case { prompts, ..watch.case(Subject::Running, None)? };
    let subagent = watch.event.subagent.clone();
    if !watch.update(|state| state.see(&format!("{subagent:?} after {} calls", case.ledger.calls)))? {
        return Ok(());
    }
    // A session has one review at a time, and a stop's sees all that this one does.
    let gives_way = |session: &Session| session.state().is_some_and(|state| state.reviews.underway.is_some());
    let watchdog = Watchdog::start(watch, gives_way);
    let judgement = judging::judge(watch, &mut entry, &case, None, judging::Pace::Whole);
    drop(watchdog);
    let review = &judgement.review;
    if judgement.findings.is_empty() && review.reviewer.is_none() && review.errors.is_empty() {
        return breaker::retry_if_due(watch);
    }
    let is_overtaken = entry.was_overtaken();
    let fate =
        |new: &Tracked| if case.findings.all().any(|known| known.id == new.id) { Fate::Repeat } else { Fate::Waiting };
    let fates: Vec<_> = judgement.findings.iter().map(|new| (new.clone(), fate(new))).collect();
    entry.end(watch, &judgement, &fates);
    watch.update(|state| {
        breaker::note(state, review, subagent.is_some());
        for (new, _) in fates.into_iter().filter(|(_, fate)| *fate == Fate::Waiting && !is_overtaken) {
            state.findings.put(Tracked { status: Status::Waiting(Due::NextBatch(subagent.clone())), ..new });
        }
    })
}
