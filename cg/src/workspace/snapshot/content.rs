//! What a file held, and where that is kept: in git, in the session's own copies, or nowhere.

use super::copies::Slot;
use super::walk::{Mode, Stat};
use hex::FromHex;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use sha2::Sha256;
use std::io::{self, Read, Write};

/// A larger file gets no diff.
pub const MAX_FILE: u64 = 4 << 20;

/// The name that git gives to these bytes, so that a file and a blob can be compared without reading both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, derive_more::Display)]
pub enum Id {
    #[display("{}", hex::encode(_0))]
    Sha1(#[serde(with = "serde_bytes")] [u8; 20]),
    #[display("{}", hex::encode(_0))]
    Sha256(#[serde(with = "serde_bytes")] [u8; 32]),
}

/// How a repository names its objects.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Naming {
    #[default]
    Sha1,
    Sha256,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Content {
    pub id: Id,
    pub mode: Mode,
    /// `None` for what only a commit tells of.
    pub permissions: Option<u16>,
    pub kept: Kept,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kept {
    /// A blob holds the very bytes.
    InGit,
    /// A blob holds them with LF in place of each CRLF. The id is that blob's.
    InGitWithLf,
    /// It was never seen on disk, where git may have converted the blob.
    Committed,
    Packed(Slot),
    /// In a file of its own, which is named by its id.
    Apart {
        is_large: bool,
    },
    /// It lists secrets, so only an [outline](super::outline) is kept.
    Outlined(Slot),
    TooLarge,
    /// It is a secret, it could not be read, or there was no room.
    No,
}

impl Id {
    /// `None` for the id of no file.
    pub fn parse(text: impl AsRef<[u8]>) -> Option<Id> {
        let text = Some(text.as_ref()).filter(|text| text.iter().any(|digit| *digit != b'0'))?;
        FromHex::from_hex(text).map(Id::Sha1).or_else(|_| FromHex::from_hex(text).map(Id::Sha256)).ok()
    }
}

impl Naming {
    pub fn of(repository: &std::path::Path) -> Naming {
        let is_sha256 =
            crate::project::git_setting(repository, "objectformat").is_some_and(|format| format == "sha256");
        if is_sha256 { Naming::Sha256 } else { Naming::Sha1 }
    }

    pub fn of_bytes(self, bytes: &[u8]) -> Id {
        self.of_stream(bytes, bytes.len() as u64).unwrap_or(Id::Sha1([0; 20]))
    }

    pub fn of_stream(self, source: impl Read, size: u64) -> io::Result<Id> {
        fn digest<D: Digest + Write>(mut source: impl Read, size: u64) -> io::Result<sha1::digest::Output<D>> {
            let mut hasher = D::new_with_prefix(format!("blob {size}\0"));
            io::copy(&mut source, &mut hasher).map(|_| hasher.finalize())
        }
        Ok(match self {
            Naming::Sha1 => Id::Sha1(digest::<Sha1>(source, size)?.into()),
            Naming::Sha256 => Id::Sha256(digest::<Sha256>(source, size)?.into()),
        })
    }
}

impl Content {
    pub(super) fn new(id: Id, stat: &Stat, kept: Kept) -> Content {
        Content { id, mode: stat.mode, permissions: Some(stat.permissions), kept }
    }

    /// `None` for a submodule.
    pub fn committed(mode: &[u8], id: &[u8]) -> Option<Content> {
        let mode =
            [Mode::Plain, Mode::Executable, Mode::Link].into_iter().find(|own| own.in_git().as_bytes() == mode)?;
        Some(Content { id: Id::parse(id)?, mode, permissions: None, kept: Kept::Committed })
    }

    /// Whether two states of a file are the same. `None` is a file that is not there.
    pub fn are_same(one: Option<Content>, other: Option<Content>) -> bool {
        let Some((one, other)) = one.zip(other) else { return one.is_none() && other.is_none() };
        let is_as_git_has_it = one.kept == Kept::Committed || other.kept == Kept::Committed;
        (one.id, one.mode) == (other.id, other.mode)
            && (is_as_git_has_it
                || (one.permissions == other.permissions
                    && one.has_converted_endings() == other.has_converted_endings()))
    }

    pub fn has_converted_endings(&self) -> bool {
        self.kept == Kept::InGitWithLf
    }

    pub fn is_in_git(&self) -> bool {
        matches!(self.kept, Kept::InGit | Kept::InGitWithLf | Kept::Committed)
    }

    /// Whether git or a copy holds its bytes.
    pub fn has_bytes(&self) -> bool {
        !matches!(self.kept, Kept::Outlined(_) | Kept::TooLarge | Kept::No)
    }

    pub fn is_large(&self) -> bool {
        matches!(self.kept, Kept::TooLarge | Kept::Apart { is_large: true })
    }
}
