//! The state of the workspace before the agent touched it.

use super::instructions::{self, InstructionFile};
use super::version::Version;
use crate::facts::Ledger;
use crate::{files, git::Git, host::Host, project::Project, text};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::time::SystemTime;

const MAX_FILES: usize = 2000;
const MAX_BYTES: usize = 2 * 1024 * 1024;
/// How the reflog's reason starts when `HEAD` has moved to work that is not the agent's.
const MOVES: &[&str] = &["checkout", "pull", "merge", "rebase", "reset", "clone"];

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Start {
    pub head: Option<String>,
    /// The newest line of the reflog at the time.
    reflog: Option<String>,
    /// The user's uncommitted work.
    pub dirty: BTreeMap<String, Version>,
    #[serde(rename = "rules")]
    pub instructions: Vec<InstructionFile>,
    /// A pull or a branch switch has moved the start, so the agent's earlier commits are behind it.
    pub moved: bool,
    /// The times between the agent's turns. The session's state keeps them.
    #[serde(skip)]
    idle: Vec<Range<SystemTime>>,
}

impl Start {
    /// A file written after `began` may already be the agent's work, and is left out.
    pub fn take(host: Host, project: &Project, began: SystemTime) -> Start {
        let mut start = Start { instructions: instructions::read(host, project), ..Start::default() };
        let Some(git) = Git::open(&project.root) else { return start };
        start.head = git.head();
        start.reflog = git.reflog().into_iter().next();
        let mut room = MAX_BYTES;
        for name in git.dirty().unwrap_or_default().into_iter().take(MAX_FILES) {
            let path = project.root.join(&name);
            if !path.symlink_metadata().and_then(|data| data.modified()).is_ok_and(|at| at > began) {
                let mut version = Version::on_disk(&project.root, &name);
                match room.checked_sub(version.text.as_ref().map_or(0, String::len)) {
                    Some(left) => room = left,
                    None => version.text = None,
                }
                start.dirty.insert(name, version);
            }
        }
        start
    }

    /// The start anew if a pull or a branch switch has moved it. What the agent has edited stays its work.
    pub fn renewed(self, host: Host, project: &Project, began: SystemTime, ledger: &Ledger) -> Start {
        if Git::open(&project.root).is_none_or(|git| self.base(&git) == self.head) {
            return self;
        }
        let mut new = Start { moved: true, ..Start::take(host, project, began) };
        let edited = super::changes::edited(ledger, project);
        new.dirty.retain(|path, _| !edited.contains(path));
        new.dirty.extend(self.dirty.into_iter().filter(|(path, _)| edited.contains(path)));
        if self.instructions.iter().chain(&new.instructions).any(|file| edited.contains(&file.name)) {
            new.instructions = self.instructions;
        }
        new
    }

    /// The commit that the work now stands on. Commits keep it; a pull, merge or switch moves it.
    pub fn base(&self, git: &Git) -> Option<String> {
        let reflog = git.reflog();
        let since: Vec<_> = reflog.iter().take_while(|line| Some(*line) != self.reflog.as_ref()).collect();
        let mut base = self.head.clone();
        let mut bases: HashMap<_, _> = self.head.iter().map(|head| (head.as_str(), base.clone())).collect();
        for line in since.into_iter().rev() {
            let [commit, _, why] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { continue };
            if text::starts_with_any(why, MOVES) {
                base = bases.get(commit).cloned().unwrap_or_else(|| Some(commit.to_owned()));
            }
            bases.insert(commit, base.clone());
        }
        base
    }

    pub fn with_idle(self, idle: Vec<Range<SystemTime>>) -> Start {
        Start { idle, ..self }
    }

    /// Whether the file was last written while the agent was not at work.
    pub fn written_while_idle(&self, path: &std::path::Path) -> bool {
        path.metadata().and_then(|data| data.modified()).is_ok_and(|at| self.idle.iter().any(|span| span.contains(&at)))
    }

    /// Whether `HEAD` may have moved since the file at `saved` was written. It starts no process.
    pub fn may_be_outdated(saved: &std::path::Path, project: &Project) -> bool {
        files::modified(saved).is_none_or(|at| {
            project.is_git() && files::modified(&project.root.join(".git/logs/HEAD")).is_none_or(|moved| moved >= at)
        })
    }
}
