//! The lines that the agent has added and removed since a snapshot, in every file and as they are, secrets and all.

use super::author::Author;
use super::history::History;
use super::name;
use super::note::{self, Note};
use super::snapshot::Snapshots;
use crate::pause::Span;
use crate::rule::lines::FileDiff;
use std::path::Path;

/// How many files are held in memory at once.
const BATCH: usize = 256;

pub struct Added<'a> {
    snapshots: &'a Snapshots,
    /// Each with its path from the root of the agent's worktree.
    histories: Vec<(String, History<'a>)>,
}

pub struct Changed {
    pub diff: FileDiff,
    /// A lockfile, or one that a generator has marked as its own.
    pub is_generated: bool,
}

impl<'a> Added<'a> {
    pub fn since(snapshots: &'a Snapshots, mark: usize, root: &Path, pauses: &[Span]) -> Added<'a> {
        let histories = History::all(snapshots, mark + 1..).into_iter();
        let shown = |history: &History| name::of(&name::path(history.name, &snapshots.root), root).to_string();
        let watched = histories.filter(|history| !history.spans_pause(&snapshots.marks, pauses));
        Added { snapshots, histories: watched.map(|history| (shown(&history), history)).collect() }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.histories.iter().map(|(path, _)| path.as_str())
    }

    /// The files at these places among [`Added::paths`]. One that is binary or too large to be kept gives `None`.
    pub fn read(&self, places: &[usize]) -> Vec<Option<Changed>> {
        let of_batch = |places: &[usize]| {
            let histories = || places.iter().map(|place| &self.histories[*place]);
            let contents = self.snapshots.read(histories().flat_map(|(_, history)| history.wanted()));
            let changed = |(path, history): &(String, History)| {
                let weave = history.weave(self.snapshots, &contents).ok()?;
                let note =
                    note::summary_only(path, history.is_edited_by_hand()).unwrap_or_else(|| history.note(&weave));
                let lines =
                    weave.lines().map(|(line, added)| (line.to_owned(), added == Some(Author::Agent))).collect();
                let removed = weave.removed_by(Author::Agent).collect::<Vec<_>>().join("\n");
                let is_generated = matches!(note, Note::Generated | Note::Lockfile);
                Some(Changed { diff: FileDiff { path: path.clone(), lines, removed }, is_generated })
            };
            histories().map(changed).collect::<Vec<_>>()
        };
        places.chunks(BATCH).flat_map(of_batch).collect()
    }
}
