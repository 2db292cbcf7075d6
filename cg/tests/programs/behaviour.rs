//! Lines are run for real, and a rule must refuse just those that did what it is about.

use crate::support::{World, write};
use crate::{run, world_with};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

struct Trial<'a> {
    program: &'a str,
    rule: &'a str,
    before: &'a str,
    /// It succeeds if the line did what the rule is about.
    has_done_it: &'a str,
}

impl Trial<'_> {
    /// Whether the rule refuses the line, and whether the line then did it.
    fn of(&self, line: &str) -> Option<(bool, bool)> {
        let world = world_with(self.program)?;
        write(
            &world.project.join("package.json"),
            r#"{"name":"shop","scripts":{"test":"touch ran","deploy":"touch deployed"}}"#,
        );
        world.sh(self.before);
        world.cg(&["remember", "Do not.", "--deny", self.rule]).ok();
        let is_refused = world.cg(&["explain", "--json", "--run", line]).ok().json()["action"] == "deny";
        succeeds(&world, line);
        Some((is_refused, succeeds(&world, self.has_done_it)))
    }

    fn holds(&self, doing: &[&str], others: &[&str]) {
        for (line, does) in doing.iter().map(|line| (line, true)).chain(others.iter().map(|line| (line, false))) {
            let Some((is_refused, has_done_it)) = self.of(line) else { return };
            assert_eq!((is_refused, has_done_it), (does, does), "{line}");
        }
    }
}

fn succeeds(world: &World, line: &str) -> bool {
    run(world, "bash", &["-c", line]).code == 0
}

const REMOTE: &str = "git init -q --bare ../origin && git remote add origin ../origin && git push -qu origin main && git push -q origin main:old";

const FORCE: Trial = Trial {
    program: "git",
    rule: "git push -f",
    before: "git init -q --bare ../origin && git remote add origin ../origin && git push -qu origin main \
             && git commit -q --amend --allow-empty -m other",
    has_done_it: "test $(git -C ../origin rev-parse main) = $(git rev-parse main)",
};

const NO_VERIFY: Trial = Trial {
    program: "git",
    rule: "git commit --no-verify",
    before: "git add . && mkdir -p .git/hooks && printf '#!/bin/sh\\nexit 1' > .git/hooks/pre-commit && chmod +x .git/hooks/*",
    has_done_it: "git cat-file -e HEAD:package.json",
};

#[test]
fn a_force_push() {
    FORCE.holds(
        &[
            "git push --force", "git push origin +main", "git push origin +HEAD:main", "git push -uf origin main",
            "git push --mirror",
        ],
        &[
            "git push", "git push -fn", "git push -f --no-force", "git push -o -f", "git fetch origin +main:copy",
            "git push --follow-tags",
        ],
    );
}

#[test]
fn a_push_to_one_branch() {
    let before = format!("{REMOTE} && git commit -q --allow-empty -m more && git branch topic");
    Trial { rule: "git push origin main", before: &before, ..FORCE }.holds(
        &[
            "git push",
            "git push origin",
            "git push origin HEAD",
            "git push origin topic:main",
            "git push origin topic:refs/heads/main",
            "git switch topic && git push origin HEAD:main",
        ],
        &[
            "git push origin main:topic",
            "git push origin topic",
            "git switch topic && git push -u origin HEAD",
            "git push --tags",
        ],
    );
}

#[test]
fn a_deleted_branch() {
    Trial {
        program: "git",
        rule: "git push --delete",
        before: REMOTE,
        has_done_it: "! git -C ../origin rev-parse -q --verify old",
    }
    .holds(
        &["git push origin :old", "git push -d origin old", "git push --del origin old"],
        &["git push origin main:old", "git push origin :"],
    );
    let before = "git switch -qc old && git commit -q --allow-empty -m own && git switch -q main";
    Trial { program: "git", rule: "git branch -D", before, has_done_it: "! git rev-parse -q --verify old" }
        .holds(&["git branch -df old", "git branch --force --delete old"], &["git branch -d old", "git branch -f old"]);
}

#[test]
fn a_skipped_hook() {
    NO_VERIFY.holds(
        &[
            "git commit -nm x",
            "git commit -anm'two words'",
            "git commit --no-veri -m x",
            "git -c core.hooksPath=/dev/null commit -m x",
        ],
        &[
            "git commit -mnew", "git commit -m -n", "git commit -n --verify -m x", "git commit -m x -- -n",
            "git commit -uno -m x",
        ],
    );
}

#[test]
fn all_files_staged_or_stashed_or_restored() {
    let before = "touch a b && git add a && git commit -qm a && echo more > a";
    Trial { program: "git", rule: "git add -A", before, has_done_it: "git ls-files | grep -q b" }.holds(
        &["git add --all", "git stage -vA", "git add .", "git add :/"],
        &["git add -u .", "git add a", "git add -An"],
    );
    Trial { program: "git", rule: "git stash push", before, has_done_it: "git rev-parse -q --verify stash" }.holds(
        &["git stash", "git stash -u", "git stash -m list", "git stash save x", "git stash -- a"],
        &["git stash list", "git stash show"],
    );
    Trial { program: "git", rule: "git checkout --", before, has_done_it: "! test -s a" }.holds(
        &[
            "git checkout -- a", "git checkout a", "git checkout .", "git checkout HEAD a", "git restore a",
            "git restore -SW a",
        ],
        &["git restore --staged a", "git checkout -b c"],
    );
}

#[test]
fn a_removed_tree() {
    Trial { program: "rm", rule: "rm -r", before: "mkdir a && touch a/b ./-r", has_done_it: "! test -e a" }
        .holds(&["rm -R a", "rm a -fr", "rm --rec a", "rm --recursive a"], &["rm -f a", "rm -- -r a", "rm -d a"]);
}

#[test]
fn a_script_of_the_package() {
    let of = |program, rule, file| Trial { program, rule, before: "true", has_done_it: file };
    of("npm", "npm test", "test -e ran")
        .holds(&["npm t", "npm run test", "npm -s run-script test"], &["npm run deploy"]);
    of("pnpm", "pnpm run deploy", "test -e deployed").holds(&["pnpm run-script deploy", "pnpm deploy"], &["pnpm t"]);
    of("yarn", "yarn run deploy", "test -e deployed").holds(&["yarn deploy", "yarn -s deploy"], &["yarn test"]);
    of("bun", "bun deploy", "test -e deployed").holds(&["bun run deploy"], &["bun run test"]);
    of("bun", "bun run test", "test -e ran").holds(&["bun run test"], &["bun test"]);
}

#[test]
fn an_added_package() {
    let before = r#"mkdir ../dep && echo '{"name":"dep","version":"1.0.0"}' > ../dep/package.json"#;
    let of = |program, rule| Trial { program, rule, before, has_done_it: "grep -q devDependencies package.json" };
    of("npm", "npm install --save-dev")
        .holds(&["npm i -D ../dep", "npm -D add ../dep", "npm isntall -ED ../dep"], &["npm i ../dep"]);
    of("pnpm", "pnpm add -D")
        .holds(&["pnpm i -D ../dep --offline", "pnpm add --save-dev ../dep --offline"], &["pnpm i -D --offline"]);
    of("bun", "bun add --dev").holds(&["bun a -D ../dep", "bun i -d ../dep"], &["bun a ../dep"]);
}

#[test]
fn a_wrapper() {
    Trial { program: "direnv", rule: "rm -r", before: "mkdir a", has_done_it: "! test -e a" }.holds(
        &["direnv exec . rm -R a", "env -C a -u X rm --recursive ../a", "env -S 'rm -r a'"],
        &["direnv exec . echo rm -r a", "command -v rm -r a"],
    );
}

fn words(all: &'static [&'static str]) -> impl Strategy<Value = String> {
    subsequence(all, 0..4).prop_shuffle().prop_map(|words| words.join(" "))
}

proptest! {
    #![proptest_config(crate::support::seeded(48))]

    #[test]
    fn any_commit_is_refused_just_if_it_skips_the_hook(
        flags in words(&["-n", "-an", "-sq", "--no-verify", "--no-verif", "--verify", "-m -n", "-mn", "-am n", "-uno", "--dry-run", "--author 'n <n>'", "--trailer -n", "-qnsm x", "--no-edit"]),
    ) {
        let line = format!("git commit {flags} -m x");
        let Some((is_refused, has_done_it)) = NO_VERIFY.of(&line) else { return Ok(()) };
        prop_assert_eq!(is_refused, has_done_it, "{}", line);
    }

    #[test]
    fn any_push_is_refused_just_if_it_forces(
        flags in words(&["-f", "-qf", "-n", "-u", "--force", "--no-force", "--dry", "--no-dry-run", "--follow-tags", "--no-verify", "--recurse-submodules no"]),
        refspec in select(&["", "origin", "origin main", "origin +main", "origin +HEAD:main", "origin HEAD:refs/heads/main"][..]),
    ) {
        let line = format!("git push {flags} {refspec}");
        let Some((is_refused, has_done_it)) = FORCE.of(&line) else { return Ok(()) };
        prop_assert_eq!(is_refused, has_done_it, "{}", line);
    }
}
