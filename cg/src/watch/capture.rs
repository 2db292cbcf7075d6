//! Has the small model read what the user has typed: a prompt, a refusal or an answer. It happens in a worker.

use super::misses::{self, LastStop};
use super::{Watch, diagnosis, worker};
use crate::host::{TurnEnd, speaker};
use crate::ledger::{Ledger, RequestKind};
use crate::memory::capture::{Capture, Turn};
use crate::memory::forget;
use crate::redact::excerpt;
use crate::session::{Reaction, Reading, Role};
use crate::step::{Action, Status, Step};
use anyhow::Result;
use serde::{Deserialize, Serialize};

pub(super) const GARBLED: &str =
    "Windows PowerShell may have garbled your words on their way here, so they were not saved.";

/// A prompt that is to be read, and the stop that it answers.
#[derive(Serialize, Deserialize)]
pub(super) struct Said {
    pub turn: Turn,
    pub last_stop: Option<LastStop>,
}

/// A message, with what the hooks know of what came before it.
pub(super) fn turn(watch: &Watch, message: &str) -> Turn {
    Turn {
        message: message.to_owned(),
        request: watch.state.turn.request.clone(),
        reply: watch.state.turn.reply.clone(),
        host: watch.event.host,
        session: watch.session.name(),
        generation: forget::generation(&watch.home),
    }
}

/// Reads prompt number `prompts`, and acts on a report of a fault. `ledger` is from before the agent has gone on.
pub(super) fn of_prompt(
    watch: &mut Watch,
    Said { mut turn, last_stop }: Said,
    ledger: Option<Ledger>,
    prompts: u64,
) -> Result<()> {
    // Mid-turn, after an interruption or after a resume, only the transcript knows what came before.
    if let Some(ledger) = &ledger {
        let (request, reply) = ledger.before(&turn.message);
        // The request is stored, and after a forget the transcript may hold the very words that were removed.
        if turn.request.is_empty() && turn.generation.is_empty() {
            turn.request = request;
        }
        if turn.reply.is_empty() {
            turn.reply = reply;
        }
    }
    let presence = watch.session.announce(Role::Reader);
    let (reading, saved) = run(watch, &turn, prompts)?;
    let is_still_broken = reading.reaction == Some(Reaction::StillBroken);
    let missed = last_stop.filter(|_| is_still_broken || reading.reaction == Some(Reaction::Complaint));
    // As above, the transcript may hold words that have been forgotten.
    if let Some(ledger) = ledger.as_ref().filter(|_| missed.is_some() && turn.generation.is_empty()) {
        let request = ledger.asked_before(speaker::own_words(&turn.message));
        turn.request = if request.is_empty() { turn.request } else { request };
    }
    let is_wanted = is_still_broken && forget::generation(&watch.home) == turn.generation;
    let started = is_wanted.then(|| diagnosis::after_report(watch, ledger.unwrap_or_default(), &turn.message, prompts));
    drop(presence);
    if let Some(stop) = missed {
        misses::note(watch, stop, &turn, is_still_broken);
    }
    if let Some(Err(error)) = started {
        watch.tell(super::health::fault_notice(diagnosis::NO_OPINION, &format!("{error:#}")));
    }
    saved
}

/// Starts the reading of a refusal or an answer. A rule from it should hold for the rest of the turn.
pub(super) fn start_at_batch(watch: &Watch) -> Result<()> {
    let may_hold_words = |step: &Step| match step {
        Step::Result { status, output, .. } => *status == Status::Refused && !crate::host::Denial::is_in(output),
        Step::Call { action: Action::Tool { summary, .. }, .. } => crate::host::asks_user(summary),
        _ => false,
    };
    start_if(watch, watch.event.subagent.is_none() && watch.event.steps.iter().any(may_hold_words))
}

/// Records the transcript's copy of a prompt that may have been garbled, to be captured as an answer is.
pub(super) fn take_true_words(watch: &mut Watch, end: &TurnEnd) -> Result<()> {
    if !watch.state.turn.awaits_true_prompt {
        return Ok(());
    }
    watch.update(|state| state.turn.awaits_true_prompt = false)?;
    let Some(text) = end.true_prompt.clone() else {
        watch.tell_once("garbled", format!("{GARBLED} Turn the agent's transcripts on, or use `cg remember`."));
        return Ok(());
    };
    watch.update(|state| state.turn.request = excerpt(&text, 1000))?;
    let question = "(No question. This is the last request again, since its first copy may be garbled.)".into();
    watch.session.record(&watch.event, &[Step::Answer { question, is_typed: true, text }])
}

pub(super) fn start_at_stop(watch: &Watch, ledger: &Ledger) -> Result<()> {
    start_if(watch, typed_answers(ledger, ledger.turn).any(|(_, words)| !watch.state.has_seen(words)))
}

fn start_if(watch: &Watch, may_have_answers: bool) -> Result<()> {
    if may_have_answers && watch.settings().capture && watch.has_reviewer() {
        worker::start(watch, worker::Task::Answers)
    } else {
        Ok(())
    }
}

/// Reads the answers that are new. `turns_back` is how many earlier turns count, since one that is cut short has no stop.
pub(super) fn of_answers(watch: &mut Watch, turns_back: u32) -> Result<()> {
    let Ok(ledger) = watch.ledger() else { return Ok(()) };
    for (question, words) in typed_answers(&ledger, ledger.turn.saturating_sub(turns_back)) {
        if watch.update(|state| state.see(words))? {
            let mut turn = Turn { reply: question.to_owned(), ..turn(watch, words) };
            if turn.request.is_empty() && turn.generation.is_empty() {
                turn.request = ledger
                    .requests
                    .iter()
                    .rfind(|request| request.is_prompt())
                    .map(|request| request.text.to_string())
                    .unwrap_or_default();
            }
            run(watch, &turn, watch.state.turn.prompts)?.1?;
        }
    }
    Ok(())
}

fn typed_answers(ledger: &Ledger, since_turn: u32) -> impl Iterator<Item = (&str, &str)> {
    ledger.requests.iter().filter(move |request| request.turn >= since_turn).filter_map(|request| match &request.kind {
        RequestKind::Answer { question, is_typed: true } => Some((question.as_str(), request.text.as_str())),
        _ => None,
    })
}

/// The reading, and whether a correction that it found could be saved.
fn run(watch: &mut Watch, turn: &Turn, prompts: u64) -> Result<(Reading, Result<()>)> {
    let place_of_budget = &watch.config.place_to_change(crate::config::table::Key::MaxCallsPerHour, &watch.home);
    let capture =
        Capture { place_of_budget, home: &watch.home, settings: watch.settings(), project: &watch.state.project, turn };
    let read_calls = || watch.session.calls_before(&watch.event, &turn.message).unwrap_or_default();
    let Some((reading, saved)) = capture.run(read_calls)? else { return Ok((Reading::default(), Ok(()))) };
    watch.update(|state| {
        state.readings.note(prompts, &turn.message, reading);
        if let Ok(Some((id, notice))) = &saved {
            // The agent has just read it.
            state.context.show(*id);
            state.notices.tell(notice.clone());
        }
    })?;
    Ok((reading, saved.map(drop)))
}
