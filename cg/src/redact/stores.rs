//! Finds the workspace's stores of secrets, so that their values can be masked wherever they turn up.

use crate::tree::{Met, Walk};
use crate::{files, project::Project};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

const MOST_FOLDERS: usize = 30_000;

/// Some of the files that list a workspace's secrets.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub enum Stores {
    /// Those in the root and on the way to the working folder, which a hook can afford to look for.
    Near(Project),
    /// Those below the root too.
    All(Project),
    /// Those that this JSON file names.
    ListedIn(PathBuf),
    Among(Vec<PathBuf>),
}

impl Stores {
    pub fn files(&self) -> Vec<PathBuf> {
        let mut found = match self {
            Stores::All(project) if !project.holds_home() => lists_below(&project.root),
            Stores::Near(project) | Stores::All(project) => {
                project.folders().into_iter().flat_map(files::list).collect()
            }
            Stores::ListedIn(list) => files::load(list).unwrap_or_default(),
            Stores::Among(files) => files.clone(),
        };
        found.retain(|path| super::lists_secrets(&path.to_string_lossy()));
        found
    }
}

/// Those that are ignored are among them, but folders that are ignored are not entered.
fn lists_below(root: &Path) -> Vec<PathBuf> {
    let (folders, (sender, found)) = (AtomicUsize::new(0), mpsc::channel());
    let visit = |path: &Path, met: Met| {
        match met {
            Met::Folder if folders.fetch_add(1, Relaxed) > MOST_FOLDERS => return ControlFlow::Break(()),
            Met::File(_) | Met::Ignored if super::lists_secrets(&path.to_string_lossy()) && path.is_file() => {
                drop(sender.send(path.to_owned()));
            }
            _ => {}
        }
        ControlFlow::Continue(())
    };
    let _ = Walk { visit: &visit, takes_all: false, is_large: true, avoids: Path::new("") }.run(root);
    found.try_iter().collect()
}
