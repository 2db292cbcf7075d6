//! What holds from one prompt to the next.

use super::keep_last;
use crate::config::Snapshot;
use serde::{Deserialize, Serialize};

const MOST_EVENTS: usize = 64;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    /// How many of the person's prompts the hooks have seen, this one included.
    pub prompts: u64,
    #[serde(rename = "last_request")]
    pub request: String,
    #[serde(rename = "last_reply")]
    pub reply: String,
    /// The settings as they were when the user spoke.
    pub settings: Snapshot,
    /// The fingerprint of the work at the last pass.
    pub passed: Option<u64>,
    /// Whether a helper call has been sent back.
    routed: bool,
    blocks: u64,
    /// How many prompts the transcript had when `blocks` began to count.
    blocks_since: u64,
    /// For a host that can send an event twice.
    seen_events: Vec<u64>,
}

impl Turn {
    pub(super) fn begin(&mut self, request: String, settings: Snapshot) {
        self.prompts += 1;
        self.request = request;
        self.reply.clear();
        self.settings = settings;
        self.routed = false;
        self.blocks = 0;
    }

    /// Whether a helper call may be sent back, which happens once in a turn.
    pub fn spend_routing(&mut self) -> bool {
        !std::mem::replace(&mut self.routed, true)
    }

    /// Whether the agent may be sent back once more.
    pub fn spend_block(&mut self, max_blocks: u64) -> bool {
        let is_allowed = self.blocks < max_blocks;
        self.blocks += u64::from(is_allowed);
        is_allowed
    }

    /// Renews the blocks if the transcript shows a prompt, which the hooks may have missed.
    pub fn follow_transcript(&mut self, prompts_in_transcript: u64) {
        if self.blocks_since != prompts_in_transcript {
            self.blocks = 0;
            self.blocks_since = prompts_in_transcript;
        }
    }

    /// Notes an event, and returns whether it has come before. The same words in a later turn are a new event.
    pub fn is_repeat(&mut self, identity: u64, parts_turns: bool) -> bool {
        if self.seen_events.contains(&identity) {
            return true;
        }
        if parts_turns {
            self.seen_events.clear();
        }
        self.seen_events.push(identity);
        keep_last(&mut self.seen_events, MOST_EVENTS);
        false
    }

    pub(super) fn forget_words(&mut self) {
        self.request.clear();
        self.reply.clear();
    }
}
