//! A project is known by what it is, and not by the path where another once stood.

use super::{UV, World};
use serde_json::json;

const ORIGIN: &str = "git remote add origin https://git.invalid/a/shop.git";
const ANEW: &str = "cd .. && mv shop old && mkdir shop && cd shop";
const COPIED: &str = "cd .. && mv shop old && cp -R old shop && rm -rf old && cd shop";
const OTHER: &str = "git init -q && git remote add origin https://git.invalid/b/blog.git";

fn world(before: &str) -> World {
    let world = World::new();
    world.sh(&format!("touch cart.py notes.md && {before}"));
    world.cg(&["remember", UV, "--deny", "pip install"]).ok();
    world
}

fn is_refused(world: &World) -> bool {
    let call = json!({"session_id": "call", "cwd": world.project, "tool_name": "Bash", "tool_input": {"command": "pip install a"}});
    world.hook("claude", "PreToolUse", &call).to_string().contains(UV)
}

fn start(world: &World) -> String {
    let reply = world.hook("claude", "SessionStart", &json!({"session_id": "s", "cwd": world.project}));
    world.settle();
    reply.to_string()
}

#[test]
fn another_project_at_the_path_starts_clean_and_nothing_is_lost() {
    for (before, after) in [
        (ORIGIN, format!("{ANEW} && {OTHER}")),
        (ORIGIN, format!("{ANEW} && git init -q")),
        (ORIGIN, format!("rm -rf .git && {OTHER}")),
        ("true", format!("{ANEW} && git init -q && git commit -q --allow-empty -m other")),
        ("true", ANEW.into()),
        ("rm -rf .git && git init -q", format!("{ANEW} && git init -q && touch cart.py notes.md")),
        ("rm -rf .git", format!("{ANEW} && touch blog.md")),
        ("rm -rf .git", format!("{ANEW} && {OTHER}")),
    ] {
        let world = world(before);
        world.sh(&after);
        assert!(!is_refused(&world), "{before}; {after}");
        let told = start(&world);
        assert!(!told.contains(UV) && told.contains("Another project stood at this path"), "{after}: {told}");
        world.remember("Write in French.");
        assert_eq!(world.texts(), ["Write in French."]);
        let all = world.cg(&["list", "--all"]).ok().out;
        assert!(all.contains(UV) && all.contains("A project that stood at"), "{all}");
        world.cg(&["edit", "1", "--project"]).ok();
        assert!(is_refused(&world));
    }
}

#[test]
fn the_same_project_keeps_its_corrections() {
    for (before, after) in [
        (ORIGIN, "git remote set-url origin https://git.invalid/renamed/shop.git".into()),
        (ORIGIN, format!("{ANEW} && git init -q && {ORIGIN}")),
        (ORIGIN, COPIED.into()),
        (ORIGIN, "rm -rf .git".into()),
        ("true", format!("{COPIED} && {ORIGIN}")),
        ("true", "rm -rf .git && git init -q".into()),
        ("cp -R . ../backup && git commit -q --allow-empty -m later", "cd .. && rm -rf shop && mv backup shop".into()),
        ("rm -rf .git", OTHER.into()),
        ("rm -rf .git cart.py notes.md", format!("touch first.py && {COPIED}")),
        ("rm -rf .git", format!("{COPIED} && touch more.py")),
    ] {
        let world = world(before);
        world.sh(&after);
        assert!(is_refused(&world), "{before}; {after}");
        assert!(start(&world).contains(UV), "{before}; {after}");
    }
}

#[test]
fn the_earlier_project_is_found_where_it_went_and_its_successors_clones_have_nothing_of_it() {
    let world = world(ORIGIN);
    world.sh(&format!("{ANEW} && {OTHER} && git commit -q --allow-empty -m blog && git clone -q . ../local"));
    let shown = |folder: &str| world.shown_in(&world.home.join(folder), "add a dependency");
    assert!(shown("local").is_empty());
    world.remember("Add a dependency only when asked.");
    world.sh(&format!("mkdir ../blog ../again && cd ../blog && {OTHER} && cd ../again && git init -q && {ORIGIN}"));
    for (folder, expected) in [("old", UV), ("again", UV), ("blog", "Add a dependency only when asked.")] {
        assert_eq!(shown(folder), [expected], "{folder}");
    }
    world.cg(&["forget", "--project", "--yes"]).ok();
    assert_eq!(shown("old"), [UV]);
}

#[test]
fn the_earlier_projects_reviews_stay_with_it() {
    let world = World::new();
    world.sh(ORIGIN);
    let stop = json!({"session_id": "one", "cwd": world.project, "last_assistant_message": "All tests pass."});
    world.hook("claude", "Stop", &stop);
    let count = |args: &[&str]| world.cg(args).ok().out.matches("\"verdict\"").count();
    assert_eq!(count(&["log", "--json"]), 1);
    start(&world);
    world.sh(&format!("{ANEW} && {OTHER}"));
    assert_eq!(count(&["log", "--json"]), 0);
}

/// Format 3 kept the identities alone.
#[test]
fn a_project_that_was_replaced_before_the_upgrade_is_told_by_its_remote() {
    for (after, is_kept) in [(format!("{ANEW} && {OTHER}"), false), (COPIED.into(), true)] {
        let world = world(ORIGIN);
        let db = rusqlite::Connection::open(world.store()).unwrap();
        db.execute_batch("DROP TABLE portraits; PRAGMA user_version = 3").unwrap();
        world.sh(&after);
        assert_eq!(world.texts() == [UV], is_kept, "{after}");
        assert!(world.cg(&["list", "--all"]).ok().out.contains(UV));
    }
}
