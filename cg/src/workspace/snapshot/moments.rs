//! Where the turns lie among the snapshots, and what the agent has done since one.

use super::{Content, Event, Id, Mode, Occasion, Snapshots};
use crate::workspace::author::Author;
use crate::workspace::name::{self, Name};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

impl Snapshots {
    /// The count of prompts at the first of the turns that are judged.
    pub fn first_judged_turn(&self) -> u64 {
        self.first_turn.or(self.marks.last().map(|mark| mark.prompts)).unwrap_or(0)
    }

    /// The snapshot from before the work that has not been handed back yet, which takes in turns that were cut short.
    pub fn start_of_turn(&self) -> usize {
        let prompts = self.first_judged_turn();
        let handed_back =
            self.marks.iter().rposition(|mark| mark.occasion == Occasion::Stop && mark.prompts < prompts).unwrap_or(0);
        let first_work = self.events.iter().find(|event| event.mark > handed_back && event.is_agents());
        let before_work = &self.marks[..first_work.map_or(self.marks.len(), |event| event.mark)];
        let of_turn = |mark: &super::Mark| mark.occasion == Occasion::Prompt && mark.prompts == prompts;
        let last_prompt = || before_work.iter().rposition(|mark| mark.occasion == Occasion::Prompt);
        before_work.iter().position(of_turn).or_else(last_prompt).unwrap_or(0).max(handed_back)
    }

    /// The snapshots that found what the calls with these serial numbers changed.
    pub fn marks_of(&self, calls: &RangeInclusive<u64>) -> Option<RangeInclusive<usize>> {
        // The snapshot of a prompt may already know of the next turn's first call.
        let is_theirs = |mark: &usize| calls.contains(&self.marks[*mark].calls.min(self.marks[mark - 1].calls + 1));
        let is_between_turns = |mark: &usize| {
            (self.marks[mark - 1].occasion, self.marks[*mark].occasion) == (Occasion::Stop, Occasion::Prompt)
                && self.marks[*mark].calls <= self.marks[mark - 1].calls + 1
        };
        let mut marks = (1..self.marks.len()).filter(|mark| is_theirs(mark) && !is_between_turns(mark));
        marks.next().map(|first| first..=marks.next_back().unwrap_or(first))
    }

    /// The changes since the snapshot `mark` that are the agent's for certain.
    pub fn agents_events_after(&self, mark: usize) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(move |event| event.mark > mark && event.is_agents())
    }

    /// The same for two sets in which the files that the agent has changed hold the same.
    pub fn agents_fingerprint(&self) -> u64 {
        crate::text::fingerprint(&format!("{:?}", net_changes(self.agents_events_after(0))))
    }

    /// The same for two sets in which anyone's changes since the snapshot `mark` come to the same. 0 if there are none.
    pub fn fingerprint_after(&self, mark: usize) -> u64 {
        let changes = net_changes(self.events.iter().filter(|event| event.mark > mark));
        if changes.is_empty() { 0 } else { crate::text::fingerprint(&format!("{changes:?}")) }
    }

    /// The files that are there, and that anyone has changed since the snapshot `mark`.
    pub fn paths_changed_after(&self, mark: usize) -> impl Iterator<Item = PathBuf> {
        let changes = net_changes(self.events.iter().filter(|event| event.mark > mark)).into_iter();
        changes.filter(|(_, (_, now))| now.is_some()).map(|(name, _)| name::path(name, &self.root))
    }

    /// Whether the agent changed files between these two snapshots, and each of them is now as it was before that.
    pub fn is_undone(&self, since: usize, until: usize) -> bool {
        let work = net_changes(self.agents_events_after(since).filter(|event| event.mark <= until));
        !work.is_empty() && work.iter().all(|(name, (before, _))| version(self.content(name)) == *before)
    }

    /// Drops the snapshots after `mark`, so that a stop is judged on its own files however late.
    pub fn rewind_to(&mut self, mark: usize) {
        while let Some(event) = self.events.pop_if(|event| event.mark > mark) {
            match event.old {
                Some(old) => self.files.insert(event.name, super::File::unseen(old)),
                None => self.files.remove(&event.name),
            };
        }
        while let Some(event) = self.folder_events.pop_if(|event| event.mark > mark) {
            match event.old {
                Some(old) => self.folders.insert(event.name, old),
                None => self.folders.remove(&event.name),
            };
        }
        self.lost.retain(|file| file.mark <= mark);
        self.marks.truncate(mark + 1);
    }
}

/// What tells a file's contents apart. `None` if it is not there.
type Version = Option<(Id, Mode)>;

fn version(content: Option<Content>) -> Version {
    content.map(|content| (content.id, content.mode))
}

/// Each file's first and last version among these events, where the two differ.
fn net_changes<'a>(events: impl Iterator<Item = &'a Event>) -> BTreeMap<&'a Name, (Version, Version)> {
    let mut files = BTreeMap::new();
    for event in events {
        files.entry(&event.name).or_insert((version(event.old), None)).1 = version(event.new);
    }
    files.retain(|_, (first, last)| first != last);
    files
}

impl Event {
    pub fn is_agents(&self) -> bool {
        self.rest == Author::Agent || self.is_recorded()
    }
}
