//! One file's events over the session, and what they come to.

use super::author::Author;
use super::lines::Evidence;
use super::name::Name;
use super::note::{self, Note};
use super::snapshot::{Content, Event, Id, Kept, Snapshots};
use super::weave::Weave;
use crate::files;
use std::collections::{BTreeMap, HashMap};

pub type Contents = HashMap<Id, Vec<u8>>;

pub struct History<'a> {
    pub name: &'a Name,
    /// From the first that may be the agent's.
    events: Vec<&'a Event>,
}

impl<'a> History<'a> {
    /// Those of the files that the agent may have changed.
    pub fn all(snapshots: &'a Snapshots) -> Vec<History<'a>> {
        let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for event in &snapshots.events {
            if event.may_be_agents() || by_name.contains_key(&event.name) {
                by_name.entry(&event.name).or_default().push(event);
            }
        }
        by_name.into_iter().map(|(name, events)| History { name, events }).collect()
    }

    /// The count of prompts when the agent last changed it.
    pub fn last_touched(&self) -> u64 {
        self.events.iter().rfind(|event| event.may_be_agents()).map_or(0, |event| event.prompts)
    }

    pub fn is_edited_by_hand(&self) -> bool {
        self.events.iter().any(|event| event.is_recorded())
    }

    /// For a file whose lines are not told apart.
    pub fn author(&self) -> Author {
        let is_agents =
            |event: &&Event| event.is_recorded() || (event.rest == Author::Agent && event.incoming.is_empty());
        if self.events.iter().any(is_agents) { Author::Agent } else { Author::Unknown }
    }

    pub fn is_undone(&self) -> bool {
        match (self.first(), self.last()) {
            (Some(first), Some(last)) => first.is_same_as(&last),
            (first, last) => first.is_none() && last.is_none(),
        }
    }

    pub fn moved_from(&self) -> Option<&'a Name> {
        self.events[0].moved_from.as_ref()
    }

    /// Its one event took it away, as a move does.
    pub fn is_only_deleted(&self) -> bool {
        matches!(self.events[..], [event] if event.new.is_none())
    }

    /// The contents that [`History::weave`] needs.
    pub fn wanted(&self) -> impl Iterator<Item = (&'a Name, Id, Kept)> {
        let name = self.name;
        self.events.iter().flat_map(move |event| {
            let incoming =
                event.incoming.iter().flat_map(|change| [change.old, change.new]).flatten().map(|id| (id, Kept::InGit));
            [event.old, event.new]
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
            Some(Content { kept: Kept::TooLarge, .. }) => Err(Note::BinaryOrLarge),
            content => as_text(contents, content.map(|content| content.id)),
        };
        let starts_moved = self.moved_from().is_some();
        let mut old = text(if starts_moved { self.events[0].new } else { self.first() })?;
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
        let first_text = weave.text_without(self.first().map(|_| Author::Agent));
        match (self.first(), self.last(), self.moved_from()) {
            (_, None, _) => Note::Deleted,
            (.., Some(from)) => Note::Moved { from: from.to_string() },
            _ if !self.is_edited_by_hand() && note::is_generated(&first_text) => Note::Generated,
            (None, ..) => Note::New,
            (Some(first), Some(last), _) if first.id == last.id && first.mode != last.mode => Note::Mode,
            _ => Note::Changed,
        }
    }

    pub fn is_deleted(&self) -> bool {
        self.last().is_none()
    }

    pub fn has_incoming(&self) -> bool {
        self.events.iter().any(|event| !event.incoming.is_empty())
    }

    fn first(&self) -> Option<Content> {
        self.events[0].old
    }

    fn last(&self) -> Option<Content> {
        self.events[self.events.len() - 1].new
    }
}

/// A file that is not there reads as an empty one.
pub fn as_text(contents: &Contents, id: Option<Id>) -> Result<String, Note> {
    let Some(id) = id else { return Ok(String::new()) };
    let text = files::decode(contents.get(&id).ok_or(Note::NotKept)?);
    if text.contains('\0') { Err(Note::BinaryOrLarge) } else { Ok(text) }
}
