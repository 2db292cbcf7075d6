//! What a host's folder gives the rest of `host/`: how to read its payloads, and to find and read its chats.

use super::chats::Chat;
use super::reader::{FormatProbe, Memory};
use super::table::Hook;
use super::{Event, Host};
use crate::step::Step;
use anyhow::Result;
use std::path::{Path, PathBuf};

pub struct Dialect {
    /// Reads a hook's payload. `None` is an event that asks nothing of us.
    pub event: fn(&Hook, &[u8]) -> Result<Option<Event>>,
    /// Whether a record with these fields could be this host's.
    pub owns: fn(&FormatProbe) -> bool,
    /// Adds the steps of one record.
    pub record: fn(&[u8], &mut Memory, &mut Vec<Step>) -> serde_json::Result<()>,
    /// A glance at the start of a record, for skimming a long transcript for what the user said.
    pub may_hold_prompt: fn(&str) -> bool,
    /// The chats that are kept in this place, less those of subagents.
    pub chats: fn(&Path) -> Result<Vec<Chat>>,
    /// The transcript of a subagent that this one names, if it has one of its own.
    pub named_subagent: fn(&Path, &str) -> Option<PathBuf>,
}

pub fn of(host: Host) -> &'static Dialect {
    match host {
        Host::Claude => &super::claude::DIALECT,
        Host::Codex => &super::codex::DIALECT,
        Host::Cursor => &super::cursor::DIALECT,
        Host::Pi => &super::pi::DIALECT,
        Host::Copilot => &super::copilot::DIALECT,
        Host::OpenCode => &super::opencode::DIALECT,
        Host::Gemini => &super::gemini::DIALECT,
    }
}

pub fn names_user(start: &str) -> bool {
    start.contains("\"user")
}
