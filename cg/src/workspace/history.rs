//! One file's events over the session, and what they come to.

use super::author::Author;
use super::lines::Evidence;
use super::name::Name;
use super::note::{self, Note};
use super::snapshot::{Content, Event, Id, Kept, Mark, Snapshots};
use super::weave::Weave;
use crate::pause::Span;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeBounds;

pub type Contents = HashMap<Id, Vec<u8>>;

pub struct History<'a> {
    pub name: &'a Name,
    /// Its name before the agent moved it.
    pub moved_from: Option<&'a Name>,
    first: Option<Content>,
    /// From the first that may be the agent's.
    events: Vec<&'a Event>,
}

impl<'a> History<'a> {
    /// Those of the files in which these snapshots found a change that may be the agent's. A history goes along when its
    /// file is moved.
    pub fn all(snapshots: &'a Snapshots, marks: impl RangeBounds<usize>) -> Vec<History<'a>> {
        let events = Vec::from_iter(snapshots.events.iter().filter(|event| marks.contains(&event.mark)));
        let moves: HashSet<_> =
            events.iter().filter_map(|event| Some((event.mark, &event.moved_from.as_ref()?.0))).collect();
        let mut by_name: BTreeMap<&Name, History> = BTreeMap::new();
        let mut replaced = Vec::new();
        for event in events.iter().filter(|event| !moves.contains(&(event.mark, &event.name))) {
            let (from, old) =
                event.moved_from.as_ref().map_or((&event.name, event.old), |(from, old)| (from, Some(*old)));
            let begun = || {
                event.may_be_agents().then(|| History { name: from, moved_from: None, first: old, events: Vec::new() })
            };
            if let Some(mut history) = by_name.remove(from).or_else(begun) {
                history.add(event);
                replaced.extend(by_name.insert(&event.name, history));
            }
        }
        replaced.into_iter().chain(by_name.into_values()).collect()
    }

    fn add(&mut self, event: &'a Event) {
        if event.may_be_agents() && self.first.is_some() {
            self.moved_from = self.moved_from.or(Some(self.name)).filter(|from| **from != event.name);
        }
        self.name = &event.name;
        self.events.push(event);
    }

    /// The count of prompts when the agent last changed it.
    pub fn last_touched(&self) -> u64 {
        self.events.iter().rfind(|event| event.may_be_agents()).map_or(0, |event| event.prompts)
    }

    pub fn is_edited_by_hand(&self) -> bool {
        self.events.iter().any(|event| event.is_recorded())
    }

    /// Whether a pause fell between the snapshots on either side of a change that may be the agent's.
    pub fn spans_pause(&self, marks: &[Mark], pauses: &[Span]) -> bool {
        self.events.iter().any(|event| event.may_be_agents() && event.spans_pause(marks, pauses))
    }

    /// For a file whose lines are not told apart.
    pub fn author(&self) -> Author {
        let is_agents =
            |event: &&Event| event.is_recorded() || (event.rest == Author::Agent && event.incoming.is_empty());
        if self.events.iter().any(is_agents) { Author::Agent } else { Author::Unknown }
    }

    pub fn is_undone(&self) -> bool {
        Content::are_same(self.first, self.last()) && self.moved_from.is_none()
    }

    /// The contents that [`History::weave`] needs.
    pub fn wanted(&self) -> impl Iterator<Item = (&'a Name, Id, Kept)> {
        let name = self.name;
        self.events.iter().flat_map(move |event| {
            let incoming =
                event.incoming.iter().flat_map(|change| [change.old, change.new]).flatten().map(|id| (id, Kept::InGit));
            [self.first, event.new]
                .into_iter()
                .flatten()
                .map(|content| (content.id, content.kept))
                .chain(incoming)
                .map(move |(id, kept)| (name, id, kept))
        })
    }

    /// It fails with what to say in place of a diff.
    pub fn weave(&self, snapshots: &Snapshots, contents: &Contents) -> Result<Weave, Note> {
        let text = |content: Option<Content>| match content {
            Some(content) if content.is_large() => Err(Note::BinaryOrLarge),
            content => as_text(contents, content.map(|content| content.id)),
        };
        let mut old = text(self.first)?;
        let mut weave = Weave::new(&old);
        for event in &self.events {
            let new = text(event.new)?;
            let mut evidence =
                Evidence::new([&old, &new], &snapshots.recorded_diffs(event), event.was_rewritten, event.rest);
            for change in &event.incoming {
                evidence.add_incoming(&as_text(contents, change.old)?, &as_text(contents, change.new)?);
            }
            weave.apply(&new, &mut evidence);
            old = new;
        }
        Ok(weave)
    }

    pub fn note(&self, weave: &Weave) -> Note {
        // A mark that the agent adds to a file must not hide its edit.
        let first_text = weave.text_without(self.first.map(|_| Author::Agent));
        let has_changed_lines =
            [Author::Agent, Author::Unknown, Author::Other].iter().any(|author| weave.has_work_of(*author));
        match (self.first, self.last(), self.moved_from) {
            (_, None, _) => Note::Deleted,
            (.., Some(from)) => Note::Moved { from: from.to_string() },
            _ if !self.is_edited_by_hand() && note::is_generated(&first_text) => Note::Generated,
            (None, ..) => Note::New,
            (Some(first), Some(last), _)
                if first.id == last.id
                    && (first.mode, first.permissions) != (last.mode, last.permissions)
                    && first.has_converted_endings() == last.has_converted_endings() =>
            {
                Note::Mode
            }
            (Some(first), Some(last), _)
                if first.id != last.id && first.kept != Kept::Committed && !has_changed_lines =>
            {
                Note::Encoding
            }
            _ => Note::Changed,
        }
    }

    pub fn is_deleted(&self) -> bool {
        self.last().is_none()
    }

    pub fn has_incoming(&self) -> bool {
        self.events.iter().any(|event| !event.incoming.is_empty())
    }

    fn last(&self) -> Option<Content> {
        self.events[self.events.len() - 1].new
    }
}

/// A file without what the agent has done to it since the snapshot `mark`, if others have written in it too. Once they
/// have changed its lines after the agent, nothing tells what it would be.
pub fn without_agents_lines(snapshots: &Snapshots, name: &Name, mark: usize) -> Option<String> {
    let events: Vec<_> = snapshots.events.iter().filter(|event| event.mark > mark && event.name == *name).collect();
    let first = events.first().filter(|_| events.iter().any(|event| event.rest != Author::Agent))?.old;
    let history = History { name, moved_from: None, first, events };
    let contents = snapshots.read(history.wanted());
    let only_adds_lines = |event: &Event| {
        let [old, new] = [event.old, event.new].map(|file| as_text(&contents, file.map(|file| file.id)).ok());
        old.zip(new).is_some_and(|(old, new)| {
            let mut kept = new.lines();
            old.lines().all(|line| kept.any(|other| other == line))
        })
    };
    let is_clear = |event: &&Event| match event.rest {
        _ if event.is_blurred || !event.incoming.is_empty() => false,
        Author::Other => !event.is_recorded() && only_adds_lines(event),
        _ => event.is_agents(),
    };
    let weave = history.events.iter().all(is_clear).then(|| history.weave(snapshots, &contents).ok())??;
    let is_shared = weave.has_work_of(Author::Other) || weave.has_work_of(Author::Unknown);
    // An edit that is too short to be found in the file is itself among the lines of unknown author.
    (is_shared && weave.has_work_of(Author::Agent)).then(|| weave.text_without(Some(Author::Agent)))
}

/// A file that is not there reads as an empty one.
pub fn as_text(contents: &Contents, id: Option<Id>) -> Result<String, Note> {
    let Some(id) = id else { return Ok(String::new()) };
    let text = crate::decode::lines(contents.get(&id).ok_or(Note::NotKept)?);
    if text.contains('\0') { Err(Note::BinaryOrLarge) } else { Ok(text) }
}
