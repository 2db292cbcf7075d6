//! One worktree at the last snapshot, held against an earlier one and against the disk.

use super::take::is_among;
use super::walk::{self, Mode, Stat};
use super::{Content, Snapshots};
use crate::project::Project;
use crate::redact::{is_secret_file, lists_secrets};
use crate::workspace::author::Author;
use crate::workspace::name::{self, Name};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// What lay at a path.
#[derive(Clone, Copy)]
pub enum State {
    Absent,
    /// With its permissions.
    Folder(u16),
    File(Content),
}

/// A path that differs from an earlier snapshot to the last.
pub struct Difference {
    pub name: Name,
    pub then: State,
    pub now: State,
    /// Only the agent has changed it, for certain. A folder is nobody's.
    pub is_agents: bool,
    /// The agent may have changed it, and others may have too.
    pub may_be_agents: bool,
    /// The name that the file had before.
    pub moved_from: Option<Name>,
}

impl Snapshots {
    /// The worktrees of the project that are watched.
    pub fn checkouts(self: &Arc<Self>, project: &Project) -> Vec<Checkout> {
        let others = self.repositories.iter().filter(|repository| !repository.folder.is_empty());
        let others = others.map(|repository| name::path(&repository.folder, &self.root));
        let roots: Vec<_> =
            [self.root.clone()].into_iter().chain(others.filter(|root| Project::of(root).key == project.key)).collect();
        let checkout = |root: &PathBuf| {
            let inner = roots.iter().filter(|other| *other != root && other.starts_with(root));
            Checkout {
                snapshots: self.clone(),
                root: root.clone(),
                inner: inner.map(|other| name::of(other, &self.root)).collect(),
                name: name::of(root, &self.root),
            }
        };
        roots.iter().map(checkout).collect()
    }
}

/// One worktree in the snapshots.
#[derive(Clone)]
pub struct Checkout {
    pub snapshots: Arc<Snapshots>,
    pub root: PathBuf,
    name: Name,
    /// The worktrees that lie inside it, whose files are their own.
    inner: BTreeSet<Name>,
}

impl Checkout {
    /// The files as they are, with no snapshot from before.
    pub fn of_disk(root: &Path, own_folder: &Path) -> Result<Checkout> {
        let snapshots = Arc::new(Snapshots::of_disk(root, own_folder)?);
        Ok(snapshots.checkouts(&Project::of(root)).swap_remove(0))
    }

    pub fn path(&self, name: &[u8]) -> PathBuf {
        name::path(name, &self.snapshots.root)
    }

    fn holds(&self, name: &Name) -> bool {
        name::within(name, &self.name).is_some()
    }

    /// Whether a path is a part of its tree.
    fn owns(&self, name: &Name) -> bool {
        self.holds(name) && (self.inner.is_empty() || !is_among(name, &self.inner))
    }

    pub fn state(&self, name: &Name) -> State {
        let file = self.snapshots.content(name).map(State::File);
        file.or_else(|| self.snapshots.folders.get(name).copied().map(State::Folder)).unwrap_or(State::Absent)
    }

    /// The files that are not ignored, or that git tracks all the same.
    pub fn files_if(&self, is_wanted: impl Fn(&Name) -> bool) -> impl Iterator<Item = &Name> {
        self.snapshots.files.keys().filter(move |name| is_wanted(name) && self.owns(name))
    }

    /// The links that are not ignored.
    pub fn links(&self) -> impl Iterator<Item = &Name> {
        let links =
            self.snapshots.files.iter().filter(|(name, file)| file.content.mode == Mode::Link && self.owns(name));
        links.map(|(name, _)| name)
    }

    /// When anyone last changed a file, and when the agent did, in milliseconds.
    pub fn last_changes(&self) -> [Option<i64>; 2] {
        let events = || self.snapshots.events.iter().filter(|event| self.owns(&event.name));
        [
            events().map(|event| event.time).max(),
            events().filter(|event| event.is_agents()).map(|event| event.time).max(),
        ]
    }

    /// The files that are named like secrets, those of inner worktrees too.
    pub fn secret_files(&self) -> impl Iterator<Item = &Name> {
        let is_secret = |name: &Name| is_secret_file(&bstr::ByteSlice::to_str_lossy(&name[..]));
        self.snapshots.files.keys().filter(move |name| is_secret(name) && self.holds(name))
    }

    /// The files and folders that are ignored.
    pub fn ignored(&self) -> impl Iterator<Item = &Name> {
        self.snapshots.ignored.iter().filter(|name| self.holds(name))
    }

    /// The roots of the repositories in it, its own included.
    pub fn repositories(&self) -> impl Iterator<Item = PathBuf> {
        let folders = self.snapshots.repositories.iter().map(|repository| &repository.folder);
        folders.filter(|folder| **folder == self.name || self.holds(folder)).map(|folder| self.path(folder))
    }

    /// What differs since the snapshot `mark`. A change that was undone is none.
    pub fn differences_since(&self, mark: usize) -> Vec<Difference> {
        let all = &self.snapshots;
        let mut found: BTreeMap<&Name, Difference> = BTreeMap::new();
        let begin = |name: &Name, then| Difference {
            name: name.clone(),
            then,
            now: self.state(name),
            is_agents: true,
            may_be_agents: false,
            moved_from: None,
        };
        for event in all.events.iter().filter(|event| event.mark > mark && self.owns(&event.name)) {
            let file = found
                .entry(&event.name)
                .or_insert_with(|| begin(&event.name, event.old.map_or(State::Absent, State::File)));
            let is_mixed = event.is_blurred || event.rest == Author::Other || !event.incoming.is_empty();
            file.is_agents &= event.is_agents() && !is_mixed;
            file.may_be_agents |= event.may_be_agents();
            file.moved_from = file.moved_from.take().or_else(|| Some(event.moved_from.as_ref()?.0.clone()));
        }
        let mut seen = BTreeSet::new();
        let folders = all.folder_events.iter().filter(|event| event.mark > mark && self.owns(&event.name));
        for event in folders.filter(|event| seen.insert(&event.name)) {
            let entry = found.entry(&event.name).or_insert_with(|| begin(&event.name, State::Absent));
            entry.then = event.old.map_or(entry.then, State::Folder);
        }
        // An ignored list of secrets is watched, but is on no stage.
        let is_watched_only = |name: &Name| all.ignored.contains(name) && lists_secrets(&name.to_string());
        found.into_values().filter(|file| !file.then.is_same_as(file.now) && !is_watched_only(&file.name)).collect()
    }

    /// The same for two trees that hold the same.
    pub fn fingerprint(&self) -> u64 {
        let files = self.snapshots.files.iter().filter(|(name, _)| self.owns(name));
        let folders = self.snapshots.folders.iter().filter(|(name, _)| self.owns(name));
        let states = files.map(|(name, file)| (name, State::File(file.content)));
        let states = states.chain(folders.map(|(name, permissions)| (name, State::Folder(*permissions))));
        states.fold(0, |sum, (name, state)| sum.wrapping_add(state.fingerprint(name::within(name, &self.name))))
    }

    /// By how much the fingerprint has changed since the snapshot `mark`.
    pub fn fingerprint_of_changes(&self, mark: usize) -> u64 {
        self.differences_since(mark).iter().fold(0, |sum: u64, file| {
            let name = name::within(&file.name, &self.name);
            sum.wrapping_add(file.now.fingerprint(name)).wrapping_sub(file.then.fingerprint(name))
        })
    }

    /// The paths that are no longer on disk as the last snapshot has them.
    pub fn drift(&self, own_folder: &Path) -> Result<BTreeSet<Name>> {
        let all = &self.snapshots;
        let _alone = all.walking.lock();
        let is_unchanged = |name: &[u8], stat: &Stat| {
            all.files.get(name).is_some_and(|file| {
                file.is_listed.store(true, Relaxed);
                file.stamp == stat.stamp
            })
        };
        let walk =
            walk::Walk { root: &all.root, own_folder, expected: Some(all.files.len()), is_unchanged: &is_unchanged };
        let listing = walk.list([self.root.as_path()])?;
        let missed = all.files.iter().filter(|(_, file)| !file.is_listed.swap(false, Relaxed));
        let missed = missed.filter(|(name, file)| {
            let is_ignored = is_among(name, &listing.ignored);
            self.owns(name) && !(is_ignored && all.stat(name).is_some_and(|stat| stat.stamp == file.stamp))
        });
        let new = listing.folders.iter().filter(|(name, permissions)| all.folders.get(*name) != Some(permissions));
        let gone = all.folders.keys().filter(|name| !listing.folders.contains_key(*name));
        let listed = listing.files.iter().map(|(name, _)| name).chain(new.map(|(name, _)| name));
        // What was ignored at the snapshot stays as it is on disk, whatever the ignore files say now.
        let listed = listed.filter(|name| all.files.contains_key(*name) || !is_among(name, &all.ignored));
        let names = listed.chain(gone).chain(missed.map(|(name, _)| name));
        Ok(names.filter(|name| self.owns(name)).cloned().collect())
    }
}

impl State {
    fn is_same_as(self, other: State) -> bool {
        match (self, other) {
            (State::Absent, State::Absent) => true,
            (State::Folder(one), State::Folder(other)) => one == other,
            (State::File(one), State::File(other)) => Content::are_same(Some(one), Some(other)),
            _ => false,
        }
    }

    /// The sum of these over a tree is its fingerprint.
    fn fingerprint(self, name: Option<&[u8]>) -> u64 {
        let hasher = foldhash::quality::FixedState::default();
        match self {
            State::Absent => 0,
            State::Folder(permissions) => hasher.hash_one((name, permissions)),
            State::File(file) => {
                hasher.hash_one((name, file.id, file.mode, file.permissions, file.has_converted_endings()))
            }
        }
    }
}
