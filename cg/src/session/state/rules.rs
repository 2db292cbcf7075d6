//! What the rules have done since the user last spoke.

use super::{push_capped, push_if_new};
use crate::rule::lines::LinePrint;
use serde::{Deserialize, Serialize};

const MOST_KEPT: usize = 40;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    refusals: Vec<Refusal>,
    /// The rules that `actually` has lifted for this turn.
    lifted: Vec<u64>,
    /// For the reviewer: each call that was repeated past a rule.
    pub passed_through: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub correction: i64,
    pub rule: u64,
    /// The rule's shapes, paths and patterns, by which the user is told of it and may name it.
    pub subject: String,
    /// A fingerprint of the agent and the call. 0 for a stop.
    pub call: u64,
    /// A fingerprint of the host's id for the attempt.
    pub attempt: u64,
    /// At a stop, the lines that break the rule.
    pub lines: Vec<LinePrint>,
}

impl Refusal {
    pub fn is_of_stop(&self) -> bool {
        self.call == 0
    }
}

impl Rules {
    pub fn is_lifted(&self, rule: u64) -> bool {
        self.lifted.contains(&rule)
    }

    pub fn refusal_of(&self, rule: u64, call: u64) -> Option<&Refusal> {
        self.refusals.iter().find(|earlier| earlier.rule == rule && earlier.call == call)
    }

    /// A stop's takes the place of the last stop's.
    pub fn refuse(&mut self, refusal: Refusal) {
        self.refusals.retain(|earlier| !(earlier.is_of_stop() && refusal.is_of_stop() && earlier.rule == refusal.rule));
        if self.refusal_of(refusal.rule, refusal.call).is_none() {
            push_capped(&mut self.refusals, refusal, MOST_KEPT);
        }
    }

    /// Returns whether it is news.
    pub fn pass_through(&mut self, note: String) -> bool {
        push_if_new(&mut self.passed_through, note, MOST_KEPT)
    }

    pub fn refusals(&self) -> &[Refusal] {
        &self.refusals
    }

    pub fn lift(&mut self, rules: impl Iterator<Item = u64>) {
        self.lifted.extend(rules);
    }
}
