//! Lists the files of a workspace with their metadata. No file is read.

use crate::sandbox::Mode;
use crate::workspace::author::Time;
use crate::workspace::name::{self, Name};
use anyhow::{Result, ensure};
use ignore::{DirEntry, WalkBuilder, WalkState};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub const MAX_FILES: usize = 250_000;
/// Threads cost more than they save on fewer files than this.
const MANY_FILES: usize = 2000;
/// These are left out even where no ignore file says so.
const NEVER_WORK: &[&str] = &[".git", ".jj", ".hg", ".svn", ".sl", "node_modules", "__pycache__", ".DS_Store"];
/// A folder with one of these is a cache or a virtual environment.
const NOT_WORK_MARKS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];

#[derive(Clone)]
pub struct Stat {
    /// Changes whenever the file does.
    pub stamp: u64,
    pub size: u64,
    pub mode: Mode,
    pub changed: Time,
}

#[derive(Default)]
pub struct Listing {
    /// Those that are new, or whose metadata has changed.
    pub files: Vec<(Name, Stat)>,
    pub repositories: Vec<Name>,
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
    /// Each repository is walked by its own ignore files.
    pub fn list(&self, mut folders: Vec<PathBuf>) -> Result<Listing> {
        let found = Mutex::new(Vec::new());
        let mut repositories = Vec::new();
        let mut done = Vec::new();
        let mut is_over_limit = false;
        while let Some(folder) = folders.pop().filter(|_| !is_over_limit) {
            if done.contains(&folder) {
                continue;
            }
            if folder.join(".git").exists() {
                repositories.push(name::of(&folder, self.root));
            }
            let nested = Arc::new(Mutex::new(Vec::new()));
            let walk = builder(&folder, self.own_folder.to_owned(), nested.clone());
            if self.expected.is_some_and(|files| files < MANY_FILES) || !done.is_empty() {
                let _ = walk.build().flatten().find(|entry| self.visit(entry, &found) == WalkState::Quit);
            } else {
                walk.build_parallel()
                    .run(|| Box::new(|entry| entry.map_or(WalkState::Continue, |entry| self.visit(&entry, &found))));
            }
            is_over_limit = found.lock().map_or(true, |found| found.len() > MAX_FILES);
            folders.extend(nested.lock().map(|mut nested| std::mem::take(&mut *nested)).unwrap_or_default());
            done.push(folder);
        }
        ensure!(!is_over_limit, "the workspace has over {MAX_FILES} files that are not ignored");
        Ok(Listing { files: found.into_inner().unwrap_or_default(), repositories })
    }

    fn visit(&self, entry: &DirEntry, found: &Mutex<Vec<(Name, Stat)>>) -> WalkState {
        let Some(stat) = entry.file_type().filter(|kind| !kind.is_dir()).and_then(|_| stat(entry.path())) else {
            return WalkState::Continue;
        };
        let name = name::of(entry.path(), self.root);
        if (self.is_unchanged)(&name, &stat) {
            return WalkState::Continue;
        }
        let count = found.lock().map_or(usize::MAX, |mut found| {
            found.push((name, stat));
            found.len()
        });
        if count > MAX_FILES { WalkState::Quit } else { WalkState::Continue }
    }
}

fn builder(folder: &Path, own: PathBuf, nested: Arc<Mutex<Vec<PathBuf>>>) -> WalkBuilder {
    let mut builder = WalkBuilder::new(folder);
    builder.hidden(false).parents(false).ignore(false).require_git(folder.join(".git").exists()).current_dir(folder);
    builder.filter_entry(move |entry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let name = entry.file_name();
        if NEVER_WORK.iter().any(|never| name == *never)
            || (is_folder && (entry.path() == own || is_cache(entry.path())))
        {
            return false;
        }
        let is_repository = is_folder && entry.path().join(".git").exists();
        if is_repository && let Ok(mut nested) = nested.lock() {
            nested.push(entry.path().to_owned());
        }
        !is_repository
    });
    builder
}

fn is_cache(folder: &Path) -> bool {
    NOT_WORK_MARKS.iter().any(|mark| folder.join(mark).exists())
}

/// `None` for what is neither a file nor a link.
pub fn stat(path: &Path) -> Option<Stat> {
    let data = path.symlink_metadata().ok().filter(|data| data.is_file() || data.is_symlink())?;
    let (nanos, identity) = details(&data);
    let stamp = [nanos as u64, identity, data.len()]
        .into_iter()
        .fold(0u64, |sum, part| (sum.rotate_left(23) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    Some(Stat { stamp, size: data.len(), mode: Mode::of(&data), changed: as_time(nanos) })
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
