//! The workspace over a session: each file as the last snapshot found it, and every change on the way there.

mod against_head;
mod aging;
mod attribute;
mod checkout;
mod content;
mod copies;
mod files;
mod lay_out;
mod loss;
mod moments;
mod moves;
pub mod outline;
mod reach;
mod repository;
mod take;
mod walk;

pub use checkout::{Checkout, Difference, State};
pub use content::{Content, Id, Kept, MAX_FILE, Naming};
pub use loss::{Harm, LostFile, holds_lines};
pub use repository::{Incoming, Repository};
pub use walk::{Mode, last_change};

use super::author::{Author, Period};
use super::name::{self, Name};
use crate::git::Git;
use crate::ledger::Ledger;
use crate::pause::Span;
use crate::project::Project;
use anyhow::Result;
use copies::{Copies, Slot};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

#[derive(Default, Serialize, Deserialize)]
pub struct Snapshots {
    /// They are saved first, so that they can be read alone.
    pub marks: Vec<Mark>,
    #[serde(skip)]
    pub root: PathBuf,
    #[serde(skip)]
    folder: PathBuf,
    /// The count of prompts at the first turn that is judged, if an earlier one than the last has had no review.
    #[serde(skip)]
    pub first_turn: Option<u64>,
    /// It is held during a walk, which leaves notes in the files.
    #[serde(skip)]
    walking: std::sync::Mutex<()>,
    /// The root that the names start from, as it was saved.
    saved_root: Name,
    /// Other worktrees that the agent has gone to work in.
    worktrees: BTreeSet<Name>,
    pub repositories: Vec<Repository>,
    /// The oldest first.
    pub events: Vec<Event>,
    /// The uncommitted work that the agent has destroyed, the oldest first.
    pub lost: Vec<LostFile>,
    /// Before this snapshot, a file's events have been folded together where they can be.
    folded_until: usize,
    folder_events: Vec<FolderEvent>,
    /// Files that changed while the last snapshot was being taken, and were left for the next.
    late: HashSet<Name>,
    copies: Copies,
    files: foldhash::HashMap<Name, File>,
    folders: walk::Folders,
    /// The files and folders that the last snapshot passed over.
    ignored: BTreeSet<Name>,
}

#[derive(Serialize, Deserialize)]
struct File {
    stamp: u64,
    /// It was written so shortly before it was read that its stamp cannot vouch for its content.
    is_racy: bool,
    content: Content,
    /// The current walk has come upon it.
    #[serde(skip)]
    is_listed: AtomicBool,
}

impl File {
    /// One whose metadata is unknown.
    fn unseen(content: Content) -> File {
        File { stamp: 0, is_racy: true, content, is_listed: AtomicBool::new(false) }
    }
}

/// A folder has come, has gone or has got other permissions.
#[derive(Serialize, Deserialize)]
struct FolderEvent {
    name: Name,
    mark: usize,
    /// Its permissions before, if it was there.
    old: Option<u16>,
}

/// One snapshot.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Mark {
    /// In milliseconds.
    pub time: i64,
    pub occasion: Occasion,
    /// How many prompts and calls the session had had.
    pub prompts: u64,
    pub calls: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Occasion {
    /// The agent is about to work, and may begin before the snapshot is done.
    #[default]
    Prompt,
    /// The agent waits, or the snapshot is only a look that is not saved.
    Stop,
}

/// A file's change from one snapshot to the next.
#[derive(Clone, Serialize, Deserialize)]
pub struct Event {
    pub name: Name,
    /// The snapshot that found it, and the count of prompts when it happened.
    pub mark: usize,
    pub prompts: u64,
    pub old: Option<Content>,
    pub new: Option<Content>,
    /// When it was last written, in milliseconds.
    pub time: i64,
    /// The file that it was before, and what that held.
    pub moved_from: Option<(Name, Content)>,
    pub incoming: Vec<Incoming>,
    /// The diffs that the agent's calls recorded, and those of other sessions.
    own_diffs: Option<Slot>,
    others_diffs: Option<Slot>,
    /// A call of the agent's replaced the whole file.
    pub was_rewritten: bool,
    blame: loss::Blame,
    /// Whose the remaining lines are.
    pub rest: Author,
    /// `old` may be older than the snapshot before.
    pub is_blurred: bool,
}

/// What is known of a session's calls when a snapshot is taken.
pub struct AttributionInput<'a> {
    pub ledger: &'a Ledger,
    pub project: &'a Project,
    /// The hooks have seen the session, so it is not a transcript from another time or place.
    pub is_followed: bool,
    /// The last moment at which the agent may have been at work.
    pub last_active: i64,
    /// The other sessions that have worked in this folder since a time.
    pub neighbours: &'a dyn Fn(i64) -> Vec<(Project, Ledger)>,
    /// The times at which the project was paused.
    pub pauses: &'a dyn Fn() -> Vec<Span>,
    /// Files to watch even if they are ignored, or outside.
    pub also: Vec<PathBuf>,
    /// Where `cg` itself writes.
    pub own_folder: &'a Path,
}

impl Snapshots {
    /// Those saved in `folder`, or none.
    pub fn open(folder: &Path, root: &Path) -> Snapshots {
        let bytes = std::fs::read(folder.join("record")).unwrap_or_default();
        let place = |mut snapshots: Snapshots| {
            snapshots.root = root.to_owned();
            snapshots.folder = folder.to_owned();
            snapshots.copies.folder = folder.to_owned();
            snapshots
        };
        let saved_root = Name::from(root.as_os_str().as_encoded_bytes());
        let saved = postcard::from_bytes(&bytes).ok().map(place);
        let saved = saved.filter(|saved| saved.saved_root == saved_root && saved.copies.are_whole());
        saved.unwrap_or_else(|| place(Snapshots { saved_root, ..Snapshots::default() }))
    }

    /// The marks of those saved in `folder`, without the cost of the rest.
    pub fn marks_in(folder: &Path) -> Vec<Mark> {
        let read = |file| postcard::from_io((std::io::BufReader::new(file), &mut [][..])).ok().map(|(marks, _)| marks);
        std::fs::File::open(folder.join("record")).ok().and_then(read).unwrap_or_default()
    }

    /// Takes a snapshot and saves it.
    pub fn record(&mut self, mark: Mark, input: &AttributionInput) -> Result<()> {
        self.copies.are_kept = true;
        self.take(mark, input)?;
        self.save()
    }

    /// The copies go first, so that the record never points past them.
    fn save(&mut self) -> Result<()> {
        self.copies.save()?;
        crate::files::swap(&self.folder.join("record"), &postcard::to_stdvec(self)?)
    }

    pub fn are_begun(&self) -> bool {
        !self.marks.is_empty()
    }

    pub fn have_overflowed(&self) -> bool {
        self.copies.overflowed
    }

    /// Whether a change to this file shows in the snapshots.
    pub fn watch(&self, name: &Name) -> bool {
        self.files.contains_key(name) || self.events.iter().any(|event| event.name == *name)
    }

    /// What a file held at the last snapshot.
    pub fn content(&self, name: &Name) -> Option<Content> {
        self.files.get(name).map(|file| file.content)
    }

    /// The files whose content no commit holds.
    pub fn uncommitted(&self) -> impl Iterator<Item = &Name> {
        self.files
            .iter()
            .filter(|(_, file)| matches!(file.content.kept, Kept::Packed(_) | Kept::Apart { .. }))
            .map(|(name, _)| name)
    }

    /// The innermost one that holds the file.
    pub fn repository_of(&self, name: &[u8]) -> Option<&Repository> {
        self.repositories
            .iter()
            .filter(|repository| name::within(name, &repository.folder).is_some())
            .max_by_key(|repository| repository.folder.len())
    }

    pub fn git(&self, repository: &Repository) -> Option<Git> {
        Git::open(&name::path(&repository.folder, &self.root))
    }

    /// The bytes of those contents that can still be had. Each repository is asked once.
    pub fn read<'a>(&self, wanted: impl IntoIterator<Item = (&'a Name, Id, Kept)>) -> HashMap<Id, Vec<u8>> {
        let mut found = HashMap::new();
        let mut in_git: HashMap<&Name, (&Repository, HashSet<Id>)> = HashMap::new();
        for (name, id, kept) in wanted {
            match (kept, self.repository_of(name)) {
                (Kept::Packed(slot), _) => found.extend(self.copies.read(slot).map(|bytes| (id, bytes))),
                (Kept::Apart { is_large: false }, _) => {
                    found.extend(std::fs::read(self.copies.path_of(id)).ok().map(|bytes| (id, bytes)));
                }
                (Kept::InGit | Kept::InGitWithLf | Kept::Committed, Some(repository)) => {
                    in_git.entry(&repository.folder).or_insert((repository, HashSet::new())).1.insert(id);
                }
                _ => {}
            }
        }
        for (repository, ids) in in_git.into_values() {
            let ids: Vec<_> = ids.into_iter().filter(|id| !found.contains_key(id)).collect();
            let names: Vec<_> = ids.iter().map(Id::to_string).collect();
            let blobs = self.git(repository).map(|git| git.objects(&names, MAX_FILE as usize)).unwrap_or_default();
            found.extend(ids.into_iter().zip(blobs).filter_map(|(id, blob)| Some((id, blob?))));
        }
        found
    }

    /// The variables that a list of secrets set.
    pub fn outline(&self, name: &Name, content: Content) -> Option<outline::Outline> {
        match content.kept {
            Kept::Outlined(slot) => serde_json::from_slice(&self.copies.read(slot)?).ok(),
            kept => self.read([(name, content.id, kept)]).get(&content.id).map(|bytes| outline::of(bytes)),
        }
    }

    /// The diffs on record for an event: the agent's, and those of other sessions.
    pub fn recorded_diffs(&self, event: &Event) -> [String; 2] {
        let read = |slot: Option<Slot>| {
            slot.and_then(|slot| self.copies.read(slot)).and_then(|bytes| String::from_utf8(bytes).ok())
        };
        [event.own_diffs, event.others_diffs].map(|slot| read(slot).unwrap_or_default())
    }
}

impl Mark {
    /// The time since this snapshot.
    pub fn period_until(&self, last_active: i64) -> Period {
        Period {
            from: self.time,
            to: last_active.max(self.time),
            calls_before: self.calls,
            is_in_turn: self.occasion == Occasion::Prompt,
        }
    }
}

impl Event {
    pub fn may_be_agents(&self) -> bool {
        self.rest != Author::Other || self.is_recorded()
    }

    /// Whether a pause fell between the snapshots on either side of it.
    pub fn spans_pause(&self, marks: &[Mark], pauses: &[Span]) -> bool {
        let from = marks.get(self.mark.saturating_sub(1)).map_or(0, |mark| mark.time);
        let to = marks.get(self.mark).filter(|mark| mark.time > from).map_or(i64::MAX, |mark| mark.time);
        pauses.iter().any(|pause| pause.start < to && from < pause.end)
    }

    pub fn is_recorded(&self) -> bool {
        self.own_diffs.is_some()
    }
}
