//! The lines that went into a project against a rule, by a call that was let through or with the user's leave.
//! Only fingerprints are kept.

use crate::rule::lines::LinePrint;
use crate::{clock, files, paths::Home, project::Project};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Past this the older half is dropped.
const MOST_BYTES: u64 = 2 << 20;

#[derive(Serialize, Deserialize)]
pub struct Excuse {
    /// When a call was let through, in milliseconds. 0 for a line that a stop has seen as it stands.
    at: i64,
    pub rule: u64,
    pub line: LinePrint,
}

pub fn folder(home: &Home) -> PathBuf {
    home.data("excused")
}

/// For the lines of a call that is about to run. Each comes with its rule's key.
pub fn let_through(home: &Home, project: &Project, lines: impl Iterator<Item = (u64, LinePrint)>) {
    add(home, project, lines, clock::now_in_millis());
}

/// For lines that are in their files already. No later stop is about them, so only a branch's review needs them.
pub fn allow(home: &Home, project: &Project, lines: impl Iterator<Item = (u64, LinePrint)>) {
    add(home, project, lines, 0);
}

fn add(home: &Home, project: &Project, lines: impl Iterator<Item = (u64, LinePrint)>, at: i64) {
    let new = as_text(lines.map(|(rule, line)| Excuse { at, rule, line }));
    if new.is_empty() {
        return;
    }
    let file = folder(home).join(project.file_name());
    let saved = files::append(&file, new.as_bytes()).and_then(|end| {
        let mut all = if end > MOST_BYTES { since(home, project, 0) } else { return Ok(()) };
        files::replace(&file, as_text(all.drain(all.len() / 2..)).as_bytes())
    });
    saved.unwrap_or_else(|error| tracing::warn!("{error:#}"));
}

/// Those from this time on, in milliseconds.
pub fn since(home: &Home, project: &Project, time: i64) -> Vec<Excuse> {
    let text = files::read_text(&folder(home).join(project.file_name()), 4 * MOST_BYTES).unwrap_or_default();
    text.lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .filter(|excuse: &Excuse| excuse.at >= time)
        .collect()
}

fn as_text(excuses: impl Iterator<Item = Excuse>) -> String {
    excuses.filter_map(|excuse| serde_json::to_string(&excuse).ok()).map(|line| line + "\n").collect()
}
