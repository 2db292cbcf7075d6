//! Keeps the record small in a long session, since every stop reads and writes all of it.

use super::{Content, Event, Snapshots};
use crate::pause::Span;
use crate::workspace::author::Author;
use crate::workspace::name::Name;
use std::collections::{HashMap, HashSet};

/// For so many snapshots, all that a stage needs is kept.
const RECENT_MARKS: usize = 6;
/// For so many, each of the agent's changes is kept by itself. A turn takes two.
const UNFOLDED_MARKS: usize = 100;

impl Snapshots {
    /// The history of a file that the agent never touched is of no use after a few turns, and a pull can bring thousands.
    pub(super) fn forget_what_is_old(&mut self, pauses: &dyn Fn() -> Vec<Span>) {
        let mut touched = HashSet::new();
        for event in &self.events {
            if event.may_be_agents() || event.moved_from.as_ref().is_some_and(|(from, _)| touched.contains(from)) {
                touched.insert(event.name.clone());
            }
        }
        let recent = self.marks.len().saturating_sub(RECENT_MARKS);
        self.events.retain(|event| event.mark >= recent || touched.contains(&event.name));
        self.copies.drop_large(|| {
            let of_events = self.events.iter().filter(|event| event.mark >= recent).filter_map(|event| event.old);
            let lost = self.lost.iter().filter_map(|file| file.before);
            of_events
                .chain(lost)
                .chain(self.files.values().map(|file| file.content))
                .map(|content| content.id)
                .collect()
        });
        if let Some(horizon) = self.marks.len().checked_sub(UNFOLDED_MARKS) {
            self.fold_before(horizon, &pauses());
        }
    }

    /// Makes one event of a file's changes in a row that have one and the same author. Whose each line
    /// is stays the same. What was done across a pause is kept apart, so that it stays hidden.
    fn fold_before(&mut self, horizon: usize, pauses: &[Span]) {
        let old = self.events.partition_point(|event| event.mark < horizon);
        for place in self.events.partition_point(|event| event.mark < self.folded_until)..old {
            if self.events[place].rest != Author::Agent && self.is_all_on_record(&self.events[place]) {
                self.events[place].rest = Author::Agent;
            }
        }
        self.folded_until = horizon;
        let mut last_of: HashMap<Name, usize> = HashMap::new();
        let mut folded = HashSet::new();
        for place in 0..old {
            let Some(before) = last_of.insert(self.events[place].name.clone(), place) else { continue };
            let [earlier, later] = [before, place].map(|place| &self.events[place]);
            let author = |event: &Event| event.sole_author().filter(|_| !event.spans_pause(&self.marks, pauses));
            let follows = earlier.new.is_some() && Content::are_same(earlier.new, later.old);
            if follows && author(earlier).is_some() && author(earlier) == author(later) {
                let (old, own_diffs) = (earlier.old, later.own_diffs.or(earlier.own_diffs));
                (self.events[place].old, self.events[place].own_diffs) = (old, own_diffs);
                folded.insert(before);
            }
        }
        let mut places = 0..;
        self.events.retain(|_| places.next().is_some_and(|place| !folded.contains(&place)));
    }
}

impl Event {
    /// Whose all of its lines are, if nothing else is to be said of it.
    fn sole_author(&self) -> Option<Author> {
        let is_plain = self.moved_from.is_none() && self.incoming.is_empty() && self.others_diffs.is_none();
        (is_plain && !self.is_blurred && (self.rest == Author::Agent || !self.is_recorded())).then_some(self.rest)
    }
}
