//! Work that was uncommitted at the start of a turn, and that the agent has destroyed.

mod arrivals;
mod blame;
mod in_git;
mod lines;
mod search;
mod texts;

pub use blame::Blame;
pub use lines::holds_lines;

use super::{AttributionInput, Content, Event, Id, Kept, Snapshots};
use crate::workspace::name::{self, Name};
use blame::{Manner, Suspicion};
use bstr::ByteSlice;
use in_git::InGit;
use search::Search;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Serialize, Deserialize)]
pub struct LostFile {
    pub name: Name,
    /// What it held at the start of the turn. `None` where the work was to delete it.
    pub before: Option<Content>,
    /// What the agent left in its place. If someone else has written there since, the committed file stands for that.
    pub after: Option<Content>,
    /// `after` is neither missing nor the committed file, so it has other changes.
    pub was_changed_further: bool,
    pub harm: Harm,
    /// It is the agent's doing for certain.
    pub is_agents: bool,
    /// The turn, by its count of prompts. All that one turn has destroyed is one loss.
    pub prompts: u64,
    /// The snapshot that first showed it.
    pub mark: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Harm {
    Deleted,
    /// It is as a commit has it.
    Reverted,
    Overwritten,
    /// No bytes are lost, as with an empty file. It comes back with the rest of a loss, and is never told by itself.
    Incidental,
}

/// A file that the agent may have changed in the turn, and that nobody else has changed since.
struct Touched<'a> {
    name: &'a Name,
    before: Option<Content>,
    now: Option<Content>,
    events: Vec<&'a Event>,
}

/// The touched files of one repository.
type Group<'a> = (InGit<'a>, Vec<Touched<'a>>);

impl Touched<'_> {
    fn manner(&self) -> Manner {
        self.events.iter().map(|event| event.blame.manner).max().unwrap_or(Manner::Edits)
    }

    fn may_be_harmed(&self) -> bool {
        let has_changed = self.before.is_some_and(|before| self.now.is_none_or(|now| now.id != before.id));
        has_changed
            && self.manner() != Manner::Edits
            && self.events.iter().any(|event| event.blame.suspicion > Suspicion::Moved)
    }

    /// `committed` is what it held in the commit that was checked out at the prompt.
    fn as_lost(&self, harm: Harm, committed: Option<Id>, prompts: u64, mark: usize) -> LostFile {
        let is_as_left =
            self.events.last().is_some_and(|last| last.is_agents() || last.blame.suspicion == Suspicion::Certain);
        let as_committed = self.now.zip(committed).map(|(now, id)| Content { id, kept: Kept::Committed, ..now });
        let after = if is_as_left { self.now } else { as_committed };
        LostFile {
            name: self.name.clone(),
            before: self.before,
            after,
            was_changed_further: after
                .is_some_and(|after| Some(after.id) != committed && !after.has_converted_endings()),
            harm,
            is_agents: self.events.iter().all(|event| event.blame.suspicion == Suspicion::Certain),
            prompts,
            mark,
        }
    }
}

impl Event {
    pub(super) fn is_suspect(&self) -> bool {
        self.blame.suspicion != Suspicion::None
    }
}

impl LostFile {
    /// Whether a copy of what it held is kept.
    pub fn can_come_back(&self) -> bool {
        self.before.is_none_or(|before| before.has_bytes())
    }
}

impl Snapshots {
    /// The files that were lost after the snapshot `mark`, and are not back.
    pub fn lost_after(&self, mark: usize) -> impl Iterator<Item = &LostFile> {
        let is_back = |file: &LostFile| is_same_work(self.content(&file.name), file.before);
        self.lost.iter().filter(move |file| file.mark > mark && file.harm != Harm::Incidental && !is_back(file))
    }

    /// Brings the losses of turn number `prompts` up to date with the snapshot that has just been taken.
    pub(super) fn note_losses(&mut self, prompts: u64, input: &AttributionInput) {
        let touched = self.touched(prompts, input);
        let examined: HashMap<_, _> = touched.iter().map(|file| (file.name.clone(), file.before)).collect();
        let mut found = self.losses_among(touched, prompts, input);
        if found.iter().all(|file| file.harm == Harm::Incidental) {
            found.clear();
        }
        let is_examined = |file: &mut LostFile| {
            file.prompts == prompts && examined.get(&file.name).is_some_and(|before| is_same_work(*before, file.before))
        };
        let earlier: HashMap<_, _> =
            self.lost.extract_if(.., is_examined).map(|file| (file.name.clone(), file)).collect();
        self.copy_staged(found.iter_mut().filter(|file| !earlier.contains_key(&file.name)).collect());
        self.lost.extend(found.into_iter().map(|file| match earlier.get(&file.name) {
            Some(earlier) => LostFile { mark: earlier.mark, before: earlier.before, ..file },
            None => file,
        }));
    }

    fn touched(&self, prompts: u64, input: &AttributionInput) -> Vec<Touched<'_>> {
        let first = self.events.iter().rposition(|event| event.prompts < prompts).map_or(0, |last| last + 1);
        let pauses = std::cell::LazyCell::new(input.pauses);
        let mut files: BTreeMap<&Name, Touched> = BTreeMap::new();
        for event in &self.events[first..] {
            if event.is_suspect() && !event.spans_pause(&self.marks, &pauses) {
                let begin = || Touched { name: &event.name, before: event.old, now: None, events: Vec::new() };
                let file = files.entry(&event.name).or_insert_with(begin);
                file.now = event.new;
                file.events.push(event);
            } else {
                files.remove(&event.name);
            }
        }
        let roots = Vec::from_iter(self.roots());
        let is_inside = |file: &Touched| roots.iter().any(|root| name::path(file.name, &self.root).starts_with(root));
        files.into_values().filter(is_inside).collect()
    }

    fn losses_among(&self, touched: Vec<Touched>, prompts: u64, input: &AttributionInput) -> Vec<LostFile> {
        if !touched.iter().any(Touched::may_be_harmed) {
            return Vec::new();
        }
        let mut by_repository: BTreeMap<Option<&Name>, Vec<Touched>> = BTreeMap::new();
        for file in touched {
            by_repository
                .entry(self.repository_of(file.name).map(|repository| &repository.folder))
                .or_default()
                .push(file);
        }
        let with_git = |files: Vec<_>| {
            let repository = files.first().and_then(|file: &Touched| self.repository_of(file.name));
            Some((InGit::of(self, repository, &files)?, files))
        };
        let groups = Vec::from_iter(by_repository.into_values().filter_map(with_git));
        let search = Search::new(self, &groups, input);
        let mut lost = Vec::new();
        for (git, files) in &groups {
            for (file, harm) in search.harms_in(git, files) {
                lost.push(file.as_lost(harm, git.committed.get(file.name).copied(), prompts, self.marks.len() - 1));
            }
        }
        lost
    }

    /// Copies what only git's index held, since git prunes that sooner or later.
    fn copy_staged(&mut self, mut files: Vec<&mut LostFile>) {
        files.retain(|file| file.before.is_some_and(|before| before.is_in_git()));
        let blobs = self.read(files.iter().filter_map(|file| Some((&file.name, file.before?.id, Kept::InGit))));
        for LostFile { name, before, .. } in files {
            let Some(before) = before else { continue };
            let Some(blob) = blobs.get(&before.id) else {
                let git = self.repository_of(name).and_then(|repository| self.git(repository));
                let is_only_large = git.is_some_and(|git| git.has_objects(&[before.id.to_string()]) == [true]);
                before.kept = if is_only_large { before.kept } else { Kept::No };
                continue;
            };
            let bytes = if before.has_converted_endings() { blob.replace("\n", "\r\n") } else { blob.clone() };
            before.kept = self.copies.add(&bytes).map_or(before.kept, Kept::Packed);
        }
    }
}

fn is_same_work(one: Option<Content>, other: Option<Content>) -> bool {
    one.map(|one| one.id) == other.map(|other| other.id)
}
