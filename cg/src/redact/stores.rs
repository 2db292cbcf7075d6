//! Finds the workspace's stores of secrets, so that their values can be masked wherever they turn up.

use crate::{files, project::Project};
use std::path::{Path, PathBuf};

const MOST_FOLDERS: usize = 30_000;
const CANDIDATES: &[&str] = &[
    "*.env", ".env*", ".pgpass", ".dev.vars", ".flaskenv", ".pypirc", ".netrc", ".git-credentials", ".htpasswd",
    ".my.cnf", ".npmrc", ".yarnrc.yml",
];

/// Some of the files that list a workspace's secrets.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub enum Stores {
    /// Those in the root and on the way to the working folder, which a hook can afford to look for.
    Near(Project),
    /// Those below the root too.
    All(Project),
    /// Those that this JSON file names.
    ListedIn(PathBuf),
}

impl Stores {
    pub fn files(&self) -> Vec<PathBuf> {
        let mut found = match self {
            Stores::All(project) if !project.holds_home() => with_logins(&project.root),
            Stores::Near(project) | Stores::All(project) => {
                project.folders().into_iter().flat_map(files::list).collect()
            }
            Stores::ListedIn(list) => files::load(list).unwrap_or_default(),
        };
        found.retain(|path| super::lists_secrets(&path.to_string_lossy()));
        found
    }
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
