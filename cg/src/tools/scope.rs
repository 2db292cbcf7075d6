//! The files that a `search` or a `list` is about.

use super::view::View;
use crate::workspace::name::{self, Name};
use crate::{paths, text};
use anyhow::{Result, anyhow, ensure};
use globset::{GlobBuilder, GlobSet};
use std::borrow::Cow;
use std::path::PathBuf;

pub struct Scope<'a> {
    view: &'a View,
    /// `None` takes every file.
    globs: Option<GlobSet>,
    is_negated: bool,
    /// The path that the glob starts with, before any wildcard.
    start: PathBuf,
}

impl<'a> Scope<'a> {
    /// As in an ignore file, a glob with no slash matches at any depth, and one that matches a folder takes its files.
    pub fn new(view: &'a View, glob: Option<&str>) -> Result<Scope<'a>> {
        let glob = glob.unwrap_or_default().trim();
        ensure!(!glob.starts_with(super::PAGE), "A section of the brief is no file, and only `read` gives it.");
        let (is_negated, glob) = glob.strip_prefix('!').map_or((false, glob), |rest| (true, rest));
        let is_anywhere = !glob.trim_end_matches('/').contains('/');
        let whole = paths::without_dots(&view.root.join(paths::expand(glob)));
        let glob = name::of(&whole, &view.root).to_string();
        // A folder such as `app/[id]` is meant as it is written.
        let known = whole.ancestors().find(|path| path.exists()).map(|path| name::of(path, &view.root).to_string());
        let known = known.filter(|known| glob.starts_with(known)).unwrap_or_default();
        let rest = &glob[known.len()..];
        let plain = rest.split('/').take_while(|part| !part.contains(['*', '?', '[', '{']));
        let start = view
            .root
            .join(PathBuf::from_iter([known.as_str()].into_iter().chain(plain).filter(|part| !part.is_empty())));
        let start = if is_negated { view.root.clone() } else { start };
        ensure!(
            view.reaches(&start),
            "`glob` leads out of the workspace. Give one from its root, such as src/**/*.ts."
        );
        let forms = |glob: &str| {
            let glob = if is_anywhere { format!("**/{glob}") } else { glob.to_owned() };
            [format!("{glob}/**"), glob].map(|glob| GlobBuilder::new(&glob).literal_separator(true).build())
        };
        let as_written = globset::escape(&known) + rest;
        let globs = (!glob.is_empty())
            .then(|| forms(&as_written).into_iter().collect::<Result<Vec<_>, _>>().and_then(GlobSet::new))
            .transpose()
            .map_err(|error| anyhow!("`glob` is no glob: {}.", text::label(&error.kind().to_string(), 200)))?;
        Ok(Scope { view, globs, is_negated, start })
    }

    pub fn has_glob(&self) -> bool {
        self.globs.is_some()
    }

    /// The files that it names outright: the project's own, or those of the ignored folder that the glob starts in.
    /// They are in no order, and secrets are still among them.
    pub fn files(&self) -> Result<Vec<Cow<'a, Name>>> {
        if self.view.is_ignored_folder(&self.start) {
            self.view.resolve(&self.start.to_string_lossy())?;
            return Ok(self.below(std::slice::from_ref(&self.start)));
        }
        let own = self.view.listing().files.iter();
        Ok(own.filter(|name| self.takes(name)).map(Cow::Borrowed).collect())
    }

    /// The files of the dependencies that it takes in besides. They count only where [`Scope::files`] has no result.
    pub fn dependencies(&self) -> Vec<Cow<'a, Name>> {
        self.below(&self.dependency_folders())
    }

    pub fn dependency_folders(&self) -> Vec<PathBuf> {
        let folders = self.view.dependency_folders().into_iter();
        folders.filter(|folder| folder.starts_with(&self.start) && *folder != self.start).collect()
    }

    fn below(&self, folders: &[PathBuf]) -> Vec<Cow<'a, Name>> {
        let names = folders.iter().flat_map(|folder| self.view.files_below(folder));
        names.filter(|name| self.takes(name)).map(Cow::Owned).collect()
    }

    fn takes(&self, name: &Name) -> bool {
        let matches = |globs: &GlobSet| globs.is_match_candidate(&globset::Candidate::from_bytes(name));
        self.globs.as_ref().is_none_or(|globs| matches(globs) != self.is_negated)
    }
}
