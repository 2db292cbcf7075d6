//! When the agent's commands ran and what its edit tools wrote. From these a change on disk gets its author.

use super::call::{Call, CallKind};
use crate::redact::Excerpt;
use crate::shell::{Imports, Reach};
use crate::step::Status;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const MOST_STRETCHES: usize = 1000;
const MOST_PATCHES: usize = 600;
/// For the text of all patches together. The oldest lose theirs first.
const PATCH_BYTES: usize = 96 * 1024;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Activity {
    pub stretches: VecDeque<Stretch>,
    pub patches: VecDeque<Patch>,
    /// Calls that ended before this time are no longer on record.
    pub known_since: i64,
}

/// The time of the current step and of the one before, in milliseconds.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Clock {
    before: Option<i64>,
    pub now: Option<i64>,
}

/// A call's place in time. A transcript may give no times.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct When {
    /// Its number among the session's calls.
    pub serial: u64,
    pub turn: u32,
    pub from: Option<i64>,
    pub to: Option<i64>,
}

/// A call that may have written any file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stretch {
    pub when: When,
    pub course: Course,
    pub imports: Imports,
    pub reach: Reach,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Course {
    /// No result is on record, or it was refused or cut short. The time may have gone by in waiting for the user.
    Unclear,
    Ran,
    /// It went on in the background.
    Lingers,
}

/// An edit whose text is on record. Unlike its call, it is kept in a long session.
#[derive(Clone, Serialize, Deserialize)]
pub struct Patch {
    pub when: When,
    pub path: String,
    /// `None` where a command made the edit, or the text had to give way.
    pub diff: Option<Excerpt>,
    pub whole: bool,
    pub deleted: bool,
    pub by_shell: bool,
}

impl Patch {
    pub fn is_pattern(&self) -> bool {
        self.by_shell && self.path.contains('*')
    }
}

impl Clock {
    pub(super) fn set(&mut self, time: i64) {
        self.before = self.now.replace(time);
    }
}

impl Activity {
    pub(super) fn begin(&mut self, call: &Call) {
        let reach = call.reach.max(if call.writes_widely { Reach::Unknown } else { Reach::Named });
        self.stretches.push_back(Stretch { when: call.when, course: Course::Unclear, imports: call.imports, reach });
        if self.stretches.len() > MOST_STRETCHES {
            self.drop_oldest();
        }
    }

    /// A call that is recorded together with its result began after the step before.
    pub(super) fn end(&mut self, call: &mut Call, clock: Clock) {
        if call.when.to.is_none() {
            call.when.from = if call.when.from == clock.now { clock.before } else { call.when.from };
            call.when.to = clock.now;
        }
        if let Some(stretch) = self.stretches.iter_mut().rfind(|stretch| stretch.when.serial == call.when.serial)
            && stretch.course == Course::Unclear
        {
            stretch.when = call.when;
            stretch.course = match call.status {
                Some(Status::Running(_)) => Course::Lingers,
                Some(Status::Refused) | None => Course::Unclear,
                Some(_) => Course::Ran,
            };
        }
        self.add_patches(call);
    }

    /// The steps of this subagent's call are on record, and speak for it.
    pub(super) fn replace_by_steps(&mut self, serial: u64) {
        self.stretches.retain(|stretch| stretch.when.serial != serial);
    }

    /// Ends the calls that never got a result, and drops those that a snapshot has long since accounted for.
    pub(super) fn begin_turn(&mut self, turn: u32, clock: Clock) {
        while self.stretches.front().is_some_and(|stretch| stretch.when.turn + 2 < turn) {
            self.drop_oldest();
        }
        for stretch in self.stretches.iter_mut().filter(|stretch| stretch.when.to.is_none()) {
            stretch.when.to = clock.before;
        }
    }

    fn drop_oldest(&mut self) {
        let end = self.stretches.pop_front().and_then(|stretch| stretch.when.to);
        self.known_since = self.known_since.max(end.unwrap_or(0));
    }

    fn add_patches(&mut self, call: &mut Call) {
        let known = self.patches.len();
        for edit in call.edits.iter_mut().filter(|edit| !edit.path.is_empty() || edit.pattern.is_some()) {
            let Some(diff) = edit.whole_diff.take() else { continue };
            let diff = Some(diff).filter(|diff| diff.size() > 0);
            let by_shell = call.kind == CallKind::Shell;
            self.patches.push_back(Patch {
                when: call.when,
                path: edit.pattern.as_ref().unwrap_or(&edit.path).clone(),
                diff,
                whole: edit.whole,
                deleted: edit.deleted,
                by_shell,
            });
        }
        if self.patches.len() > known {
            self.trim_patches(call.when.turn);
        }
    }

    fn trim_patches(&mut self, turn: u32) {
        let mut size = 0;
        for patch in self.patches.iter_mut().rev() {
            size += patch.diff.as_ref().map_or(0, Excerpt::size);
            patch.diff.take_if(|_| size > PATCH_BYTES);
        }
        let is_spent = |patch: &Patch| patch.diff.is_none() && patch.when.turn + 2 < turn;
        while self.patches.len() > MOST_PATCHES || self.patches.front().is_some_and(is_spent) {
            self.patches.pop_front();
        }
    }
}
