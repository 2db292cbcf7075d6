//! The other repositories in which a call acts.

use super::LiveContext;
use crate::project::Project;
use crate::rule::{Attempt, RuleContext};
use crate::step::Action;
use std::path::{Path, PathBuf};

/// Beside its own, that one call is held against.
const MOST_PROJECTS: usize = 8;
/// Past these, to parse the line costs less than to look its words up.
const MOST_WORDS: usize = 40;
const MOST_FOLDERS: usize = 4;

pub fn projects(own: &Project, action: &Action, attempt: &Attempt, context: &LiveContext) -> Vec<Project> {
    let is_elsewhere =
        |path: &Path| Project::repository_around(path).filter(|root| *root != own.root).map(Path::to_owned);
    if matches!(action, Action::Shell(line) if !may_lead_to(line, context, &|path| is_elsewhere(path).is_some())) {
        return Vec::new();
    }
    let mut places = attempt.places();
    places.sort();
    places.dedup();
    let mut roots: Vec<_> = places.iter().filter_map(|place| is_elsewhere(place)).collect();
    roots.sort();
    roots.dedup();
    let projects = roots.iter().map(|root| Project::of(root));
    projects.filter(|other| other.key != own.key && other.is_git()).take(MOST_PROJECTS).collect()
}

/// Whether any word of the line is the path to such a place, from its folder or from one that an earlier word names.
fn may_lead_to(line: &str, context: &LiveContext, is_it: &dyn Fn(&Path) -> bool) -> bool {
    let words = line.split(|c: char| c.is_whitespace() || ";&|()<>=\"'`".contains(c));
    let mut folders = vec![context.folder.to_owned()];
    for (count, word) in words.filter(|word| !word.is_empty() && !word.starts_with('-')).enumerate() {
        let from = |folder: &PathBuf| context.resolve(&[folder.to_string_lossy().into_owned()], word);
        // A name with no folder in it is only of interest if it is there.
        let paths: Vec<_> = folders.iter().map(from).filter(|path| word.contains('/') || path.exists()).collect();
        if count >= MOST_WORDS || folders.len() > MOST_FOLDERS || paths.iter().any(|path| is_it(path)) {
            return true;
        }
        folders.extend(paths.into_iter().filter(|path| path.is_dir()));
    }
    // A name with a space in it is in no one word.
    is_it(context.folder)
        || line.contains("\\ ")
        || line
            .split(['"', '\''])
            .skip(1)
            .step_by(2)
            .any(|quoted| quoted.contains(' ') && is_it(&context.resolve(&[], quoted)))
}
