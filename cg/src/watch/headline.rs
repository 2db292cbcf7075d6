//! How the review of a session's last stop stands, in one line for a status line.

use super::commit::Fates;
use super::handover::DIED;
use super::history;
use super::receipt::{Receipt, still_open};
use crate::finding::Verdict;
use crate::judge::{Case, Extent, Judgement};
use crate::session::{Role, Session, State, Tracked, Underway};
use crate::store::history::Fate;
use crate::{clock, paths::Home, pause, text};

const ALL_GONE: &str = "what was found has since been fixed, undone or overruled";
/// The characters that a finding or a cause may have.
const LONGEST_PART: usize = 70;

/// The line as things are now. `None` while there is nothing to say. A clock is left out where it would stand still.
pub fn now(home: &Home, session: &Session, state: &State, has_clock: bool) -> Option<String> {
    if pause::current(home, &state.project).is_some() {
        return Some("paused".into());
    }
    match state.reviews.underway {
        Some(Underway { ticket, began, .. }) if session.has_alive(Role::Worker(ticket)) => {
            let seconds = (clock::now_in_millis() - began).max(0) / 1000;
            Some(if has_clock { format!("reviewing ({seconds} s)") } else { "reviewing".into() })
        }
        // The worker may have ended well since the state was read.
        Some(Underway { ticket, .. }) => match session.state() {
            Some(newer) if newer.reviews.with_ticket(ticket).is_none() => now(home, session, &newer, has_clock),
            _ => Some(format!("not reviewed: {DIED}")),
        },
        None if state.reviews.owed.is_some() && session.has_alive(Role::StopHook) => Some("reviewing".into()),
        None if is_diagnosing(session, state) => Some("looking for the cause".into()),
        None => last(session, state).or_else(|| still_open(state).map(|open| format!("✗ {open}"))),
    }
}

fn is_diagnosing(session: &Session, state: &State) -> bool {
    state
        .opinions
        .underway
        .as_ref()
        .is_some_and(|question| question.is_users && session.has_alive(Role::Worker(question.ticket)))
}

/// The last verdict. A tick stands only for the work as the agent has left it.
fn last(session: &Session, state: &State) -> Option<String> {
    let headline = state.reviews.headline.as_ref().filter(|headline| headline.came_in == state.turn.prompts)?;
    let is_current = headline.of == session.progress(state) && session.is_idle(state);
    Some(match headline.line.strip_prefix('✓') {
        Some(rest) if !is_current => format!("earlier work passed:{rest}"),
        None if headline.of.prompts != state.turn.prompts => format!("earlier work: {}", headline.line),
        _ => headline.line.clone(),
    })
}

/// The line for a judgement that is being committed.
pub(super) fn of(state: &State, case: &Case, judgement: &Judgement, fates: &Fates, receipt: &Receipt) -> String {
    let standing = fates.iter().filter(|(_, fate)| !matches!(fate, Fate::Stale | Fate::Overruled));
    let found = found(&Vec::from_iter(standing.map(|(tracked, _)| tracked)));
    let unchecked = judgement.runs.unchecked();
    let cause = || text::label(&history::causes(judgement).unwrap_or_default(), LONGEST_PART + 30);
    let parts = match (judgement.verdict(), found) {
        (Verdict::Pass, _) if case.extent == Extent::Whole => return receipt.pass_line(state).unwrap_or_default(),
        (Verdict::Pass, _) => vec!["the remaining checks passed".to_owned()],
        (Verdict::Incomplete, _) => {
            vec![format!("not checked: {}", text::label(&unchecked.join("; "), LONGEST_PART + 30))]
        }
        (Verdict::NotReviewed, _) => {
            [format!("not reviewed. {}", cause())].into_iter().chain(still_open(state)).collect()
        }
        (Verdict::Block | Verdict::Nudge, found) => {
            let gaps = [
                (!unchecked.is_empty(), "not all was checked"),
                (judgement.review.missed || (found.is_none() && judgement.leaves_review), "no model reviewed it"),
            ];
            let gaps = gaps.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words.to_owned());
            [found.unwrap_or(ALL_GONE.into())].into_iter().chain(gaps).collect()
        }
    };
    parts.join(" · ")
}

/// Keeps the line true after these late findings were found to be gone.
pub(super) fn after_sifting(state: &mut State, gone: &[Tracked]) {
    let line = found(&Vec::from_iter(state.findings.unheard())).unwrap_or(ALL_GONE.into());
    let names_one = |old: &str| gone.iter().any(|tracked| old.contains(&in_short(tracked)));
    if let Some(headline) = state.reviews.headline.as_mut().filter(|headline| names_one(&headline.line)) {
        headline.line = line;
    }
}

/// The gravest of the findings, and how many more there are.
fn found(findings: &[&Tracked]) -> Option<String> {
    let gravest = findings.iter().min_by_key(|tracked| tracked.finding.severity)?;
    let opening = if gravest.is_block() { "✗ found a fault" } else { "worth a look" };
    let more = if findings.len() > 1 { format!(" (and {} more)", findings.len() - 1) } else { String::new() };
    Some(format!("{opening}: {}{more}", in_short(gravest)))
}

fn in_short(tracked: &Tracked) -> String {
    text::label(&tracked.finding.instruction.replace('✓', ""), LONGEST_PART)
}
