//! A hook call, in no host's terms.

use super::Host;
use crate::step::Step;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Serialize, Deserialize)]
pub struct Event {
    pub host: Host,
    pub session: String,
    pub folder: Option<PathBuf>,
    /// The steps of the agent that this event comes from, if the host keeps them whole.
    pub transcript: Option<PathBuf>,
    /// Set when the event comes from a subagent.
    pub helper: Option<String>,
    /// What the payload itself tells, which may not be in the transcript yet.
    pub steps: Vec<Step>,
    /// The same for both copies of an event, on a host that can send one twice.
    pub identity: Option<u64>,
    pub kind: Kind,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Kind {
    Start {
        after_compaction: bool,
    },
    Compaction,
    Prompt(String),
    /// A helper is about to start with no model chosen for it.
    HelperWithoutModel,
    Tools,
    Record,
    Stop(TurnEnd),
    /// A subagent means to report back.
    HelperStop(TurnEnd),
}

/// The agent means to hand the turn back.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TurnEnd {
    pub message: Option<String>,
    pub background_work: bool,
    /// The host ends the turn whatever the reply.
    pub is_final: bool,
    /// The agent may only plan, and cannot edit.
    pub is_planning: bool,
    /// Whether a hook has sent the agent back in this turn, where the host says.
    pub follows_block: Option<bool>,
    /// Fingerprints of the prompts that the host will send later by itself.
    pub scheduled: Vec<u64>,
}
