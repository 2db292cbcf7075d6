//! What a rule may need to know of the world. Each thing is asked only once the rest of the rule has matched.

use crate::shell::started::Started;
use std::path::{Path, PathBuf};

pub trait RuleContext {
    /// Where these steps lead from the folder of the call. One that only the shell could tell leads to no real place.
    fn resolve(&self, moves: &[String], path: &str) -> PathBuf;
    fn locate(&self, path: &Path) -> Location;
    /// The working tree that holds this path, which need not exist.
    fn checkout(&self, path: &Path) -> Option<Checkout>;
    /// Whether a repository at this path is a part of the project, as those in a plain folder of several are.
    fn adopts(&self, root: &Path) -> bool;
    /// Whether a clone of this address, made in this folder, would be the project.
    fn is_own_source(&self, folder: &Path, address: &str) -> bool;
    /// What a name means to git in the working tree at `root`.
    fn meaning(&self, root: &Path, name: &str) -> Meaning;
    /// The remote and the branch there to which a bare `git push` would send this branch, if git knows them.
    fn push_target(&self, root: &Path, branch: &str) -> Option<(String, String)>;
    /// Whether git knows this file, which may have been deleted.
    fn is_tracked(&self, root: &Path, path: &Path) -> bool;
    fn exists(&self, path: &Path) -> bool;
    /// What a file holds before the call.
    fn text_of(&self, file: &Path) -> String;
    /// The commands that have passed since the last edit.
    fn passed(&self) -> &[Started];
    /// The files that the agent has changed.
    fn changed(&self) -> &[Location];
}

#[derive(Clone, Default)]
pub struct Location {
    /// From the project's root, if it is inside.
    pub inside: Option<String>,
    /// Its other names: from the system's root, and from `~`.
    pub whole: Vec<String>,
}

#[derive(Clone)]
pub struct Checkout {
    pub root: PathBuf,
    /// The same for all the working trees that share its branches.
    pub repository: PathBuf,
    pub is_own: bool,
    pub head: Head,
}

#[derive(Clone, PartialEq)]
pub enum Head {
    On(String),
    /// On no branch, or on one that only the shell could tell.
    Unknown,
    /// Whichever branch a rule asks about.
    Any,
}

impl Head {
    /// A name that holds a variable could be any.
    pub fn named(name: Option<&str>) -> Head {
        name.filter(|name| !name.contains(['$', '`', '{'])).map_or(Head::Unknown, |name| Head::On(name.to_owned()))
    }
}

pub enum Meaning {
    Branch(String),
    /// A branch that the worktree at this path has checked out, so that git refuses to switch another to it.
    BranchInUse(PathBuf),
    /// Only a remote has this branch. A switch to it makes it here.
    RemoteBranch,
    Commit,
    Nothing,
}
