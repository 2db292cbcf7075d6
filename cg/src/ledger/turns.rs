//! What is kept of each recent turn once its steps are gone: which calls were its own, and how the agent ended it.

use super::record::Ledger;
use crate::redact::Excerpt;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

const MOST_TURNS: usize = 24;
const EXPLANATION_BYTES: usize = 2500;

#[derive(Clone, Serialize, Deserialize)]
pub struct TurnSummary {
    pub turn: u32,
    /// The serial numbers of its calls.
    pub calls: RangeInclusive<u64>,
    /// A call of it may have changed the work.
    pub has_worked: bool,
    /// The agent's final message, or its last words if it was cut short.
    pub explanation: Option<Excerpt>,
}

impl Ledger {
    /// The recent turns, the oldest first, and this one as far as it has come.
    pub fn turns(&self) -> Vec<TurnSummary> {
        self.past_turns.iter().cloned().chain([self.this_turn()]).collect()
    }

    pub(super) fn sum_up_turn(&mut self) {
        self.past_turns.push_back(self.this_turn());
        self.past_turns.drain(..self.past_turns.len().saturating_sub(MOST_TURNS));
    }

    fn this_turn(&self) -> TurnSummary {
        let of_turn = self.entries.iter().rev().take_while(|entry| entry.turn == self.turn);
        let last_words = || Some(Excerpt::new(of_turn.clone().find_map(|entry| entry.words())?, EXPLANATION_BYTES));
        TurnSummary {
            turn: self.turn,
            calls: self.past_turns.back().map_or(0, |last| *last.calls.end()) + 1..=self.calls,
            has_worked: self.calls_this_turn().any(|call| call.effect() == crate::shell::Effect::Works),
            explanation: self.closing.as_ref().map(|closing| closing.within(EXPLANATION_BYTES)).or_else(last_words),
        }
    }
}
