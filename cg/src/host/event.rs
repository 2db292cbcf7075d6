//! A hook call, in no host's terms.

use super::{Host, tools};
use crate::step::{Action, Step};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::PathBuf;

#[derive(Clone, Serialize, Deserialize)]
pub struct Event {
    pub host: Host,
    pub session: String,
    pub folder: Option<PathBuf>,
    /// The steps of the agent that this event comes from, if the host keeps them whole.
    pub transcript: Option<PathBuf>,
    /// A transcript that lacks too much to be followed, and that only `cg review` and `cg report` read.
    pub partial_transcript: Option<PathBuf>,
    /// Set when the event comes from a subagent.
    pub subagent: Option<String>,
    /// What the payload itself tells, which may not be in the transcript yet.
    pub steps: Vec<Step>,
    /// The same for both copies of an event, on a host that can send one twice.
    pub identity: Option<u64>,
    /// The prompt may have been damaged on its way here.
    pub may_be_garbled: bool,
    pub audience: Audience,
    pub kind: Kind,
}

/// Whether a person is at the host.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Audience {
    Unknown,
    /// A script or another program drives it, and may leave as soon as the agent has stopped.
    Nobody,
    Person,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Kind {
    Start {
        after_compaction: bool,
    },
    Compaction,
    Prompt(String),
    Call(ToolCall),
    SubagentStart,
    Tools,
    Record,
    /// The final message, on a host that sends it apart from the stop.
    Answer {
        text: String,
        /// As in [`TurnEnd::generation`].
        generation: Option<u64>,
    },
    Stop(TurnEnd),
    /// A subagent means to report back.
    SubagentStop(TurnEnd),
    /// The host will start the agent again for a late block. It has the payload of its stop.
    Wake(TurnEnd),
    End,
}

/// A call that has not run yet.
#[derive(Clone, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: String,
    pub input: Value,
    /// The host's name for this attempt, or nothing.
    pub id: String,
}

impl ToolCall {
    pub fn action(&self) -> Action {
        tools::action(&self.tool, &self.input)
    }

    /// Where a command runs, if the call says.
    pub fn folder(&self) -> Option<&str> {
        ["workdir", "cwd", "working_directory", "dir_path"].into_iter().find_map(|key| self.text(key))
    }

    /// Whether it starts a subagent that could be given a model, and is not.
    pub fn lacks_model(&self) -> bool {
        let mut kinds = ["subagent_type", "agent_type"].into_iter().filter_map(|key| self.text(key));
        let is_generic = kinds.all(|kind| matches!(kind, "general-purpose" | "default"));
        // A fork takes its parent's model, whatever the call says.
        let is_fork = self.input["fork_context"] == true || self.text("fork_turns") == Some("all");
        tools::starts_subagent(&self.tool) && self.text("model").is_none() && is_generic && !is_fork
    }

    /// The skill that it loads.
    pub fn skill(&self) -> Option<&str> {
        let loads_skill = ["skill", "activate_skill"].iter().any(|name| self.tool.eq_ignore_ascii_case(name));
        ["skill", "name", "id"].into_iter().find_map(|key| self.text(key)).filter(|_| loads_skill)
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.input[key].as_str().filter(|value| !value.is_empty())
    }
}

/// The agent means to hand the turn back.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TurnEnd {
    pub message: Option<String>,
    /// The message comes as [`Kind::Answer`], before or after.
    pub lacks_message: bool,
    /// What the stop and its message have in common, if the host names it.
    pub generation: Option<u64>,
    /// The last prompt as the transcript has it, where a payload may garble one.
    pub true_prompt: Option<String>,
    /// A subagent is still at work in the background, and will wake the agent when it ends.
    pub awaits_subagent: bool,
    /// The host ends the turn whatever the reply.
    pub is_final: bool,
    /// The host's name for the prompt that led to it.
    pub prompt_id: Option<String>,
    /// A wake hook comes with this stop.
    pub has_wake_hook: bool,
    /// The agent may only plan, and cannot edit.
    pub is_planning: bool,
    /// Whether a hook has sent the agent back in this turn, where the host says.
    pub follows_block: Option<bool>,
    /// Fingerprints of the prompts that the host will send later by itself.
    pub scheduled: Vec<u64>,
}
