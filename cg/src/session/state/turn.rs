//! What holds from one prompt to the next.

use super::{Progress, push_capped};
use crate::config::Snapshot;
use serde::{Deserialize, Serialize};

const MOST_EVENTS: usize = 64;

/// The final message, on a host that sends it apart from the stop.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    #[default]
    Due,
    Given,
    Empty,
    /// The stop has given up on it.
    Missed,
}

/// What the hooks last saw the agent do.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Activity {
    /// Or it was cut short, of which no hook tells.
    #[default]
    Working,
    StoppedAt(Progress),
    /// The user has left the session.
    Ended,
}

/// The stop at which the work of this turn was found at fault.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SentBack {
    /// Its snapshot.
    pub mark: usize,
    /// A model has reviewed all of the work up to there.
    pub was_reviewed: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Turn {
    pub activity: Activity,
    pub sent_back: Option<SentBack>,
    pub answer: Answer,
    /// The prompt may be garbled, so capture waits for the transcript's.
    pub awaits_true_prompt: bool,
    /// How many of the person's prompts the hooks have seen, this one included.
    pub prompts: u64,
    pub request: String,
    pub reply: String,
    /// The settings as they were when the user spoke.
    pub settings: Snapshot,
    /// The fingerprint of the work at the last pass.
    pub passed: Option<u64>,
    /// When the user spoke, in milliseconds.
    pub began: Option<i64>,
    /// The agent's edit of the settings, from before this turn, has not been seen by the user yet.
    pub holds_settings: bool,
    /// The fingerprint of the last stop, and whether the host said that a block came before it.
    last_stop: Option<(u64, bool)>,
    /// The subagents that have been sent back.
    blocked_subagents: Vec<u64>,
    /// Whether a subagent call has been sent back.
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
        self.activity = Activity::Working;
        self.sent_back = None;
        self.request = request;
        self.reply.clear();
        self.answer = Answer::Due;
        self.awaits_true_prompt = false;
        self.settings = settings;
        self.began = Some(crate::clock::now_in_millis());
        self.holds_settings = false;
        self.last_stop = None;
        self.routed = false;
        self.blocks = 0;
    }

    /// Whether a subagent call may be sent back, which happens once in a turn.
    pub fn spend_routing(&mut self) -> bool {
        !std::mem::replace(&mut self.routed, true)
    }

    pub fn has_block_left(&self, max_blocks: u64) -> bool {
        self.blocks < max_blocks
    }

    /// Counts one more block, and returns whether it is allowed.
    pub fn spend_block(&mut self, max_blocks: u64) -> bool {
        let is_allowed = self.has_block_left(max_blocks);
        self.blocks += u64::from(is_allowed);
        is_allowed
    }

    /// Whether a subagent may be sent back, which happens once to each.
    pub fn spend_subagent_block(&mut self, subagent: u64) -> bool {
        let is_allowed = !self.blocked_subagents.contains(&subagent);
        push_capped(&mut self.blocked_subagents, subagent, MOST_EVENTS);
        is_allowed
    }

    /// Whether this stop has been judged, through another registration of the same hook. If the host has gone on to a
    /// block and its transcript has not, the transcript lags and cannot tell.
    pub fn has_judged(&self, stop: u64, follows_block: bool) -> bool {
        self.last_stop == Some((stop, follows_block))
    }

    pub fn note_judged(&mut self, stop: u64, follows_block: bool) {
        if self.last_stop.is_none_or(|(last, _)| last != stop) {
            self.last_stop = Some((stop, follows_block));
        }
    }

    /// Renews the blocks if the transcript shows a prompt, which the hooks may have missed.
    pub fn follow_transcript(&mut self, prompts_in_transcript: u64) {
        if std::mem::replace(&mut self.blocks_since, prompts_in_transcript) != prompts_in_transcript {
            self.blocks = 0;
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
        push_capped(&mut self.seen_events, identity, MOST_EVENTS);
        false
    }

    pub(super) fn forget_words(&mut self) {
        self.request.clear();
        self.reply.clear();
    }
}
