//! What a view's files held: from the disk where they have not changed since the stop, and else from the snapshots.

use super::{Before, View, repository_of, repository_root};
use crate::git::Git;
use crate::workspace::name::{self, Name};
use crate::workspace::snapshot::{Content, Mode, Snapshots};
use crate::{files, text};
use anyhow::{Context, Result, bail};
use rayon::iter::Either;
use rayon::prelude::*;
use std::io::{ErrorKind, Read};
use std::path::Path;

const LARGEST_FILE: u64 = 32 << 20;
/// A binary file shows that it is one in so many bytes.
const OPENING: u64 = 64 << 10;
/// So many files are taken from the snapshots at once.
const BATCH: usize = 500;

/// Why a file's bytes cannot be given.
#[derive(Clone, Copy, Debug, PartialEq, derive_more::Display, derive_more::Error)]
pub enum Unread {
    #[display("There is no such file. `list` gives the names.")]
    Absent,
    #[display("This is a folder. Give it to `list` as `glob`.")]
    Folder,
    #[display("This is no text file, so it has no lines to show.")]
    NoText,
    #[display("This file is over the limit of {} MiB.", LARGEST_FILE >> 20)]
    TooLarge,
    #[display("This file cannot be read, or what it held at that time is not on record.")]
    Lost,
}

impl Unread {
    pub fn may_hold_text(self) -> bool {
        matches!(self, Unread::TooLarge | Unread::Lost)
    }
}

/// Where the bytes of a file have been found.
enum Found {
    /// They have been read.
    OnDisk,
    InSnapshots(Name, Content),
}

impl View {
    pub(in crate::tools) fn read(&self, asked: &str) -> Result<Vec<u8>> {
        let (path, mut bytes) = (self.resolve(asked)?, Vec::new());
        match self.find(&path, &mut bytes) {
            Ok(Found::OnDisk) => Ok(bytes),
            Ok(Found::InSnapshots(name, content)) => self.stored(&name, content),
            Err(Unread::Absent) => bail!("{}{}", Unread::Absent, self.namesakes(&path)),
            Err(unread) => Err(unread.into()),
        }
    }

    pub(in crate::tools) fn read_before(&self, asked: &str) -> Result<Vec<u8>> {
        const WAS_ABSENT: &str = "There was no such file at the start of the turn.";
        let path = self.resolve(asked)?;
        let is_dependency = self.root_of(&path).is_none_or(|root| self.ignored_part(&path, root).is_some());
        let unrecorded = "This file is ignored by git, so what it held before is not on record. Leave out `before`.";
        let commit = match (&self.before, &self.snapshots) {
            (Before::Snapshot(mark), Some(all)) => {
                let name = name::of(&path, &all.root);
                return match all.first_change_after(*mark, &name).map(|change| change.old) {
                    Some(Some(old)) if old.mode == Mode::Link => bail!("It was a link at the start of the turn."),
                    Some(old) => self.stored(&name, old.context(WAS_ABSENT)?),
                    None if is_dependency && all.file(&name).is_none() => bail!(unrecorded),
                    None => self.read(asked),
                };
            }
            (Before::Commit(commit), _) => self.in_submodule(commit, &path).unwrap_or_else(|| commit.clone()),
            _ => "HEAD".to_owned(),
        };
        anyhow::ensure!(!path.is_dir(), Unread::Folder);
        let (git, name) = repository_of(&path).context("Nothing from before the turn is on record here.")?;
        let bytes = git.objects(&[format!("{commit}:{name}")], LARGEST_FILE as usize).pop().flatten();
        bytes.context(match self.before {
            _ if is_dependency => unrecorded,
            Before::Unknown => "The start of the turn is not on record, and the last commit has no such file.",
            _ => WAS_ABSENT,
        })
    }

    /// The commit that `commit` pins, if the path lies in a submodule.
    fn in_submodule(&self, commit: &str, path: &Path) -> Option<String> {
        let inner = repository_root(path).filter(|inner| *inner != self.root)?;
        Git::open(&self.root)?.pinned(commit, &name::of(&inner, &self.root))
    }

    /// Visits listed files in no order, on several threads, each of which has a state from `begin`.
    pub(in crate::tools) fn each_file<'n, S, T: Send>(
        &self,
        names: &[&'n Name],
        begin: impl Fn() -> S + Sync + Send,
        visit: impl Fn(&mut S, &'n Name, Result<&[u8], Unread>) -> Option<T> + Sync,
    ) -> Vec<T> {
        let from_disk = |(state, bytes): &mut (S, Vec<u8>), name: &&'n Name| match self.find(&self.path(name), bytes) {
            Ok(Found::OnDisk) => visit(state, name, Ok(bytes)).map(Either::Left),
            Ok(Found::InSnapshots(known_as, content)) => Some(Either::Right((*name, known_as, content))),
            Err(unread) => visit(state, name, Err(unread)).map(Either::Left),
        };
        let visited = names.par_iter().map_init(|| (begin(), Vec::new()), from_disk).flatten();
        let (mut results, changed): (Vec<_>, Vec<_>) = visited.partition_map(|either| either);
        let mut state = begin();
        for (all, batch) in self.snapshots.iter().flat_map(|all| changed.chunks(BATCH).map(move |batch| (all, batch))) {
            let stored = all.read(batch.iter().map(|(_, known_as, content)| (known_as, content.id, content.kept)));
            for (name, _, content) in batch {
                results.extend(visit(&mut state, name, stored.get(&content.id).map(Vec::as_slice).ok_or(Unread::Lost)));
            }
        }
        results
    }

    /// Reads the file into `bytes`, unless it has changed since the stop.
    fn find(&self, path: &Path, bytes: &mut Vec<u8>) -> Result<Found, Unread> {
        let opened = files::open_at_once(path).and_then(|file| Ok((file.metadata()?, file)));
        if let Some(all) = &self.snapshots {
            let name = name::of(path, &all.root);
            match all.file(&name) {
                Some(content) if content.mode == Mode::Link => {
                    let target = self.resolve(&path.to_string_lossy()).ok().filter(|target| target != path);
                    return self.find(&target.ok_or(Unread::Absent)?, bytes);
                }
                Some(content) if !opened.as_ref().is_ok_and(|(data, _)| all.is_unchanged(&name, data)) => {
                    return Ok(Found::InSnapshots(name, content));
                }
                None if !path.is_dir() && self.is_newer_than_stop(all, path) => return Err(Unread::Absent),
                _ => {}
            }
        }
        let (data, file) = opened.map_err(|error| match error.kind() {
            _ if path.is_dir() => Unread::Folder,
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename => Unread::Absent,
            _ => Unread::Lost,
        })?;
        if !data.is_file() {
            return Err(if data.is_dir() { Unread::Folder } else { Unread::NoText });
        }
        bytes.clear();
        let read = |bytes: &mut Vec<u8>, size: u64| {
            bytes.reserve(size as usize);
            (&file).take(size).read_to_end(bytes).map_err(|_| Unread::Lost)
        };
        read(bytes, data.len().min(OPENING))?;
        if data.len() > OPENING {
            crate::tools::document::text_of(bytes).ok_or(Unread::NoText)?;
            read(bytes, Some(data.len()).filter(|size| *size <= LARGEST_FILE).ok_or(Unread::TooLarge)? - OPENING)?;
        }
        Ok(Found::OnDisk)
    }

    /// Whether a file that the snapshots lack would be in them, had it been there at the stop.
    fn is_newer_than_stop(&self, all: &Snapshots, path: &Path) -> bool {
        let is_watched = |path: &Path| self.root_of(path).is_some_and(|root| self.ignored_part(path, root).is_none());
        is_watched(path) && {
            // It may have been named through a link.
            let real = files::real(path);
            is_watched(&real) && all.file(&name::of(&real, &all.root)).is_none()
        }
    }

    fn stored(&self, name: &Name, content: Content) -> Result<Vec<u8>> {
        let stored =
            self.snapshots.as_ref().and_then(|all| all.read([(name, content.id, content.kept)]).remove(&content.id));
        Ok(stored.ok_or(Unread::Lost)?)
    }

    /// A sentence on the files of the same name in other folders, if there are any.
    fn namesakes(&self, path: &Path) -> String {
        let wanted = name::of(path, path.parent().unwrap_or(path));
        let files = self.listing().files.iter();
        let same = files.filter(|name| name.rsplit(|byte| *byte == b'/').next() == Some(&wanted) && self.shows(name));
        let mut names: Vec<_> = same.map(Name::to_string).collect();
        names.sort();
        if names.is_empty() { String::new() } else { format!(" That name is at {}.", text::some_of(&names, 5)) }
    }
}
