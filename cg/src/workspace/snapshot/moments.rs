//! Where the turns lie among the snapshots, and what the agent has done since one.

use super::{Content, Event, Occasion, Snapshots};
use crate::workspace::author::Author;
use std::collections::BTreeMap;

impl Snapshots {
    /// The snapshot from before the work that has not been handed back yet, which takes in turns that were cut short.
    pub fn start_of_turn(&self) -> usize {
        let prompts = self.marks.last().map_or(0, |mark| mark.prompts);
        let handed_back =
            self.marks.iter().rposition(|mark| mark.occasion == Occasion::Stop && mark.prompts < prompts).unwrap_or(0);
        let first_work = self.events.iter().find(|event| event.mark > handed_back && event.is_agents());
        let before_work = &self.marks[..first_work.map_or(self.marks.len(), |event| event.mark)];
        let of_turn = |mark: &super::Mark| mark.occasion == Occasion::Prompt && mark.prompts == prompts;
        let last_prompt = || before_work.iter().rposition(|mark| mark.occasion == Occasion::Prompt);
        before_work.iter().position(of_turn).or_else(last_prompt).unwrap_or(0).max(handed_back)
    }

    /// The changes since the snapshot `mark` that are the agent's for certain.
    pub fn agents_events_after(&self, mark: usize) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(move |event| event.mark > mark && event.is_agents())
    }

    /// The same for two sets in which the files that the agent has changed hold the same.
    pub fn agents_fingerprint(&self) -> u64 {
        let mut files = BTreeMap::new();
        for event in self.agents_events_after(0) {
            let id = |content: Option<Content>| content.map(|content| (content.id, content.mode));
            files.entry(&event.name).or_insert((id(event.old), None)).1 = id(event.new);
        }
        files.retain(|_, (first, last)| first != last);
        crate::text::fingerprint(&format!("{files:?}"))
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
        self.marks.truncate(mark + 1);
    }
}

impl Event {
    pub fn is_agents(&self) -> bool {
        self.rest == Author::Agent || self.is_recorded()
    }
}
