//! How much a command can leave behind that is worth a review. Only what is known to be harmless counts as such.

use super::role::READERS;
use super::{Invocation, Role};
use crate::text;
use serde::{Deserialize, Serialize};

const READING_GIT: &[&str] = &[
    "status", "log", "diff", "show", "blame", "grep", "fetch", "ls-files", "ls-tree", "ls-remote", "rev-parse",
    "rev-list", "cat-file", "describe", "shortlog", "merge-base", "for-each-ref", "show-ref", "check-ignore",
];
/// With one of these, a git command may destroy work. A push with a lease, which follows every rebase, is not one.
const DESTRUCTIVE_FLAGS: &[&str] =
    &["--force", "--hard", "--delete", "--discard-changes", "--mirror", "--prune", "--abort", "--skip"];
/// The flags with which curl only fetches and prints.
const FETCHING_FLAGS: &[&str] = &["--silent", "--fail", "--location", "--head", "--header", "--max-time"];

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

/// Which files a command may take away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reach {
    /// Those that it names at most.
    #[default]
    Named,
    /// Any, as a script may.
    Unknown,
    /// It takes files to another place.
    Moves,
    /// It is git's, and may throw away what is not committed.
    Discards,
}

impl Invocation<'_> {
    pub fn reach(&self, role: &Role) -> Reach {
        let is_git = self.name() == "git";
        match role {
            _ if self.name() == "mv" || (is_git && self.args.subcommand() == "mv") => Reach::Moves,
            _ if self.name() == "find" && self.args.has(&["mv"]) => Reach::Moves,
            Role::Moves | Role::Stash | Role::Inert if is_git && self.effect_of_git() == Effect::Works => {
                Reach::Discards
            }
            Role::Quiet | Role::Inert | Role::Commits | Role::Check { .. } | Role::Writes => Reach::Named,
            _ => Reach::Unknown,
        }
    }

    pub fn effect(&self, role: &Role) -> Effect {
        let only_looks = match role {
            _ if self.name() == "git" => return self.effect_of_git(),
            _ if self.is(&["gh", "glab"]) => return self.effect_on_forge(),
            _ if self.name() == "curl" => self.has_only_flags(FETCHING_FLAGS, "sSfLIiHkvm"),
            Role::Quiet => true,
            Role::Check { .. } => !self.asks_for_fixes(),
            Role::Inert if self.is(READERS) => {
                !self.args.has(&["-exec", "-execdir", "-x", "-i", "--in-place"]) || self.is(&["grep", "rg"])
            }
            Role::Inert => self.name().is_empty() || self.only_tells(),
            Role::Tidies => matches!(self.args.subcommand(), "doc" | "list" | "ls" | "view" | "info" | "outdated"),
            _ => false,
        };
        if only_looks { Effect::Looks } else { Effect::Works }
    }

    fn effect_of_git(&self) -> Effect {
        let subcommand = self.args.subcommand();
        let rest = self.args.after(subcommand);
        let has_short = |letters: &[char]| rest.iter().any(|arg| super::short_flags(arg, &['m']).contains(letters));
        let is_forced = rest.has(DESTRUCTIVE_FLAGS) || has_short(&['f', 'd', 'D', 'B', 'C', 'M']);
        let lists =
            rest.operands().is_empty() || rest.has(&["list", "show", "get-url", "--list", "--get", "--contains"]);
        let is_routine = match subcommand {
            _ if READING_GIT.contains(&subcommand) => return Effect::Looks,
            "branch" | "remote" | "tag" | "config" | "reflog" | "worktree" if lists => return Effect::Looks,
            "add" | "commit" => return Effect::RoutineGit,
            "push" => !rest.iter().any(|refspec| refspec.starts_with(['+', ':'])),
            // Without `-b`, its operand may be a file whose changes it discards.
            "checkout" => rest.has(&["-b"]),
            "restore" => rest.has(&["--staged"]) && !rest.has(&["--worktree", "-W"]),
            "stash" => !rest.has(&["drop", "clear"]),
            "worktree" => rest.has(&["add"]),
            other => matches!(other, "pull" | "merge" | "rebase" | "cherry-pick" | "switch" | "branch" | "tag"),
        };
        if is_routine && !is_forced { Effect::RoutineGit } else { Effect::Works }
    }

    /// For the command lines of GitHub and GitLab, which name a thing and then what to do with it.
    fn effect_on_forge(&self) -> Effect {
        let sends = |arg: &str| {
            text::starts_with_any(arg, &["-X", "--method", "-f", "-F", "--field", "--raw-field", "--input"])
        };
        match self.args.operands()[..] {
            ["api", ..] if !self.args.iter().any(sends) => Effect::Looks,
            ["search" | "status", ..] | [_, "view" | "list" | "diff" | "checks" | "status" | "watch", ..] => {
                Effect::Looks
            }
            ["pr" | "mr", "create" | "edit" | "ready" | "checkout" | "comment", ..] => Effect::RoutineGit,
            _ => Effect::Works,
        }
    }

    fn has_only_flags(&self, long: &[&str], short: &str) -> bool {
        let mut flags = self.args.iter().filter_map(|arg| Some((arg, arg.strip_prefix('-')?)));
        flags.all(|(flag, letters)| long.contains(&flag) || letters.chars().all(|letter| short.contains(letter)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_effect(expected: Effect, lines: &[&str]) {
        for line in lines {
            let words = shlex::split(line).unwrap();
            let invocation = Invocation::of_words(&words);
            assert_eq!(invocation.effect(&invocation.role()), expected, "{line}");
        }
    }

    #[test]
    fn reading_only_looks() {
        assert_effect(
            Effect::Looks,
            &[
                "grep -i rate cart.py", "find . -name '*.py'", "git log -n 3", "git branch -a", "gh pr diff 12",
                "gh api repos/a/b/pulls", "curl -sSL localhost/health", "pytest -q", "node --version", "npm ls",
            ],
        );
    }

    #[test]
    fn git_work_that_destroys_nothing_is_routine() {
        assert_effect(
            Effect::RoutineGit,
            &[
                "git commit -m -d", "git push -u origin topic", "git push --force-with-lease", "git checkout -b topic",
                "git switch main", "git rebase origin/main", "git stash", "gh pr create --fill",
            ],
        );
    }

    #[test]
    fn whatever_is_not_known_to_be_harmless_is_work() {
        assert_effect(
            Effect::Works,
            &[
                "gh release delete v1", "gh repo delete a/b", "gh pr merge 3", "gh pr close 3", "gh secret set A",
                "gh api -XDELETE repos/a/b", "gh api graphql -f query=x", "git checkout cart.py", "git checkout .",
                "git restore cart.py", "git push origin :old", "git push origin +main", "git push -uf",
                "git push -d origin a", "git branch -d old", "git tag -d v1", "git reset HEAD~2", "git stash drop",
                "git update-ref -d HEAD", "git worktree remove ../a", "git config user.name x",
                "git remote remove origin", "git gc --prune=now", "curl -X DELETE localhost/a",
                "curl -sXPOST localhost", "curl --json {} localhost", "curl -o a localhost", "wget localhost",
                "psql -c 'drop table a'", "python -c 'import os; os.remove(1)'", "kill 7", "rmdir a",
                "brew uninstall jq", "find . -exec chmod 0 {} +", "yq -i .a=1 a.yaml", "npm install list",
                "docker rm a",
            ],
        );
    }
}
