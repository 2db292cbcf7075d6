//! The hosts: their traits, payloads, replies and transcripts.

pub mod chats;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod event;
pub mod helpers;
pub mod instructions;
mod pi;
mod reader;
mod reply;
pub mod skill;
pub mod speaker;
#[expect(dead_code, reason = "xtask uses the rest")]
pub mod table;
mod todos;
mod tools;
mod wire;

pub use codex::transcript::other_rollout;
pub use event::{Event, Kind, ToolCall, TurnEnd};
pub use reader::Reader;
pub use reply::{CallReply, Context, Denial, Reply, StopReply, ToAgent};
pub use table::Host;
pub use tools::asks_user;

use crate::env;
use crate::paths;

use std::path::PathBuf;
use table::Hook;

/// Set by several agents, our hosts or not.
const ANY_AGENT: &str = "AI_AGENT";

/// Reads a hook's payload. `None` is an event that asks nothing of us.
pub fn event(host: Host, hook: &Hook, payload: &[u8]) -> anyhow::Result<Option<Event>> {
    match host {
        Host::Claude => claude::hook::event(hook.moment, payload),
        Host::Codex => codex::hook::event(hook.moment, payload),
        Host::Cursor => cursor::hook::event(hook.event, hook.moment, payload),
        Host::Pi => pi::hook::event(hook.moment, payload),
        Host::Copilot => copilot::hook::event(hook.moment, payload),
    }
}

/// The folder where a host keeps its settings and chats.
pub fn home(host: Host) -> PathBuf {
    let folder = &host.spec().home;
    folder.variable.and_then(env::variable).map_or_else(|| paths::user_home().join(folder.usual), PathBuf::from)
}

/// Whether an agent's shell started this process, going by what the hosts put in its environment.
pub fn in_agent_shell() -> bool {
    agent_shell_variables().any(|name| env::variable(name).is_some())
}

pub fn agent_shell_variables() -> impl Iterator<Item = &'static str> {
    Host::all().flat_map(|host| host.spec().variables.in_shell).copied().chain([ANY_AGENT])
}
