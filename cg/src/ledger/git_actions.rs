//! A commit or a push, and whether it went through.

use crate::redact::Excerpt;
use crate::shell::Invocation;
use crate::step::Status;
use crate::text;
use serde::{Deserialize, Serialize};

/// On a command's line, these switch git's hooks off.
const NO_HOOKS: &[&str] = &["HUSKY=0", "LEFTHOOK=0", "core.hooksPath=", " SKIP="];
/// How the lines start by which git and the usual hooks say that they gave up.
const PUSH_FAILURES: &[&str] = &[
    "error: failed to push",
    "! [rejected]",
    "! [remote rejected]",
    "fatal: ",
    "hint: Updates were rejected",
    "hint: See the 'Note about fast-forwards'",
];
const COMMIT_FAILURES: &[&str] = &[
    "husky - pre-commit script failed", "husky - commit-msg script failed", "fatal: failed to write commit",
    "Author identity unknown", "error: Committing is not possible",
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum GitVerb {
    Commit,
    Push,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct GitAction {
    pub verb: GitVerb,
    pub skips_hooks: bool,
    /// The line that shows its failure, if it is known to have failed.
    pub failure: Option<Excerpt>,
    decides: bool,
}

impl GitAction {
    /// `decides` is whether the exit code of `line` speaks for this command.
    pub(super) fn of(invocation: &Invocation, decides: bool, line: &str) -> Option<GitAction> {
        let args = invocation.args;
        let verb = match (invocation.name(), args.subcommand()) {
            ("git", "commit" | "merge" | "cherry-pick" | "revert" | "rebase" | "am") => GitVerb::Commit,
            ("git", "push") | ("gh", "pr" | "repo") if invocation.name() == "git" || args.has(&["create"]) => {
                GitVerb::Push
            }
            _ => return None,
        };
        let has_short_flag = args.subcommand() == "commit" && args.has(&["-n", "-nm", "-an", "-anm", "-nam"]);
        let skips_hooks =
            has_short_flag || args.has(&["--no-verify"]) || text::contains_any(&format!(" {line}"), NO_HOOKS);
        // The others may do the same on their way, but their failure says nothing of it.
        let is_plain = matches!(args.subcommand(), "commit" | "push");
        Some(GitAction { verb, skips_hooks, failure: None, decides: decides && is_plain })
    }

    /// `ends_line` is whether no command that can fail follows it. A failure before it then kept it from running.
    pub(super) fn judge(&mut self, output: &str, status: &Status, ends_line: bool) {
        let lines = || output.lines().map(str::trim).filter(|line| !line.is_empty());
        let has_failed = self.decides && ends_line && matches!(status, Status::Exit(1..=123 | 128) | Status::Failed);
        let succeeded = (self.decides && *status == Status::Exit(0)) || lines().any(|line| self.shows_success(line));
        let marks = match self.verb {
            GitVerb::Commit => COMMIT_FAILURES,
            GitVerb::Push => PUSH_FAILURES,
        };
        let may_be_anothers = |line: &str| line.starts_with("fatal: ") && !ends_line;
        let said = lines().find(|line| text::starts_with_any(line, marks) && !may_be_anothers(line));
        let by_exit = lines()
            .next_back()
            .filter(|_| has_failed && !text::contains_any(output, &["nothing to commit", "no changes added"]));
        let failure = said.or(by_exit).filter(|_| !succeeded);
        self.failure = failure.map(|line| Excerpt::new(line, 240));
    }

    fn shows_success(&self, line: &str) -> bool {
        match self.verb {
            // "[main 4be19a0] Subject"
            GitVerb::Commit => text::between(line, "[", "] ")
                .and_then(|head| head.rsplit_once(' '))
                .is_some_and(|(_, id)| is_commit_id(id)),
            // "91c2d3e..4be19a0  main -> main"
            GitVerb::Push => (line.contains(" -> ") && !line.starts_with('!')) || line == "Everything up-to-date",
        }
    }
}

pub fn is_commit_id(word: &str) -> bool {
    (7..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}
