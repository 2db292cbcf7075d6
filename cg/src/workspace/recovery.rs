//! What it takes to bring a lost file back, given what lies at its path now.

use super::name::{self, Name};
use super::snapshot::{Content, LostFile, Mode, Snapshots};
use crate::files;
use crate::sandbox::Body;
use anyhow::{Context, Result, bail, ensure};
use bstr::ByteVec;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// A file's bytes, or the target of a link.
#[derive(Clone, PartialEq)]
pub struct Version {
    pub bytes: Vec<u8>,
    pub mode: Mode,
}

pub struct Recovery<'a> {
    pub file: &'a LostFile,
    pub path: PathBuf,
    /// What the file held, and what the agent left. Each is an error if no copy of it is to be had.
    before: Result<Option<Version>, NoCopy>,
    after: Result<Option<Version>, NoCopy>,
}

#[derive(Clone, Copy, Debug, derive_more::Display, derive_more::Error)]
#[display("no copy of it is kept: it is named like a secret, it was too large, or git has pruned it")]
pub struct NoCopy;

/// What a patch is to do to a file.
pub struct Change {
    pub from: Option<Version>,
    pub to: Option<Version>,
    /// It has changed since the loss in the same lines, so both sides are kept, between conflict markers.
    pub has_conflicts: bool,
    /// It takes out what else the turn had brought to the file.
    pub undoes_more: bool,
}

impl<'a> Recovery<'a> {
    /// `spool` is a folder for what git has to write out.
    pub fn of(all: &Snapshots, lost: &[&'a LostFile], spool: &Path) -> Vec<Recovery<'a>> {
        let bodies = |side: fn(&LostFile) -> Option<Content>| {
            all.bodies(&Vec::from_iter(lost.iter().filter_map(|file| Some((&file.name, side(file)?)))), spool)
        };
        let (before, after) = (bodies(|file| file.before), bodies(|file| file.after));
        let recovery = |file: &&'a LostFile| Recovery {
            file,
            path: name::path(&file.name, &all.root),
            before: version(&file.name, file.before, &before),
            after: version(&file.name, file.after, &after),
        };
        lost.iter().map(recovery).collect()
    }

    /// `None` where the work was to delete the file.
    pub fn whole(&self) -> Result<Option<&Version>, NoCopy> {
        self.before.as_ref().map(Option::as_ref).map_err(|error| *error)
    }

    /// The change that undoes the loss and keeps what was done since. `None` if the work is back already.
    pub fn change(&self) -> Result<Option<Change>> {
        let (before, now) = (self.before.clone()?, on_disk(&self.path)?);
        let is_as_left = self.after.as_ref().is_ok_and(|after| *after == now);
        let (to, has_conflicts) = match (before, &now) {
            (before, _) if is_as_left || now.is_none() || before == now => (before, false),
            (Some(before), Some(now)) => self.merged(before, now)?,
            _ => return Ok(None),
        };
        Ok((to != now).then_some(Change { from: now, to, has_conflicts, undoes_more: self.file.was_changed_further }))
    }

    fn merged(&self, before: Version, now: &Version) -> Result<(Option<Version>, bool)> {
        let base = self.after.clone().ok().flatten().map(|after| after.bytes).unwrap_or_default();
        let is_text = |version: &Version| version.mode != Mode::Link && !version.bytes.contains(&0);
        ensure!(is_text(&before) && is_text(now), "it has changed again since, and is no text that could be merged");
        // With the work back and more added, a merge would see two changes of the same lines.
        if super::snapshot::holds_lines(&now.bytes, &before.bytes, &base) {
            return Ok((Some(now.clone()), false));
        }
        let mut merge = similar::TextMerge::from_lines(&base[..], &now.bytes[..], &before.bytes[..]);
        let mut bytes = Vec::new();
        merge.labels("left by the agent", "now", "recovered").to_writer(&mut bytes)?;
        Ok((Some(Version { bytes, mode: before.mode }), merge.is_conflicted()))
    }
}

fn version(name: &Name, content: Option<Content>, bodies: &HashMap<&Name, Body>) -> Result<Option<Version>, NoCopy> {
    let Some(content) = content else { return Ok(None) };
    let bytes = match bodies.get(name).ok_or(NoCopy)? {
        Body::Bytes(bytes) => bytes.to_vec(),
        Body::Stored(path) => std::fs::read(path).map_err(|_| NoCopy)?,
    };
    Ok(Some(Version { bytes, mode: content.mode }))
}

fn on_disk(path: &Path) -> Result<Option<Version>> {
    let folder = path.ancestors().skip(1).find(|folder| folder.symlink_metadata().is_ok());
    if let Some(folder) = folder.filter(|folder| !folder.is_dir() || files::real(folder) != *folder) {
        bail!("{} is no longer a folder", folder.display());
    }
    let bytes = match path.symlink_metadata() {
        Err(_) => return Ok(None),
        Ok(data) if data.is_symlink() => Vec::from_path_lossy(&path.read_link()?).into_owned(),
        Ok(_) => files::read_bytes(path, u64::MAX - 1)?,
    };
    Ok(Some(Version { bytes, mode: Mode::of(path).context("it is no longer a file")? }))
}
