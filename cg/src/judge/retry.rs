//! What a stop's reviewer is told when the work is one more try at a problem that the user has reported.

use super::{Case, Means, Subject};
use crate::ledger::Request;
use crate::session::{Delivery, Listener, Opinion, Reaction, Role, Session, State};
use std::time::{Duration, Instant};

/// How long an agent that is held waits for a diagnosis which is about to end.
const GRACE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(40);
/// So many turns with no work may lie between a report and its retry, as when the agent first asks for a log.
const MOST_TURNS_OF_TALK: usize = 2;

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
            await_diagnosis(session, means.is_awaited());
        }
        let state = session.state().unwrap_or_default();
        let turns = case.ledger.turns();
        let earlier = turns.iter().rev().filter(|turn| turn.turn < case.first_turn());
        let talk = earlier.take_while(|turn| !turn.has_worked).take(MOST_TURNS_OF_TALK).count();
        let is_report = |request: &&Request| {
            request.turn + talk as u32 >= case.first_turn()
                && state.readings.reaction_to(request) == Some(Reaction::StillBroken)
        };
        let since = case.first_judged().prompts.saturating_sub(talk as u64);
        let bears_on_work = |opinion: &Opinion| match opinion.delivery {
            _ if opinion.inquest.prompts > case.prompts => false,
            Delivery::Done(prompts) => prompts >= since,
            Delivery::Due | Delivery::Reviewed => true,
        };
        Retry {
            report: case.ledger.requests.iter().rfind(is_report).map(|request| request.text.to_string()),
            opinion: state.opinions.last.filter(bears_on_work),
        }
    }

    pub(super) fn is_one(&self) -> bool {
        self.report.is_some() || self.opinion.is_some()
    }
}

fn await_diagnosis(session: &Session, is_hook: bool) {
    let began = Instant::now();
    let is_worth_waiting = |state: State| {
        let is_held = is_hook || state.reviews.underway.is_some_and(|review| review.listener == Listener::StopHook);
        let is_alive = state.opinions.underway.is_some_and(|inquest| session.has_alive(Role::Worker(inquest.ticket)));
        is_alive && (!is_held || began.elapsed() < GRACE)
    };
    while session.state_patiently().is_some_and(is_worth_waiting) {
        std::thread::sleep(POLL);
    }
}
