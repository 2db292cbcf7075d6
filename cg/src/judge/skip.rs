//! Why a stop gets no review. It follows from what the turn did and how its prompts were read, never from wording.

use super::{Case, Means, Subject, rules};
use crate::finding::Category;
use crate::host::skill::OwnCommand;
use crate::ledger::{Call, CallKind, Ledger, Runner, Unseen};
use crate::session::{Due, Status, Tracked};
use crate::shell::Effect;
use crate::workspace::snapshot::Snapshots;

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

/// Why this stop needs neither runs nor a model, if it does not.
pub fn reason(case: &Case, means: &dyn Means, snapshots: Option<&Snapshots>, leads: &[Tracked]) -> Option<Skip> {
    let ledger = &case.ledger;
    let opening = ledger.requests.iter().find(|request| request.turn == ledger.turn);
    let is_own_command = opening.is_some_and(|request| OwnCommand::parse(request.text.as_str()).is_some());
    if case.subject != Subject::Turn {
        return None;
    } else if is_own_command && ledger.calls_this_turn().next().is_none() && !super::blocks(leads) {
        return Some(Skip::OwnCommand);
    } else if only_waits(case) && leads.iter().all(|lead| lead.finding.category != Category::NoReviews) {
        return Some(Skip::Waiting);
    }
    let is_at_stake = case.owed.is_some()
        || !leads.is_empty()
        || !case.rules.passed_through.is_empty()
        || ledger.unread_in == Some(ledger.turn)
        || case
            .findings
            .open()
            .any(|open| open.raised.prompts == case.prompts || open.status == Status::Waiting(Due::NextStop));
    let (earlier, new): (Vec<_>, Vec<_>) =
        ledger.calls_this_turn().partition(|call| Some(call.when.serial) <= ledger.woken_after);
    let have_files_changed =
        || snapshots.is_some_and(|all| all.agents_events_after(all.start_of_turn()).next().is_some());
    // What ran in the background may have changed files since the stop that was judged.
    let has_unjudged_changes =
        || snapshots.is_some_and(|all| all.agents_events_after(all.marks.len().saturating_sub(2)).next().is_some());
    match new.into_iter().map(Call::effect).max().unwrap_or_default() {
        effect if is_at_stake || effect == Effect::Works => None,
        _ if earlier.iter().any(|call| is_own_work(call)) && !has_unjudged_changes() => Some(Skip::NothingNew),
        _ if case.reading.asks_for_work != Some(false) || have_files_changed() => None,
        _ if earlier.iter().any(|call| call.effect() == Effect::Works) => None,
        Effect::RoutineGit => (!rules::bear_on_git(case, means)).then_some(Skip::OnlyGit),
        _ => Some(Skip::OnlyTalk),
    }
}

impl Skip {
    /// Why the ledger alone cannot vouch for this stop.
    pub(super) fn of_record(ledger: &Ledger) -> Option<Skip> {
        let is_unread = ledger.unread_in == Some(ledger.turn);
        is_unread.then_some(Skip::UnreadLine).or(ledger.closing().is_empty().then_some(Skip::NoMessage))
    }
}

/// Whether the agent has changed nothing itself, and has started something that will end and wake it. A server that
/// it tries out may never end.
fn only_waits(case: &Case) -> bool {
    let will_end = |call: &Call| call.is_running() && (call.unseen != Unseen::Probe || !call.runs.is_empty());
    (case.awaits_subagent || case.ledger.calls_this_turn().any(will_end))
        && !case.ledger.calls_this_turn().any(|call| is_own_work(call) && !call.is_running())
}

fn is_own_work(call: &Call) -> bool {
    call.runner == Runner::Agent && call.kind != CallKind::Subagent && call.effect() == Effect::Works
}
