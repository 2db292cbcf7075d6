//! Single files as the last snapshot has them.

use super::walk::Stat;
use super::{Content, Event, Snapshots};
use crate::workspace::name::{self, Name};
use bstr::ByteSlice;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

impl Snapshots {
    /// The root, and the other checkouts that the agent has gone to work in.
    pub fn roots(&self) -> impl Iterator<Item = PathBuf> {
        std::iter::once(self.root.clone()).chain(self.worktrees.iter().map(|name| name::path(name, &self.root)))
    }

    /// Every file that is watched, also those that are ignored or outside the roots.
    pub fn files(&self) -> impl Iterator<Item = (&Name, Content)> {
        self.files.iter().map(|(name, file)| (name, file.content))
    }

    pub fn file(&self, name: &Name) -> Option<Content> {
        self.files.get(name).map(|file| file.content)
    }

    /// Whether a file on disk with this metadata still holds what the snapshot found.
    pub fn is_unchanged(&self, name: &Name, data: &Metadata) -> bool {
        let stamp = Stat::of(data).map(|stat| stat.stamp);
        self.files.get(name).is_some_and(|file| Some(file.stamp) == stamp && !file.is_racy)
    }

    /// The files and folders that are ignored. What is inside such a folder is not among them.
    pub fn ignored(&self) -> impl Iterator<Item = &Name> {
        self.ignored.iter()
    }

    pub fn is_ignored(&self, name: &[u8]) -> bool {
        self.ignored.contains(name.as_bstr())
    }

    pub fn first_change_after(&self, mark: usize, name: &Name) -> Option<&Event> {
        self.events.iter().find(|event| event.mark > mark && event.name == *name)
    }

    /// The files such as `.env` that have changed in the session.
    pub fn changed_lists_of_secrets(&self) -> Vec<PathBuf> {
        let lists = self.events.iter().filter(|event| crate::redact::lists_secrets(&event.name.to_str_lossy()));
        lists.map(|event| name::path(&event.name, &self.root)).collect()
    }

    /// The commit that was checked out in the repository of this path.
    pub fn head_at(&self, path: &Path) -> Option<&str> {
        self.repository_of(&name::of(&path.join("any"), &self.root))?.head.as_deref()
    }
}
