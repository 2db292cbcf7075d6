//! What a project was when it was last seen, by which it is told from another that has since taken its path.

use crate::project::{Identities, Project};
use crate::{files, git::Git, text};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Of the names at a folder's top, the most that are kept.
const MOST_NAMES: usize = 32;

/// Its texts are hashes, but for the commit.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Portrait {
    is_git: bool,
    remote: Option<String>,
    /// The birthmark of the folder itself, which outlasts a `git init`.
    folder: Option<String>,
    /// Its first commit. It is kept only where neither of the two above may settle the matter.
    commit: Option<String>,
    /// The names at its top, where it is a plain folder.
    names: Vec<String>,
}

impl Portrait {
    /// A remote that it has lost is kept from `earlier`.
    pub fn of(project: &Project, earlier: Option<&Portrait>) -> Portrait {
        let Identities { remote, folder, .. } = project.identities();
        let remote = remote.or_else(|| earlier?.remote.clone());
        let is_known_enough = remote.is_some() && folder.is_some();
        let main = Path::new(&project.key);
        let commit = (!is_known_enough).then(|| Git::open(main)?.first_commit()).flatten();
        let mut names = if !project.is_git() { names_in(main) } else { Vec::new() };
        names.truncate(MOST_NAMES);
        Portrait { is_git: project.is_git(), remote, folder, commit, names }
    }

    /// Whether this is of that project, which has neither the remote nor the git folder that it was known by.
    pub fn shows(&self, project: &Project, now: &Identities) -> bool {
        let main = Path::new(&project.key);
        let has_birthmarks = self.folder.is_some() && now.folder.is_some();
        if self.remote.is_some() && project.is_git() && has_birthmarks {
            return false;
        } else if has_birthmarks && self.folder == now.folder {
            return true;
        }
        // It may be a copy, as from a backup or in a new container.
        match &self.commit {
            Some(commit) => Git::open(main)
                .is_some_and(|git| !git.is_readable() || git.commit(&format!("{commit}^{{commit}}")).is_some()),
            // An empty folder left nothing to go by, and some file systems give one a new birthmark as it fills.
            None if !self.is_git && self.names.is_empty() => now.remote.is_none(),
            None if self.is_git || project.is_git() => !has_birthmarks,
            None => {
                let there = names_in(main);
                self.names.iter().filter(|name| there.contains(name)).count() * 2 > self.names.len()
            }
        }
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let names =
        files::list(folder).into_iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    names.filter(|name| !name.starts_with('.')).map(|name| text::key(&name)).collect()
}
