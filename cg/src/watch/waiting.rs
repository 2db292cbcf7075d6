//! With `wait` set, a worker does the slow part of a stop, and the hook leaves when the time is up.

use super::{Watch, worker};
use crate::host::StopReply;
use crate::judge::Case;
use crate::session::{Handover, State};
use crate::{clock, text};
use anyhow::Result;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(25);
/// The time for a worker that has claimed the stop to write it down.
const SETTLING: Duration = Duration::from_secs(2);

pub(super) fn hand_over(watch: &mut Watch, case: Case, wait: Duration) -> Result<StopReply> {
    let ticket = text::fingerprint(&format!("{} {}", std::process::id(), clock::now_in_millis()));
    watch.update(|state| state.handover = (!wait.is_zero()).then_some(Handover::Awaited(ticket)))?;
    let began = Instant::now();
    worker::start(watch, worker::Task::Stop(Box::new(case), ticket))?;
    loop {
        let is_over = |handover: &Option<Handover>| match handover {
            Some(Handover::Awaited(own)) if *own == ticket => began.elapsed() >= wait,
            Some(Handover::Settling(own)) if *own == ticket => began.elapsed() >= wait + SETTLING,
            _ => true,
        };
        if watch.session.state().is_none_or(|state| is_over(&state.handover)) {
            match watch.update(|state| is_over(&state.handover).then(|| state.handover.take()))? {
                Some(Some(Handover::Settled(own, Some(reason)))) if own == ticket => {
                    return Ok(StopReply::Block(reason));
                }
                Some(Some(Handover::Awaited(_))) if watch.event.host.spec().has_user_channel() => {
                    watch.tell("The review goes on; what it finds comes with your next prompt.".into());
                    return Ok(StopReply::Pass);
                }
                Some(_) => return Ok(StopReply::Pass),
                None => {}
            }
        }
        std::thread::sleep(POLL);
    }
}

/// Leaves the checks that outlast a held stop to a worker, for which nobody waits.
pub(super) fn finish_runs(watch: &mut Watch, case: Case) -> Result<()> {
    let (findings, unchecked) = (watch.state.findings.clone(), watch.state.unchecked.clone());
    let case = Case { findings, unchecked, only_runs: true, ..case };
    worker::start(watch, worker::Task::Stop(Box::new(case), 0))?;
    if watch.event.host.spec().has_user_channel() {
        watch.tell("The checks go on; what they find comes with your next prompt.".into());
    }
    Ok(())
}

/// Returns whether the hook is still waiting. If so, it now waits for [`answer`].
pub(super) fn claim(state: &mut State, ticket: u64) -> bool {
    let is_awaited = state.handover == Some(Handover::Awaited(ticket));
    if is_awaited {
        state.handover = Some(Handover::Settling(ticket));
    }
    is_awaited
}

pub(super) fn answer(watch: &mut Watch, ticket: u64, reply: StopReply) -> Result<()> {
    let reason = if let StopReply::Block(reason) = reply { Some(reason) } else { None };
    watch.update(|state| {
        if matches!(state.handover, Some(Handover::Awaited(own) | Handover::Settling(own)) if own == ticket) {
            state.handover = Some(Handover::Settled(ticket, reason));
        }
    })
}
