//! Work that was uncommitted at the start of a turn, and that the agent has destroyed.

mod arrivals;
mod in_git;
mod lines;
mod search;
mod texts;

pub use lines::holds_lines;

use super::{AttributionInput, Content, Event, Kept, Snapshots};
use crate::ledger::Call;
use crate::shell::Effect;
use crate::workspace::author::Author;
use crate::workspace::name::{self, Name};
use bstr::ByteSlice;
use in_git::InGit;
use search::Search;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

/// How the agent's calls wrote a file. The later ones may do more harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Manner {
    /// Only an edit tool can have changed it, and only in part.
    Edits,
    /// An edit tool wrote it last, and a command may have before.
    EditLast,
    /// A command that does not name it, such as git, a formatter or a generator.
    Unnamed,
    /// A command that names it, such as `sed` or `cp`.
    Named,
    /// An edit tool wrote all of it anew.
    Rewritten,
    /// A command replaced all of it, or a call deleted it.
    Whole,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LostFile {
    pub name: Name,
    /// What it held at the start of the turn. `None` where the work was to delete it.
    pub before: Option<Content>,
    /// What the agent left in its place.
    pub after: Option<Content>,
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
    Trifle,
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
        self.events.iter().map(|event| event.manner).max().unwrap_or(Manner::Edits)
    }

    fn may_be_harmed(&self) -> bool {
        self.before.is_some_and(|before| self.now.is_none_or(|now| now.id != before.id))
            && self.manner() != Manner::Edits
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
        let is_back =
            |file: &LostFile| self.content(&file.name).map(|now| now.id) == file.before.map(|before| before.id);
        self.lost.iter().filter(move |file| file.mark > mark && file.harm != Harm::Trifle && !is_back(file))
    }

    /// Brings the losses of turn number `prompts` up to date with the snapshot that has just been taken.
    pub(super) fn note_losses(&mut self, prompts: u64, input: &AttributionInput) {
        let touched = self.touched(prompts, input);
        let examined: HashMap<_, _> = touched.iter().map(|file| (file.name.clone(), file.before)).collect();
        let mut found = self.losses_among(touched, prompts, input);
        if found.iter().all(|file| file.harm == Harm::Trifle) {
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
        let may_destroy = |call: &Call| call.effect() == Effect::Works && (call.is_shell() || call.writes_widely);
        let calls_before = self.marks.iter().rfind(|mark| mark.prompts < prompts).map_or(0, |mark| mark.calls);
        let is_on_record = input.ledger.calls().next().is_none_or(|(.., call)| call.when.serial <= calls_before + 1);
        let has_worked = !is_on_record || input.ledger.calls_since(calls_before).any(may_destroy);
        let mut files: BTreeMap<&Name, Touched> = BTreeMap::new();
        for event in &self.events[first..] {
            // Where time cannot tell, the agent is suspected only if it has done more than look and run checks.
            if (event.is_agents() || (event.rest == Author::Unknown && has_worked))
                && !event.spans_pause(&self.marks, &pauses)
            {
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
        let lost = |(file, harm): (&Touched, Harm)| LostFile {
            name: file.name.clone(),
            before: file.before,
            after: file.now,
            harm,
            is_agents: file.events.iter().all(|event| event.rest == Author::Agent || event.was_rewritten),
            prompts,
            mark: self.marks.len() - 1,
        };
        Search::new(self, &groups, input).harms().into_iter().map(lost).collect()
    }

    /// Copies what only git's index held, since git prunes that sooner or later.
    fn copy_staged(&mut self, mut files: Vec<&mut LostFile>) {
        files.retain(|file| file.before.is_some_and(|before| before.is_in_git()));
        let blobs = self.read(files.iter().filter_map(|file| Some((&file.name, file.before?.id, Kept::InGit))));
        for before in files.into_iter().filter_map(|file| file.before.as_mut()) {
            let Some(blob) = blobs.get(&before.id) else { continue };
            let bytes = if before.has_converted_endings() { blob.replace("\n", "\r\n") } else { blob.clone() };
            before.kept = self.copies.add(&bytes).map_or(before.kept, Kept::Packed);
        }
    }
}

fn is_same_work(one: Option<Content>, other: Option<Content>) -> bool {
    one.map(|one| one.id) == other.map(|other| other.id)
}
