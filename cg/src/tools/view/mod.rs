//! The files that a reviewer may see: those of one stop, less secrets, and of ignored ones only dependencies and builds.

mod contents;
mod listing;

use crate::config::PrivateFolders;
use crate::git::Git;
use crate::paths::Home;
use crate::pause::{Pauses, Span};
use crate::project::Project;
use crate::redact::{Redactor, Stores, is_secret_file};
use crate::runs::{is_build_folder, is_dependency_folder};
use crate::workspace::name::{self, Name};
use crate::workspace::snapshot::{Mode, Snapshots};
use crate::{files, paths, tree};
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use listing::Listing;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub struct View {
    /// The checkout that the agent stands in. Names start from it.
    pub(super) root: PathBuf,
    /// It, and the other checkouts in which the agent has worked.
    roots: Vec<PathBuf>,
    /// The last of them is that of the stop. With none, the files are as they are on disk.
    snapshots: Option<Arc<Snapshots>>,
    before: Before,
    /// Where `cg` itself writes.
    own_folder: PathBuf,
    private: PrivateFolders,
    pauses: Vec<Span>,
    listing: OnceLock<Listing>,
}

/// Where the files from the start of the turn are to be had.
pub enum Before {
    Snapshot(usize),
    Commit(String),
    /// Nowhere, so the last commit stands in.
    Unknown,
}

/// Why no model sees a path.
#[derive(Debug, derive_more::Display, derive_more::Error)]
enum Refusal {
    #[display("This path, or a link on its way, leads out of the workspace. Give a path from the workspace's root.")]
    Outside,
    #[display("Files that are named like secrets are never shown. Look for a template, or for the code that reads it.")]
    Secret,
    #[display("This path is ignored by git, and of those only dependency and build folders are shown.")]
    Ignored,
    #[display("This folder is not the project's own work, and is never shown. For commits, use `history`.")]
    Internal,
    #[display("This folder's settings say that no model may see it.")]
    Private,
}

impl View {
    pub fn new(root: &Path, project: &Project, snapshots: Option<Arc<Snapshots>>, before: Before, home: &Home) -> View {
        let snapshots = snapshots.filter(|all| all.roots().any(|watched| watched == root));
        let mut roots: Vec<_> = snapshots.as_ref().map_or(vec![root.to_owned()], |all| all.roots().collect());
        // The work may have added a list of secrets since the hooks last looked for them.
        Redactor::of(Vec::from_iter(snapshots.iter().map(|all| Stores::Among(all.changed_lists_of_secrets()))))
            .install();
        Redactor::read_now();
        roots.sort_by_key(|root| std::cmp::Reverse(root.as_os_str().len()));
        View {
            root: root.to_owned(),
            roots,
            before: if matches!(before, Before::Snapshot(_)) && snapshots.is_none() { Before::Unknown } else { before },
            snapshots,
            own_folder: files::real(home.root()),
            pauses: Pauses::of(home).spans(project),
            private: PrivateFolders::around(project),
            listing: OnceLock::new(),
        }
    }

    pub(super) fn has_only_last_commit(&self) -> bool {
        matches!(self.before, Before::Unknown)
    }

    /// The real path of what a model has named, if it may see that. It need not exist.
    pub(super) fn resolve(&self, asked: &str) -> Result<PathBuf> {
        let asked = if cfg!(windows) { asked.replace('\\', "/") } else { asked.to_owned() };
        let path = paths::without_dots(&self.root.join(paths::expand(asked.trim())));
        let is_plain_file = self
            .snapshots
            .as_ref()
            .is_some_and(|all| all.file(&name::of(&path, &all.root)).is_some_and(|content| content.mode != Mode::Link));
        let real = if is_plain_file { path.clone() } else { files::real_so_far(&path) };
        // A link's own name may be what marks a secret.
        self.root_of(&path).map_or(Ok(()), |root| self.admit_name(&path, root))?;
        match self.root_of(&real) {
            Some(root) => self.admit(&real, root)?,
            None => self.admit_name(&real, &self.borrowed_folder(&path, &real).ok_or(Refusal::Outside)?)?,
        }
        Ok(real)
    }

    /// Whether a file that a listing has given may be shown.
    pub(super) fn shows(&self, name: &Name) -> bool {
        !is_secret_file(&name.to_str_lossy()) && self.private.holding_file(&self.path(name)).is_none()
    }

    /// Whether a search that starts at this path can come upon any file.
    pub(super) fn reaches(&self, start: &Path) -> bool {
        self.root_of(start).is_some()
    }

    /// The commits up to the stop, the newest first, each as its date and its subject. Those of private folders alone
    /// are left out.
    pub(super) fn commits(&self, asked: Option<&str>, most: usize) -> Result<Vec<String>> {
        let path = self.resolve(asked.unwrap_or_default())?;
        let (git, name) = repository_of(&path).context("This is in no git repository, so it has no history.")?;
        let at_stop = self.snapshots.as_ref().and_then(|all| all.head_at(&path));
        let inner = |folder: &PathBuf| {
            Some(name::below(&name, &name::of(folder, &path)).to_string()).filter(|_| folder.starts_with(&path))
        };
        let private = Vec::from_iter(self.private_folders().iter().filter_map(inner));
        let is_paused =
            |second: i64| self.pauses.iter().any(|pause| (pause.start / 1000..=pause.end / 1000).contains(&second));
        let commits = git.history(at_stop.unwrap_or("HEAD"), &name.to_str_lossy(), &private, most).into_iter();
        Ok(commits
            .map(|(second, line)| if is_paused(second) { "(a commit from a pause)".into() } else { line })
            .collect())
    }

    fn path(&self, name: &[u8]) -> PathBuf {
        name::path(name, &self.root)
    }

    /// The innermost.
    fn root_of(&self, path: &Path) -> Option<&Path> {
        self.roots.iter().map(PathBuf::as_path).find(|root| path.starts_with(root))
    }

    fn admit(&self, real: &Path, root: &Path) -> Result<()> {
        self.admit_name(real, root)?;
        let is_tracked = || repository_of(real).is_some_and(|(git, name)| git.tracks(&name.to_str_lossy()));
        ensure!(
            self.ignored_part(real, root).is_none_or(|part| is_shown_whole(&part)) || is_tracked(),
            Refusal::Ignored
        );
        Ok(())
    }

    fn admit_name(&self, path: &Path, root: &Path) -> Result<(), Refusal> {
        let name = name::of(path, root);
        if path.starts_with(&self.own_folder) || name.split_str("/").any(tree::is_history) {
            Err(Refusal::Internal)
        } else if is_secret_file(&name.to_str_lossy()) {
            Err(Refusal::Secret)
        } else {
            self.private.holding(path).map_or(Ok(()), |_| Err(Refusal::Private))
        }
    }

    /// The ignored file or folder that is this path or holds it. What was ignored at the stop counts too.
    fn ignored_part(&self, path: &Path, root: &Path) -> Option<PathBuf> {
        let Some(all) = &self.snapshots else { return tree::ignored_part(root, path) };
        let mut parts = path.ancestors().take_while(|part| *part != root);
        parts.find(|part| all.is_ignored(&name::of(part, &all.root))).map(Path::to_owned)
    }

    /// The folder of dependencies outside the workspace to which a link on the way has led, as in a worktree.
    fn borrowed_folder(&self, path: &Path, real: &Path) -> Option<PathBuf> {
        let links = path.ancestors().filter(|part| self.root_of(part).is_some() && is_dependency_folder(part));
        links.map(files::real).find(|folder| real.starts_with(folder) && is_dependency_folder(folder))
    }
}

/// Whether an ignored path is a folder of dependencies or of builds.
fn is_shown_whole(ignored: &Path) -> bool {
    is_dependency_folder(ignored) || (ignored.is_dir() && is_build_folder(ignored))
}

/// The repository that holds a path, and the path's name in it.
fn repository_of(path: &Path) -> Option<(Git, Name)> {
    let root = repository_root(path)?;
    Some((Git::open(&root)?, name::of(path, &root)))
}

/// The path need not exist.
fn repository_root(path: &Path) -> Option<PathBuf> {
    Some(Project::of(path.ancestors().find(|folder| folder.is_dir())?).root)
}
