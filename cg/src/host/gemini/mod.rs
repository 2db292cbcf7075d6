mod hook;
mod planning;
mod results;
pub mod transcript;

use super::chats;
use super::dialect::{self, Dialect};
use crate::{files, text};
use std::path::{Path, PathBuf};

pub const DIALECT: Dialect = Dialect {
    event: |hook, payload| hook::event(hook.moment, payload),
    owns: |probe| {
        probe.project_hash.is_some() || (matches!(probe.kind.as_str(), "user" | "gemini") && probe.content.is_some())
    },
    record: |line, memory, steps| memory.gemini.record(line, steps),
    may_hold_prompt: |start| dialect::names_user(start) || start.contains("\"projectHash\""),
    chats: |root| Ok(chats::files(root, is_chat)),
    named_subagent,
};

fn is_chat(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_in_chats = path.parent().is_some_and(|folder| folder.ends_with("chats"));
    is_in_chats && name.starts_with("session-") && text::ends_with_any(&name, &[".jsonl", ".json"])
}

/// It lies in a folder beside its parent's transcript, which is named after the parent's id.
fn named_subagent(parent: &Path, subagent: &str) -> Option<PathBuf> {
    let name = format!("{subagent}.jsonl");
    files::list(parent.parent()?)
        .into_iter()
        .find_map(|folder| files::inside(&folder, &name).filter(|path| path.is_file()))
}
