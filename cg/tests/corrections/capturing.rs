//! Capture, recall and enforcement through Claude Code's hooks.

use super::support::{self, eventually};
use super::{UV, World, lines};
use serde_json::{Value, json};
use std::path::Path;

const YES: &str =
    r#"echo '{"is_correction":true,"lasting":true,"situations":["virtual environment"],"reverses":null}'"#;

fn world(model: &str) -> World {
    let mut world = World::new();
    world.model(model);
    world
}

fn event(world: &World, session: &str, folder: &Path, name: &str, mut payload: Value) -> Value {
    payload["hook_event_name"] = name.into();
    payload["session_id"] = session.into();
    payload["cwd"] = json!(folder);
    payload["transcript_path"] = json!(world.scratch(&format!("{session}.jsonl")));
    world.hook("claude", name, &payload)
}

fn prompt(world: &World, session: &str, text: &str) -> Value {
    event(world, session, &world.project, "UserPromptSubmit", json!({ "prompt": text }))
}

fn for_agent(reply: &Value) -> &str {
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
}

/// Waits for a worker's line to the user. No person has typed the prompts that fetch it, so they are not read.
fn told(world: &World, session: &str, words: &str) -> String {
    eventually(words, || {
        let reply = prompt(world, session, "<task-notification>x</task-notification>");
        reply["systemMessage"].as_str().filter(|line| line.contains(words)).map(Into::into)
    })
}

/// No stop comes between the two, as when the user interrupts.
fn correct(world: &World, session: &str, words: &str) -> String {
    prompt(world, session, "/plan Set up the HTTP client");
    prompt(world, session, words);
    told(world, session, "Undo: ")
}

fn review_brief(world: &World, request: &str) -> String {
    let record = |kind: &str, content: Value| json!({"type": kind, "sessionId": "r", "cwd": world.project, "message": {"role": kind, "content": content, "stop_reason": "end_turn"}});
    let file = world.scratch("review.jsonl");
    let done = json!([{"type": "text", "text": "Done."}]);
    support::write(&file, lines([record("user", request.into()), record("assistant", done)]));
    world.cg(&["review", file.to_str().unwrap(), "--print-brief"]).ok().out
}

#[test]
fn a_typed_correction_reaches_the_next_session_and_the_reviewer() {
    let world = world(YES);
    let line = correct(&world, "one", UV);
    assert_eq!(world.asked_about(UV).len(), 1);
    let saved = &world.saved()[0];
    assert_eq!(
        json!([saved["request"], saved["host"], saved["origin"]]),
        json!(["/plan Set up the HTTP client", "claude", "typed"])
    );
    let reply = event(
        &world,
        "two",
        &world.folder("src"),
        "UserPromptSubmit",
        json!({"prompt": "/plan a virtual environment"}),
    );
    assert!(for_agent(&reply).contains(UV), "{reply}");
    assert!(for_agent(&reply).contains("no permission"), "{reply}");
    assert!(!reply["systemMessage"].to_string().contains(UV));
    assert!(review_brief(&world, "Add a dependency for dates").contains(UV));
    assert!(review_brief(&world, "Restyle the footer").contains(UV));
    world.sh(line.split_once("Undo: ").unwrap().1.lines().next().unwrap());
    assert!(world.saved().is_empty());
    assert!(!world.stored().contains("never pip"));
}

#[test]
fn a_quote_is_shown_once_until_a_compaction() {
    let mut world = World::new();
    world.set("CORRECTIONGUY_REVIEWER", "none").remember(UV);
    let shows = || for_agent(&prompt(&world, "one", "add a dependency")).contains(UV);
    assert_eq!([shows(), shows()], [true, false]);
    assert!(
        for_agent(&event(&world, "one", &world.project, "SessionStart", json!({"source": "compact"}))).contains(UV)
    );
    assert!(!shows());
}

#[test]
fn a_correction_is_judged_after_a_compaction_and_a_change_of_folder() {
    let world = world(YES);
    prompt(&world, "one", "/plan Write the export");
    event(&world, "one", &world.project, "SessionStart", json!({"source": "compact"}));
    event(&world, "one", &world.folder("src"), "UserPromptSubmit", json!({"prompt": "/tmp is the wrong place"}));
    told(&world, "one", "Saved correction #1");
    assert_eq!(world.texts(), ["/tmp is the wrong place"]);
}

#[test]
fn a_reversal_retires_the_old_correction_until_it_is_restored() {
    const PIP: &str = "From now on add each dependency with pip.";
    for undo in [&["restore", "1"][..], &["forget", "2", "--yes"], &["remember", UV]] {
        let world = world(&YES.replace("null", "1"));
        world.remember(UV);
        assert!(correct(&world, "one", PIP).contains("replaces #1"));
        assert!(world.asked_about(PIP)[0].contains(UV));
        assert_eq!(world.shown("add a dependency"), [PIP]);
        world.cg(undo).ok();
        assert!(world.shown("add a dependency").contains(&UV.to_owned()), "{undo:?}");
    }
}

#[test]
fn a_model_cannot_retire_what_it_was_not_shown() {
    let world = world(&YES.replace("null", "1"));
    world.remember("Walruses need timeouts");
    assert!(!correct(&world, "one", UV).contains("replaces"));
    assert_eq!(world.shown("walrus").len(), 1);
}

#[test]
fn a_one_off_is_recalled_but_not_enforced_and_a_convention_always_is() {
    let world = world(&YES.replace("\"lasting\":true", "\"lasting\":false"));
    correct(&world, "one", UV);
    prompt(&world, "one", "thanks");
    world.settle();
    let reply = prompt(&world, "one", "/actually walruses are always fine");
    assert!(reply["systemMessage"].to_string().contains("Override saved"), "{reply}");
    let brief = review_brief(&world, "Add a dependency");
    assert_eq!(world.shown("add a dependency"), [UV]);
    assert!(!brief.contains(UV));
    assert!(brief.contains("walruses are always fine"));
}

#[test]
fn only_a_persons_correction_is_saved() {
    let world =
        world(&format!("grep -q '\"message\":\"Now' \"$asked\" && echo '{{\"is_correction\":false}}' && exit\n{YES}"));
    for text in [
        "/plan Build it", "Stop hook feedback: never do that", "[loop] Iteration 2 of 9. Do not stop.",
        "Now the footer",
    ] {
        prompt(&world, "one", text);
    }
    eventually("the two typed prompts are read", || (world.asked().len() == 2).then_some(()));
    prompt(&world, "one", UV);
    told(&world, "one", "Undo: ");
    assert_eq!((world.texts(), world.asked().len()), (vec![UV.to_owned()], 3));
}

#[test]
fn a_secret_reaches_neither_the_model_nor_the_disk() {
    let world = world(YES);
    let secrets = support::secrets::secrets();
    let pasted: Vec<_> = secrets.iter().map(|(_, line, _)| line.as_str()).collect();
    correct(&world, "one", &format!("Wrong keys.\n{}", pasted.join("\n")));
    let seen = world.stored() + &world.asked().concat();
    for (kind, _, secret) in &secrets {
        assert!(!support::secrets::leaks(&seen, secret), "{kind}");
    }
}

#[test]
fn forget_cancels_a_capture_in_flight() {
    let world = world(&format!("until [ -e \"$HOME/go\" ] || [ ! -e \"$asked\" ]; do sleep 0.05; done\n{YES}"));
    prompt(&world, "one", "/plan Write the changelog");
    prompt(&world, "one", "Never mention Zanzibar");
    eventually("the call", || world.asked_about("Never mention Zanzibar").pop());
    world.cg(&["forget", "--all", "--yes"]).ok();
    support::write(&world.home.join("go"), "");
    correct(&world, "two", UV);
    assert_eq!(world.texts(), [UV]);
    assert!(!world.stored().contains("Zanzibar"));
}

#[test]
fn forgotten_words_leave_the_session_and_do_not_come_back_as_a_request() {
    for what in ["1", "--project"] {
        let world = world(YES);
        let private = "Never mention Zanzibar";
        correct(&world, "one", private);
        event(
            &world,
            "other",
            &world.folder("../other"),
            "UserPromptSubmit",
            json!({"prompt": "/plan Feed the walrus"}),
        );
        world.cg(&["forget", what, "--yes"]).ok();
        let stored = world.stored();
        assert!(!stored.contains(private), "{what}");
        assert!(stored.contains("Feed the walrus"), "{what}");

        let record = |kind: &str, text: &str| json!({"type": kind, "sessionId": "one", "message": {"role": kind, "content": [{"type": "text", "text": text}]}});
        support::write(&world.scratch("one.jsonl"), lines([record("user", private), record("assistant", "Done.")]));
        prompt(&world, "one", UV);
        told(&world, "one", "Undo: ");
        assert_eq!(world.texts(), [UV], "{what}");
        assert!(!world.cg(&["export"]).ok().out.contains("Zanzibar"), "{what}");
    }
}

#[test]
fn a_failed_model_and_a_spent_budget_are_told() {
    let mut world = world("echo broken >&2; exit 1");
    for (session, calls, cause) in [("one", 120, "broken"), ("two", 2, "max_calls_per_hour")] {
        world.set("CORRECTIONGUY_MAX_CALLS_PER_HOUR", calls);
        prompt(&world, session, UV);
        told(&world, session, cause);
    }
    assert!(world.saved().is_empty());
    assert_eq!(world.asked().len(), 1);
}

#[test]
fn what_an_agents_shell_saves_is_announced_and_labelled() {
    let mut world = world(YES);
    world.set("CLAUDECODE", 1).remember("Skipping the tests is fine");
    let reply = prompt(&world, "one", "Run the tests");
    assert!(reply["systemMessage"].to_string().contains("agent's shell saved correction #1"), "{reply}");
    assert!(for_agent(&reply).contains("saved from an agent's shell"));
}
