//! What a file held, and where that is kept: in git, in the session's own copies, or nowhere.

use super::walk::Stat;
use crate::files;
use crate::redact::is_secret_file;
use crate::sandbox::Mode;
use anyhow::{Context, Result};
use bstr::ByteVec;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// A larger file is known by its metadata alone.
pub const MAX_FILE: u64 = 4 * 1024 * 1024;
/// For all the copies of one session.
pub const MAX_COPIES: u64 = 128 * 1024 * 1024;

/// The name that git gives to these bytes, so that a file and a blob can be compared without reading both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, derive_more::Display)]
#[display("{}", hex::encode(_0))]
pub struct Id(#[serde(with = "serde_bytes")] [u8; 20]);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Content {
    pub id: Id,
    pub mode: Mode,
    pub kept: Kept,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kept {
    InGit,
    Copy(Slot),
    /// It is over [`MAX_FILE`].
    TooLarge,
    /// It is a store of secrets, it could not be read, or there was no room.
    No,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    offset: u64,
    length: u64,
}

/// One file that only grows, with each copy after the last. What is not saved stays in memory.
#[derive(Default, Serialize, Deserialize)]
pub struct Copies {
    saved: u64,
    /// Some file was not copied for lack of room.
    pub overflowed: bool,
    #[serde(skip)]
    unsaved: Vec<u8>,
    #[serde(skip)]
    pub(super) path: PathBuf,
}

impl Id {
    fn of(bytes: &[u8]) -> Id {
        Id(Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize().into())
    }

    /// `None` for the id of no file, and in a repository that uses another hash.
    pub fn parse(text: impl AsRef<[u8]>) -> Option<Id> {
        hex::FromHex::from_hex(text).ok().filter(|bytes| *bytes != [0; 20]).map(Id)
    }
}

impl Content {
    /// `None` for a submodule.
    pub fn in_git(mode: &[u8], id: &[u8]) -> Option<Content> {
        let mode = match mode {
            b"100644" => Mode::Plain,
            b"100755" => Mode::Executable,
            b"120000" => Mode::Link,
            _ => return None,
        };
        Some(Content { id: Id::parse(id)?, mode, kept: Kept::InGit })
    }

    /// Whether two states of a file are the same. `None` is a file that is not there.
    pub fn are_same(one: Option<Content>, other: Option<Content>) -> bool {
        one.map(|one| (one.id, one.mode)) == other.map(|other| (other.id, other.mode))
    }
}

impl Copies {
    /// Reads a file and keeps a copy, unless it is the same as `old` or the copies would pass `limit` bytes.
    pub fn take(&mut self, path: &Path, stat: &Stat, old: Option<Content>, limit: u64) -> Content {
        let mode = stat.mode;
        let unread = |kept| Content { id: Id::of(&stat.stamp.to_le_bytes()), mode, kept };
        if stat.size > MAX_FILE {
            return unread(Kept::TooLarge);
        }
        if self.size() + stat.size > limit {
            self.overflowed = true;
            return unread(Kept::No);
        }
        // A link may point anywhere, so it is never followed.
        let bytes = if mode == Mode::Link {
            path.read_link().map(Vec::from_path_buf).ok().and_then(Result::ok)
        } else {
            std::fs::read(path).ok()
        };
        let Some(bytes) = bytes else { return unread(Kept::No) };
        let id = Id::of(&bytes);
        let kept = match old {
            Some(old) if old.id == id => old.kept,
            _ if is_secret_file(&path.to_string_lossy()) => Kept::No,
            _ => self.add(&bytes).map_or(Kept::No, Kept::Copy),
        };
        Content { id, mode, kept }
    }

    pub fn add(&mut self, bytes: &[u8]) -> Option<Slot> {
        let slot = Slot { offset: self.size(), length: bytes.len() as u64 };
        (slot.offset + slot.length <= MAX_COPIES).then(|| {
            self.unsaved.extend(bytes);
            slot
        })
    }

    pub fn read(&self, slot: Slot) -> Option<Vec<u8>> {
        if let Some(start) = slot.offset.checked_sub(self.saved) {
            return self.unsaved.get(start as usize..(start + slot.length) as usize).map(<[u8]>::to_vec);
        }
        let mut file = files::open_regular(&self.path).ok()?;
        let mut bytes = vec![0; slot.length.min(MAX_COPIES) as usize];
        file.seek(SeekFrom::Start(slot.offset)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
        Some(bytes)
    }

    /// What a killed process left after the last save is cut off first.
    pub(super) fn save(&mut self) -> Result<()> {
        if self.unsaved.is_empty() {
            return Ok(());
        }
        files::open_private(&self.path)?;
        let write = || {
            let mut file = std::fs::OpenOptions::new().write(true).open(&self.path)?;
            file.set_len(self.saved)?;
            file.seek(SeekFrom::End(0))?;
            file.write_all(&self.unsaved)
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))?;
        self.saved = self.size();
        self.unsaved = Vec::new();
        Ok(())
    }

    pub(super) fn are_whole(&self) -> bool {
        self.saved == 0 || self.path.metadata().is_ok_and(|data| data.len() >= self.saved)
    }

    fn size(&self) -> u64 {
        self.saved + self.unsaved.len() as u64
    }
}
