//! The hosts: their traits, payloads, replies and transcripts.

pub mod chats;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod dialect;
mod event;
mod gemini;
pub mod instructions;
mod opencode;
mod pi;
mod reader;
mod reply;
pub mod skill;
pub mod speaker;
pub mod subagents;
#[expect(dead_code, reason = "xtask uses the rest")]
pub mod table;
mod todos;
mod tools;
mod wire;

pub use codex::transcript::other_rollout;
pub use event::{Audience, Event, Kind, ToolCall, TurnEnd};
pub use reader::Reader;
pub use reply::{CallReply, Context, Denial, Reply, Status, StopReply, ToAgent};
pub use table::Host;
pub use tools::asks_user;

use crate::{env, paths};

use std::path::PathBuf;
use table::{Folder, Hook};

/// Set by several agents, our hosts or not.
const ANY_AGENT: &str = "AI_AGENT";

/// Reads a hook's payload. `None` is an event that asks nothing of us.
pub fn event(host: Host, hook: &Hook, payload: &[u8]) -> anyhow::Result<Option<Event>> {
    (dialect::of(host).event)(hook, payload)
}

/// The folder where a host keeps its settings and chats.
pub fn home(host: Host) -> PathBuf {
    place_of(&host.spec().home)
}

fn place_of(folder: &Folder) -> PathBuf {
    let moved = |(variable, below): (&str, &str)| Some(PathBuf::from(env::variable(variable)?).join(below));
    // Through its parts, so that it does not end in a slash.
    folder.variable.and_then(moved).unwrap_or_else(|| paths::user_home().join(folder.usual)).components().collect()
}

/// Whether an agent's shell started this process, going by what the hosts put in its environment.
pub fn in_agent_shell() -> bool {
    agent_shell_variables().any(|name| env::variable(name).is_some())
}

pub fn agent_shell_variables() -> impl Iterator<Item = &'static str> {
    Host::all().flat_map(|host| host.spec().variables.in_shell).copied().chain([ANY_AGENT])
}
