//! `cg remember` with no rule flag.

use super::{UV, World};
use serde_json::{Value, json};

fn proposing(action: &str, must_match: &str) -> World {
    let rule = json!({
        "on": "run", "run": ["pip install"], "action": action,
        "must_match": [{"subject": must_match}], "must_not_match": [{"subject": "uv add httpx"}],
    });
    let mut world = World::new();
    world.model(&format!("echo '{}'", json!({"is_correction": true, "is_ban": true, "rules": [rule]})));
    world
}

fn action(world: &World) -> Value {
    world.cg(&["explain", "--json", "--run", "python -m pip install a"]).ok().json()["action"].clone()
}

#[test]
fn a_model_proposes_rules_and_they_are_shown_with_what_they_refuse() {
    let world = proposing("forbid", "pip3 install httpx");
    let out = world.cg(&["remember", UV]).ok().out;
    assert!(out.contains("It refuses `pip install`. For example: `pip3 install httpx`"), "{out}");
    assert_eq!(action(&world), "deny");
    world.remember(UV);
    assert_eq!(world.asked_about(UV).len(), 1);
}

#[test]
fn with_no_rule_the_words_are_saved_and_the_flag_is_shown() {
    let mut failing = World::new();
    failing.model("exit 1");
    let mut switched_off = proposing("deny", "pip install a");
    switched_off.set("CORRECTIONGUY_CAPTURE", "off");
    for world in [&World::new(), &failing, &switched_off, &proposing("deny", "poetry add a")] {
        let out = world.cg(&["remember", UV]).ok().out;
        assert!(out.contains("edit 1 --deny"), "{out}");
        assert_eq!((world.texts(), action(world)), (vec![UV.to_owned()], json!("allow")));
    }
    assert!(switched_off.asked().is_empty());
}

#[test]
fn no_model_is_asked_where_the_flags_settle_it() {
    let world = proposing("deny", "pip install a");
    world.cg(&["remember", UV, "--no-rules"]).ok();
    world.cg(&["remember", "No poetry.", "--deny", "poetry"]).ok();
    assert!(world.asked().is_empty());
}

#[test]
fn in_a_session_the_model_is_asked_after_the_prompt_has_gone_on() {
    let world = proposing("deny", "pip install a");
    let prompt = |text: &str| {
        let reply =
            world.hook("claude", "UserPromptSubmit", &json!({"session_id": "s", "cwd": world.project, "prompt": text}));
        world.settle();
        reply["systemMessage"].to_string()
    };
    let first = prompt(&format!("/correctionguy remember {UV}"));
    assert!(first.contains("Saved #1"), "{first}");
    assert_eq!(action(&world), "deny");
    assert!((first + &prompt("/correctionguy status")).contains("It refuses `pip install`"));
}

#[test]
fn with_no_reviewer_set_a_script_asks_only_the_cli_of_a_host_that_has_been_used() {
    let world = World::new();
    for name in ["claude", "codex"] {
        world.program(name, &format!("cat >> \"$HOME/sent-to-{name}\""));
    }
    let is_sent = |name: &str| {
        std::fs::read_to_string(world.home.join(format!("sent-to-{name}"))).is_ok_and(|sent| sent.contains(UV))
    };
    world.remember(UV);
    assert!(!is_sent("claude") && !is_sent("codex"));
    world.hook("claude", "SessionStart", &json!({"session_id": "s", "cwd": world.project}));
    world.settle();
    world.remember(UV);
    assert!(is_sent("claude") && !is_sent("codex"));
}
