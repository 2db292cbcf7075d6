//! What git did between two snapshots: which lines came in with it, and which commits the agent made or dropped.

use super::content::{Content, Id, Naming};
use super::walk;
use crate::git::{Git, Move};
use crate::workspace::author::{Author, Calls};
use crate::workspace::name::{self, Name};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::Path;

/// So many of the reflog's newest lines mark the place up to which it has been read.
const BOOKMARK_LINES: usize = 8;
const MOST_COMMITS: usize = 50;
/// One of these changes when `HEAD` or the stash moves, however the references are stored.
const MOVING_FILES: &[&str] =
    &["logs/HEAD", "HEAD", "logs/refs/stash", "reftable/tables.list", "MERGE_HEAD", "CHERRY_PICK_HEAD"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Repository {
    pub folder: Name,
    /// The commit on which the session found it.
    pub start: Option<String>,
    pub is_worktree: bool,
    /// The agent's.
    pub commits: Vec<String>,
    /// Those that a reset of the agent's has left behind, each with its subject.
    pub dropped: Vec<String>,
    pub(super) naming: Naming,
    pub(super) stamp: u64,
    pub(super) head: Option<String>,
    pub(super) stash: Option<String>,
    pub(super) bookmark: Vec<Move>,
    pub(super) at_prompt: AtPrompt,
}

/// How a repository stood when the turn began.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct AtPrompt {
    pub head: Option<String>,
    pub stash: Option<String>,
    /// Those that anyone has made here since.
    pub commits_since: Vec<String>,
}

/// A change to one file that someone else committed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Incoming {
    pub old: Option<Id>,
    pub new: Option<Id>,
}

#[derive(Default)]
pub struct Arrivals {
    pub files: HashMap<Name, Vec<Incoming>>,
    /// The repositories in which something moved that git would not tell of.
    pub unexplained: Vec<Name>,
}

/// Two commits, whose difference came in. With no first, it is all of the second.
type Range = (Option<String>, String);

impl Repository {
    /// As it stood at `time`, or as it began if that was later.
    pub fn as_of(folder: Name, root: &Path, time: i64) -> Repository {
        let path = name::path(&folder, root);
        let is_worktree = crate::project::private_folder(&path).join("commondir").exists();
        let naming = Naming::of(&path);
        let mut repository = Repository { folder, is_worktree, naming, stamp: stamp(&path), ..Repository::default() };
        let Some(git) = Git::open(&path) else { return repository };
        let reflog = git.reflog();
        let later = reflog.iter().take_while(|line| line.seconds * 1000 + 999 >= time).count();
        let was_cloned = reflog.last().is_some_and(|first| !first.reason.starts_with("commit"));
        repository.bookmark = reflog
            .iter()
            .skip(later - usize::from(later == reflog.len() && was_cloned))
            .take(BOOKMARK_LINES)
            .cloned()
            .collect();
        repository.head = if reflog.is_empty() {
            git.commit("HEAD")
        } else {
            repository.bookmark.first().map(|line| line.commit.clone())
        };
        repository.start.clone_from(&repository.head);
        repository.stash = git.commit("refs/stash");
        repository.begin_turn();
        if later > 0 {
            repository.stamp = 0;
        }
        repository
    }

    pub(super) fn begin_turn(&mut self) {
        self.at_prompt = AtPrompt { head: self.head.clone(), stash: self.stash.clone(), commits_since: Vec::new() };
    }

    /// Whether it was there before `time`, so that its files may hold older work of the user's.
    pub fn predates(&self, time: i64) -> bool {
        self.bookmark.first().is_some_and(|line| line.seconds * 1000 + 999 < time)
    }

    /// Whether git leaves some of its files off the disk.
    pub fn is_sparse(&self, root: &Path) -> bool {
        crate::project::private_folder(&name::path(&self.folder, root)).join("info/sparse-checkout").exists()
    }

    /// Reads on in the reflog. It starts no process if nothing has moved.
    pub fn catch_up(&mut self, root: &Path, calls: &Calls, arrivals: &mut Arrivals) {
        let path = name::path(&self.folder, root);
        let now = stamp(&path);
        if std::mem::replace(&mut self.stamp, now) == now {
            return;
        }
        let Some(git) = Git::open(&path).filter(Git::is_readable) else {
            arrivals.unexplained.push(self.folder.clone());
            return;
        };
        let reflog = git.reflog();
        let mut ranges = Vec::new();
        for line in reflog[..self.unread(&reflog)].iter().rev() {
            let from = self.head.replace(line.commit.clone());
            if calls.at(&(line.seconds * 1000..=line.seconds * 1000 + 999)) != Author::Other {
                self.note_agents(&git, line, from.as_deref());
            }
            self.at_prompt.commits_since.extend(line.reason.starts_with("commit").then(|| line.commit.clone()));
            ranges.extend(brought_by(&git, line, from));
        }
        self.bookmark = reflog.into_iter().take(BOOKMARK_LINES).collect();
        ranges.extend(self.beyond_reflog(&git));
        for (from, to) in ranges {
            for file in git.differences(from.as_deref(), &to) {
                let incoming = Incoming { old: Id::parse(&file.old), new: Id::parse(&file.new) };
                if incoming.old.is_none() && incoming.new.is_none() && !file.is_submodule {
                    arrivals.unexplained.push(self.folder.clone());
                }
                arrivals.files.entry(name::below(&self.folder, &file.path)).or_default().push(incoming);
            }
        }
    }

    /// The files of the commit on which the session found it.
    pub fn first_files(&self, root: &Path) -> HashMap<Name, Content> {
        let files =
            Git::open(&name::path(&self.folder, root)).zip(self.start.as_ref()).map(|(git, start)| git.tree(start));
        files
            .into_iter()
            .flatten()
            .filter_map(|file| Some((name::below(&self.folder, &file.path), Content::committed(&file.mode, &file.id)?)))
            .collect()
    }

    fn unread(&self, reflog: &[Move]) -> usize {
        if self.bookmark.is_empty() {
            return reflog.len();
        }
        // A switch there and back within a second repeats lines, so the oldest place that fits is the safe one.
        (0..reflog.len()).rfind(|at| reflog[*at..].starts_with(&self.bookmark)).unwrap_or(0)
    }

    fn note_agents(&mut self, git: &Git, line: &Move, from: Option<&str>) {
        if line.reason.starts_with("commit") && !line.reason.starts_with("commit (merge)") {
            self.commits.push(line.commit.clone());
        } else if line.reason.starts_with("reset")
            && let Some(from) = from
        {
            self.dropped.extend(git.subjects(&line.commit, from));
        }
        for list in [&mut self.commits, &mut self.dropped] {
            list.drain(..list.len().saturating_sub(MOST_COMMITS));
        }
    }

    /// A move with no reflog, a merge or a pick that waits on a conflict, and an older stash that was popped.
    fn beyond_reflog(&mut self, git: &Git) -> Vec<Range> {
        let mut ranges = Vec::new();
        let head = git.commit("HEAD");
        let from = std::mem::replace(&mut self.head, head.clone());
        ranges.extend(head.filter(|head| from.is_some() && from.as_ref() != Some(head)).map(|head| (from, head)));
        ranges.extend(git.commit("MERGE_HEAD").map(|other| (git.merge_base("HEAD", &other), other)));
        let stash = git.commit("refs/stash");
        let was_popped = |old: &String| !git.stashes().contains(old);
        let popped = std::mem::replace(&mut self.stash, stash).filter(was_popped);
        let single = git.commit("CHERRY_PICK_HEAD").into_iter().chain(popped);
        ranges.extend(single.map(|commit| (Some(format!("{commit}^")), commit)));
        ranges
    }
}

/// What a move of `HEAD` brought in. What it took away is the work of whoever moved it, except in a switch.
fn brought_by(git: &Git, line: &Move, from: Option<String>) -> Option<Range> {
    let reason = line.reason.as_str();
    let to = line.commit.clone();
    let since_fork = |other: String| Some((git.merge_base(from.as_ref()?, &other), other));
    if reason.starts_with("checkout") || reason.contains("cherry-pick") || reason == "am" || reason == "initial pull" {
        Some((from, to))
    } else if reason.starts_with("reset") || reason.ends_with("(start)") {
        since_fork(to)
    } else if reason.ends_with("(abort)") {
        // It undoes what the start of the rebase brought.
        Some((from.clone(), git.merge_base(from.as_ref()?, &to)?))
    } else if reason == "commit (merge)"
        || (!reason.ends_with(')') && (reason.starts_with("merge") || reason.starts_with("pull")))
    {
        let is_true_merge = git.commit(&format!("{to}^1")) == from;
        since_fork(git.commit(&format!("{to}^2")).filter(|_| is_true_merge).unwrap_or(to))
    } else {
        None
    }
}

fn stamp(repository: &Path) -> u64 {
    let folder = crate::project::private_folder(repository);
    let stamps = MOVING_FILES.iter().filter_map(|file| walk::stat(&folder.join(file)));
    stamps.fold(1, |sum, file| sum.wrapping_add(file.stamp))
}
