//! What a stop's reviewer is told when the work is one more try at a problem that the user has reported.

use super::{Case, Means, Subject};
use crate::ledger::Request;
use crate::session::{Listener, Opinion, Reaction, Role, Session, State};
use std::time::{Duration, Instant};

/// How long an agent that is held waits for a diagnosis which is about to end.
const GRACE: Duration = Duration::from_secs(5);
/// How long a review that holds nobody waits to learn whether the prompt was a report.
const LONGEST_READING: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(40);
/// So many prompts may lie between a report and its retry, as when the agent is cut short or first asks for a log.
const MOST_UNFINISHED_ROUNDS: usize = 3;

#[derive(Default)]
pub struct Retry {
    /// The user's words that an earlier fix has failed.
    pub report: Option<String>,
    pub opinion: Option<Opinion>,
}

impl Retry {
    /// Waits for a diagnosis that is still being made, unless that would hold the agent.
    pub(super) fn of(case: &Case, means: &dyn Means) -> Retry {
        let Some(session) = means.session().filter(|_| case.subject == Subject::Turn) else { return Retry::default() };
        if case.has_agent {
            await_diagnosis(session, case.prompts, means.is_awaited());
        }
        let state = session.state().unwrap_or_default();
        let earlier = case.ledger.rounds().into_iter().rev().filter(|round| round.turn < case.first_turn());
        let unfinished = earlier.take_while(|round| !round.is_finished_work()).take(MOST_UNFINISHED_ROUNDS);
        let turns = unfinished.last().map_or(case.first_turn(), |round| round.turn)..=case.ledger.turn;
        let is_report = |request: &&Request| {
            turns.contains(&request.turn) && state.readings.reaction_to(request) == Some(Reaction::StillBroken)
        };
        Retry {
            report: case.ledger.requests.iter().rfind(is_report).map(|request| request.text.to_string()),
            opinion: state.opinions.last.filter(|opinion| turns.contains(&opinion.question.turn)),
        }
    }

    pub(super) fn is_one(&self) -> bool {
        self.report.is_some() || self.opinion.is_some()
    }
}

/// `prompts` numbers the turn that is judged.
fn await_diagnosis(session: &Session, prompts: u64, is_hook: bool) {
    let began = Instant::now();
    loop {
        // Before the state, in which the reader names the diagnosis that it has started.
        let is_being_read = session.has_alive(Role::Reader) && began.elapsed() < LONGEST_READING;
        let State { reviews, opinions, turn, .. } = session.state_patiently().unwrap_or_default();
        let is_held = is_hook || reviews.underway.is_some_and(|review| review.listener == Listener::StopHook);
        let question = opinions.underway.filter(|question| question.prompts <= prompts);
        let is_being_made = question.is_some_and(|question| session.has_alive(Role::Worker(question.ticket)));
        let is_worth_it = match is_held {
            true => is_being_made && began.elapsed() < GRACE,
            false => is_being_made || (is_being_read && turn.prompts == prompts),
        };
        if !is_worth_it {
            return;
        }
        std::thread::sleep(POLL);
    }
}
