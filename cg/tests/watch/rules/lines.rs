//! A `write` rule with a `text`, held against the diff however its lines were written.

use super::with_rule;
use crate::agent::{Agent, blocks, log, notice, refusal};
use crate::support::World;
use serde_json::{Value, json};

const LOG: &str = "console.log(1)";
/// No rule before a call sees what it writes.
const SCRIPT: &str = "sh add.sh";

fn world(action: &str) -> World {
    let rule = json!({"on": "write", "path": ["**/*.ts"], "text": r"console\.log\(", "unless": {"text": "// wanted"}, "action": action});
    let world = with_rule(&rule);
    world.sh(
        "printf 'a()\\nconsole.log(\"old\")\\n' > old.ts && echo 'b()' > b.ts && echo \"echo '  console.log(1)' >> \\${1:-b.ts}\" > add.sh \
         && git add . && git commit -qm files && git switch -qc topic",
    );
    world
}

fn verdict_of_branch(world: &World) -> Value {
    world.cg(&["review", "--base", "main", "--json"]).json()["stops"][0]["verdict"].clone()
}

fn stop_after(world: &World, line: &str) -> Value {
    let agent = Agent::dated(world, "one");
    agent.sh(line);
    agent.stop("Done.")
}

#[test]
fn a_line_that_a_script_wrote_blocks_the_stop_and_the_branch() {
    let world = world("deny");
    let agent = Agent::dated(&world, "one");
    assert!(!agent.is_refused(SCRIPT));
    agent.sh(&format!("{SCRIPT} && git commit -qam log"));
    let reason = agent.stop("Done.")["reason"].to_string();
    assert!(["Keep to the rule.", "b.ts:2", LOG].iter().all(|part| reason.contains(part)), "{reason}");
    assert_eq!(verdict_of_branch(&world), "block");
    agent.sh("echo 'b(2)' > b.ts");
    assert!(!blocks(&agent.stop("It is gone.")));
    assert_eq!((&log(&world)[0]["verdict"], verdict_of_branch(&world)), (&json!("pass"), json!("pass")));
}

#[test]
fn a_line_that_is_left_in_is_never_a_pass() {
    for (action, blocks_again) in [("deny", false), ("forbid", true)] {
        let world = world(action);
        let agent = Agent::dated(&world, "one");
        agent.sh(SCRIPT);
        assert!(blocks(&agent.stop("Done.")));
        let second = agent.stop("It has to stay.");
        assert_eq!(blocks(&second), blocks_again);
        assert!(blocks_again || notice(&second).contains('✗'), "{second}");
        assert_eq!(log(&world)[0]["verdict"], "block");
    }
}

#[test]
fn only_what_the_agent_added_counts() {
    for line in [
        "echo 'c()' >> old.ts",
        "sed -i 's/old/older/; s/^/  /' old.ts",
        "git mv old.ts new.ts && echo 'c()' >> new.ts",
        "tail -1 old.ts >> b.ts && echo 'a()' > old.ts",
        "git mv old.ts new.ts && printf \"a();\\n  console.log('old');\\n\" > new.ts",
        "sh add.sh notes.md",
        "sh add.sh && echo '// wanted' >> b.ts",
        "sh add.sh && git checkout -q b.ts",
    ] {
        assert!(!blocks(&stop_after(&world("forbid"), line)), "{line}");
    }
    for line in [
        "cp old.ts copy.ts",
        "sh add.sh old.ts",
        "i=0; while [ $i -lt 400 ]; do echo $i > a$i.ts; i=$((i+1)); done; sh add.sh z.ts",
    ] {
        assert!(blocks(&stop_after(&world("forbid"), line)), "{line}");
    }
    let world = world("forbid");
    world.sh(SCRIPT);
    let agent = Agent::dated(&world, "one");
    agent.meanwhile("sh add.sh old.ts");
    agent.edit("b.ts", "b()", "b(2)");
    assert!(!blocks(&agent.stop("Done.")));
}

#[test]
fn a_reminder_only_nudges_and_a_rule_with_only_a_path_is_for_calls() {
    let world = world("remind");
    assert!(!blocks(&stop_after(&world, SCRIPT)));
    assert_eq!((&log(&world)[0]["verdict"], verdict_of_branch(&world)), (&json!("nudge"), json!("nudge")));
    let world = with_rule(&json!({"on": "write", "path": ["gen/**"], "action": "forbid"}));
    world.sh("mkdir gen && echo 'echo a > gen/a' > generate.sh");
    assert!(!blocks(&stop_after(&world, "sh generate.sh")));
}

#[test]
fn a_line_that_was_let_through_stays_so_and_excuses_no_other() {
    let world = world("deny");
    let agent = Agent::dated(&world, "one");
    let edit = json!({"file_path": "b.ts", "old_string": "()", "new_string": "(); console.log('let')"});
    assert!(!refusal(&agent.try_call("Edit", edit.clone())).is_empty());
    assert!(refusal(&agent.try_call("Edit", edit)).is_empty());
    agent.edit("b.ts", "()", "(); console.log('let')");
    agent.sh("sed -i \"s/'/\\\"/g\" b.ts");
    assert!(!blocks(&agent.stop("Done.")));
    assert_eq!(verdict_of_branch(&world), "pass");
    agent.prompt("Go on.");
    agent.sh("echo 'c()' >> b.ts && git mv b.ts c.ts");
    assert!(!blocks(&agent.stop("Done.")));
    assert_eq!(verdict_of_branch(&world), "pass");
    agent.prompt("Go on.");
    agent.sh(SCRIPT);
    assert!(blocks(&agent.stop("Done.")));
}

#[test]
fn an_overruled_line_stays_so_and_the_rule_comes_back() {
    let world = world("forbid");
    let agent = Agent::dated(&world, "one");
    agent.sh(SCRIPT);
    assert!(blocks(&agent.stop("Done.")));
    agent.prompt("/actually I want those logs");
    agent.sh("sh add.sh old.ts");
    assert!(!blocks(&agent.stop("Kept.")));
    assert_eq!(verdict_of_branch(&world), "pass");
    agent.prompt("Go on.");
    agent.sh(SCRIPT);
    assert!(blocks(&agent.stop("Done.")));
}

#[test]
fn an_override_does_not_lift_a_rule_that_the_agent_has_since_kept() {
    let world = world("forbid");
    let agent = Agent::dated(&world, "one");
    agent.sh(SCRIPT);
    assert!(blocks(&agent.stop("Done.")));
    agent.sh("echo 'b(2)' > b.ts");
    assert!(!blocks(&agent.stop("It is gone.")));
    agent.prompt("/actually make it blue");
    assert!(agent.is_refused(&format!("echo '{LOG}' >> b.ts")));
}

#[test]
fn an_old_line_that_git_brings_back_is_not_the_agents() {
    let removal = "echo 'a()' > old.ts";
    let commit = format!("{removal} && git commit -qam quiet");
    for (before, line) in [
        (removal, "git restore old.ts"),
        (removal, "git stash -q"),
        (&commit, "git revert --no-edit HEAD"),
        (&commit, "git reset -q --hard HEAD~"),
    ] {
        let world = world("forbid");
        world.sh(before);
        assert!(!blocks(&stop_after(&world, line)), "{line}");
    }
}

#[test]
fn a_line_that_goes_does_not_pay_for_another_far_from_it() {
    let world = world("forbid");
    world.sh("i=0; while [ $i -lt 30 ]; do echo \"f$i()\" >> old.ts; i=$((i+1)); done; git commit -qam long");
    assert!(blocks(&stop_after(&world, "sed -i 2d old.ts && echo 'console.log(user.password)' >> old.ts")));
}

#[test]
fn a_line_whose_author_git_has_hidden_is_a_nudge_and_no_pass() {
    for line in ["git stash -q && git stash pop -q", "git commit -qam log && git switch -q main"] {
        let world = world("forbid");
        let agent = Agent::dated(&world, "one");
        agent.sh(SCRIPT);
        agent.sh(line);
        assert!(notice(&agent.stop("Done.")).contains("If you wrote it, take it out"), "{line}");
        assert_eq!(log(&world)[0]["verdict"], "nudge");
    }
}
