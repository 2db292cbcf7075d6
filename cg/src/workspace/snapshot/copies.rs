//! A session's copies of the files that git does not hold. Small ones share one file, and each other has its own.

use super::content::{Content, Id, Kept, MAX_FILE, Naming};
use super::outline;
use super::walk::{Mode, Stat};
use crate::files;
use crate::redact::{is_secret_file, lists_secrets};
use anyhow::{Context, Result};
use bstr::{ByteSlice, ByteVec};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// A larger file is known by its metadata alone.
pub const MAX_COPY: u64 = 256 << 20;
/// For all the files of one session that are kept apart.
pub const MAX_APART: u64 = 1 << 30;
/// For the file that the small ones share.
pub const MAX_PACKED: u64 = 256 << 20;
const LARGEST_PACKED: u64 = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    offset: u64,
    pub(super) length: u64,
}

/// The shared file only grows, with each copy after the last. What is not saved stays in memory.
#[derive(Default, Serialize, Deserialize)]
pub struct Copies {
    saved: u64,
    /// The size of each file that is kept apart.
    apart: HashMap<Id, u64>,
    /// Some file was not copied for lack of room.
    pub overflowed: bool,
    #[serde(skip)]
    unsaved: Vec<u8>,
    #[serde(skip)]
    pub(super) folder: PathBuf,
    /// These copies will be saved. Others write nothing to the disk.
    #[serde(skip)]
    pub(super) are_kept: bool,
}

/// A file to take a copy of.
pub struct Original<'a> {
    pub path: &'a Path,
    pub stat: &'a Stat,
    pub naming: Naming,
    /// What it held at the last snapshot, and what git's index has for it.
    pub old: Option<Content>,
    pub indexed: Option<Id>,
    /// The first snapshot leaves room for the changes.
    pub is_first: bool,
}

impl Copies {
    /// Reads a file and keeps a copy, unless its bytes are to be had already or there is no room.
    pub fn take(&mut self, file: &Original) -> Content {
        let Original { stat, path, .. } = *file;
        let is_secret = is_secret_file(&path.to_string_lossy());
        let is_apart = stat.size > LARGEST_PACKED && self.are_kept && !is_secret;
        let (used, most) = if is_apart { (self.apart.values().sum(), MAX_APART) } else { (self.size(), MAX_PACKED) };
        let taken = if stat.size > if is_apart { MAX_COPY } else { MAX_FILE } {
            Err(Kept::TooLarge)
        } else if used + stat.size > if file.is_first { most / 4 * 3 } else { most } {
            self.overflowed = true;
            Err(Kept::No)
        } else if is_apart && stat.size > MAX_FILE {
            self.keep_large(file).ok_or(Kept::No)
        } else {
            self.keep_read(file, is_apart, is_secret).ok_or(Kept::No)
        };
        let (id, kept) = taken.unwrap_or_else(|kept| (file.naming.of_bytes(&stat.stamp.to_le_bytes()), kept));
        Content::new(id, stat, kept)
    }

    fn keep_read(&mut self, file: &Original, is_apart: bool, is_secret: bool) -> Option<(Id, Kept)> {
        // A link may point anywhere, so it is never followed.
        let bytes = match file.stat.mode {
            Mode::Link => Vec::from_path_buf(file.path.read_link().ok()?).ok()?,
            _ => std::fs::read(file.path).ok()?,
        };
        let id = file.naming.of_bytes(&bytes);
        let blobs = [file.indexed, file.old.filter(Content::is_in_git).map(|old| old.id)];
        if blobs.contains(&Some(id)) {
            return Some((id, Kept::InGit));
        }
        let is_as_before = file.old.is_some_and(|old| old.id == id);
        if !is_as_before && bytes.contains(&b'\r') && bytes.find_iter("\r\n").count() == bytes.find_iter("\n").count() {
            let with_lf = file.naming.of_bytes(&bytes.replace("\r\n", "\n"));
            if blobs.contains(&Some(with_lf)) {
                return Some((with_lf, Kept::InGitWithLf));
            }
        }
        let kept = match file.old {
            Some(old) if old.id == id => old.kept,
            _ if is_secret && file.stat.mode != Mode::Link && lists_secrets(&file.path.to_string_lossy()) => {
                self.add(&serde_json::to_vec(&outline::of(&bytes)).ok()?).map_or(Kept::No, Kept::Outlined)
            }
            _ if is_secret && file.stat.mode != Mode::Link => Kept::No,
            _ if is_apart && files::swap(&self.path_of(id), &bytes).is_ok() => {
                self.apart.insert(id, file.stat.size);
                Kept::Apart { is_large: false }
            }
            _ => self.add(&bytes).map_or(Kept::No, Kept::Packed),
        };
        Some((id, kept))
    }

    /// The copy is named by its own bytes, so a write to the original meanwhile cannot set the two apart.
    fn keep_large(&mut self, file: &Original) -> Option<(Id, Kept)> {
        files::create_dir(&self.folder).ok()?;
        let mut copy = tempfile::NamedTempFile::new_in(&self.folder).ok()?;
        let size = std::io::copy(&mut files::open_regular(file.path).ok()?.take(MAX_COPY), copy.as_file_mut()).ok()?;
        let id = file.naming.of_stream(copy.reopen().ok()?, size).ok()?;
        copy.persist(self.path_of(id)).ok()?;
        self.apart.insert(id, size);
        Some((id, Kept::Apart { is_large: true }))
    }

    /// Where a copy that is kept apart lies.
    pub fn path_of(&self, id: Id) -> PathBuf {
        self.folder.join(id.to_string())
    }

    /// Deletes the copies that are too large for a diff, but for those that a stage may yet need.
    pub(super) fn drop_large(&mut self, needed: impl FnOnce() -> HashSet<Id>) {
        let large: Vec<_> = self.apart.iter().filter(|(_, size)| **size > MAX_FILE).map(|(id, _)| *id).collect();
        let needed = if large.is_empty() { HashSet::new() } else { needed() };
        for id in large.into_iter().filter(|id| !needed.contains(id)) {
            let _ = std::fs::remove_file(self.path_of(id));
            self.apart.remove(&id);
        }
    }

    pub fn add(&mut self, bytes: &[u8]) -> Option<Slot> {
        let slot = Slot { offset: self.size(), length: bytes.len() as u64 };
        (slot.offset + slot.length <= MAX_PACKED).then(|| {
            self.unsaved.extend(bytes);
            slot
        })
    }

    pub fn read(&self, slot: Slot) -> Option<Vec<u8>> {
        if let Some(start) = slot.offset.checked_sub(self.saved) {
            return self.unsaved.get(start as usize..(start + slot.length) as usize).map(<[u8]>::to_vec);
        }
        let mut file = files::open_regular(&self.pack()).ok()?;
        let mut bytes = vec![0; slot.length.min(MAX_PACKED) as usize];
        file.seek(SeekFrom::Start(slot.offset)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
        Some(bytes)
    }

    /// What a killed process left after the last save is cut off first.
    pub(super) fn save(&mut self) -> Result<()> {
        if self.unsaved.is_empty() {
            return Ok(());
        }
        let pack = self.pack();
        files::open_private(&pack)?;
        let write = || {
            let mut file = std::fs::OpenOptions::new().write(true).open(&pack)?;
            file.set_len(self.saved)?;
            file.seek(SeekFrom::End(0))?;
            file.write_all(&self.unsaved)
        };
        write().with_context(|| format!("cannot write {}", pack.display()))?;
        self.saved = self.size();
        self.unsaved = Vec::new();
        Ok(())
    }

    pub(super) fn are_whole(&self) -> bool {
        self.saved == 0 || self.pack().metadata().is_ok_and(|data| data.len() >= self.saved)
    }

    fn pack(&self) -> PathBuf {
        self.folder.join("copies")
    }

    fn size(&self) -> u64 {
        self.saved + self.unsaved.len() as u64
    }
}
