//! A project is a git repository with its subfolders and worktrees, or else one folder.

mod identities;

pub use identities::Identities;

use crate::{files, paths, text};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Project {
    /// Where the user works.
    pub folder: PathBuf,
    /// The top of this worktree.
    pub root: PathBuf,
    /// The same for every worktree of a repository.
    pub key: String,
}

impl Project {
    pub fn here() -> Result<Project> {
        Ok(Project::of(&std::env::current_dir().context("cannot tell the working folder")?))
    }

    /// Reads git's own files, since starting `git` would cost more than the rest of a hook.
    pub fn of(folder: &Path) -> Project {
        let folder = files::real(folder);
        // A repository of dotfiles at the user's home is not the project of every folder below it.
        let root = Project::repository_around(&folder).filter(|root| !holds_home(root)).unwrap_or(&folder).to_owned();
        let key = main_worktree(&root).unwrap_or_else(|| root.clone()).to_string_lossy().into_owned();
        Project { folder, root, key }
    }

    /// The top of the nearest working tree that holds this path, going by its text.
    pub fn repository_around(path: &Path) -> Option<&Path> {
        path.ancestors().find(|folder| folder.join(".git").exists())
    }

    pub fn file_name(&self) -> String {
        text::key(&self.key)
    }

    /// Whether its root is the user's home or a folder above that.
    pub fn holds_home(&self) -> bool {
        holds_home(&self.root)
    }

    pub fn is_git(&self) -> bool {
        self.root.join(".git").exists()
    }

    /// The folders from the root down to the working folder.
    pub fn folders(&self) -> Vec<&Path> {
        let mut folders: Vec<_> = self.folder.ancestors().take_while(|dir| dir.starts_with(&self.root)).collect();
        folders.reverse();
        folders
    }
}

fn holds_home(folder: &Path) -> bool {
    files::real(&paths::user_home()).starts_with(folder)
}

fn main_worktree(root: &Path) -> Option<PathBuf> {
    let common = shared_folder(root)?;
    Some(if common.ends_with(".git") { common.parent()?.to_owned() } else { common })
}

/// `None` unless `root` is a linked worktree.
fn shared_folder(root: &Path) -> Option<PathBuf> {
    let link = files::read_text(&root.join(".git"), 4096).ok()?;
    let private = root.join(link.strip_prefix("gitdir:")?.trim());
    Some(files::real(&private.join(files::read_text(&private.join("commondir"), 4096).ok()?.trim())))
}

/// Where git keeps the objects and the settings of the repository at `root`.
pub fn common_folder(root: &Path) -> PathBuf {
    shared_folder(root).unwrap_or_else(|| files::real(&private_folder(root)))
}

/// Whether a folder holds a repository's objects.
pub fn is_git_folder(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir()
}

/// A setting in a repository's own file, by the last part of its name in lower case.
pub fn git_setting(root: &Path, name: &str) -> Option<String> {
    let settings = files::read_text(&common_folder(root).join("config"), 1 << 20).ok()?;
    let mut pairs = settings.lines().filter_map(|line| line.split_once('='));
    let (_, value) = pairs.rfind(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
    Some(value.trim().trim_matches('"').to_owned())
}

/// Where git keeps `HEAD` for the worktree or the submodule at `root`.
pub fn private_folder(root: &Path) -> PathBuf {
    let link = files::read_text(&root.join(".git"), 4096).unwrap_or_default();
    root.join(link.strip_prefix("gitdir:").map_or(".git", str::trim))
}
