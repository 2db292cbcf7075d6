//! What is kept of the agent's answer to each recent prompt, once its steps are gone.

use super::record::{Entry, Ledger, What};
use crate::redact::Excerpt;
use crate::shell::Effect;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

const MOST_ROUNDS: usize = 24;
const EXPLANATION_BYTES: usize = 2500;

/// All from one prompt to the next. A prompt that is typed in mid-turn begins one too.
#[derive(Clone, Serialize, Deserialize)]
pub struct Round {
    /// The number of its prompt.
    pub request: u64,
    pub turn: u32,
    /// The serial numbers of its calls.
    pub calls: RangeInclusive<u64>,
    /// A call of it may have changed the work.
    pub has_worked: bool,
    /// The agent's last words, and whether they were a final message.
    pub explanation: Option<Excerpt>,
    pub has_stopped: bool,
}

impl Round {
    /// Whether the agent did work and handed it back, with no question.
    pub fn is_finished_work(&self) -> bool {
        self.has_worked && self.has_stopped && !self.explanation.as_ref().is_some_and(Excerpt::asks_at_end)
    }
}

impl Ledger {
    /// The recent ones, the oldest first, and this one as far as it has come.
    pub fn rounds(&self) -> Vec<Round> {
        self.past_rounds.iter().cloned().chain([self.this_round()]).collect()
    }

    pub(super) fn end_round(&mut self) {
        // After a rewind, that of the last prompt has ended before.
        if self.past_rounds.back().is_none_or(|last| last.request != self.prompts) {
            self.past_rounds.push_back(self.this_round());
        }
        self.past_rounds.drain(..self.past_rounds.len().saturating_sub(MOST_ROUNDS));
        self.calls_before_round = self.calls;
    }

    pub fn this_round(&self) -> Round {
        let own = self.entries.iter().rev().take_while(|entry| !matches!(entry.what, What::Request(_)));
        let last_words = || Some(Excerpt::new(own.clone().find_map(Entry::words)?, EXPLANATION_BYTES));
        Round {
            request: self.prompts,
            turn: self.turn,
            calls: self.calls_before_round + 1..=self.calls,
            has_worked: self.calls_since(self.calls_before_round).any(|call| call.effect() == Effect::Works),
            explanation: self.closing.as_ref().map(|closing| closing.within(EXPLANATION_BYTES)).or_else(last_words),
            has_stopped: self.closing.is_some(),
        }
    }
}
