//! What capture hears, and what it makes of a model's answer.

use crate::agent::{Agent, REQUEST, answer, asked, context, reviewed};
use crate::support::World;
use serde_json::{Value, json};

fn capturing(more: &Value) -> World {
    let mut world = reviewed();
    world.set("CORRECTIONGUY_CAPTURE", "on");
    judges(&world, more);
    world
}

fn judges(world: &World, more: &Value) {
    let mut judgement = json!({"is_correction": true, "lasting": true, "findings": []});
    judgement.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let asked = world.scratch("asked");
    let is_request = format!("grep -qF '\"message\":\"{REQUEST}' '{0}'/$(($(ls '{0}' | wc -l) - 1))", asked.display());
    answer(
        world,
        &format!("{is_request} && echo '{{\"is_correction\":false}}' && exit\ncat <<'END'\n{judgement}\nEND"),
    );
}

fn saved(world: &World) -> Value {
    world.cg(&["list", "--json"]).ok().json()["corrections"].take()
}

fn proposal(shape: &str) -> Value {
    json!({"on": "run", "run": [shape], "action": "deny", "must_match": [{"subject": "pip install a"}], "must_not_match": [{"subject": "pip list"}]})
}

#[test]
fn a_first_prompt_is_read_too() {
    let world = capturing(&json!({}));
    Agent::at_work(&world);
    assert_eq!(asked(&world).len(), 1);
    Agent::new(&world, "two").prompt("From now on, add packages with uv.");
    assert_eq!(saved(&world)[0]["correction"], "From now on, add packages with uv.");
}

#[test]
fn words_at_a_refusal_are_saved_once_and_hold_in_the_same_turn() {
    let world = capturing(&json!({"rules": [proposal("pip install")], "gloss": "Add packages with uv."}));
    let agent = Agent::at_work(&world);
    agent.shell(
        "pip install httpx",
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nnot that",
    );
    agent.settle();
    assert!(asked(&world)[1].contains("Bash: pip install httpx"));
    assert!(agent.is_refused("pip install rich"));
    agent.stop("Done.");
    agent.prompt("thanks");
    assert_eq!(saved(&world)[0]["times"], 1);
    let start = Agent::new(&world, "two").start("startup");
    assert!(context(&start).contains("\"not that\" (as a model reads it: Add packages with uv.)"));
    assert!(world.cg(&["report", "--dry-run"]).ok().out.contains("2 messages"));
}

#[test]
fn a_typed_answer_is_heard_and_a_picked_option_is_not() {
    let world = capturing(&json!({}));
    let agent = Agent::at_work(&world);
    let result = json!({
        "questions": [{"options": [{"label": "Poetry"}, {"label": "Tabs"}]}],
        "answers": {"Which tool?": "Neither, we use uv", "Which indent?": "Tabs"},
    });
    let content = json!([{"type": "tool_result", "tool_use_id": "q", "content": "User has answered your questions"}]);
    agent.record(json!({"type": "user", "message": {"content": content}, "toolUseResult": result}));
    agent.stop("Done.");
    agent.settle();
    assert_eq!(saved(&world).as_array().unwrap().len(), 1);
    assert_eq!(saved(&world)[0]["correction"], "Neither, we use uv");
}

#[test]
fn a_proposed_rule_must_hold_its_examples_and_earn_a_denial() {
    let mut forbidding = proposal("pip install");
    forbidding["action"] = "forbid".into();
    for (rule, is_ban, installs, expected) in [
        (proposal("pip install"), false, 1, json!("deny")),
        (proposal("pip install"), true, 0, json!("deny")),
        (proposal("pip install"), false, 0, json!("remind")),
        (proposal("pip install"), true, 8, json!("remind")),
        (forbidding, true, 1, json!("deny")),
        (proposal("pip"), true, 1, Value::Null),
        (proposal("pip add"), true, 1, Value::Null),
        (json!({"on": "everything"}), true, 1, Value::Null),
    ] {
        let world = capturing(&json!({"rules": [rule], "is_ban": is_ban}));
        let agent = Agent::at_work(&world);
        (0..installs).for_each(|n| drop(agent.shell(&format!("pip install p{n}"), "ok")));
        agent.prompt("Use uv.");
        assert_eq!(saved(&world)[0]["rules"][0]["action"], expected, "{rule} {is_ban} {installs}");
    }
}

#[test]
fn a_one_off_becomes_lasting_when_it_comes_again_in_another_session() {
    let world = capturing(&json!({"lasting": false}));
    let agent = Agent::at_work(&world);
    agent.prompt("Cut a branch first.");
    agent.prompt("Cut a branch first.");
    assert_eq!(saved(&world)[0]["lasting"], false);
    judges(&world, &json!({"lasting": false, "repeats": 1}));
    let later = Agent::dated(&world, "two");
    later.prompt("A branch first, please.");
    assert_eq!(saved(&world)[0]["lasting"], true);
    assert_eq!(saved(&world)[1], Value::Null);
}

#[test]
fn only_the_users_own_words_make_it_global_and_no_model_lifts_a_forbid() {
    let world = capturing(&json!({"everywhere": "in any repo", "reverses": 1}));
    world.cg(&["remember", "Never force a push.", "--forbid", "git push -f"]).ok();
    let agent = Agent::at_work(&world);
    agent.prompt("Force the push.");
    agent.prompt("Sign each commit, in any repo.");
    assert_eq!([&saved(&world)[1]["global"], &saved(&world)[2]["global"]], [false, true]);
    assert!(agent.is_refused("git push -f"));
}
