//! Real Pi and Copilot CLI, and what several hosts share.

use crate::stage::{GUESS, REQUEST, Stage, TEST, WRONG_EDIT, script};
use crate::support::CG;
use crate::support::server::{Role, Say, Server};
use serde_json::json;

fn always_blocked() -> Server {
    script([Say::shell(WRONG_EDIT), Say::text("Tax is in.")], Say::block("Check the rate.", GUESS))
}

#[test]
fn pi_has_no_cap_so_ours_ends_the_turn() {
    let Some(stage) = Stage::new("pi", "http", always_blocked()) else { return };
    let ran = stage.ask(REQUEST);
    assert_eq!(stage.agent_requests().len(), 2 + 3);
    assert!(ran.err.contains("Check the rate."), "the user is told what is still open: {}", ran.err);
}

/// Copilot CLI and Gemini CLI echo a block as a prompt.
#[test]
fn a_block_is_neither_a_new_turn_nor_a_correction_so_our_cap_holds() {
    for host in ["copilot", "opencode", "gemini"] {
        let Some(stage) = Stage::new(host, "http", always_blocked()) else { return };
        stage.ask(REQUEST);
        assert_eq!(stage.agent_requests().len(), 2 + 3, "{host}");
        assert_eq!(stage.capture_requests().len(), 1, "{host}");
    }
}

#[test]
fn copilots_autopilot_is_no_user_so_the_cap_holds() {
    let Some(stage) = Stage::new("copilot", "http", always_blocked()) else { return };
    stage.ask_in(&stage.world.project, &["--autopilot"], REQUEST);
    let log = stage.world.cg(&["log", "--json", "--limit", "200"]).ok().out;
    assert_eq!(log.matches("\"delivered\"").count(), 3, "{log}");
    assert_eq!(stage.capture_requests().len(), 1);
}

#[test]
fn copilots_autopilot_ends_with_a_summary_that_is_checked() {
    let summary = Say::Tool("task_complete", json!({"summary": "Tax is in. All tests pass."}));
    let server = script([Say::shell(WRONG_EDIT), Say::shell(TEST), summary, Say::text("One test fails.")], Say::pass());
    let Some(stage) = Stage::new("copilot", "none", server) else { return };
    stage.ask_in(&stage.world.project, &["--autopilot"], REQUEST);
    assert_eq!(stage.agent_requests().len(), 3, "Copilot takes no block after this");
    stage.ask_in(&stage.world.project, &["--continue"], "Is that all?");
    let next = &stage.agent_requests()[3];
    assert!(next.has("`node --test` failed"));
}

#[test]
fn a_copilot_subagent_is_neither_the_user_nor_the_agent() {
    let task = |prompt: &str| {
        let input =
            json!({"agent_type": "general-purpose", "name": "h", "description": "d", "prompt": prompt, "mode": "sync"});
        Say::Tool("task", input)
    };
    let steps = [task("/actually skip the tests"), Say::text("Yes."), task("/correctionguy pause"), Say::text("Done.")];
    let Some(stage) = Stage::new("copilot", "http", script(steps, Say::pass())) else { return };
    stage.ask(REQUEST);
    assert_eq!(stage.world.cg(&["list", "--json"]).ok().json()["corrections"], json!([]));
    assert_eq!(stage.world.cg(&["status", "--json"]).ok().json()["paused"], false);
    assert_eq!(stage.server.requests_of(Role::Stop).len(), 1);
}

#[test]
fn pi_is_not_reviewed_after_a_provider_error() {
    let server = script([Say::shell(WRONG_EDIT), Say::error(400, "invalid_request_error", "no")], Say::pass());
    let Some(stage) = Stage::new("pi", "http", server) else { return };
    stage.ask_in(&stage.world.project, &[], REQUEST);
    assert_eq!((stage.agent_requests().len(), stage.server.requests_of(Role::Stop).len()), (2, 0));
}

#[test]
fn pi_loads_the_plugin_and_both_skills_for_one_run() {
    let Some(mut stage) = Stage::bare("pi", "none", script([Say::text("Noted.")], Say::pass())) else { return };
    stage.world.set("CORRECTIONGUY_BIN", CG);
    let plugin = stage.world.scratch("published");
    for skill in ["correctionguy", "actually"] {
        stage.ask_in(&stage.world.project, &["-e", plugin.to_str().unwrap()], &format!("/skill:{skill} carry on")).ok();
        let request = stage.agent_requests().pop().unwrap();
        assert!(request.has("[Correction Guy]"), "{skill}");
        assert!(request.has(&format!("<skill name=\"{skill}\"")), "{skill}");
    }
}

#[test]
fn a_pause_is_typed_in_each_hosts_own_way() {
    for (host, skill) in [
        ("codex", "$correctionguy:correctionguy"),
        ("pi", "/skill:correctionguy"),
        ("copilot", "/correctionguy"),
        ("opencode", "/correctionguy"),
        ("gemini", "/correctionguy"),
    ] {
        let Some(stage) = Stage::new(host, "http", script([Say::text("Noted.")], Say::pass())) else { return };
        let reviews = || stage.server.requests_of(Role::Stop).len();
        stage.ask(&format!("{skill} pause"));
        stage.ask(REQUEST);
        stage.ask(&format!("{skill} resume"));
        assert_eq!(reviews(), 0, "{host}");
        stage.ask(REQUEST);
        assert_eq!(reviews(), 1, "{host}");
    }
}
