//! A project is a git repository with its subfolders and worktrees, or else one folder.

mod identities;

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
        let repository = folder.ancestors().find(|dir| dir.join(".git").exists());
        let root = repository.filter(|root| !holds_home(root)).unwrap_or(&folder).to_owned();
        let key = main_worktree(&root).unwrap_or_else(|| root.clone()).to_string_lossy().into_owned();
        Project { folder, root, key }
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
    let link = files::read_text(&root.join(".git"), 4096).ok()?;
    let private = root.join(link.strip_prefix("gitdir:")?.trim());
    let common = files::real(&private.join(files::read_text(&private.join("commondir"), 4096).ok()?.trim()));
    Some(if common.ends_with(".git") { common.parent()?.to_owned() } else { common })
}

/// Where git keeps `HEAD` for the worktree or the submodule at `root`.
pub fn private_folder(root: &Path) -> PathBuf {
    let link = files::read_text(&root.join(".git"), 4096).unwrap_or_default();
    root.join(link.strip_prefix("gitdir:").map_or(".git", str::trim))
}
