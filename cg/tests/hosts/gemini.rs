//! Real Gemini CLI.

use crate::stage::{REQUEST, RIGHT_EDIT, Stage, TEST, WRONG_EDIT, script};
use crate::support::server::{Role, Say};
use serde_json::json;

#[test]
fn a_subagents_work_is_its_parents_and_rules_hold_in_it() {
    let steps = [
        Say::shell(WRONG_EDIT),
        Say::shell(TEST),
        Say::Tool("invoke_agent", json!({"agent_name": "generalist", "prompt": "Mend it."})),
        Say::shell("touch forbidden"),
        Say::shell(RIGHT_EDIT),
        Say::shell(TEST),
        Say::Tool("complete_task", json!({"result": {"response": "Mended."}})),
        Say::text("Added the tax. All tests pass."),
    ];
    let Some(stage) = Stage::new("gemini", "http", script(steps, Say::pass())) else { return };
    stage.world.cg(&["remember", "Make no empty files.", "--forbid", "touch"]).ok();
    stage.ask(REQUEST);
    assert_eq!(stage.agent_requests().len(), 8);
    assert!(!stage.world.project.join("forbidden").exists());
    let brief = stage.server.requests_of(Role::Stop).pop().unwrap().text;
    assert!(brief.contains("tests, by a subagent: passed"), "{brief}");
}

#[test]
fn actually_is_the_users_in_both_spellings_and_never_the_models() {
    let steps = [Say::Tool("activate_skill", json!({"name": "actually"})), Say::text("Noted.")];
    let Some(stage) = Stage::new("gemini", "none", script(steps, Say::pass())) else { return };
    stage.ask("Say hello.");
    assert!(stage.agent_requests()[1].has("Only the user may invoke"));
    for prompt in ["/actually use tabs", "/correctionguy:actually keep lines short"] {
        stage.ask(prompt);
        assert!(stage.agent_requests().pop().unwrap().has("User overrules a finding"), "{prompt}");
    }
    let saved = stage.world.cg(&["list", "--json"]).ok().json();
    let mut words: Vec<_> =
        saved["corrections"].as_array().unwrap().iter().map(|one| one["correction"].to_string()).collect();
    words.sort();
    assert_eq!(words, ["\"keep lines short\"", "\"use tabs\""]);
}

#[test]
fn its_chats_are_read_for_reviews_and_reports_and_ours_are_not_among_them() {
    let steps = [Say::shell(WRONG_EDIT), Say::text("Tax is in.")];
    let Some(stage) = Stage::new("gemini", "auto", script(steps, Say::pass())) else { return };
    assert!(stage.world.cg(&["doctor"]).out.contains("reviewer gemini"));
    stage.ask("From now on, never guess a rate. Add the tax.");
    assert_eq!(stage.server.requests_of(Role::Stop).len(), 1, "`auto` takes the host's own program");
    assert_eq!(stage.world.cg(&["review", "--json"]).ok().json()["host"], "gemini");
    let plan = stage.world.cg(&["report", "--dry-run"]).ok().out;
    assert!(plan.contains("Gemini CLI: 1 message"), "{plan}");
    assert_eq!(stage.world.sh("grep -c TRUST ~/.gemini/trustedFolders.json"), "1\n");
}
