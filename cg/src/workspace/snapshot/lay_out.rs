//! Turns what the snapshots say of some paths into the files of a stage.

use super::checkout::{Checkout, State};
use super::walk::Mode;
use super::{Content, Id, Kept, Snapshots};
use crate::sandbox::{Body, Entry, Layout};
use crate::workspace::name::{self, Name};
use bstr::ByteSlice;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

impl Checkout {
    /// The layout, and the files whose bytes cannot be had. What is too large to hold in memory goes into `spool`.
    pub fn lay_out<'a>(
        &self,
        states: impl IntoIterator<Item = (&'a Name, State)>,
        spool: &Path,
    ) -> (Layout, Vec<PathBuf>) {
        let states: Vec<_> = states.into_iter().collect();
        let files: Vec<_> = states
            .iter()
            .filter_map(|(name, state)| if let State::File(content) = state { Some((*name, *content)) } else { None })
            .collect();
        let bodies = self.snapshots.bodies(&files, spool);
        let (mut layout, mut unknown) = (Layout::new(), Vec::new());
        for (name, state) in states {
            let entry = match state {
                State::Absent => Some(Entry::Absent),
                State::Folder(permissions) => Some(Entry::Folder(permissions)),
                State::File(content) => bodies.get(name).and_then(|body| entry(content, body)),
            };
            match entry {
                Some(entry) => drop(layout.insert(self.path(name), entry)),
                None => unknown.push(self.path(name)),
            }
        }
        (layout, unknown)
    }
}

fn entry(content: Content, body: &Body) -> Option<Entry> {
    let usual = if content.mode == Mode::Executable { 0o755 } else { 0o644 };
    Some(match (content.mode, body) {
        (Mode::Link, Body::Bytes(target)) => Entry::Link(target.to_path().ok()?.to_owned()),
        (Mode::Link, Body::Stored(_)) => return None,
        _ => Entry::File(content.permissions.unwrap_or(usual), body.clone()),
    })
}

impl Snapshots {
    /// The bytes of those of these files that can be had.
    pub fn bodies<'a>(&self, files: &[(&'a Name, Content)], spool: &Path) -> HashMap<&'a Name, Body> {
        let is_checked_out = |content: &Content| content.kept == Kept::Committed && content.mode != Mode::Link;
        let (committed, seen): (Vec<_>, Vec<_>) = files.iter().partition(|(_, content)| is_checked_out(content));
        let is_read = |content: &Content| !matches!(content.kept, Kept::Apart { .. });
        let read =
            self.read(seen.iter().filter(|(_, file)| is_read(file)).map(|(name, file)| (*name, file.id, file.kept)));
        let body = |(name, content): (&'a Name, Content)| {
            let bytes = read.get(&content.id);
            let body = match content.kept {
                Kept::Apart { .. } => {
                    Some(self.copies.path_of(content.id)).filter(|path| path.is_file()).map(Body::Stored)
                }
                Kept::InGitWithLf => bytes.map(|bytes| Body::Bytes(bytes.replace("\n", "\r\n").into())),
                Kept::InGit if bytes.is_none() => self.spool_blob(name, content.id, spool).map(Body::Stored),
                _ => bytes.map(|bytes| Body::Bytes(bytes[..].into())),
            };
            Some((name, body?))
        };
        seen.into_iter().filter_map(body).chain(self.check_out(&committed, spool)).collect()
    }

    fn spool_blob(&self, name: &Name, id: Id, spool: &Path) -> Option<PathBuf> {
        let path = spool.join(id.to_string());
        (path.exists() || self.git(self.repository_of(name)?)?.write_blob(&id.to_string(), &path)).then_some(path)
    }

    /// Has git write files as it would in a checkout, with their line endings.
    fn check_out<'a>(&self, files: &[(&'a Name, Content)], spool: &Path) -> Vec<(&'a Name, Body)> {
        let mut bodies = Vec::new();
        for repository in &self.repositories {
            let is_its = |name: &Name| self.repository_of(name).is_some_and(|own| own.folder == repository.folder);
            let own: Vec<_> = files
                .iter()
                .filter(|(name, _)| is_its(name))
                .filter_map(|(name, content)| Some((*name, name::within(name, &repository.folder)?, content.id)))
                .collect();
            let Some(git) = (!own.is_empty()).then(|| self.git(repository)).flatten() else { continue };
            let Ok(folder) = tempfile::tempdir_in(spool).map(tempfile::TempDir::keep) else { continue };
            let written =
                git.check_out(&Vec::from_iter(own.iter().map(|(_, path, id)| (*path, id.to_string()))), &folder);
            bodies.extend(own.iter().filter_map(|(name, path, _)| Some((*name, Body::Stored(written(path)?)))));
        }
        bodies
    }
}
