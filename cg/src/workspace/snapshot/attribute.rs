//! Turns the files that differ into events, each with what tells whose its lines are.

use super::content::Content;
use super::copies::Slot;
use super::repository::{Arrivals, Incoming};
use super::{AttributionInput, Event, Snapshots, loss::Blame};
use crate::ledger::activity::Patch;
use crate::workspace::author::{Author, Calls, Period, Time, Write};
use crate::workspace::name::{self, Name};
use crate::workspace::{history::as_text, lines::Evidence, weave::Weave};

/// A file that differs, before its author is known.
pub(super) struct Found {
    pub name: Name,
    pub old: Option<Content>,
    pub new: Option<Content>,
    pub time: Time,
    pub is_blurred: bool,
}

impl Found {
    /// As someone else's change.
    pub fn event(&self, mark: usize, prompts: u64, source: Option<&Found>) -> Event {
        Event {
            name: self.name.clone(),
            mark,
            prompts,
            old: self.old,
            new: self.new,
            time: *self.time.start(),
            moved_from: source.and_then(|source| Some((source.name.clone(), source.old?))),
            incoming: Vec::new(),
            own_diffs: None,
            others_diffs: None,
            was_rewritten: false,
            blame: Blame::default(),
            rest: Author::Other,
            is_blurred: self.is_blurred,
        }
    }
}

impl Snapshots {
    pub(super) fn attribute(&mut self, found: Vec<Found>, period: Period, prompts: u64, input: &AttributionInput) {
        let calls = Calls::during(period, input.ledger, input.project);
        let mut arrivals = Arrivals::default();
        self.repositories.iter_mut().for_each(|repository| repository.catch_up(&self.root, &calls, &mut arrivals));
        let sessions = std::cell::LazyCell::new(|| (input.neighbours)(period.from));
        let neighbours = std::cell::LazyCell::new(|| {
            sessions.iter().map(|(project, ledger)| Calls::of_neighbour(period, ledger, project)).collect::<Vec<_>>()
        });
        let sources = self.sources(&found);
        for file in &found {
            let path = name::path(&file.name, &self.root);
            let source = sources.get(&file.name);
            let old_path = source.map(|source| name::path(&source.name, &self.root));
            // The files in a folder that has moved keep their old times.
            let time =
                source.filter(|_| *file.time.end() < period.from).map_or(&file.time, |source| &source.time).clone();
            let write = Write { path: &path, time, is_deletion: file.new.is_none(), is_blurred: file.is_blurred };
            let incoming = arrivals.files.remove(&file.name).unwrap_or_default();
            let mut event = file.event(self.marks.len(), prompts, source.copied());
            event.blame = Blame::of(&calls, &write);
            if !came_whole(file, &incoming) {
                event.incoming = incoming;
                event.rest = calls.author_of_rest(&write);
                event.own_diffs = self.keep_diffs(old_path.iter().chain([&path]).flat_map(|path| calls.patches(path)));
                event.was_rewritten = calls.patches(&path).any(|patch| patch.whole && patch.diff.is_some());
            }
            if event.rest != Author::Other {
                let alone = std::mem::replace(&mut event.rest, calls.author_among(&neighbours, &write));
                event.blame = if alone == event.rest { event.blame } else { event.blame.shared_with(event.rest) };
                event.others_diffs = self.keep_diffs(neighbours.iter().flat_map(|other| other.patches(&path)));
            }
            let may_have_come_in = arrivals.unexplained.iter().any(|folder| name::within(&file.name, folder).is_some());
            if may_have_come_in && event.rest == Author::Agent {
                event.rest = Author::Unknown;
            }
            event.is_blurred =
                event.is_blurred && !(write.is_deletion && event.is_agents()) && !self.is_all_on_record(&event);
            self.events.push(event);
        }
    }

    /// Whether the agent's recorded edits account for every line of a change, which then holds nobody else's work.
    pub(super) fn is_all_on_record(&self, event: &Event) -> bool {
        let woven = || {
            let contents =
                self.read([event.old, event.new].iter().flatten().map(|file| (&event.name, file.id, file.kept)));
            let [old, new] = [event.old, event.new].map(|file| as_text(&contents, file.map(|file| file.id)).ok());
            let (old, new) = old.zip(new)?;
            let mut weave = Weave::new(&old);
            weave.apply(&new, &mut Evidence::new([&old, &new], &self.recorded_diffs(event), false, Author::Unknown));
            Some(weave)
        };
        event.is_recorded()
            && woven().is_some_and(|weave| !weave.has_work_of(Author::Unknown) && !weave.has_work_of(Author::Other))
    }

    fn keep_diffs<'a>(&mut self, patches: impl Iterator<Item = &'a Patch>) -> Option<Slot> {
        let diffs: String = patches.filter_map(|patch| patch.diff.as_ref()).map(|diff| format!("{diff}\n")).collect();
        if diffs.is_empty() { None } else { self.copies.add(diffs.as_bytes()) }
    }
}

/// Whether the commits that came in lead from the old content to the new.
fn came_whole(file: &Found, incoming: &[Incoming]) -> bool {
    let step = |id, change: &Incoming| (change.old == id).then_some(change.new);
    !incoming.is_empty()
        && incoming.iter().try_fold(file.old.map(|old| old.id), step) == Some(file.new.map(|new| new.id))
}
