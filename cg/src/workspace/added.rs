//! The lines that the agent has added and removed since a snapshot, in every file and as they are, secrets and all.

use super::author::Author;
use super::history::{Contents, History};
use super::name;
use super::note::{self, Note};
use super::snapshot::{Repository, Snapshots};
use crate::decode;
use crate::pause::Span;
use crate::rule::lines::FileDiff;
use std::path::{Path, PathBuf};

/// How many files are asked of git at once.
const BATCH: usize = 256;

pub struct Added<'a> {
    snapshots: &'a Snapshots,
    root: PathBuf,
    author: Author,
    /// Each with its path from the root of the agent's worktree.
    histories: Vec<(String, History<'a>)>,
}

pub struct Changed {
    pub diff: FileDiff,
    /// A lockfile, or one that a generator has marked as its own.
    pub is_generated: bool,
}

impl<'a> Added<'a> {
    /// With [`Author::Unknown`], the lines that may be the agent's.
    pub fn since(snapshots: &'a Snapshots, mark: usize, root: &Path, pauses: &[Span], author: Author) -> Added<'a> {
        let histories = History::all(snapshots, mark + 1..).into_iter();
        let shown = |history: &History| name::of(&name::path(history.name, &snapshots.root), root).to_string();
        let watched = histories.filter(|history| !history.spans_pause(&snapshots.marks, pauses));
        Added {
            snapshots,
            root: root.to_owned(),
            author,
            histories: watched.map(|history| (shown(&history), history)).collect(),
        }
    }

    /// Whether this file has had this line in a commit from before the session.
    pub fn was_committed(&self, path: &str, line: &str) -> bool {
        let name = name::of(&self.root.join(path), &self.snapshots.root);
        let has_it = |repository: &Repository| {
            let below = name::within(&name, &repository.folder)?;
            Some(self.snapshots.git(repository)?.has_had(repository.start.as_deref()?, &decode::text(below), line))
        };
        self.snapshots.repository_of(&name).and_then(has_it).unwrap_or(false)
    }

    /// All but the files that are binary, or were too large to be kept.
    pub fn read(&self) -> impl Iterator<Item = Changed> {
        self.histories.chunks(BATCH).flat_map(move |batch| {
            let contents = self.snapshots.read(batch.iter().flat_map(|(_, history)| history.wanted()));
            batch.iter().filter_map(move |(path, history)| self.changed(path, history, &contents))
        })
    }

    fn changed(&self, path: &str, history: &History, contents: &Contents) -> Option<Changed> {
        let weave = history.weave(self.snapshots, contents).ok()?;
        let note = note::summary_only(path, history.is_edited_by_hand()).unwrap_or_else(|| history.note(&weave));
        let lines = weave.lines().map(|(line, added)| (line.to_owned(), added == Some(self.author))).collect();
        let removed = weave.removed_by(self.author).into_iter().map(|(line, place)| (line.to_owned(), place)).collect();
        let is_generated = matches!(note, Note::Generated | Note::Lockfile);
        Some(Changed { diff: FileDiff { path: path.to_owned(), lines, removed }, is_generated })
    }
}
