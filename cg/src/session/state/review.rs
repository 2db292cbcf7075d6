//! The reviews of a session's stops: the one that is under way, what is still owed, and how the last one ended.

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reviews {
    /// There is one at most. A worker that no longer finds its own here has been cancelled.
    pub underway: Option<Underway>,
    /// The first turn whose review was due and has not ended. The next review takes it in.
    pub owed: Option<Owed>,
    /// Why the last one that was cancelled was so.
    pub cancelled_by: Option<Cancellation>,
    pub headline: Option<Headline>,
    /// The last stop that was judged, if it passed.
    pub passed: Option<Passed>,
    /// The names of the checks that failed when checks last ran. No tick is given over one, even if it was overruled.
    pub failing: Vec<String>,
    /// The agent's tokens that the history has had.
    pub counted_tokens: Option<u64>,
}

/// A stop that has passed: how far the agent had come, and the time of its entry in the history.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Passed {
    pub of: Progress,
    pub at: i64,
}

/// A stop that a worker is judging.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Underway {
    pub ticket: u64,
    /// In milliseconds.
    pub began: i64,
    pub listener: Listener,
}

/// Who waits for a worker's verdict, and can send the agent back with it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Listener {
    StopHook,
    WakeHook,
    Nobody,
}

/// It is displayed as the note in the log.
#[derive(Clone, Copy, Serialize, Deserialize, strum::Display)]
pub enum Cancellation {
    #[strum(to_string = "The agent finished again before this review did, so the newer review covers this turn too.")]
    NewerStop,
    #[strum(to_string = "Your override cancelled this review. The next one has your words, and covers this turn too.")]
    Override,
    #[strum(to_string = "The review was cut short by a pause.")]
    Pause,
    #[strum(
        to_string = "You reported the problem again before this had ended, so the newer second opinion covers both."
    )]
    NewerReport,
}

/// A turn, by the hooks' count of prompts and by the ledger's count of turns.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Owed {
    pub prompts: u64,
    pub turn: u32,
}

/// The last verdict in a few words, for a status line.
#[derive(Clone, Serialize, Deserialize)]
pub struct Headline {
    pub line: String,
    /// The work that it speaks of.
    pub of: Progress,
    /// The count of prompts when it came. The next prompt takes it down.
    pub came_in: u64,
}

/// How far the agent has come. It is the same until the user speaks or the agent calls a tool.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub prompts: u64,
    pub batches: u64,
}

impl Reviews {
    /// Takes the review that is under way off, and returns its ticket. Its worker then ends by itself.
    pub fn cancel(&mut self, cause: Cancellation) -> Option<u64> {
        let cancelled = self.underway.take()?;
        self.cancelled_by = Some(cause);
        Some(cancelled.ticket)
    }

    /// Notes that the next review is to begin at this turn, or earlier.
    pub fn owe(&mut self, turn: Owed) {
        self.owed = self.owed.filter(|earlier| earlier.prompts <= turn.prompts).or(Some(turn));
    }

    pub fn set_headline(&mut self, line: String, of: Progress, came_in: u64) {
        self.headline = Some(Headline { line, of, came_in });
    }

    /// The review with this ticket, unless it has ended or has been cancelled.
    pub fn with_ticket(&self, ticket: u64) -> Option<Underway> {
        self.underway.filter(|underway| underway.ticket == ticket)
    }
}
