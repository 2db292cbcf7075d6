//! The agent's edits as its calls recorded them, for the files that no snapshot shows.

use super::note::{self, Note};
use super::work::Change;
use crate::ledger::activity::Patch;
use crate::ledger::{Ledger, is_scratch};
use std::collections::BTreeMap;

/// `is_shown` tells which edits a real diff already holds, and `shown_as` gives a path its name in the brief.
pub fn changes(
    ledger: &Ledger,
    is_shown: impl Fn(&str, u64) -> bool,
    shown_as: impl Fn(&str) -> String,
) -> Vec<Change> {
    let all = &ledger.activity.patches;
    let mut files: BTreeMap<&str, Vec<&Patch>> = BTreeMap::new();
    for patch in all.iter().filter(|patch| !patch.is_pattern() && !is_shown(&patch.path, patch.when.serial)) {
        files.entry(&patch.path).or_default().push(patch);
    }
    let has_patch = |path: &str| all.iter().any(|patch| patch.path == path);
    for path in ledger.edited.iter().filter(|path| !has_patch(path) && !is_shown(path, u64::MAX)) {
        files.insert(path, Vec::new());
    }
    let change = |(path, patches): (&str, Vec<&Patch>)| {
        let summary = note::summary_only(path, true);
        Change {
            diff: if summary.is_some() { String::new() } else { diff(&patches) },
            is_recent: patches.iter().any(|patch| patch.when.turn == ledger.turn) && !is_scratch(path),
            ..Change::new(shown_as(path), summary.unwrap_or(Note::Recorded))
        }
    };
    // A log, or a file that came and went, outside the project.
    let is_litter =
        |path: &str, patches: &[&Patch]| is_scratch(path) && patches.last().is_none_or(|last| last.diff.is_none());
    files.into_iter().filter(|(path, patches)| !is_litter(path, patches)).map(change).collect()
}

/// Whether the file holds a line that the agent's first edit of it added.
pub fn first_edit_stands(ledger: &Ledger, recorded: &str, path: &std::path::Path) -> bool {
    let first =
        ledger.activity.patches.iter().filter(|patch| patch.path == recorded).find_map(|patch| patch.diff.as_ref());
    let added = first.into_iter().flat_map(|diff| diff.as_str().lines()).filter_map(|line| line.strip_prefix('+'));
    let text =
        std::cell::LazyCell::new(|| crate::files::read_text(path, super::snapshot::MAX_FILE).unwrap_or_default());
    added.map(str::trim).max_by_key(|line| line.len()).is_some_and(|line| line.len() > 8 && text.contains(line))
}

fn diff(patches: &[&Patch]) -> String {
    let standing = &patches[patches.iter().rposition(|patch| patch.whole || patch.deleted).unwrap_or(0)..];
    let mut pieces: Vec<_> = standing
        .iter()
        .map(|patch| match &patch.diff {
            _ if patch.deleted => "(deleted)\n".to_owned(),
            Some(diff) => format!("@@\n{}\n", diff.as_str().trim_end()),
            None => "(an edit whose text is not on record)\n".to_owned(),
        })
        .collect();
    pieces.dedup();
    pieces.concat()
}
