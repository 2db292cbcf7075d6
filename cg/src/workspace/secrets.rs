//! Finds the workspace's stores of secrets, so that their values can be masked wherever they turn up.

use crate::{files, project::Project, redact};
use std::path::{Path, PathBuf};

const MOST_FOLDERS: usize = 30_000;
const CANDIDATES: &[&str] = &[
    "*.env", ".env*", ".pgpass", ".dev.vars", ".flaskenv", ".pypirc", ".netrc", ".git-credentials", ".htpasswd",
    ".my.cnf", ".npmrc", ".yarnrc.yml",
];

/// Those in the root and on the way to the working folder, which a hook can afford to look for.
pub fn nearby(project: &Project) -> Vec<PathBuf> {
    project.folders().into_iter().flat_map(in_folder).collect()
}

/// Those below the root too.
pub fn all(project: &Project) -> Vec<PathBuf> {
    if project.holds_home() {
        return nearby(project);
    }
    with_logins(&project.root).into_iter().filter(|path| redact::lists_secrets(&path.to_string_lossy())).collect()
}

/// Every file that may hold a login, though it is ignored. Folders that are ignored are not entered.
pub fn with_logins(root: &Path) -> Vec<PathBuf> {
    let mut wanted = ignore::overrides::OverrideBuilder::new(root);
    for pattern in CANDIDATES {
        let _ = wanted.add(pattern);
    }
    let mut walk = ignore::WalkBuilder::new(root);
    walk.parents(false)
        .hidden(false)
        .require_git(false)
        .overrides(wanted.build().unwrap_or_else(|_| ignore::overrides::Override::empty()));
    walk.filter_entry(|entry| entry.file_name() != "node_modules" && entry.file_name() != ".git");
    let entries = walk.build().flatten().take(MOST_FOLDERS);
    entries
        .filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()))
        .map(ignore::DirEntry::into_path)
        .collect()
}

fn in_folder(folder: &Path) -> Vec<PathBuf> {
    let mut found = files::list(folder);
    found.retain(|path| redact::lists_secrets(&path.to_string_lossy()));
    found
}
