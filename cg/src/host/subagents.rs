//! Where the hosts keep their subagents' transcripts.

use super::Host;
use crate::{files, text};
use std::path::{Path, PathBuf};

const CLAUDES_FOLDER: &str = "subagents";

/// Those that can be found without reading the parent's.
pub fn beside(parent: &Path) -> Vec<PathBuf> {
    let mut found = files::walk(&parent.with_extension("").join(CLAUDES_FOLDER), 3);
    found.retain(|path| is_claudes(path));
    found
}

/// That of a subagent which the parent's transcript names.
pub fn named(host: Host, parent: &Path, subagent: &str) -> Option<PathBuf> {
    (super::dialect::of(host).named_subagent)(parent, subagent)
}

/// How its parent knows a subagent that was found by [`beside`]: by the call that started it, or else by its id.
pub fn name_of(transcript: &Path) -> String {
    let id = || transcript.file_stem().unwrap_or_default().to_string_lossy().trim_start_matches("agent-").to_owned();
    let meta: serde_json::Value = files::load(&transcript.with_extension("meta.json")).unwrap_or_default();
    meta["toolUseId"].as_str().map_or_else(id, str::to_owned)
}

pub(super) fn is_claudes(path: &Path) -> bool {
    path.file_name()
        .and_then(|name| name.to_str())
        .is_some_and(|name| name.starts_with("agent-") && name.ends_with(".jsonl"))
}

pub(super) fn of_claude(parent: &Path, subagent: &str) -> PathBuf {
    let plain = subagent.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let name = format!("agent-{}.jsonl", if plain { subagent.to_owned() } else { text::key(subagent) });
    let usual = parent.with_extension("").join(CLAUDES_FOLDER).join(&name);
    if usual.exists() { usual } else { beside(parent).into_iter().find(|path| path.ends_with(&name)).unwrap_or(usual) }
}
