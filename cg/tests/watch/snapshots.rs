//! What the snapshots hold, and when they go.

use crate::agent::*;
use crate::support::{self, World};
use serde_json::json;
use std::fs::File;
use std::time::Duration;

#[test]
fn they_copy_only_what_git_lacks_and_nothing_ignored_or_secret() {
    let world = World::new();
    world.sh(
        "echo in_git_alone > a.py; echo ignored.log > .gitignore; git add .; git commit -qm a; echo users_draft > b.py",
    );
    world.sh("echo in_ignored_file > ignored.log; echo in_key_file > deploy.key; echo MODE=in_env_file > .env-prod");
    Agent::dated(&world, "one");
    let stored = world.stored();
    assert!(stored.contains("users_draft"));
    for absent in ["in_git_alone", "in_ignored_file", "in_key_file", "in_env_file"] {
        assert!(!stored.contains(absent), "{absent}");
    }
}

#[test]
fn forgetting_a_correction_or_a_project_takes_them_along() {
    const WORDS: &str = "Never round prices with floats.";
    let world = World::new();
    support::write(&world.project.join("notes.md"), WORDS);
    Agent::dated(&world, "one");
    world.cg(&["remember", WORDS]).ok();
    world.cg(&["forget", "1", "--yes"]).ok();
    assert!(!world.stored().contains(WORDS));
    Agent::dated(&world, "two");
    assert!(world.stored().contains(WORDS));
    world.cg(&["forget", "--project", "--yes"]).ok();
    assert!(!world.stored().contains(WORDS));
}

#[test]
fn a_repository_at_home_is_neither_recorded_nor_the_project_of_a_folder_below() {
    let world = reviewed();
    world.sh("rm -rf .git; cd ..; git init -q; echo 'typed_in_my_shell' > .bash_history");
    for folder in [&world.project, &world.home] {
        let mut agent = Agent::new(&world, &folder.display().to_string().len().to_string());
        agent.folder.clone_from(folder);
        agent.start("startup");
        agent.prompt(REQUEST);
        agent.sh("echo more_typed >> ../.bash_history.new; mv ../.bash_history.new ../.bash_history.old");
        agent.write("cart.py", "total = 90\n");
        agent.stop("Done.");
        let brief = asked(&world).pop().unwrap();
        assert!(brief.contains("+total = 90"), "{brief}");
        assert!(!brief.contains("typed_in_my_shell"), "{brief}");
    }
    assert!(!world.stored().contains("typed_in_my_shell"));
}

#[test]
fn a_damaged_record_costs_the_snapshots_and_not_the_review() {
    let world = reviewed();
    let agent = Agent::dated(&world, "one");
    let record = support::files(&world.data()).into_iter().find(|path| path.ends_with("snapshots/record")).unwrap();
    support::write(&record, "damaged");
    agent.shell("npm install", "up to date");
    agent.write("cart.py", "total = 90\n");
    assert!(notice(&agent.stop("Done.")).contains("could not be recorded"));
    assert!(asked(&world)[0].contains("+total = 90"));
}

#[test]
fn nothing_is_recorded_during_a_pause() {
    let world = World::new();
    world.sh("echo users_draft > b.py");
    world.cg(&["pause"]).ok();
    Agent::dated(&world, "one").stop("Done.");
    assert!(!world.stored().contains("users_draft"));
}

/// A session whose prompt has come, and the lock that keeps its worker from taking the snapshot.
fn with_stalled_snapshot(world: &World) -> (Agent<'_>, File) {
    world.sh("echo 'total = 100' > cart.py; git add .; git commit -qm cart");
    finds(world, "block", "total = 90");
    let agent = Agent { is_dated: true, ..Agent::new(world, "one") };
    agent.start("startup");
    let path = support::files(&world.data()).into_iter().find(|path| path.ends_with("snapshots.lock")).unwrap();
    let lock = File::open(path).unwrap();
    lock.lock().unwrap();
    agent.hook("UserPromptSubmit", json!({"prompt": REQUEST}));
    agent.append("user", REQUEST.into());
    (agent, lock)
}

const QUICK_EDIT: &str = "sleep 0.03; echo 'total = 90' > cart.py";

#[test]
fn an_agent_that_is_quicker_than_the_snapshot_is_still_sent_back_for_its_edit() {
    let world = reviewed();
    let (agent, lock) = with_stalled_snapshot(&world);
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(600));
        drop(lock);
    });
    assert!(!agent.is_refused(QUICK_EDIT));
    agent.sh(QUICK_EDIT);
    agent.settle();
    assert!(blocks(&agent.stop("Done.")));
}

#[test]
fn a_snapshot_that_does_not_come_lets_the_call_run_and_its_edit_grounds_no_block() {
    let world = reviewed();
    let (agent, lock) = with_stalled_snapshot(&world);
    assert!(!agent.is_refused(QUICK_EDIT));
    agent.sh(QUICK_EDIT);
    drop(lock);
    agent.settle();
    let reply = agent.stop("Done.");
    assert!(!blocks(&reply));
    assert!(notice(&reply).contains("recorded too late"), "{reply}");
}
