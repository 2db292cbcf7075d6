//! One tool call, with what it ran and changed.

mod place;
mod rerunnable;
mod shell;
mod sighting;
mod writes;

use super::activity::When;
use super::edits::Edit;
use super::git_actions::GitAction;
use super::outcome::{self, Outcome, Part, Run};
use crate::redact::{Excerpt, is_secret_file};
use crate::shell::{Effect, Role};
use crate::step::{Action, Status};
use crate::text::{self};
pub use place::{Place, is_scratch};
pub use rerunnable::RerunnableCheck;
use serde::{Deserialize, Serialize};
pub use sighting::{Sighting, Signature};
use std::borrow::Cow;

/// Only this much of each end of an output is read. Summaries stand at the end.
const READ_BYTES: usize = 48 * 1024;

const LEFT_OUT: &str = "(left out: the file may hold secrets)";

const READ_ONLY_MARKS: &[&str] = &["read only", "read-only"];
/// In a subagent's task, these show that it may run checks after all.
const CHECKING_MARKS: &[&str] = &["test", "run", "check", "verif"];
/// In the name of a tool that we do not know, these show that it may run checks.
const RUNNING_MARKS: &[&str] = &["test", "run", "exec", "shell", "terminal", "check", "build"];
const READING_WORDS: &[&str] = &["get", "list", "search", "read", "query"];
/// In the output of a commit or a push, these show that git's hooks ran.
const GIT_HOOK_MARKS: &[&str] = &["husky", "pre-commit", "pre-push", "lefthook", "Passed"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum CallKind {
    Shell,
    Read,
    Edit,
    Subagent,
    #[default]
    Other,
}

/// Who made a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Runner {
    #[default]
    Agent,
    Subagent,
    User,
    /// `cg` itself, in a sandbox.
    Sandbox,
}

/// How much of the checking a call may have done that we cannot see.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Unseen {
    #[default]
    Nothing,
    /// It may have tried the code out.
    Probe,
    /// It may have run the whole suite.
    Anything,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Call {
    /// Fingerprints of the call's id and, once it is left running, of its handle.
    pub ids: Vec<u64>,
    pub title: Excerpt,
    pub kind: CallKind,
    pub runner: Runner,
    pub when: When,
    pub output: Excerpt,
    pub status: Option<Status>,
    parts: Vec<Part>,
    echoes_code: bool,
    /// Files that its output went to.
    logs: Vec<String>,
    pub runs: Vec<Run>,
    pub edits: Vec<Edit>,
    pub git_actions: Vec<GitAction>,
    /// The checks on its line, in order. They stay if the call is refused.
    pub rerunnables: Vec<RerunnableCheck>,
    /// What it leaves behind, apart from its edits.
    effect: Effect,
    pub unseen: Unseen,
    /// It may have changed files that it does not name.
    pub writes_widely: bool,
    /// It swapped code in or out, so an earlier failure may no longer hold.
    pub swaps_code: bool,
    shows_secrets: bool,

    #[serde(skip)]
    pub(super) imports: crate::shell::Imports,
    #[serde(skip)]
    pub(super) reach: crate::shell::Reach,
    /// Folders outside the session's in which it may write.
    pub(super) wrote_in: Vec<String>,
    /// What it reads, if it may be a look at another call's output.
    #[serde(skip)]
    looks_at: Vec<String>,
}

impl Call {
    /// `stashed` is whether the work is stashed, before the call and after it.
    pub fn new(action: Action, place: Place, stashed: &mut bool) -> Call {
        let titled = |title: String| Call { title: Excerpt::new(&title, 300), ..Call::default() };
        match action {
            Action::Shell(line) => Call::shell(&line, place, stashed),
            Action::Edit(edits) => {
                let edits: Vec<_> = edits.iter().map(|edit| place.locate(edit)).collect();
                let mut paths: Vec<_> = edits.iter().map(|edit| edit.path.as_str()).collect();
                paths.dedup();
                *stashed = false;
                let call = titled(format!("edit {}", paths.join(" ")));
                Call { kind: CallKind::Edit, edits, ..call }
            }
            Action::Hidden(why) => Call::hidden(why, *stashed),
            Action::Read(path) => Call {
                kind: CallKind::Read,
                looks_at: vec![path.clone()],
                shows_secrets: is_secret_file(&path),
                ..titled(format!("read {}", place.resolve(&path)))
            },
            Action::Poll(handle) => {
                Call { looks_at: vec![handle.clone()], unseen: Unseen::Probe, ..titled(format!("poll {handle}")) }
            }
            Action::Subagent { task, read_only } => {
                let asked = task.to_lowercase();
                let is_told_to_read =
                    text::contains_any(&asked, READ_ONLY_MARKS) && !text::contains_any(&asked, CHECKING_MARKS);
                // The words of a task bind nobody, so only the host's own limit spares a review.
                let effect = if read_only { Effect::Looks } else { Effect::Works };
                let read_only = read_only || is_told_to_read;
                let unseen = if read_only { Unseen::Nothing } else { Unseen::Anything };
                Call {
                    kind: CallKind::Subagent,
                    unseen,
                    effect,
                    writes_widely: !read_only,
                    ..titled(format!("subagent: {task}"))
                }
            }
            Action::Todos(_) => titled("update the to-do list".into()),
            Action::Reply(_) => titled("give the answer".into()),
            Action::Tool { summary, foreign } => {
                let name = summary.split(' ').next().unwrap_or_default().to_lowercase();
                let runs = text::contains_any(&name, RUNNING_MARKS);
                let unseen = match (foreign, runs) {
                    (false, _) => Unseen::Nothing,
                    (true, true) => Unseen::Anything,
                    (true, false) => Unseen::Probe,
                };
                let only_reads = name.split(['_', '-']).any(|word| READING_WORDS.contains(&word)) && !runs;
                let effect = if foreign && !only_reads { Effect::Works } else { Effect::Looks };
                Call { unseen, effect, writes_widely: foreign, ..titled(summary) }
            }
        }
    }

    /// Clears a subagent's call of all that it may have done, once its own steps are on record to speak for it.
    pub(super) fn leave_to_its_steps(&mut self) {
        self.unseen = Unseen::Nothing;
        self.writes_widely = false;
        self.effect = Effect::Looks;
    }

    /// Whether `later` only fetches more of this call's output.
    pub fn is_continued_by(&self, later: &Call) -> bool {
        let has_more_output = !self.logs.is_empty() || self.ids.len() > 1;
        has_more_output
            && later.looks_at.iter().any(|target| {
                let stem = target.rsplit('/').next().unwrap_or(target).trim_end_matches(".output");
                self.logs.contains(target) || self.ids.iter().skip(1).any(|id| *id == text::fingerprint(stem))
            })
    }

    /// Whether it is a command that does more than look.
    pub fn may_write(&self) -> bool {
        self.parts.iter().any(|part| part.role != Role::Inert)
    }

    /// Whether it can neither change a file nor run a check.
    pub fn only_looks(&self) -> bool {
        self.edits.is_empty()
            && !self.may_write()
            && !self.writes_widely
            && self.unseen == Unseen::Nothing
            && !self.is_shell()
    }

    pub fn effect(&self) -> Effect {
        if self.was_refused() || self.runner == Runner::User {
            Effect::Looks
        } else if self.edits_work() || self.git_actions.iter().any(|action| action.skips_hooks) {
            Effect::Works
        } else {
            self.effect
        }
    }

    /// How one of its checks has ended. One of no known kind has failed only if it printed what a runner does then.
    pub fn outcome_of(&self, rerunnable: &RerunnableCheck) -> Outcome {
        let is_it = |seen: &Sighting| seen.signature == rerunnable.signature && seen.folder == rerunnable.folder;
        match self.sightings().find(is_it).map(|seen| seen.outcome) {
            Some(Outcome::Unknown) if rerunnable.kind.is_none() && self.runs.iter().any(Run::has_failed) => {
                Outcome::Failed
            }
            outcome => outcome.unwrap_or(Outcome::Unknown),
        }
    }

    /// What `cg` makes of a command by its words and, if it has run, its result.
    pub fn of_command(line: &str, result: Option<(&str, Status)>) -> Call {
        let mut call = Call::shell(line, Place::new(None, None), &mut false);
        if let Some((output, status)) = result {
            call.finish(output, status);
        }
        call
    }

    /// The folders that its commands run in, from the session's.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        std::collections::BTreeSet::from_iter(self.parts.iter().map(|part| part.folder.as_str())).into_iter()
    }

    pub fn is_shell(&self) -> bool {
        self.kind == CallKind::Shell
    }

    /// Whether it edits anything but scratch files.
    pub fn edits_work(&self) -> bool {
        self.edits.iter().any(|edit| !is_scratch(&edit.path) || edit.is_code)
    }

    pub fn edits_code(&self) -> bool {
        self.edits.iter().any(|edit| edit.is_code)
    }

    pub fn is_open(&self) -> bool {
        matches!(self.status, None | Some(Status::Running(_) | Status::Unknown))
    }

    pub fn is_running(&self) -> bool {
        matches!(self.status, Some(Status::Running(_)))
    }

    /// Whether it was killed, as on a timeout, or has not ended yet.
    pub fn was_cut_short(&self) -> bool {
        self.is_running() || self.status.as_ref().is_some_and(Status::is_kill)
    }

    /// The last line of its output, or its title if it printed nothing.
    pub fn last_line(&self) -> &str {
        self.output.as_str().lines().map(str::trim).rfind(|line| !line.is_empty()).unwrap_or(self.title.as_str())
    }

    pub fn was_refused(&self) -> bool {
        self.status == Some(Status::Refused)
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.status, Some(Status::Failed | Status::Exit(1..)))
    }

    /// Takes the call's result, or one more piece of it.
    pub fn finish(&mut self, output: &str, status: Status) {
        // Cursor tells of a command twice, and gives its exit code the second time.
        let is_retold =
            self.status == Some(Status::Unknown) && output.contains(text::tail(self.output.as_str().trim(), 200));
        let earlier = if self.status.is_some() && !is_retold { self.output.to_string() } else { String::new() };
        let status = if self.echoes_code && status == Status::Exit(0) { echoed_status(output) } else { status };
        if let Status::Running(handle) = &status
            && !handle.is_empty()
            && !self.ids.contains(&text::fingerprint(handle))
        {
            self.ids.push(text::fingerprint(handle));
        }
        self.status = Some(status.clone());
        if self.has_done_nothing() {
            self.edits.clear();
            self.runs.clear();
            self.git_actions.clear();
            self.unseen = Unseen::Nothing;
        } else if self.parts.iter().any(Part::may_run_checks) {
            self.read_output(&earlier, output, &status);
        }
        let shown = if self.shows_secrets { LEFT_OUT.into() } else { without_secret_files(output) };
        self.output = Excerpt::new(&format!("{earlier}\n{shown}"), if self.is_shell() { 1600 } else { 700 });
    }

    fn has_done_nothing(&self) -> bool {
        let only_edits = !self.is_shell() || matches!(&self.parts[..], [part] if part.role == Role::Writes);
        self.was_refused() || (only_edits && self.has_failed())
    }

    /// `earlier` is what is kept of the pieces before `output`.
    fn read_output(&mut self, earlier: &str, output: &str, status: &Status) {
        let is_cut = output.len() > 2 * READ_BYTES || earlier.contains(text::CUT);
        let read = if output.len() <= READ_BYTES && earlier.is_empty() {
            Cow::from(output)
        } else {
            let tail_bytes = output.len().saturating_sub(READ_BYTES).min(READ_BYTES);
            format!("{earlier}\n{}\n{}", text::head(output, READ_BYTES), text::tail(output, tail_bytes)).into()
        };
        let read = text::printable(&read);
        self.runs = outcome::judge(&self.parts, &read, status, is_cut);
        let ends_in_git_action = self.parts.last().is_some_and(|part| part.role == Role::Commits);
        for (from_end, git_action) in self.git_actions.iter_mut().rev().enumerate() {
            git_action.judge(&read, status, ends_in_git_action && from_end == 0);
        }
        let commits = self.parts.iter().any(|part| part.role == Role::Commits);
        if commits && text::contains_any(&read, GIT_HOOK_MARKS) {
            self.unseen = Unseen::Anything;
            self.writes_widely = true;
        }
    }

    /// Until there is a result, every check on the line has an unknown outcome.
    pub fn begin(&mut self) {
        self.runs = outcome::judge(&self.parts, "", &Status::Unknown, true);
    }
}

/// A search names the file before each line that it prints. Only an output's ends are kept, so only they are looked at.
fn without_secret_files(output: &str) -> Cow<'_, str> {
    const KEPT_BYTES: usize = 4096;
    let secret = |line: &str| {
        line.split_once(':').map(|(file, _)| file.to_owned()).filter(|file| !file.contains(' ') && is_secret_file(file))
    };
    if [text::head(output, KEPT_BYTES), text::tail(output, KEPT_BYTES)]
        .iter()
        .flat_map(|end| end.lines())
        .all(|line| secret(line).is_none())
    {
        return output.into();
    }
    output
        .lines()
        .map(|line| secret(line).map_or_else(|| format!("{line}\n"), |file| format!("{file}: {LEFT_OUT}\n")))
        .collect::<String>()
        .into()
}

/// The code that a closing `echo $?` has printed.
fn echoed_status(output: &str) -> Status {
    let digits = output.trim_end().rsplit(|c: char| !c.is_ascii_digit()).next();
    digits.and_then(|digits| digits.parse().ok()).map_or(Status::Unknown, Status::Exit)
}
