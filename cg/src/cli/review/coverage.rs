//! The parts of a branch that its settings and its checkout leave out. A job must not get a tick over them.

use crate::config::PROJECT_FILE;
use crate::git::Git;
use crate::project::Project;
use crate::{text, workspace::name};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const MOST_NAMED: usize = 3;

/// A warning for each way in which the settings in force are not those of the `changed` files. Settings are read from
/// the repository's root down to the working folder. `has_settings` says whether a folder has a file of them.
pub fn of_settings(project: &Project, changed: &[PathBuf], has_settings: impl Fn(&Path) -> bool) -> Vec<String> {
    let read = project.folders();
    let inside =
        changed.iter().flat_map(|file| file.ancestors().skip(1)).filter(|folder| folder.starts_with(&project.root));
    let unread =
        BTreeSet::from_iter(inside).into_iter().filter(|folder| !read.contains(folder) && has_settings(folder));
    let unread = names(project, unread).map(|folders| {
        format!("the checks and rules in the {PROJECT_FILE} of {folders} were not used, though files there have changed. Review from that folder too")
    });
    let nearest = read.iter().rfind(|folder| has_settings(folder));
    let outside = changed.iter().filter(|file| nearest.is_some_and(|folder| !file.starts_with(folder)));
    let outside = names(project, outside.map(PathBuf::as_path)).map(|files| {
        format!("the settings are those of this folder, so its checks may not cover what has changed outside it: {files}. Review from the top folder too")
    });
    unread.into_iter().chain(outside).collect()
}

/// The warning that a sparse checkout lacks some of the `changed` files, so that no check can have seen them.
pub fn of_checkout(project: &Project, changed: &[PathBuf], git: &Git) -> Option<String> {
    let skipped = BTreeSet::from_iter(git.skipped().into_iter().map(|file| name::path(&file, &project.root)));
    let absent = changed.iter().filter(|file| skipped.contains(*file) && !file.exists());
    names(project, absent.map(PathBuf::as_path)).map(|files| {
        format!("this sparse checkout lacks {files}, so that change was not checked. Check out the whole repository")
    })
}

fn names<'a>(project: &Project, paths: impl Iterator<Item = &'a Path>) -> Option<String> {
    let name = |path: &Path| text::label(&path.strip_prefix(&project.root).unwrap_or(path).to_string_lossy(), 120);
    let names = Vec::from_iter(paths.map(name));
    (!names.is_empty()).then(|| text::some_of(&names, MOST_NAMED))
}
