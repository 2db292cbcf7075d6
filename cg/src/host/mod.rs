//! All that knows a host's JSON or its folders.

pub mod chats;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod event;
mod pi;
mod reader;
#[expect(dead_code, reason = "xtask uses the rest")]
pub mod table;
mod tools;
mod wire;

pub use event::{Event, Kind, Reply, ToAgent};
pub use reader::Reader;
pub use table::Host;

use crate::{files, paths, project::Project};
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

/// The instruction files that the host loads for this project, the project's own first.
pub fn instruction_files(host: Host, project: &Project) -> Vec<PathBuf> {
    // A name that ends in a slash is a folder of rules. Of names joined by `|`, the first that exists is loaded.
    let (in_project, in_home): (&[&str], &[&str]) = match host {
        Host::Claude => (
            &[
                "CLAUDE.md|.claude/CLAUDE.md|AGENTS.md|.claude/AGENTS.md",
                ".claude/CLAUDE.md",
                "CLAUDE.local.md",
                ".claude/rules/",
            ],
            &["CLAUDE.md", "rules/"],
        ),
        Host::Codex => (&["AGENTS.override.md|AGENTS.md"], &["AGENTS.override.md|AGENTS.md"]),
        Host::Cursor => (&["AGENTS.md", "CLAUDE.md", ".cursorrules", ".cursor/rules/"], &[]),
        Host::Pi => (&["AGENTS.md|CLAUDE.md"], &["AGENTS.md|CLAUDE.md"]),
        Host::Copilot => (
            &["AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md", ".github/instructions/"],
            &["copilot-instructions.md"],
        ),
    };
    let look = |folder: &std::path::Path, names: &[&str]| -> Vec<PathBuf> {
        let matching = |name: &&str| match name.ends_with('/') {
            true => files::walk(&folder.join(name), 3)
                .into_iter()
                .filter(|path| path.extension().is_some_and(|end| end == "md" || end == "mdc"))
                .collect(),
            false => Vec::from_iter(name.split('|').map(|name| folder.join(name)).find(|path| path.is_file())),
        };
        names.iter().flat_map(matching).collect()
    };
    // A cloned project could link one of these names to any file of the user's.
    let own = project
        .folders()
        .into_iter()
        .flat_map(|folder| look(folder, in_project))
        .filter(|path| files::inside(&project.root, path).is_some());
    let mut found: Vec<_> = own.chain(look(&home(host), in_home)).collect();
    found.dedup();
    found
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
