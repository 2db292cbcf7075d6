//! What a repository knows of a branch.

use super::Git;
use crate::project::Project;
use std::path::PathBuf;

pub struct Branch {
    /// Where it is checked out.
    pub worktree: Option<PathBuf>,
    /// The remote, and the branch there, to which a bare `git push` sends it.
    pub pushes_to: Option<(String, String)>,
}

/// The branch that is checked out in the project.
pub fn current_branch(project: &Project) -> Option<String> {
    match project.branch() {
        // A repository that keeps its references in tables has this in `HEAD`.
        Some(name) if name == ".invalid" => Git::open(&project.root)?.branch_named("HEAD"),
        other => other,
    }
}

impl Git {
    pub fn branch(&self, name: &str) -> Option<Branch> {
        let reference = format!("refs/heads/{name}");
        let format = "--format=%(refname)%00%(worktreepath)%00%(push:remotename)%00%(push)";
        self.lines(&["for-each-ref", format, &reference]).iter().find_map(|line| {
            let [own, worktree, remote, pushed] = Vec::from_iter(line.split('\0')).try_into().ok()?;
            let there = pushed.strip_prefix(&format!("refs/remotes/{remote}/"));
            (own == reference).then(|| Branch {
                worktree: (!worktree.is_empty()).then(|| worktree.into()),
                pushes_to: (!remote.is_empty()).then(|| (remote.to_owned(), there.unwrap_or(name).to_owned())),
            })
        })
    }

    pub fn has_remote_branch(&self, name: &str) -> bool {
        !self.lines(&["for-each-ref", "--count=1", &format!("refs/remotes/*/{name}")]).is_empty()
    }

    /// The branch that `HEAD` or `@{-1}` stands for.
    pub fn branch_named(&self, name: &str) -> Option<String> {
        let reference = self.lines(&["rev-parse", "--symbolic-full-name", name]).pop()?;
        Some(reference.strip_prefix("refs/heads/")?.to_owned())
    }
}
