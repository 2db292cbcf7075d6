//! Finds the workspace's stores of secrets, so that their values can be masked wherever they turn up.

use crate::{files, project::Project, redact};
use std::path::PathBuf;

const DEEPEST: usize = 3;
const MOST_FOLDERS: usize = 2000;

/// Those in the root and on the way to the working folder, which a hook can afford to look for.
pub fn nearby(project: &Project) -> Vec<PathBuf> {
    project.folders().into_iter().flat_map(in_folder).collect()
}

/// Those of the packages below the root too. The files themselves are mostly ignored, so only folders are walked.
pub fn all(project: &Project) -> Vec<PathBuf> {
    if project.holds_home() {
        return nearby(project);
    }
    let mut walk = ignore::WalkBuilder::new(&project.root);
    walk.parents(false).require_git(false).max_depth(Some(DEEPEST));
    walk.filter_entry(|entry| {
        entry.file_type().is_some_and(|kind| kind.is_dir()) && entry.file_name() != "node_modules"
    });
    walk.build().flatten().take(MOST_FOLDERS).flat_map(|folder| in_folder(folder.path())).collect()
}

fn in_folder(folder: &std::path::Path) -> Vec<PathBuf> {
    let mut found = files::list(folder);
    found.retain(|path| redact::lists_secrets(&path.to_string_lossy()));
    found
}
