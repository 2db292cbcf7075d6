//! What the agent has in its context, until the next compaction.

use super::{is_default, keep_last};
use serde::{Deserialize, Serialize};

const MOST_SHOWN: usize = 600;
const MOST_DUE: usize = 12;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// The corrections that came with a prompt, which a rewind takes away again.
    shown: Vec<i64>,
    /// Those that came at the start.
    #[serde(skip_serializing_if = "is_default")]
    standing: Vec<i64>,
    /// A fingerprint of all the corrections, when it was last given the standing ones.
    #[serde(skip_serializing_if = "is_default")]
    pub revision: u64,
    #[serde(skip_serializing_if = "is_default")]
    rewinds: u64,
    /// A fingerprint for each agent and rule.
    #[serde(skip_serializing_if = "is_default")]
    reminded: Vec<u64>,
    /// Text for the next tool batch.
    #[serde(skip_serializing_if = "is_default")]
    pub due: Vec<String>,
    /// It lacks the prelude, which the next prompt brings.
    pub prelude_due: bool,
}

impl Context {
    /// Notes that a correction is being shown, and returns whether it is new to the agent.
    pub fn show(&mut self, correction: i64) -> bool {
        if self.shown.contains(&correction) || self.standing.contains(&correction) {
            return false;
        }
        self.shown.push(correction);
        keep_last(&mut self.shown, MOST_SHOWN);
        true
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
        let is_new = !self.has_reminded(reminder);
        self.reminded.extend(is_new.then_some(reminder));
        keep_last(&mut self.reminded, MOST_SHOWN);
        is_new
    }

    pub fn has_reminded(&self, reminder: u64) -> bool {
        self.reminded.contains(&reminder)
    }

    pub fn post(&mut self, text: String) {
        self.due.push(text);
        keep_last(&mut self.due, MOST_DUE);
    }

    /// `rewinds` is the session's count so far.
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

    /// For a host on which what came at the start is lost too.
    pub fn lose_start(&mut self) {
        self.show_at_start(std::iter::empty(), 0);
        self.prelude_due = true;
    }
}
