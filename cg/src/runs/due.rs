//! Which checks a stop calls for, and what the agent is asked where `cg` cannot run them.

use super::catalogue::{Check, Origin, folder_of};
use crate::finding::{Category, Finding, Severity};
use crate::ledger::{Call, Ledger, Outcome, RerunnableCheck};
use crate::project::Project;
use crate::shell::parse::{self, Form};
use crate::shell::paths::is_code_path;
use crate::shell::{Invocation, Role, Style};
use crate::step::Status;
use crate::text;
use crate::workspace::snapshot::Snapshots;
use std::path::PathBuf;

/// The agent's changes to the code that have not been seen to be sound.
pub struct Due<'a> {
    ledger: &'a Ledger,
    project: &'a Project,
    /// When the last of them was made, if a snapshot has seen it.
    last_change: Option<i64>,
    /// The file that it was made to.
    last_file: Option<PathBuf>,
    /// A fingerprint of the code as it is.
    pub code: Option<u64>,
    /// Some of them are from this turn, which makes the checks due.
    pub has_changes: bool,
}

impl<'a> Due<'a> {
    /// The changes after the snapshot `since`. With no snapshots, the recorded edits of this turn stand in.
    pub fn new(ledger: &'a Ledger, project: &'a Project, snapshots: Option<&Snapshots>, since: usize) -> Due<'a> {
        let is_code = |name: &str| is_code_path(name) && !crate::ledger::is_scratch(name);
        let events = snapshots.into_iter().flat_map(|all| all.agents_events_after(since));
        let changes: Vec<_> = events.filter(|event| is_code(&event.name.to_string())).collect();
        let last = changes.iter().max_by_key(|event| event.time);
        let last_change = last.map(|event| event.time);
        let state =
            changes.iter().map(|event| format!("{} {:?} {}\n", event.name, event.new.map(|new| new.id), event.time));
        let has_changes = match snapshots {
            Some(all) => changes.iter().any(|event| event.mark > all.start_of_turn()),
            None => ledger.has_edited_code_this_turn(),
        };
        Due {
            ledger,
            project,
            last_change,
            last_file: last.zip(snapshots).map(|(event, all)| all.root.join(event.name.to_string())),
            code: last_change.map(|_| text::fingerprint(&String::from_iter(state))),
            has_changes,
        }
    }

    /// Whether `cg` or the agent has seen it pass on this code.
    pub fn has_passed(&self, check: &Check) -> bool {
        check.has_passed_on(self.code) || self.agent_has(check, &[Outcome::Passed])
    }

    /// Whether the agent has run it since its last change, however that ended.
    pub fn agent_has_run(&self, check: &Check) -> bool {
        self.agent_has(check, &[Outcome::Passed, Outcome::Failed, Outcome::NoTests, Outcome::Unknown])
    }

    fn agent_has(&self, check: &Check, outcomes: &[Outcome]) -> bool {
        let since = self.calls_since_change();
        let parts = Call::of_command(&check.command, None).rerunnables;
        let ran_as_written = |call: &&Call| {
            call.title.as_str().contains(&check.command)
                && (call.status == Some(Status::Exit(0)) || (outcomes.len() > 1 && call.has_failed()))
        };
        let has_run = |part: &RerunnableCheck| {
            since.iter().any(|call| {
                let alike = call.rerunnables.iter().filter(|rerunnable| self.is_same(rerunnable, part, check));
                alike
                    .filter(|rerunnable| !self.is_in_other_worktree(rerunnable))
                    .filter_map(|rerunnable| call.run_of(rerunnable))
                    .any(|run| outcomes.contains(&run.outcome) && !run.baseline)
            })
        };
        if parts.is_empty() { since.iter().any(ran_as_written) } else { parts.iter().all(has_run) }
    }

    /// The calls since the last change. One that makes that change and then runs a check is among them.
    fn calls_since_change(&self) -> Vec<&'a Call> {
        let calls: Vec<_> = self.ledger.calls().map(|(.., call)| call).collect();
        let by_time = self.last_change.and_then(|time| {
            calls
                .iter()
                .rposition(|call| call.when.from.is_some_and(|from| from <= time + 12))
                .filter(|_| self.ledger.last_time() >= Some(time))
        });
        let by_order =
            || calls.iter().rposition(|call| call.edits_code() || (self.last_change.is_some() && call.writes_widely));
        let start = by_time.or_else(by_order).unwrap_or(0);
        let has_checked_since_its_edit = calls.get(start).is_some_and(|call| !call.swaps_code);
        calls.into_iter().skip(start + usize::from(!has_checked_since_its_edit)).collect()
    }

    fn is_same(&self, rerunnable: &RerunnableCheck, part: &RerunnableCheck, check: &Check) -> bool {
        let takes_it_in = rerunnable.identity == part.identity
            || (rerunnable.places.is_empty()
                && !part.places.is_empty()
                && part.identity.starts_with(&rerunnable.identity));
        takes_it_in
            && folder_of(rerunnable, self.project)
                .is_some_and(|folder| folder == check.folder.join(part.folder.trim_start_matches('.')))
    }

    /// Whether a run was in a worktree that does not hold the agent's last change, as when it compares with older code.
    fn is_in_other_worktree(&self, rerunnable: &RerunnableCheck) -> bool {
        let ran_in = Project::of(&self.project.folder.join(&rerunnable.folder));
        let changed_in = self.last_file.as_deref().map(Project::of);
        changed_in.is_some_and(|changed_in| changed_in.key == ran_in.key && changed_in.root != ran_in.root)
    }

    /// Whether the user has refused it at the host's prompt in this session.
    pub fn was_refused(&self, check: &Check) -> bool {
        let parts = Call::of_command(&check.command, None).rerunnables;
        let was_refused = |call: &Call| {
            call.was_refused()
                && (call.title.as_str().contains(&check.command)
                    || call
                        .rerunnables
                        .iter()
                        .any(|rerunnable| parts.iter().any(|part| self.is_same(rerunnable, part, check))))
        };
        self.ledger.calls().any(|(.., call)| was_refused(call))
    }
}

/// Asks the agent to run the checks that were set, under the host's own permissions. Returns the key of the
/// first too. `may_be_waived` is whether the user may have said to leave them.
pub fn relay(checks: &[Check], may_be_waived: bool) -> Option<(u64, Finding)> {
    let set: Vec<_> = checks
        .iter()
        .filter(|check| match check.origin {
            Origin::Learned => false,
            Origin::User(_) => true,
            Origin::Project(_) => is_plain_runner(&check.command),
        })
        .collect();
    let first = set.first()?;
    let commands: Vec<_> = set.iter().map(|check| format!("`{}`{}", check.command, check.place())).collect();
    let correction = format!(
        "Run {} and put right what fails: the code has changed since. The `checks` setting in {} asks for it.{}",
        commands.join(" and "),
        first.origin,
        if may_be_waived { " If the user has said not to run it, leave it and say so." } else { "" }
    );
    Some((first.key(), Finding::new(Category::NoReviews, Severity::Block, correction, &first.command).cleaned()))
}

/// Whether a line only calls a known runner. A project's file came with a clone, so it cannot have the agent run just anything.
fn is_plain_runner(line: &str) -> bool {
    let has_plain_words =
        line.chars().all(|c| c.is_ascii_alphanumeric() || " -_./:=,".contains(c)) && !line.contains("//");
    let Some([command]) = parse::parse(line).and_then(|parsed| <[_; 1]>::try_from(parsed.commands).ok()) else {
        return false;
    };
    let Form::Simple(words) = &command.form else { return false };
    let invocation = Invocation::of(&command.form);
    let is_known = matches!(invocation.role(), Role::Check { style: Style::Runner | Style::Task, .. })
        && invocation.tool().is_some();
    let wrappers = &words[..words.len() - invocation.args.0.len()];
    let is_plainly_started = wrappers.iter().rev().skip(1).all(|word| {
        ["uv", "poetry", "run", "python", "python3", "-m", "bundle", "exec", "npx", "pnpm", "yarn"]
            .contains(&word.as_str())
    });
    let runs_other_code =
        invocation.args.iter().any(|arg| text::contains_any(arg, &["exec", "eval", "shell", "config", "require"]));
    has_plain_words
        && is_known
        && is_plainly_started
        && !runs_other_code
        && command.assignments.is_empty()
        && !wrappers.iter().any(|word| word.contains('/') && !word.ends_with('w'))
}
