//! A tool batch, the commonest event: count it, hand over the waiting findings, and now and then start the monitor.

use super::{Watch, capture, diagnosis, history, late, monitor, recall, worker};
use crate::host::Context;
use crate::session::{Due, Status, Tracked};
use crate::store::history::Fate;
use crate::{files, finding, judge};
use anyhow::Result;

pub(super) fn on_batch(watch: &mut Watch, context: &mut Context) -> Result<()> {
    watch.session.record(&watch.event, &watch.event.steps)?;
    if watch.is_paused() {
        return Ok(());
    }
    let count = watch.session.count(watch.event.subagent.as_deref())?;
    // On a host whose subagents have no start of their own, this is the first that we hear of one.
    let is_unannounced =
        count == 1 && !watch.state.started && watch.state.turn.prompts == 0 && watch.event.subagent.is_none();
    let is_adopted = count == 1 && watch.event.subagent.is_some() && watch.event.host.spec().hides_parent;
    if is_unannounced || is_adopted {
        recall::for_subagent(watch, context)?;
    }
    if !watch.state.context.due.is_empty() && watch.event.subagent.is_none() {
        watch.update(|state| std::mem::take(&mut state.context.due))?.iter().for_each(|text| context.add(text));
    }
    diagnosis::deliver(watch, context)?;
    deliver_late(watch, context)?;
    deliver(watch, context)?;
    capture::start_at_batch(watch)?;
    let batches = watch.settings().monitor_every_batches;
    // In real sessions a batch holds about 1.1 calls.
    let every = if watch.event.host.spec().batches { batches } else { batches + batches / 10 };
    let is_time = every > 0 && count.is_multiple_of(every);
    let monitor_is_free = || files::try_lock(&watch.session.file(monitor::LOCK)).is_some();
    // A session has one review at a time.
    if is_time && watch.state.reviews.underway.is_none() && monitor_is_free() {
        worker::start(watch, worker::Task::Monitor { prompts: watch.state.turn.prompts })?;
    }
    Ok(())
}

/// Gives the main agent what the review of an earlier stop has found meanwhile.
fn deliver_late(watch: &mut Watch, context: &mut Context) -> Result<()> {
    if watch.event.subagent.is_some() || watch.state.findings.late().next().is_none() {
        return Ok(());
    }
    late::sift(watch)?;
    let fresh =
        watch.update(|state| state.findings.set_status(&Status::Delivered, |tracked| tracked.late().is_some()))?;
    give(watch, context, "The review of your earlier work has ended.", &fresh);
    Ok(())
}

/// Gives this agent the monitor's findings that wait for its next batch, unless they no longer hold.
fn deliver(watch: &mut Watch, context: &mut Context) -> Result<()> {
    let due = Status::Waiting(Due::NextBatch(watch.event.subagent.clone()));
    if watch.state.findings.all().all(|tracked| tracked.status != due) {
        return Ok(());
    }
    let ledger = watch.ledger()?;
    let (stale, fresh) = watch.update(|state| {
        let stale = state
            .findings
            .remove(|tracked| tracked.status == due && judge::is_stale(tracked, state.turn.prompts, &ledger));
        (stale, state.findings.set_status(&Status::Delivered, |tracked| tracked.status == due))
    })?;
    give(watch, context, "Mid-run review.", &fresh);
    history::set_fate(&watch.home, &stale, Fate::Stale);
    Ok(())
}

/// Puts findings before the agent, and tells the user and the log that it has them.
fn give(watch: &mut Watch, context: &mut Context, opening: &str, fresh: &[Tracked]) {
    if !fresh.is_empty() {
        let list = finding::list_in_full(fresh.iter().map(|tracked| &tracked.finding));
        context.add(&format!("{opening} Put this right as you go, or say why it is wrong.{list}"));
    }
    late::tell_of_delivery(watch, fresh);
    history::set_fate(&watch.home, fresh, Fate::Delivered);
}
