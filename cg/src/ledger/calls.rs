//! How calls and their results enter the ledger, a subagent's among them.

use super::activity::When;
use super::call::{Call, CallKind, Place, Runner};
use super::record::{Ledger, What};
use crate::host::Denial;
use crate::shell::Effect;
use crate::step::{Action, Hidden, Status, Step};
use crate::text;

const MAX_PATHS: usize = 2000;
const MAX_FOLDERS: usize = 20;
const MAX_SUBAGENTS: usize = 64;
const MAX_UNKEPT: usize = 64;

impl Ledger {
    pub(super) fn call(&mut self, id: &str, action: Action, runner: Runner) {
        let print = text::fingerprint(id);
        // Codex and Cursor tell of one call twice, and a hook's payload repeats the transcript.
        if !id.is_empty() && self.calls().rev().take(64).any(|(.., call)| call.ids.first() == Some(&print)) {
            return;
        }
        // Between turns, only a command from the background can end.
        let is_in_turn = self.working || runner == Runner::Subagent || self.prompts == 0;
        if matches!(runner, Runner::Agent | Runner::User) {
            self.resume();
            self.note_own_action(&action, print);
        }
        self.calls += 1;
        let is_poll = matches!(action, Action::Poll(_));
        let place = Place::new(self.folder.as_deref(), self.moved_to.as_deref()).with_roots(&self.roots);
        let mut call = Call::new(action, place, &mut self.stashed);
        call.runner = runner;
        call.when = When { serial: self.calls, turn: self.turn, from: self.clock.now, to: None };
        let target =
            self.calls().rev().find(|(.., earlier)| earlier.is_continued_by(&call)).map(|(.., earlier)| earlier.ids[0]);
        if let Some(target) = target {
            self.polls.truncate(16);
            self.polls.insert(0, (print, target));
            if is_poll {
                return;
            }
        }
        if runner != Runner::User && is_in_turn && (call.is_shell() || call.writes_widely) {
            self.activity.begin(&call);
        }
        // A subagent's searches would crowd out its parent's steps.
        if runner == Runner::Subagent && call.only_looks() && target.is_none() {
            self.unkept.truncate(MAX_UNKEPT);
            self.unkept.insert(0, print);
            return;
        }
        call.ids.push(print);
        call.begin();
        self.push(What::Call(Box::new(call)));
        self.settle_subagents();
    }

    fn note_own_action(&mut self, action: &Action, call: u64) {
        match action {
            Action::Todos(change) => {
                self.todos.change(change.clone(), call, self.turn);
                self.todos.changed_at = self.calls;
            }
            Action::Reply(text) => self.say(text, true),
            _ => {}
        }
    }

    pub(super) fn result(&mut self, id: &str, output: &str, status: Status, runner: Runner) {
        let print = text::fingerprint(id);
        if self.unkept.contains(&print) {
            return;
        }
        // Each host has its own way to report a call that a hook refused, and some pass it off as a failed run.
        let status = if Denial::is_in(output) { Status::Refused } else { status };
        self.todos.note_result(print, output);
        let polled = self.polls.iter().position(|(poll, _)| *poll == print).map(|at| self.polls.remove(at).1);
        let found = find(&mut self.entries, print).is_some();
        if let Some(call) = polled.and_then(|target| find(&mut self.entries, target)) {
            // A look at a log has an exit code of its own, which is not the run's.
            let status = if found { call.status.clone().unwrap_or(Status::Unknown) } else { status.clone() };
            if found || call.is_open() {
                call.finish(output, status);
            }
        }
        if !found && polled.is_none() {
            // The call's own line was lost, so it could have been anything.
            self.call(id, Action::Hidden(Hidden::Unrecorded), runner);
        }
        self.finish(print, output, status);
    }

    fn finish(&mut self, id: u64, output: &str, status: Status) {
        let Some(call) = find(&mut self.entries, id).filter(|call| call.is_open()) else { return };
        call.finish(output, status);
        if call.runner == Runner::User {
            return;
        }
        self.activity.end(call, self.clock);
        let paths = call.edits.iter().map(|edit| edit.path.clone()).filter(|path| !path.is_empty());
        self.edited.extend(paths.take(MAX_PATHS.saturating_sub(self.edited.len())));
        let folders = std::mem::take(&mut call.wrote_in).into_iter().filter(|_| !call.was_refused());
        self.wrote_in.extend(folders.take(MAX_FOLDERS.saturating_sub(self.wrote_in.len())));
    }

    /// A subagent has its own clock and working folder. What it was told and what it said do not count.
    pub(super) fn delegated(&mut self, subagent: &str, steps: Vec<Step>) {
        let own_clock = self.clock;
        let own_folder = self.moved_to.clone();
        for step in steps {
            match step {
                Step::Call { id, action } => self.call(&id, action, Runner::Subagent),
                Step::Result { id, output, status } => self.result(&id, &output, status, Runner::Subagent),
                Step::Time(_) | Step::Moved(_) | Step::Spawned { .. } | Step::Delegated { .. } | Step::Gap => {
                    self.apply(step)
                }
                Step::Tokens(_) => self.apply(step),
                Step::Paused { hides_work } => self.has_gaps |= hides_work,
                _ => {}
            }
        }
        self.clock = own_clock;
        self.moved_to = own_folder;
        let print = text::fingerprint(subagent);
        if !self.followed.contains(&print) && !subagent.is_empty() {
            self.followed.truncate(MAX_SUBAGENTS);
            self.followed.insert(0, print);
            self.settle_subagents();
        }
    }

    /// Goes on as if the agent had run this command last, in `folder`, and seen it end so.
    pub fn add_run(&mut self, command: &str, folder: &str, output: &str, code: i32) {
        let id = format!("sandbox {}", self.calls);
        self.moved_to = Some(folder.to_owned());
        self.call(&id, Action::Shell(command.to_owned()), Runner::Sandbox);
        self.result(&id, output, Status::Exit(code), Runner::Sandbox);
    }

    pub(super) fn spawned(&mut self, call: &str, subagent: &str) {
        let found = find(&mut self.entries, text::fingerprint(call));
        if let Some(call) = found.filter(|call| call.kind == CallKind::Subagent) {
            call.ids.push(text::fingerprint(subagent));
            self.settle_subagents();
        }
    }

    pub fn is_undated_subagent(&self, id: &str) -> bool {
        let is_it = |call: &Call| call.kind == CallKind::Subagent && call.ids.contains(&text::fingerprint(id));
        self.clock.now.is_none() && self.calls().any(|(.., call)| is_it(call))
    }

    /// A subagent whose steps are on record has done nothing out of sight.
    fn settle_subagents(&mut self) {
        if self.followed.is_empty() {
            return;
        }
        for entry in &mut self.entries {
            if let What::Call(call) = &mut entry.what
                && call.kind == CallKind::Subagent
                && call.effect() == Effect::Works
                && call.ids.iter().any(|id| self.followed.contains(id))
            {
                call.leave_to_its_steps();
                self.activity.replace_by_steps(call.when.serial);
            }
        }
    }
}

fn find(entries: &mut std::collections::VecDeque<super::record::Entry>, id: u64) -> Option<&mut Call> {
    entries.iter_mut().rev().find_map(|entry| match &mut entry.what {
        What::Call(call) if call.ids.contains(&id) => Some(&mut **call),
        _ => None,
    })
}
