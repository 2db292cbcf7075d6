//! All that knows a host's JSON or its folders.

pub mod table;

pub use table::Host;

use crate::paths;
use std::path::PathBuf;

/// The folder where a host keeps its settings and chats.
pub fn home(host: Host) -> PathBuf {
    let (variable, folder) = match host {
        Host::Claude => (Some("CLAUDE_CONFIG_DIR"), ".claude"),
        Host::Codex => (Some("CODEX_HOME"), ".codex"),
        Host::Cursor => (None, ".cursor"),
        Host::Pi => (Some("PI_CODING_AGENT_DIR"), ".pi/agent"),
        Host::Copilot => (Some("COPILOT_HOME"), ".copilot"),
    };
    variable.and_then(paths::variable).map_or_else(|| paths::user_home().join(folder), PathBuf::from)
}

/// Whether an agent's shell started this process, going by what the hosts put in its environment.
pub fn in_agent_shell() -> bool {
    [
        "CLAUDECODE",
        "CLAUDE_CODE_SESSION_ID",
        "CODEX_THREAD_ID",
        "PI_CODING_AGENT",
        "CURSOR_AGENT",
        "COPILOT_CLI",
        "AI_AGENT",
    ]
    .iter()
    .any(|name| paths::variable(name).is_some())
}
