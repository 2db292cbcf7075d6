//! Lists the files and folders of a workspace with their metadata. No file is read.

use crate::files::permissions;
use crate::tree::{self, Met};
use crate::workspace::author::Time;
use crate::workspace::name::{self, Name};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

pub const MAX_FILES: usize = 250_000;
/// Threads cost more than they save on fewer files than this.
const MANY_FILES: usize = 2000;

#[derive(Clone)]
pub struct Stat {
    /// Changes whenever the file does.
    pub stamp: u64,
    pub size: u64,
    pub mode: Mode,
    pub permissions: u16,
    pub changed: Time,
}

/// What git tells apart of a file's kind and permissions.
#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub enum Mode {
    Plain,
    Executable,
    Link,
}

/// Each folder that is not ignored, with its permissions.
pub type Folders = BTreeMap<Name, u16>;

#[derive(Default)]
pub struct Listing {
    /// Those that are new, or whose metadata has changed.
    pub files: Vec<(Name, Stat)>,
    pub folders: Folders,
    pub repositories: BTreeSet<Name>,
    /// Files and folders. Nothing inside such a folder is listed.
    pub ignored: BTreeSet<Name>,
}

pub struct Walk<'a> {
    pub root: &'a Path,
    /// Where `cg` writes, which is left out.
    pub own_folder: &'a Path,
    /// How many files the last walk found.
    pub expected: Option<usize>,
    /// It is asked of every file.
    pub is_unchanged: &'a (dyn Fn(&[u8], &Stat) -> bool + Sync),
}

impl Walk<'_> {
    /// Lists each of `tops` that the walk has not come to by then.
    pub fn list<'p>(&self, tops: impl IntoIterator<Item = &'p Path>) -> Result<Listing> {
        let listing = Mutex::new(Listing::default());
        let lock = || listing.lock().unwrap_or_else(PoisonError::into_inner);
        let visit = |path: &Path, met: Met| {
            let name = name::of(path, self.root);
            match met {
                Met::File(entry) => {
                    let stat = entry.metadata().ok().as_ref().and_then(Stat::of);
                    if let Some(stat) = stat.filter(|stat| !(self.is_unchanged)(&name, stat)) {
                        let mut listing = lock();
                        listing.files.push((name, stat));
                        if listing.files.len() > MAX_FILES {
                            return ControlFlow::Break(());
                        }
                    }
                }
                Met::Folder => {
                    let permissions = path.symlink_metadata().ok().map(|data| permissions(&data));
                    lock().folders.extend(permissions.map(|permissions| (name, permissions)));
                }
                Met::Repository => drop(lock().repositories.insert(name)),
                Met::Ignored => drop(lock().ignored.insert(name)),
            }
            ControlFlow::Continue(())
        };
        let is_large = self.expected.is_none_or(|files| files >= MANY_FILES);
        let walk = tree::Walk { visit: &visit, takes_all: false, is_large, avoids: self.own_folder };
        for top in tops {
            let is_done = lock().folders.contains_key(&name::of(top, self.root));
            ensure!(
                is_done || walk.run(top).is_continue(),
                "the project has over {MAX_FILES} files that are not ignored"
            );
        }
        Ok(listing.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Mode {
    /// `None` for what is neither a file nor a link.
    pub fn of(path: &Path) -> Option<Mode> {
        stat(path).map(|stat| stat.mode)
    }

    pub fn in_git(self) -> &'static str {
        match self {
            Mode::Plain => "100644",
            Mode::Executable => "100755",
            Mode::Link => "120000",
        }
    }
}

impl Stat {
    pub fn of(data: &Metadata) -> Option<Stat> {
        let (nanos, identity) = details(data);
        let stamp = [nanos as u64, identity, data.len()]
            .into_iter()
            .fold(0u64, |sum, part| (sum.rotate_left(23) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let permissions = permissions(data);
        let mode = match () {
            () if data.is_symlink() => Mode::Link,
            () if !data.is_file() => return None,
            () if permissions & 0o100 == 0 => Mode::Plain,
            () => Mode::Executable,
        };
        Some(Stat { stamp, size: data.len(), mode, permissions, changed: as_time(nanos) })
    }
}

/// `None` for what is neither a file nor a link.
pub fn stat(path: &Path) -> Option<Stat> {
    Stat::of(&path.symlink_metadata().ok()?)
}

/// When a file last changed or, if it is gone, the nearest folder above it.
pub fn last_change(path: &Path) -> Option<Time> {
    path.ancestors().find_map(|path| path.symlink_metadata().ok()).map(|data| as_time(details(&data).0))
}

/// Some file systems keep whole seconds, or every other one.
fn as_time(nanos: i64) -> Time {
    let millis = nanos / 1_000_000;
    millis..=if nanos % 1_000_000_000 == 0 { millis + 1999 } else { millis }
}

/// The time of the last change, which unlike the time of modification no program can set, and the inode.
#[cfg(unix)]
fn details(data: &Metadata) -> (i64, u64) {
    use std::os::unix::fs::MetadataExt;
    (data.ctime().saturating_mul(1_000_000_000).saturating_add(data.ctime_nsec()), data.ino())
}

#[cfg(not(unix))]
fn details(data: &Metadata) -> (i64, u64) {
    let since_1970 = data.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    (since_1970.map_or(0, |span| span.as_nanos() as i64), 0)
}
