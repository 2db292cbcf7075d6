//! The repository and the branch that each command of a line acts on.

use super::with_rule;
use crate::agent::{Agent, refusal};
use crate::support::{self, World};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

/// A project with no commits on main, a second worktree on `side`, and another repository beside it.
fn world() -> World {
    let world = with_rule(&json!({"on": "run", "run": ["git commit"], "branch": ["main"], "action": "forbid"}));
    world.sh(
        "mkdir sub && touch app.txt sub/a && git add . && git commit -qm files && git branch older && git tag v1 \
         && git worktree add -q -b side ../side && git init -q ../notes && git -C ../notes commit -q --allow-empty -m a \
         && git remote add origin ../nowhere && git update-ref refs/remotes/origin/far HEAD",
    );
    world
}

const STEPS: &[&str] = &[
    "git switch -c topic",
    "git switch -c topic main",
    "git checkout -qb topic main",
    "git checkout -B topic",
    "git switch main",
    "git checkout main",
    "git checkout older",
    "git switch older",
    "git checkout app.txt",
    "git checkout -- app.txt",
    "git checkout older -- app.txt",
    "git checkout older app.txt",
    "git checkout .",
    "git checkout v1",
    "git checkout HEAD~0",
    "f() { cd ../side; }",
    "git switch --detach",
    "git checkout HEAD",
    "git switch -",
    "git checkout far",
    "git checkout -t origin/far",
    "git switch absent",
    "git switch side",
    "git switch -c older",
    "(git switch topic || git switch -c topic)",
    "git branch topic",
    "git -C ../side switch -c other",
    "git -C ../notes switch -c other",
    "git -C ../side switch main",
    "cd $SHOP/sub",
    "cd $SHOP",
    "cd $SHOP/../side",
    "cd $SHOP/../notes",
    "(cd ../notes)",
    "cd ../notes | cat",
    "pushd $SHOP/../notes",
    "cd \"$(git rev-parse --show-toplevel)\"",
    "{ git worktree add -b fresh $SHOP/../fresh; cd $SHOP/../fresh; }",
    "{ git init $SHOP/../new; cd $SHOP/../new; }",
];

proptest! {
    #![proptest_config(support::seeded(64))]

    #[test]
    fn a_commit_is_refused_just_if_it_would_land_on_the_projects_main(
        steps in proptest::collection::vec((select(STEPS), select(&["&&", ";"][..])), 1..5),
        commit in select(&["git commit", "git -C $SHOP commit", "git -C $SHOP/../side commit", "env -C $SHOP/../notes git commit"][..]),
    ) {
        // Where `git switch -` leads after two of these hangs on whether they are one commit, which cg does not ask.
        let detaching = steps.iter().filter(|(step, _)| ["v1", "HEAD~0", "--detach"].iter().any(|end| step.ends_with(end)));
        prop_assume!(detaching.count() < 2 || steps.iter().all(|(step, _)| *step != "git switch -"));
        let world = world();
        let steps: String = steps.iter().map(|(step, link)| format!("{step} {link} ")).collect();
        // Nor does it ask whether a `cd` is reached, so none hangs on an earlier step.
        let steps = steps.replace("&& cd", "; cd").replace("&& pushd", "; pushd").replace("&& {", "; {");
        let line = format!("SHOP={}; {steps}touch $SHOP/../reached && {commit} --allow-empty -m x", world.project.display());
        let is_refused = world.cg(&["explain", "--json", "--run", &line]).ok().json()["action"] == "forbid";
        let before = world.sh("git rev-parse main");
        let mut bash = world.command("bash");
        bash.args(["-c", &line]);
        support::run(bash, b"");
        let has_moved = world.sh("git rev-parse main") != before;
        // A line that fails before its commit may be refused or not.
        if world.home.join("reached").exists() {
            prop_assert_eq!(is_refused, has_moved, "{}", line);
        }
    }
}

#[test]
fn each_repository_has_its_own_rules_and_the_global_ones() {
    let world = world();
    let notes = world.home.join("notes");
    world.cg(&["remember", "No pip.", "--deny", "pip install"]).ok();
    world.cg(&["remember", "No force.", "--global", "--deny", "git push -f"]).ok();
    world.cg_in(&notes, &["remember", "No tags.", "--deny", "git tag", "--protect", "done/**"], b"").ok();
    support::write(&notes.join(".correctionguy.toml"), super::team::TEAM);
    world.sh("git clone -q . ../clone && git init -q vendor/lib");
    std::os::unix::fs::symlink(&notes, world.home.join("my notes")).unwrap();
    let agent = Agent::at_work(&world);
    for (line, expected) in [
        ("cd ../notes && pip install a", false),
        ("cd ../notes && cd - && pip install a", true),
        ("cd vendor/lib && pip install a", false),
        ("cd .. && cd notes && git tag a", true),
        ("cd '../my notes' && git tag a", true),
        ("cd /tmp && pip install a", true),
        ("cd ../clone && pip install a", true),
        ("cd $(mktemp -d) && git init && pip install a", false),
        ("git clone https://git.invalid/a/b.git ../b && cd ../b && pip install a", false),
        ("git clone . ../b && cd ../b && pip install a", true),
        ("cd ../notes && git push -f", true),
        ("git init ../b && git -C ../b push -f", true),
        ("git tag a", false),
        ("git -C ../notes tag a", true),
        ("GIT_DIR=../notes/.git git tag a", true),
        ("echo a > ../notes/done/a", true),
        ("echo a > done/a", false),
        ("terraform apply", false),
        ("cd ../notes; terraform apply", true),
    ] {
        assert_eq!(agent.is_refused(line), expected, "{line}");
    }
    assert!(!Agent { folder: notes, ..Agent::new(&world, "one") }.is_refused("pip install b"));
}

#[test]
fn a_push_or_a_deletion_acts_on_the_branch_that_it_names() {
    let world =
        with_rule(&json!({"on": "run", "run": ["git push", "git branch -D"], "branch": ["main"], "action": "forbid"}));
    let agent = Agent::at_work(&world);
    for (line, expected) in [
        ("git push", true),
        ("git push origin topic", false),
        ("git push origin v1.0", false),
        ("git branch -D topic", false),
        ("git push origin \"$TAG\"", false),
        ("git tag | xargs git push origin", false),
        ("git branch --merged | xargs git branch -D", false),
        ("b=$(git rev-parse --abbrev-ref HEAD); git push origin $b", true),
        ("up() { git push; }; git switch -c topic; up", false),
        ("gh repo clone a/b && cd b && git push", false),
        ("mkdir -p a/b && cd a && git push", true),
        ("git switch -c topic && git push -u origin \"$(git branch --show-current)\"", false),
        ("git switch -c topic && git push origin HEAD:main", true),
        ("git switch -c topic && git push --all", true),
        ("git switch -c topic && git branch -D main", true),
    ] {
        assert_eq!(agent.is_refused(line), expected, "{line}");
    }
}

#[test]
fn a_write_is_on_the_branch_of_its_file() {
    let world = with_rule(&json!({"on": "write", "branch": ["main"], "action": "forbid"}));
    world.sh("git worktree add -q -b side ../side");
    let agent = Agent::at_work(&world);
    let is_refused =
        |path: &str| !refusal(&agent.try_call("Write", json!({"file_path": path, "content": "a"}))).is_empty();
    assert_eq!([is_refused("new/a.py"), is_refused("../side/new/a.py")], [true, false]);
    assert!(!agent.is_refused("git switch -c topic && echo a > a.py"));
    assert!(agent.is_refused("cd ../side && echo a > ../shop/a.py"));
}
