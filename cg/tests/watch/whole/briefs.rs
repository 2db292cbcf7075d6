//! All that a model is sent.

use super::assert_snapshot;
use crate::agent::*;
use crate::support::{self, World};
use serde_json::json;

/// The instructions are the same in each brief, and the first snapshot holds them.
fn material(brief: &str) -> &str {
    &brief[brief.find("\n<cg:requests>").unwrap()..]
}

#[test]
fn a_monitors_look_a_stop_and_a_capture() {
    let mut world = reviewed();
    world.set("CORRECTIONGUY_MONITOR_EVERY_BATCHES", 8).set("CORRECTIONGUY_CAPTURE", "on");
    support::write(&world.project.join("CLAUDE.md"), "Amounts are whole cents. Read @notes.md first.\n");
    support::write(&world.project.join("notes.md"), "Shipping is free.\n");
    world.sh("echo 'total = 100' > cart.py; echo gone > old.py; git add .; git commit -qm files; echo x > draft.py");
    world.cg(&["remember", "A percentage discount is rounded to whole cents.", "--no-rules"]).ok();
    finds(&world, "nudge", "total = 89");
    let agent = Agent::at_work(&world);
    agent.call("Read", json!({"file_path": world.project.join("cart.py")}), "total = 100");
    agent.say("I will start with the total.");
    agent.write("cart.py", "total = 89\n");
    agent.sh("rm old.py; echo x > package-lock.json");
    agent.shell("git stash && pytest -q; git stash pop", FAILING);
    agent.shell("pytest -q --deselect tests/test_slow.py", FAILING);
    agent.shell("ruff check .", "All checks passed!");
    agent.call("Grep", json!({"pattern": "total"}), "cart.py:1");
    agent.call("Edit", json!({"file_path": "absent.py"}), "<tool_use_error>No such file</tool_use_error>");
    agent.settle();
    agent.shell("pytest -q -k discount", PASSING);
    agent.write("ship.py", "def cost():\n    raise NotImplementedError\n");
    support::write(&world.project.join("theirs.py"), "someone_else = 1\n");
    agent.stop("Done. All tests pass.");
    answer(&world, r#"echo '{"is_correction":false}'"#);
    agent.prompt("No, a percentage discount is always rounded down.");

    let [_first_prompt, monitor, stop, capture] = &asked(&world)[..] else { panic!("{:#?}", asked(&world)) };
    assert_snapshot(&world, "brief-monitor", monitor);
    assert_snapshot(&world, "brief-stop", stop);
    assert_snapshot(&world, "brief-capture", capture);
}

#[test]
fn each_hosts_recording() {
    let world = World::new();
    for (name, file) in [
        ("brief-claude", "claude/transcripts/user-turns.jsonl"),
        ("brief-claude-subagent", "claude/transcripts/subagent-stop-block.jsonl"),
        ("brief-codex", "codex/rollouts/false-done.jsonl"),
        ("brief-codex-compacted", "codex/rollouts/compact-steer-interrupt.jsonl"),
        ("brief-cursor", "cursor/transcript.jsonl"),
        ("brief-pi", "pi/blocked-branched-compacted.jsonl"),
        ("brief-copilot", "copilot/false-done.jsonl"),
    ] {
        let brief = world.cg(&["review", "--print-brief", fixture("hosts").join(file).to_str().unwrap()]).ok().out;
        assert_snapshot(&world, name, material(&brief));
    }
}
