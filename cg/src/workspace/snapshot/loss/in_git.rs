//! What one repository holds of the files that a turn has touched.

use super::Touched;
use crate::git::Git;
use crate::workspace::name::{self, Name};
use crate::workspace::snapshot::{Id, Repository, Snapshots};
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

/// It is empty for files that are in no repository.
#[derive(Default)]
pub struct InGit<'a> {
    repository: Option<(&'a Repository, Git)>,
    /// The files of the commit that was checked out at the prompt.
    pub committed: HashMap<Name, Id>,
    beside: OnceCell<Option<Vec<Version>>>,
}

/// A file in a commit or a stash that was not checked out at the prompt.
pub struct Version {
    pub name: Name,
    pub id: Id,
    /// What it held in the commit before.
    pub parents: Option<Id>,
    /// It was committed or stashed in this turn.
    pub is_new: bool,
}

impl<'a> InGit<'a> {
    /// `None` if there is a repository, and git will not tell of it.
    pub fn of(all: &Snapshots, repository: Option<&'a Repository>, files: &[Touched]) -> Option<InGit<'a>> {
        let is_there = |repository: &&Repository| name::path(&repository.folder, &all.root).join(".git").exists();
        let Some(repository) = repository.filter(is_there) else { return Some(InGit::default()) };
        let git = all.git(repository)?;
        let paths = Vec::from_iter(files.iter().filter_map(|file| name::within(file.name, &repository.folder)));
        let tree = match &repository.at_prompt.head {
            Some(head) => git.tree_with(head, &paths)?,
            None => git.is_readable().then(Vec::new)?,
        };
        let named =
            tree.iter().filter_map(|file| Some((name::below(&repository.folder, &file.path), Id::parse(&file.id)?)));
        Some(InGit { committed: named.collect(), repository: Some((repository, git)), beside: OnceCell::new() })
    }

    pub fn has_repository(&self) -> bool {
        self.repository.is_some()
    }

    /// `None` if git will not tell.
    pub fn versions(&self) -> Option<&[Version]> {
        let Some((repository, git)) = &self.repository else { return Some(&[]) };
        self.beside.get_or_init(|| versions(repository, git)).as_deref()
    }

    /// Those of these contents that an older commit than the one at the prompt has under that name.
    pub fn in_history(&self, files: &[(&Name, Id)]) -> HashSet<Id> {
        let Some((repository, git)) = self.repository.as_ref().filter(|_| !files.is_empty()) else {
            return HashSet::new();
        };
        let are_known = git.has_objects(&Vec::from_iter(files.iter().map(|(_, id)| id.to_string())));
        let known = files.iter().zip(are_known).filter(|(_, is_known)| *is_known);
        let paths = Vec::from_iter(known.filter_map(|((name, _), _)| name::within(name, &repository.folder)));
        let head = repository.at_prompt.head.as_ref().filter(|_| !paths.is_empty());
        let commits = head.map(|head| git.commits_of(head, &paths)).unwrap_or_default();
        commits.iter().flat_map(|commit| &commit.files).filter_map(|file| Id::parse(&file.new)).collect()
    }

    /// Those of these files whose bytes on disk say nothing of what is committed, as with Git LFS.
    pub fn converted<'n>(&self, names: impl Iterator<Item = &'n Name>) -> HashSet<Name> {
        let Some((repository, git)) = &self.repository else { return HashSet::new() };
        let paths = Vec::from_iter(names.filter_map(|name| name::within(name, &repository.folder)));
        let converted = if paths.is_empty() { HashSet::new() } else { git.converted(&paths) };
        converted.iter().map(|path| name::below(&repository.folder, path)).collect()
    }
}

fn versions(repository: &Repository, git: &Git) -> Option<Vec<Version>> {
    let then = &repository.at_prompt;
    let stashes = Vec::from_iter(git.autostashes().into_iter().chain(git.stashes()));
    let commits = git.commits_beside(then.head.as_deref(), &stashes)?;
    let new_stashes: HashSet<_> = stashes.iter().take_while(|stash| then.stash.as_ref() != Some(stash)).collect();
    // A stash keeps the index and the untracked files in its later parents.
    let parts =
        commits.iter().filter(|commit| new_stashes.contains(&commit.id)).flat_map(|stash| stash.parents.iter().skip(1));
    let new: HashSet<_> = parts.chain(&then.commits_since).chain(new_stashes.iter().copied()).collect();
    let files = commits.iter().flat_map(|commit| commit.files.iter().map(move |file| (commit, file)));
    let version = |(commit, file): (&crate::git::Commit, &crate::git::Difference)| {
        Some(Version {
            name: name::below(&repository.folder, &file.path),
            id: Id::parse(&file.new)?,
            parents: Id::parse(&file.old),
            is_new: new.contains(&commit.id),
        })
    };
    Some(files.filter_map(version).collect())
}
