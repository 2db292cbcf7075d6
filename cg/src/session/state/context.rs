//! What the agent has in its context, until the next compaction.

use super::{push_capped, push_if_new};
use serde::{Deserialize, Serialize};

const MOST_SHOWN: usize = 600;
const MOST_DUE: usize = 12;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Context {
    /// The corrections that came with a prompt, which a rewind takes away again.
    shown: Vec<i64>,
    /// Those that came at the start.
    standing: Vec<i64>,
    /// A fingerprint of all the corrections, when it was last given the standing ones.
    pub revision: u64,
    rewinds: u64,
    /// A fingerprint for each agent and rule.
    reminded: Vec<u64>,
    /// Text for the next tool batch.
    pub due: Vec<String>,
    /// It lacks the prelude, which the next prompt brings.
    pub prelude_due: bool,
}

impl Context {
    /// Notes that a correction is being shown, and returns whether it is new to the agent.
    pub fn show(&mut self, correction: i64) -> bool {
        !self.standing.contains(&correction) && push_if_new(&mut self.shown, correction, MOST_SHOWN)
    }

    pub fn show_at_start(&mut self, corrections: impl Iterator<Item = i64>, revision: u64) {
        self.standing = corrections.collect();
        self.revision = revision;
    }

    pub fn came_with_prompt(&self, correction: i64) -> bool {
        self.shown.contains(&correction)
    }

    /// Returns whether this reminder is new.
    pub fn remind(&mut self, reminder: u64) -> bool {
        push_if_new(&mut self.reminded, reminder, MOST_SHOWN)
    }

    pub fn has_reminded(&self, reminder: u64) -> bool {
        self.reminded.contains(&reminder)
    }

    pub fn post(&mut self, text: String) {
        push_capped(&mut self.due, text, MOST_DUE);
    }

    /// Takes in the session's count of rewinds so far.
    pub fn note_rewinds(&mut self, rewinds: u64) {
        if std::mem::replace(&mut self.rewinds, rewinds) != rewinds {
            self.shown.clear();
            self.reminded.clear();
            self.revision = 0;
        }
    }

    pub fn compact(&mut self) {
        self.shown.clear();
        self.reminded.clear();
    }

    /// Notes that what came at the start is lost too, as it is on some hosts.
    pub fn lose_start(&mut self) {
        self.show_at_start(std::iter::empty(), 0);
        self.prelude_due = true;
    }
}
