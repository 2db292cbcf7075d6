//! What the agent has in its context, until the next compaction.

use super::keep_last;
use serde::{Deserialize, Serialize};

const MOST_SHOWN: usize = 600;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// The corrections that it has seen.
    shown: Vec<i64>,
    /// It lacks the prelude, which the next prompt brings.
    pub prelude_due: bool,
}

impl Context {
    /// Notes that a correction is being shown, and returns whether it is new to the agent.
    pub fn show(&mut self, correction: i64) -> bool {
        if self.shown.contains(&correction) {
            return false;
        }
        self.shown.push(correction);
        keep_last(&mut self.shown, MOST_SHOWN);
        true
    }

    pub fn compact(&mut self) {
        self.shown.clear();
    }
}
