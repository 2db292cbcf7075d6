//! On a host that sends the final message apart from the stop, either may come first.

use super::{Watch, worker};
use crate::host::{StopReply, TurnEnd};
use crate::session::Answer;
use crate::step::Step;
use anyhow::Result;
use std::time::{Duration, Instant};

const WAIT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(40);

pub(super) fn on_answer(watch: &mut Watch, text: String, generation: Option<u64>) -> Result<()> {
    let is_awaited =
        watch.update(|state| state.unanswered.take_if(|awaited| Some(*awaited) == generation).is_some())?;
    // The user has spoken since its stop, so it would be held against the work of another turn.
    if is_awaited && watch.state.turn.answer != Answer::Missed {
        return Ok(());
    }
    let is_empty = text.trim().is_empty();
    if !is_empty {
        watch.session.record(&watch.event, &[Step::Say { text, closing: true }])?;
    }
    let was_missed = watch.update(|state| {
        let was_missed = state.turn.answer == Answer::Missed;
        state.turn.answer = match (was_missed, is_empty) {
            (true, _) => Answer::Due,
            (false, true) => Answer::Empty,
            (false, false) => Answer::Given,
        };
        was_missed
    })?;
    if was_missed && !is_empty { worker::start(watch, worker::Task::LateAnswer) } else { Ok(()) }
}

/// The agent has stopped, so what is found comes with the next prompt.
pub(super) fn judge_late(watch: &mut Watch) -> Result<()> {
    super::stop::on_stop(watch, &mut StopReply::Pass, &TurnEnd { is_final: true, ..TurnEnd::default() })
}

/// Returns whether this stop has anything of its own. A compaction ends with an empty answer and a stop.
pub(super) fn await_at_stop(watch: &mut Watch, end: &TurnEnd) -> Result<bool> {
    let began = Instant::now();
    while !has_come(watch)? && began.elapsed() < WAIT {
        std::thread::sleep(POLL);
    }
    let answer = watch.update(|state| {
        let next = if state.turn.answer == Answer::Due { Answer::Missed } else { Answer::Due };
        state.unanswered = end.generation.filter(|_| next == Answer::Missed);
        std::mem::replace(&mut state.turn.answer, next)
    })?;
    let has_older_answer = !watch.ledger()?.closing().is_empty();
    Ok(answer == Answer::Given || !has_older_answer)
}

/// Whether the final message is on record. An answer that calls have followed was not the last.
fn has_come(watch: &Watch) -> Result<bool> {
    Ok(match watch.session.state().unwrap_or_default().turn.answer {
        Answer::Given => !watch.ledger()?.closing().is_empty(),
        Answer::Empty => true,
        Answer::Due | Answer::Missed => false,
    })
}
