//! What the rules have done since the user last spoke.

use super::{is_default, keep_last};
use serde::{Deserialize, Serialize};

const MOST_KEPT: usize = 40;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    refusals: Vec<Refusal>,
    /// The rules that `actually` has lifted for this turn.
    lifted: Vec<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub are_all_lifted: bool,
    /// For the reviewer: each call that was repeated past a rule.
    pub passed_through: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub correction: i64,
    pub rule: u64,
    /// A fingerprint of the agent and the call. 0 for a stop.
    pub call: u64,
    /// A fingerprint of the host's id for the attempt.
    pub attempt: u64,
}

impl Rules {
    pub fn is_lifted(&self, rule: u64) -> bool {
        self.are_all_lifted || self.lifted.contains(&rule)
    }

    pub fn refusal_of(&self, rule: u64, call: u64) -> Option<&Refusal> {
        self.refusals.iter().find(|earlier| earlier.rule == rule && earlier.call == call)
    }

    pub fn refuse(&mut self, refusal: Refusal) {
        if self.refusal_of(refusal.rule, refusal.call).is_none() {
            self.refusals.push(refusal);
            keep_last(&mut self.refusals, MOST_KEPT);
        }
    }

    /// Returns whether it is news.
    pub fn pass_through(&mut self, note: String) -> bool {
        let is_new = !self.passed_through.contains(&note);
        self.passed_through.extend(is_new.then_some(note));
        keep_last(&mut self.passed_through, MOST_KEPT);
        is_new
    }

    /// Each correction and rule that has refused something, once.
    pub fn that_refused(&self) -> Vec<(i64, u64)> {
        let all: std::collections::BTreeSet<_> =
            self.refusals.iter().map(|refusal| (refusal.correction, refusal.rule)).collect();
        all.into_iter().collect()
    }

    pub fn lift(&mut self, rules: impl Iterator<Item = u64>) {
        self.lifted.extend(rules);
    }
}
