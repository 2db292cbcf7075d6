//! How much a command can leave behind that is worth a review.

use super::{Invocation, Role};
use serde::{Deserialize, Serialize};

/// With one of these, a git command may destroy work. A push with a lease, which follows every rebase, is not one.
const FORCING: &[&str] = &["-f", "--force", "--hard", "-D", "--discard-changes"];
const READING_GIT: &[&str] = &[
    "status", "log", "diff", "show", "blame", "grep", "fetch", "ls-files", "ls-tree", "ls-remote", "rev-parse",
    "rev-list", "cat-file", "describe", "reflog", "shortlog", "merge-base", "for-each-ref", "show-ref", "check-ignore",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Effect {
    /// It reads or checks.
    #[default]
    Looks,
    /// It commits, pushes, merges or the like, and destroys nothing.
    RoutineGit,
    /// Anything else, and all that is unknown.
    Works,
}

impl Invocation<'_> {
    pub fn effect(&self, role: &Role) -> Effect {
        let runs_a_file = || self.args.operands().first().is_some_and(|word| !word.contains([' ', '\n']));
        match role {
            _ if self.name() == "git" => self.effect_of_git(),
            _ if self.is(&["gh", "glab"]) => Effect::RoutineGit,
            Role::Check { .. } if self.asks_for_fixes() => Effect::Works,
            Role::Inert if self.is(&["chmod", "chown", "ln", "touch", "tar", "unzip", "pip", "pip3"]) => Effect::Works,
            Role::Tidies if self.args.has(&["doc", "list", "ls", "view", "info", "outdated"]) => Effect::Looks,
            Role::Quiet | Role::Inert | Role::Check { .. } => Effect::Looks,
            Role::Probe if self.is(&["curl"]) || !runs_a_file() => Effect::Looks,
            _ => Effect::Works,
        }
    }

    fn effect_of_git(&self) -> Effect {
        let subcommand = self.args.subcommand();
        let rest = self.args.after(subcommand);
        let discards = match subcommand {
            "checkout" => rest.has(&["--", ".", "--ours", "--theirs"]),
            "restore" => !rest.has(&["--staged"]),
            "stash" => rest.has(&["drop", "clear"]),
            other => matches!(other, "clean" | "apply" | "am" | "rm" | "mv" | "revert" | "filter-branch"),
        };
        let only_lists = matches!(subcommand, "branch" | "remote" | "tag") && rest.operands().is_empty();
        if READING_GIT.contains(&subcommand) || only_lists {
            Effect::Looks
        } else if discards || rest.has(FORCING) {
            Effect::Works
        } else {
            Effect::RoutineGit
        }
    }
}
