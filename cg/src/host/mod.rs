//! All that knows a host's JSON or its folders.

pub mod chats;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod event;
pub mod instructions;
mod pi;
mod reader;
pub mod skill;
pub mod speaker;
#[expect(dead_code, reason = "xtask uses the rest")]
pub mod table;
mod tools;
mod wire;

pub use codex::transcript::earlier_rollout;
pub use event::{Event, Kind, Reply, ToAgent, TurnEnd};
pub use reader::Reader;
pub use table::Host;

use crate::env;
use crate::paths;
use std::path::PathBuf;
use table::Hook;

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

/// The hook's exact output, if there is anything to say.
pub fn reply(host: Host, hook: &Hook, reply: Reply) -> Option<String> {
    let output = match host {
        Host::Claude | Host::Codex => wire::hook_output(hook.event, reply),
        Host::Cursor => cursor::hook::reply(hook.moment, reply),
        Host::Pi => pi::hook::reply(reply),
        Host::Copilot => copilot::hook::reply(reply),
    };
    output.as_object().is_some_and(|fields| !fields.is_empty()).then(|| output.to_string())
}

/// The folder where a host keeps its settings and chats.
pub fn home(host: Host) -> PathBuf {
    let (variable, folder) = match host {
        Host::Claude => (Some("CLAUDE_CONFIG_DIR"), ".claude"),
        Host::Codex => (Some("CODEX_HOME"), ".codex"),
        Host::Cursor => (None, ".cursor"),
        Host::Pi => (Some("PI_CODING_AGENT_DIR"), ".pi/agent"),
        Host::Copilot => (Some("COPILOT_HOME"), ".copilot"),
    };
    variable.and_then(env::variable).map_or_else(|| paths::user_home().join(folder), PathBuf::from)
}

/// Whether an agent's shell started this process, going by what the hosts put in its environment.
pub fn in_agent_shell() -> bool {
    [
        "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "PI_CODING_AGENT", "CURSOR_AGENT", "COPILOT_CLI",
        "AI_AGENT",
    ]
    .iter()
    .any(|name| env::variable(name).is_some())
}
