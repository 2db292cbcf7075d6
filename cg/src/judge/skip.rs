//! Why a stop gets no review. Such a stop is never logged as a pass.

use crate::host::{skill::OwnCommand, speaker};
use crate::ledger::{Call, CallKind, Ledger, Request, RequestKind};
use crate::prose::asking::Demand;
use crate::prose::{asking, claims, wording};
use crate::shell::Effect;
use crate::step::Status;
use crate::text;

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
    #[strum(to_string = "the agent woke after its work was done, and changed nothing")]
    NothingNew,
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
        let is_new = |call: &&Call| Some(call.when.serial) > ledger.calls_when_done;
        let effect = ledger.calls_this_turn().filter(is_new).map(Call::effect).max().unwrap_or_default();
        let message = ledger.closing();
        let is_claim_at_stake = || asking::says_files_were_changed(message) && effect == Effect::Looks;
        if effect == Effect::Works || ledger.unread_in == Some(ledger.turn) {
            None
        } else if ledger.calls_when_done.is_some() {
            Some(Skip::NothingNew)
        } else if asks_for_change(ledger, effect) || is_claim_at_stake() {
            None
        } else {
            Some(if effect == Effect::RoutineGit { Skip::OnlyGit } else { Skip::OnlyTalk })
        }
    }

    /// Whether a finding or a rule at stake calls for a model all the same.
    pub fn is_for_idleness(self) -> bool {
        matches!(self, Skip::OnlyTalk | Skip::OnlyGit | Skip::NothingNew)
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

/// An agent that answers a mere hint with a question, or with the git work that it spoke of, has left nothing undone.
fn asks_for_change(ledger: &Ledger, done: Effect) -> bool {
    let requests: Vec<_> = ledger.requests.iter().filter(|request| request.turn == ledger.turn).collect();
    let hands_back_question = text::tail(ledger.closing(), 300).contains(['?', '？']);
    let is_git_done = |request: &Request| done == Effect::RoutineGit && asking::speaks_of_git(request.text.as_str());
    let asks = |request: &&Request| match demand(request) {
        Demand::Plain => true,
        Demand::Implied => !hands_back_question && !is_git_done(request),
        Demand::None => false,
    };
    requests.is_empty() || requests.iter().any(asks)
}

fn demand(request: &Request) -> Demand {
    match (&request.kind, request.text.as_str()) {
        (RequestKind::Plan, _) => Demand::Plain,
        (RequestKind::Expansion { name }, _) if asking::names_chore(name.as_str()) => Demand::None,
        (_, words) if let Some((name, _)) = speaker::command(words) => match asking::names_chore(name) {
            true => Demand::None,
            false => Demand::Plain,
        },
        (RequestKind::Prompt(Some(offer)), words)
            if asking::only_agrees(words) && !asking::offers_change(offer.text.as_str()) =>
        {
            Demand::None
        }
        (RequestKind::Answer { .. }, words) => match asking::demand(words) {
            Demand::None => Demand::None,
            Demand::Implied | Demand::Plain => Demand::Implied,
        },
        (_, words) => asking::demand(words),
    }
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
    let awaits_subagent = running().any(|call| call.kind == CallKind::Subagent);
    let is_chore = |call: &&Call| matches!(call.status, Some(Status::Running(_)));
    let has_worked = ledger
        .calls_this_turn()
        .filter(|call| !is_chore(call))
        .any(|call| !call.edits.is_empty() || call.writes_widely);
    let sounds_waiting = wording::sounds_waiting(message);
    let sounds_done = wording::sounds_done(message);
    if has_worked && !awaits_subagent { sounds_waiting && !sounds_done } else { sounds_waiting || !sounds_done }
}
