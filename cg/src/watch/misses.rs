//! A miss: the user finds fault with work whose stop `cg` has passed.

use super::{Watch, history, watchdog::POLL};
use crate::host::speaker;
use crate::memory::{capture::Turn, forget};
use crate::redact::excerpt;
use crate::session::{Passed, Progress, Role};
use crate::store::misses::Miss;
use crate::{clock, text};
use serde::{Deserialize, Serialize};

const LONGEST_WORDS: usize = 600;

/// The stop that a prompt answers, if it has passed or may yet.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum LastStop {
    Passed(Passed),
    InReview { ticket: u64, progress: Progress },
}

impl LastStop {
    /// Before the new turn has begun. After Esc, or in mid-turn, the user speaks of work that has had no stop.
    pub fn of(Watch { session, state, .. }: &Watch) -> Option<LastStop> {
        let progress = session.progress(state);
        let in_review = state.reviews.underway.map(|underway| LastStop::InReview { ticket: underway.ticket, progress });
        in_review.or(state.reviews.passed.filter(|passed| passed.of == progress).map(LastStop::Passed))
    }
}

/// Notes that `turn` finds fault with the work of that stop. If its review is under way, this waits for the verdict.
pub(super) fn note(watch: &Watch, stop: LastStop, turn: &Turn, is_still_broken: bool) {
    let at = clock::now();
    let passed = match stop {
        LastStop::Passed(passed) => Some(passed),
        LastStop::InReview { ticket, progress } => {
            while watch.session.has_alive(Role::Worker(ticket)) {
                std::thread::sleep(POLL);
            }
            watch.session.state().and_then(|state| state.reviews.passed).filter(|passed| passed.of == progress)
        }
    };
    let Some(passed) = passed.filter(|_| forget::generation(&watch.home) == turn.generation) else { return };
    let short = |words: &str| text::one_line(&excerpt(speaker::own_words(words), LONGEST_WORDS));
    let miss = Miss { at, words: short(&turn.message), request: short(&turn.request), is_still_broken };
    history::note_miss(watch, passed.at, miss);
}
