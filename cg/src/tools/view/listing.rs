//! Which files a view has.

use super::{View, is_shown_whole};
use crate::config::PROJECT_FILE;
use crate::git::Git;
use crate::redact::is_secret_file;
use crate::runs::is_dependency_folder;
use crate::tree::{Met, Walk};
use crate::workspace::name::{self, Name};
use crate::workspace::snapshot::{Mode, Snapshots};
use crate::{files, project};
use bstr::ByteSlice;
use rayon::prelude::*;
use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// No link is among them, and secrets still are.
#[derive(Default)]
pub struct Listing {
    /// Those that are not ignored, or that git tracks all the same.
    pub files: Vec<Name>,
    /// Files and folders, and the links, since one may lead to dependencies.
    others: Vec<Name>,
}

impl View {
    pub(in crate::tools) fn listing(&self) -> &Listing {
        self.listing.get_or_init(|| {
            let mut listing =
                self.snapshots.as_ref().map_or_else(|| self.walk(&self.root, false), |all| self.at_stop(all));
            listing.files.extend(self.tracked_among(&listing.others));
            listing
        })
    }

    pub(in crate::tools) fn dependency_folders(&self) -> Vec<PathBuf> {
        let others = self.listing().others.iter().map(|name| self.path(name));
        let is_shown = |path: &PathBuf| is_dependency_folder(path) && self.resolve(&path.to_string_lossy()).is_ok();
        let mut folders: Vec<_> = others.filter(is_shown).collect();
        folders.sort();
        folders
    }

    /// Those in the workspace, whether or not git ignores their settings.
    pub fn private_folders(&self) -> Vec<PathBuf> {
        let Listing { files, others } = self.listing();
        let settings = files.iter().filter(|name| name.ends_with_str(PROJECT_FILE)).chain(others);
        let private = |name: &Name| self.private.holding(&self.path(name)).map(Path::to_owned);
        Vec::from_iter(BTreeSet::from_iter(settings.filter_map(private)))
    }

    /// Whether a path lies in an ignored folder, or behind a link, where the listing does not reach.
    pub(in crate::tools) fn is_ignored_folder(&self, path: &Path) -> bool {
        let is_ignored = |root| self.ignored_part(path, root).is_some_and(|part| part.is_dir());
        path.exists() && (files::real(path) != path || self.root_of(path).is_some_and(is_ignored))
    }

    /// The files at or below such a path that may be shown, but for those that [`View::shows`] rules out.
    pub(in crate::tools) fn files_below(&self, top: &Path) -> Vec<Name> {
        let Ok(real) = self.resolve(&top.to_string_lossy()) else { return Vec::new() };
        let ignored = self.root_of(&real).map(|root| self.ignored_part(&real, root));
        match ignored {
            _ if real.is_file() => vec![name::of(top, &self.root)],
            _ if is_secret_file(&real.join("any").to_string_lossy()) => Vec::new(),
            // A link has led to a part of the project, where its ignore files hold.
            Some(None) => self.own_files_below(&real, top),
            Some(Some(part)) if !is_shown_whole(&part) => self.own_files_below(&real, top),
            _ => self.walk(top, true).files,
        }
    }

    /// The listed files below `real`, named as if they lay below `top`.
    fn own_files_below(&self, real: &Path, top: &Path) -> Vec<Name> {
        let (real, top) = (name::of(real, &self.root), name::of(top, &self.root));
        let shown = self.listing().files.iter().filter(|name| self.shows(name));
        shown.filter_map(|name| Some(name::below(&top, name::within(name, &real)?))).collect()
    }

    fn at_stop(&self, all: &Snapshots) -> Listing {
        let renamed = |name: &Name| match all.root == self.root {
            true => name.clone(),
            false => name::of(&name::path(name, &all.root), &self.root),
        };
        // The snapshots also watch some files that are ignored, or outside.
        let roots = Vec::from_iter(self.roots.iter().map(|root| name::of(root, &all.root)));
        let is_own = |name: &Name| {
            let Some(root) = roots.iter().find(|root| name::within(name, root).is_some()) else { return false };
            let mut ends = name.find_iter("/").chain([name.len()]).filter(|end| *end > root.len());
            !ends.any(|end| all.is_ignored(&name[..end]))
        };
        let (links, files): (Vec<_>, Vec<_>) = all.files().partition(|(_, content)| content.mode == Mode::Link);
        Listing {
            files: files.into_par_iter().filter(|(name, _)| is_own(name)).map(|(name, _)| renamed(name)).collect(),
            others: all.ignored().chain(links.into_iter().map(|(name, _)| name)).map(renamed).collect(),
        }
    }

    fn walk(&self, top: &Path, takes_all: bool) -> Listing {
        let listing = Mutex::new(Listing::default());
        let visit = |path: &Path, met: Met| {
            let is_file = match met {
                Met::File(entry) => entry.file_type().is_ok_and(|kind| kind.is_file()),
                Met::Ignored => false,
                Met::Folder | Met::Repository => return ControlFlow::Continue(()),
            };
            let name = name::of(path, &self.root);
            let mut listing = listing.lock().unwrap_or_else(PoisonError::into_inner);
            if is_file { &mut listing.files } else { &mut listing.others }.push(name);
            ControlFlow::Continue(())
        };
        if !project::is_git_folder(top) {
            let _ = Walk { visit: &visit, takes_all, is_large: true, avoids: &self.own_folder }.run(top);
        }
        listing.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// The files that git tracks at or below these ignored paths.
    fn tracked_among(&self, ignored: &[Name]) -> Vec<Name> {
        let ignored: HashSet<_> =
            ignored.iter().filter(|name| !is_secret_file(&name.to_str_lossy())).map(|name| name.as_bstr()).collect();
        let Some(git) = (!ignored.is_empty()).then(|| Git::open(&self.root)).flatten() else { return Vec::new() };
        let is_ignored =
            |name: &Name| name.find_iter("/").chain([name.len()]).any(|end| ignored.contains(name[..end].as_bstr()));
        let is_plain_file =
            |path: PathBuf| match self.snapshots.as_ref().and_then(|all| all.file(&name::of(&path, &all.root))) {
                Some(content) => content.mode != Mode::Link,
                None => path.is_file() && files::real(&path) == path,
            };
        git.tracked().into_par_iter().filter(|name| is_ignored(name) && is_plain_file(self.path(name))).collect()
    }
}
