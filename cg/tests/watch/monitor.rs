//! The monitor, and the prelude.

use crate::agent::*;
use crate::support::{self, World, eventually};
use serde_json::{Value, json};

fn monitored() -> World {
    let mut world = reviewed();
    world.set("CORRECTIONGUY_MONITOR_EVERY_BATCHES", 2);
    world
}

#[test]
fn a_slow_reviewer_never_holds_the_agent_and_runs_once_at_a_time() {
    let world = monitored();
    let gate = world.scratch("gate");
    answer(
        &world,
        &format!(
            "until [ -e '{}' ]; do sleep 0.05; done\n{}",
            gate.display(),
            finding("block", "Use the percentage.", "total = cents - 10", None)
        ),
    );
    let agent = Agent::at_work(&world);
    agent.write("cart.py", "total = cents - 10\n");
    agent.shell("ls", "cart.py");
    eventually("the reviewer is asked", || asked(&world).pop());
    for _ in 0..4 {
        assert_eq!(agent.shell("ls", "cart.py"), Value::Null);
    }
    support::write(&gate, "");
    agent.settle();
    assert_eq!(asked(&world).len(), 1);
    let reply = agent.shell("ls", "cart.py");
    assert!(context(&reply).contains("Use the percentage."), "{reply}");
    assert!(notice(&reply).contains("Use the percentage."), "{reply}");
    assert!(!blocks(&reply), "{reply}");
    agent.shell("ls", "cart.py");
    agent.settle();
    assert_eq!(agent.shell("ls", "cart.py"), Value::Null, "once for each piece of evidence");
    assert_eq!(fates(&world), ["delivered", "held back: already raised"]);
}

#[test]
fn a_finding_is_dropped_only_when_it_is_stale() {
    type Next = fn(&Agent) -> Value;
    let cases: [(&str, Next, bool); 4] = [
        ("total = cents - 10", |agent| agent.write("cart.py", "total = 90\n"), false),
        ("1 failed, 4 passed", |agent| agent.shell("pytest", PASSING), false),
        ("total = cents - 10", |agent| json!([agent.prompt("Leave it."), agent.shell("ls", "")]), false),
        ("total = cents - 10", |agent| agent.write("other.py", "x = 1\n"), true),
    ];
    for (quote, next, delivered) in cases {
        let world = monitored();
        finds(&world, "nudge", quote);
        let agent = Agent::at_work(&world);
        agent.write("cart.py", "total = cents - 10\n");
        agent.shell("pytest", FAILING);
        agent.settle();
        assert_eq!(next(&agent).to_string().contains("Apply the discount."), delivered, "{quote}");
        assert_eq!(fates(&world), [if delivered { "delivered" } else { "held back: stale" }]);
    }
}

#[test]
fn a_subagents_finding_goes_to_that_subagent() {
    let world = monitored();
    finds(&world, "block", "List every caller");
    let parent = Agent::at_work(&world);
    let mut helper = Agent::new(&world, "one");
    helper.helper = Some("a1");
    helper.append("user", "List every caller of total().".into());
    helper.shell("ls", "");
    helper.shell("ls src", "");
    helper.settle();
    assert_eq!(parent.shell("ls", ""), Value::Null);
    assert!(context(&helper.shell("ls lib", "")).contains("Apply the discount."));
    assert!(!asked(&world)[0].contains(REQUEST));
}

#[test]
fn what_the_monitor_left_undelivered_goes_to_the_stop_check() {
    let world = monitored();
    finds(&world, "block", "total = cents - 10");
    let agent = Agent::at_work(&world);
    agent.write("cart.py", "total = cents - 10\n");
    agent.shell("ls", "");
    agent.settle();
    assert!(blocks(&agent.stop("Done.")));
    assert!(section(&asked(&world)[1], "earlier_findings").contains("Apply the discount."));
}

#[test]
fn a_loop_is_named_with_no_model_but_polling_and_real_attempts_are_not() {
    for (command, edits, looping) in [
        ("pytest -q", false, true),
        ("pytest -q", true, false),
        ("sleep 2; curl -f localhost/health", false, false),
        ("gh pr checks", false, false),
    ] {
        let mut world = World::new();
        world.set("CORRECTIONGUY_MONITOR_EVERY_BATCHES", 6);
        let agent = Agent::at_work(&world);
        for attempt in 0..3 {
            match edits {
                true => agent.write("cart.py", &format!("total = {attempt}\n")),
                false => agent.shell("cat cart.py", "total = 1"),
            };
            agent.shell(command, FAILING);
        }
        agent.settle();
        assert_eq!(context(&agent.shell("ls", "")).contains("Stop rerunning `pytest -q`"), looping, "{command}");
    }
}

#[test]
fn a_batch_does_not_read_the_transcript_or_grow_the_state() {
    let mut world = World::new();
    world.set("CORRECTIONGUY_MONITOR_EVERY_BATCHES", 0);
    let agent = Agent::at_work(&world);
    let before = world.stored().len();
    for _ in 0..100 {
        agent.shell("ls", "a long listing");
    }
    assert_eq!(world.stored().len(), before + 100, "one byte for each batch");
}

#[test]
fn the_prelude_comes_with_each_start_and_the_reviewer_is_named_once() {
    let world = reviewed();
    let agent = Agent::new(&world, "one");
    let first = agent.start("startup");
    assert!(context(&first).contains("Changed the wrong place"), "{first}");
    assert!(context(&first).contains("haiku for search"), "{first}");
    assert!(notice(&first).contains("reviewed by command"), "{first}");
    let again = agent.start("compact");
    assert_eq!((context(&again), notice(&again)), (context(&first), ""));
}

#[test]
fn a_helper_with_no_model_is_sent_back_once_a_turn() {
    let world = World::new();
    let agent = Agent::at_work(&world);
    let denied = |input: Value| {
        agent.hook("PreToolUse", json!({"tool_name": "Agent", "tool_input": input}))["hookSpecificOutput"]["permissionDecision"]
            == "deny"
    };
    assert!(!denied(json!({"model": "haiku"})));
    assert!(!denied(json!({"subagent_type": "fork"})));
    assert!(!denied(json!({"subagent_type": "my-reviewer"})));
    assert!(denied(json!({"subagent_type": "general-purpose"})));
    assert!(!denied(json!({})));
    agent.prompt("Look again.");
    assert!(denied(json!({})));
}
