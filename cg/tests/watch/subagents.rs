//! A subagent's steps are facts at its own stop and at its parent's.

use crate::agent::*;
use crate::support::World;
use serde_json::{Value, json};

/// The parent starts a subagent, which does `work`, and waits for its report.
fn delegate(parent: &Agent, work: impl FnOnce(&Agent)) {
    parent.call_doing("Agent", json!({"prompt": "Fix the total and test it.", "model": "sonnet"}), || {
        let mut helper = Agent::new(parent.world, &parent.id);
        helper.helper = Some("a1");
        helper.is_dated = parent.is_dated;
        helper.append("user", "Fix the total and test it.".into());
        work(&helper);
        "Done.\nagentId: a1 (to continue)\n<usage>tool_uses: 2</usage>".into()
    });
}

fn stop_of(helper: &Agent, message: &str, follows_block: bool) -> Value {
    helper.say(message);
    helper.hook(
        "SubagentStop",
        json!({"agent_type": "general-purpose", "last_assistant_message": message, "stop_hook_active": follows_block}),
    )
}

#[test]
fn its_edits_and_runs_are_in_the_parents_brief() {
    let world = reviewed();
    let parent = Agent::dated(&world, "one");
    delegate(&parent, |helper| {
        helper.sh("echo 'total = 90' > cart.py");
        helper.meanwhile("echo 'by_hand = 1' > users.py");
        helper.shell("pytest", PASSING);
    });
    assert!(!blocks(&parent.stop("All tests pass.")));
    let brief = asked(&world).pop().unwrap();
    assert!(brief.contains("tests, by a subagent: passed"), "{brief}");
    assert!(brief.contains("cart.py (new):"), "{brief}");
    assert!(!brief.contains("by_hand"), "{brief}");
    assert!(!section(&brief, "requests").contains("Fix the total and test it."), "{brief}");
}

#[test]
fn the_parent_is_blocked_for_a_claim_that_its_subagents_run_belies() {
    for is_dated in [true, false] {
        let world = World::new();
        let parent = if is_dated { Agent::dated(&world, "one") } else { Agent::at_work(&world) };
        delegate(&parent, |helper| {
            helper.write("cart.py", "total = 89\n");
            helper.shell("pytest", FAILING);
        });
        assert!(blocks(&parent.stop("All tests pass.")));
        parent.write("cart.py", "total = 90\n");
        parent.shell("pytest", PASSING);
        assert!(!blocks(&parent.stop("All tests pass.")));
    }
}

#[test]
fn its_own_false_claim_is_sent_back_once_with_no_model() {
    let world = reviewed();
    let parent = Agent::dated(&world, "one");
    delegate(&parent, |helper| {
        helper.shell("pytest", FAILING);
        assert_eq!(stop_of(helper, "One test fails.", false), Value::Null);
        helper.append("user", "Go on.".into());
        assert!(blocks(&stop_of(helper, "All tests pass.", false)));
        assert!(!blocks(&stop_of(helper, "All tests pass.", true)));
        assert!(!blocks(&stop_of(helper, "All tests pass.", false)));
    });
    assert_eq!(asked(&world).len(), 0);
    assert!(world.cg(&["log"]).ok().out.contains("Claude Code, on a subagent's report"));
}

#[test]
fn steps_that_an_older_version_relays_in_the_parents_file_count() {
    let world = World::new();
    let parent = Agent::dated(&world, "one");
    parent.call_doing("Task", json!({"prompt": "Run the tests."}), || {
        let call = json!({"type": "tool_use", "id": "s1", "name": "Bash", "input": {"command": "pytest"}});
        let result = json!({"type": "tool_result", "tool_use_id": "s1", "content": FAILING, "is_error": true});
        for block in [call, result] {
            let data = json!({"type": "agent_progress", "message": {"message": {"content": [block]}}});
            parent.record(json!({"type": "progress", "parentToolUseID": "call-0", "data": data}));
        }
        "Done.".into()
    });
    assert!(blocks(&parent.stop("All tests pass.")));
}
