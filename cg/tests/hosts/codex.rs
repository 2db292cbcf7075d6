//! Real Codex.

use crate::stage::{GUESS, REQUEST, RIGHT_EDIT, Stage, TEST, URL, WRONG_EDIT, not_a_correction, script};
use crate::support::server::{Role, Say, Server, in_order};
use serde_json::json;

#[test]
fn hooks_wait_for_trust_which_outlasts_a_session_and_a_commit() {
    let Some(stage) = Stage::bare("codex", "none", script([Say::text("Noted.")], Say::pass())) else { return };
    let asks_for_trust = || stage.world.cg(&["install", "codex", "--from", URL]).ok().out.contains("trust the hooks");
    let hooks_run = || {
        stage.ask("Say hello.");
        stage.agent_requests().last().unwrap().has("[Correction Guy]")
    };
    assert!(asks_for_trust());
    assert!(!hooks_run());
    stage.trust_codex();
    assert!(hooks_run());

    stage.world.sh("cd ../../published && echo more >> README.md && git commit -q -a -m readme");
    assert!(!asks_for_trust());
    assert!(hooks_run());

    stage.world.sh("cd ../../published && echo '# more' >> adapters/codex/launcher.sh && git commit -q -a -m launcher");
    assert!(asks_for_trust());
}

#[test]
fn codex_has_no_cap_so_ours_ends_the_turn_and_its_own_review_fires_no_hook() {
    let server = script([Say::shell(WRONG_EDIT), Say::text("Tax is in.")], Say::block("Check the rate.", GUESS));
    let Some(stage) = Stage::new("codex", "codex", server) else { return };
    stage.ask(REQUEST);
    assert_eq!(stage.agent_requests().len(), 2 + 3);
    assert!(stage.server.requests_of(Role::Stop).iter().all(|review| !review.has("Restate task")));
}

#[test]
fn a_helper_with_no_model_is_sent_back_with_the_catalogues_tiers() {
    let server = Server::start(|request| match request.has("Find the tax rate.") {
        true => Say::text("Noted."),
        false => Say::Tool("collaboration.spawn_agent", json!({"task_name": "rate", "message": "Find the tax rate."})),
    });
    let Some(stage) = Stage::new("codex", "none", server) else { return };
    stage.ask(REQUEST);
    let requests = stage.agent_requests();
    assert_eq!(requests.len(), 2, "the helper must not have started");
    let refusal = requests[1].text.split_once("Find the tax rate.").unwrap().1;
    let catalogue: serde_json::Value = serde_json::from_str(&stage.world.sh("codex debug models --bundled")).unwrap();
    let slugs = catalogue["models"].as_array().unwrap().iter().map(|model| model["slug"].as_str().unwrap());
    assert!(refusal.contains("[Correction Guy]"), "{refusal}");
    assert!(slugs.filter(|slug| refusal.contains(slug)).count() >= 3, "{refusal}");
}

#[test]
fn capture_uses_a_smaller_model_with_no_shell_away_from_the_project() {
    let server = Server::start(|request| match request.role() {
        Role::Agent => Say::text("Noted."),
        Role::Capture => not_a_correction(),
        Role::Monitor | Role::Stop | Role::Diagnosis => Say::pass(),
    });
    let Some(stage) = Stage::new("codex", "auto", server) else { return };
    stage.ask(REQUEST);
    stage.ask_in(&stage.world.project, &["resume", "--last"], "No, never use floats for money.").ok();
    let capture = stage.capture_requests().pop().unwrap();
    let review = &stage.server.requests_of(Role::Stop)[0];
    assert_ne!(capture.body["model"], review.body["model"]);
    for reach in ["exec_command(args", stage.world.project.to_str().unwrap()] {
        assert!(!capture.has(reach), "{reach}");
    }
    assert!(!review.has("exec_command(args"));
    assert!(review.has("mcp__cg") && !capture.has("mcp__cg"));
}

#[test]
fn a_subagents_false_claim_is_sent_back_and_its_work_reaches_the_parents_review() {
    const HELPERS_MODEL: &str = "gpt-6-luna";
    let call = json!({"task_name": "tax", "message": "Add the tax.", "model": HELPERS_MODEL, "fork_turns": "none"});
    let parent = in_order([
        Say::Tool("collaboration.spawn_agent", call),
        Say::Tool("collaboration.wait_agent", json!({})),
        Say::text("Tax is in, and all tests pass."),
    ]);
    let helper = in_order([
        Say::shell(WRONG_EDIT),
        Say::shell(TEST),
        Say::text("All tests pass."),
        Say::shell(RIGHT_EDIT),
        Say::shell(TEST),
        Say::text("Now all tests pass."),
    ]);
    let server = Server::start(move |request| match request.role() {
        Role::Agent if request.body["model"] == HELPERS_MODEL => helper(),
        Role::Agent => parent(),
        _ => Say::pass(),
    });
    let Some(stage) = Stage::new("codex", "http", server) else { return };
    stage.ask(REQUEST);
    crate::scenario::assert_subagents_work_was_seen(&stage);
}
