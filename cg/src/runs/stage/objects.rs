//! Git's objects on the stage of a reviewer's script, where `git show` would print a committed secret.

use crate::git::Git;
use crate::project;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// The paths to take away, so that every object left is known to be no secret's: none, some loose ones, or them all.
pub fn to_hide(root: &Path, is_secret: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let folder = project::common_folder(root);
    let (objects, of_large_files) = (folder.join("objects"), folder.join("lfs"));
    let loose = |id: &str| Some(objects.join(id.get(..2)?).join(id.get(2..)?)).filter(|path| path.is_file());
    let some = || -> Option<Vec<PathBuf>> {
        let git = Git::open(root)?;
        let named = git.named_objects()?;
        let mut known = HashSet::new();
        for (id, name) in named.lines().filter_map(|line| line.split_once(' ')) {
            known.insert(Some(id).filter(|_| !is_secret(name))?);
        }
        // A file that was added and taken out again has left an object with no name.
        git.all_blobs()?.iter().filter(|id| !known.contains(id.as_str())).map(|id| loose(id)).collect()
    };
    some().unwrap_or_else(|| vec![objects.clone(), of_large_files])
}
