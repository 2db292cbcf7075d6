//! The folders in which stages are laid out. Each is locked while in use, so that one which a kill has left can be told.

use crate::{clock, files, text};
use anyhow::{Context, Result};
use std::fs::File;
use std::path::{Path, PathBuf};

const LOCK: &str = "lock";

/// A private folder that is removed when this is dropped.
pub struct Scratch {
    folder: PathBuf,
    _lock: File,
}

impl Scratch {
    pub(super) fn new(stages: &Path) -> Result<Scratch> {
        let make = || files::create_dir(stages).and_then(|()| tempfile::tempdir_in(stages));
        let folder = files::real(&make().with_context(|| format!("cannot write in {}", stages.display()))?.keep());
        // It gets its name only once it is held.
        let lock = files::try_lock(&folder.join("new")).context("cannot lock the folder of the sandbox")?;
        std::fs::rename(folder.join("new"), folder.join(LOCK))?;
        Ok(Scratch { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        files::remove_tree(&self.folder).unwrap_or_else(|error| tracing::warn!("a stage was left behind: {error}"));
    }
}

/// Where the stages of a workspace go. An overlay's layer may not lie inside the workspace.
pub(super) fn folder_for(workspace: &Path, own_folder: &Path) -> PathBuf {
    clear_away(own_folder);
    let [usual, outside] = folders(own_folder);
    if usual.starts_with(workspace) { outside } else { usual }
}

/// Removes the stages that no process uses.
pub fn clear_away(own_folder: &Path) {
    let is_left = |stage: &PathBuf| match File::open(stage.join(LOCK)) {
        Ok(lock) => lock.try_lock().is_ok(),
        Err(_) => files::modified(stage).is_some_and(|at| clock::now() - at > clock::MINUTE),
    };
    for stage in folders(own_folder).iter().flat_map(|folder| files::list(folder)).filter(is_left) {
        let _ = files::remove_tree(&stage);
    }
}

fn folders(own_folder: &Path) -> [PathBuf; 2] {
    [files::real(own_folder).join("stages"), stages_outside(own_folder)]
}

/// Where the stages go when our own folder lies inside the workspace.
pub fn stages_outside(own_folder: &Path) -> PathBuf {
    std::env::temp_dir().join(format!("cg-stages-{}", text::key(&files::real(own_folder).to_string_lossy())))
}
