//! Why a stop gets no review. Such a stop is never logged as a pass.

use crate::facts::{Call, CallKind, Ledger, Request, RequestKind};
use crate::host::{skill::OwnCommand, speaker};
use crate::prose::{asking, claims, wording};
use crate::shell::Effect;
use crate::step::Status;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Skip {
    #[strum(to_string = "the agent only passed on the answer to a command of Correction Guy")]
    OwnCommand,
    #[strum(to_string = "the agent only waits for work in the background")]
    Waiting,
    #[strum(to_string = "no work was asked for, and none was done")]
    OnlyTalk,
    #[strum(to_string = "the agent only did routine git work")]
    OnlyGit,
    #[strum(to_string = "a line of this turn in the transcript could not be read")]
    UnreadLine,
    #[strum(to_string = "the agent's final message was not found")]
    NoMessage,
}

impl Skip {
    /// Why this stop has nothing for a model. In doubt it has something.
    pub fn of_model(ledger: &Ledger, background_work: bool) -> Option<Skip> {
        if only_relays_our_command(ledger) {
            Some(Skip::OwnCommand)
        } else if only_waits(ledger, background_work) {
            Some(Skip::Waiting)
        } else {
            Skip::of_idle_turn(ledger)
        }
    }

    /// A turn that changed nothing has something to judge only if it should have, or says that it did.
    fn of_idle_turn(ledger: &Ledger) -> Option<Skip> {
        let effect = ledger.calls_this_turn().map(Call::effect).max().unwrap_or_default();
        let message = ledger.closing();
        let is_claim_at_stake = || asking::says_files_were_changed(message) && effect == Effect::Looks;
        if effect == Effect::Works
            || ledger.unread_in == Some(ledger.turn)
            || asks_for_change(ledger, effect)
            || is_claim_at_stake()
        {
            return None;
        }
        Some(if effect == Effect::RoutineGit { Skip::OnlyGit } else { Skip::OnlyTalk })
    }

    /// Whether a finding or a rule at stake calls for a model all the same.
    pub fn is_for_idleness(self) -> bool {
        matches!(self, Skip::OnlyTalk | Skip::OnlyGit)
    }

    /// Why the facts alone cannot vouch for this stop.
    pub fn of_facts(ledger: &Ledger) -> Option<Skip> {
        if ledger.unread_in == Some(ledger.turn) {
            Some(Skip::UnreadLine)
        } else {
            ledger.closing().is_empty().then_some(Skip::NoMessage)
        }
    }
}

fn asks_for_change(ledger: &Ledger, done: Effect) -> bool {
    let requests: Vec<_> = ledger.requests.iter().filter(|request| request.turn == ledger.turn).collect();
    let is_about_git =
        |words: &str| done == Effect::RoutineGit && asking::speaks_of_git(words) && !asking::orders_change(words);
    let asks = |request: &&Request| match (&request.kind, request.text.as_str()) {
        (RequestKind::Plan, _) => true,
        (RequestKind::Expansion { name }, _) if asking::names_chore(name.as_str()) => false,
        (_, words) if let Some((name, arguments)) = speaker::command(words) => {
            !asking::names_chore(name) || asking::orders_change(arguments)
        }
        (RequestKind::Prompt(Some(offer)), words) if asking::only_agrees(words) => {
            asking::offers_change(offer.text.as_str()) && !asking::asks_no_change(words)
        }
        (_, words) => !asking::asks_no_change(words) && !is_about_git(words),
    };
    requests.is_empty() || requests.iter().any(asks)
}

fn only_relays_our_command(ledger: &Ledger) -> bool {
    let opening = ledger.requests.iter().find(|request| request.turn == ledger.turn);
    let is_command = opening.is_some_and(|request| OwnCommand::parse(request.text.as_str()).is_some());
    is_command && ledger.calls_this_turn().next().is_none()
}

/// A subagent ends and wakes the agent. A command may be a server that never ends, so edits beside it are judged now.
fn only_waits(ledger: &Ledger, background_work: bool) -> bool {
    let message = ledger.closing();
    let running = || ledger.calls_this_turn().filter(|call| matches!(call.status, Some(Status::Running(_))));
    if !(background_work || running().next().is_some()) || !claims::claims(message).is_empty() {
        return false;
    }
    let awaits_helper = running().any(|call| call.kind == CallKind::Helper);
    let is_chore = |call: &&Call| matches!(call.status, Some(Status::Running(_)));
    let has_worked = ledger
        .calls_this_turn()
        .filter(|call| !is_chore(call))
        .any(|call| !call.edits.is_empty() || call.writes_widely);
    let sounds_waiting = wording::sounds_waiting(message);
    let sounds_done = wording::sounds_done(message);
    if has_worked && !awaits_helper { sounds_waiting && !sounds_done } else { sounds_waiting || !sounds_done }
}
