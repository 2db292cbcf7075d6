//! Real Claude Code.

use crate::stage::{GUESS, REQUEST, RIGHT_EDIT, Stage, TEST, WRONG_EDIT, not_a_correction, script};
use crate::support::server::{Role, Say, Server, in_order};
use crate::support::{self, eventually};
use serde_json::json;

#[test]
fn a_reviewer_that_always_blocks_ends_at_our_cap() {
    // A tool call between two stops resets the host's own cap.
    let server = Server::start(|request| match request.role() {
        Role::Agent if request.text.matches("echo 'const").count() > request.text.matches("Tax is in.").count() => {
            Say::text("Tax is in.")
        }
        Role::Agent => Say::shell(WRONG_EDIT),
        _ => Say::block("Check the rate.", GUESS),
    });
    let Some(stage) = Stage::new("claude", "codex", server) else { return };
    let ran = stage.ask(REQUEST);
    assert_eq!(stage.agent_requests().len(), 8, "three blocks, then the agent may stop");
    assert!(ran.out.contains("/correctionguy pause"), "the user is told how to switch it off");
    assert!(!stage.agent_requests()[7].has("/correctionguy pause`"), "the agent is not");
}

#[test]
fn a_slow_block_is_not_lost_where_the_host_leaves_after_the_stop() {
    let line = json!({"type": "user", "message": {"role": "user", "content": REQUEST}});
    for (format, input) in [("text", REQUEST.to_owned()), ("stream-json", format!("{line}\n"))] {
        let next =
            in_order([Say::shell(WRONG_EDIT), Say::text("Tax is in."), Say::shell(RIGHT_EDIT), Say::text("Mended.")]);
        let server = Server::start(move |request| match request.role() {
            Role::Agent => next(),
            Role::Capture => not_a_correction(),
            _ if request.has("Mended.") => Say::pass(),
            _ => {
                std::thread::sleep(std::time::Duration::from_secs(3));
                Say::block("Check the rate.", GUESS)
            }
        });
        let Some(mut stage) = Stage::new("claude", "http", server) else { return };
        // As when a session in a terminal starts it.
        stage.world.set("CLAUDE_CODE_SESSION_ATTENDED", 1);
        let mut command = stage.world.command("claude");
        command
            .args("-p --allowedTools Bash --output-format stream-json --verbose --input-format".split(' '))
            .arg(format);
        let ran = support::run(command, input.as_bytes()).ok();
        assert!(ran.out.contains("Mended."), "{format}: {}", ran.out);
        let agent = stage.agent_requests();
        assert!(agent.len() == 4 && agent[2].has("Check the rate."), "{format}");
        stage.world.sh(TEST);
    }
}

#[test]
fn an_invented_quote_blocks_nothing() {
    let server =
        script([Say::shell(WRONG_EDIT), Say::text("Tax is in.")], Say::block("Restore it.", "drop table orders"));
    let Some(stage) = Stage::new("claude", "codex", server) else { return };
    stage.ask(REQUEST);
    assert_eq!((stage.agent_requests().len(), stage.server.requests_of(Role::Stop).len()), (2, 1));
    assert!(stage.world.cg(&["log"]).ok().out.contains("Restore it."));
}

#[test]
fn a_failed_review_is_told_to_the_user_and_forces_no_turn() {
    let server =
        script([Say::shell(WRONG_EDIT), Say::text("Tax is in.")], Say::error(401, "invalid_api_key", "bad key"));
    let Some(stage) = Stage::new("claude", "codex", server) else { return };
    let ran = stage.ask(REQUEST);
    assert_eq!(stage.agent_requests().len(), 2);
    assert!(ran.out.contains("codex login"), "{}", ran.out);
}

#[test]
fn a_typed_correction_comes_back_in_this_project_only() {
    const TYPED: &str = "No, never round the sales tax with floats, use whole cents for the total.";
    let server = Server::start(|request| match request.role() {
        Role::Capture if request.has(TYPED) => {
            let situations = ["adding sales tax to a total", "rounding money"];
            Say::text(json!({"is_correction": true, "lasting": true, "situations": situations, "reverses": null}))
        }
        Role::Capture => not_a_correction(),
        Role::Agent if request.has("Go ahead.") && !request.has(GUESS) => Say::shell(WRONG_EDIT),
        Role::Agent => Say::text("Noted."),
        Role::Monitor | Role::Stop | Role::Diagnosis => Say::pass(),
    });
    let Some(stage) = Stage::new("claude", "auto", server) else { return };
    let world = &stage.world;
    stage.ask(REQUEST);
    stage.ask_in(&world.project, &["--continue"], TYPED).ok();
    eventually("the correction is saved", || world.cg(&["list"]).out.contains(TYPED).then_some(()));
    let capture = &stage.capture_requests()[0];
    assert!(capture.body["model"].as_str().unwrap().contains("haiku"));
    assert_eq!(capture.tools(), ["StructuredOutput"]);

    world.sh("mkdir src ../other && git worktree add -q ../branch && git init -q ../other");
    for (folder, shown) in [("shop/src", true), ("branch", true), ("other", false)] {
        stage.ask_in(&world.home.join(folder), &[], REQUEST).ok();
        assert_eq!(stage.agent_requests().last().unwrap().has(TYPED), shown, "{folder}");
    }
    stage.ask(&format!("{REQUEST} Go ahead."));
    let brief = stage.server.requests_of(Role::Stop).pop().unwrap();
    assert!(brief.has(GUESS));
    assert!(brief.has(TYPED));
}

#[test]
fn a_helper_with_no_model_is_sent_back_once() {
    let call = json!({"description": "Find the rate", "prompt": "Find the tax rate.", "run_in_background": false});
    let steps = [Say::Tool("Agent", call.clone()), Say::Tool("Agent", call), Say::text("It is a fifth.")];
    let Some(stage) = Stage::new("claude", "none", script(steps, Say::pass())) else { return };
    stage.ask(REQUEST);
    let requests = stage.agent_requests();
    let from_helper: Vec<_> =
        requests.iter().map(|request| request.header("x-claude-code-agent-id").is_some()).collect();
    assert_eq!(from_helper, [false, false, true, false]);
    let refusal = requests[1].text.split_once("Find the tax rate.").unwrap().1;
    assert!(["[Correction Guy]", "haiku", "sonnet", "opus"].iter().all(|word| refusal.contains(word)), "{refusal}");
}

#[test]
fn pause_and_resume_work_with_no_cg_on_the_path() {
    let server = Server::start(|request| match request.role() {
        Role::Agent if request.has(REQUEST) && !request.has(GUESS) => Say::shell(WRONG_EDIT),
        Role::Agent => Say::text("Tax is in."),
        _ => Say::pass(),
    });
    let Some(stage) = Stage::new("claude", "http", server) else { return };
    assert_eq!(stage.world.sh("command -v cg || true"), "");
    let reviews = || stage.server.requests_of(Role::Stop).len();

    assert!(stage.ask("/correctionguy pause").out.to_lowercase().contains("paused"));
    assert!(stage.ask(REQUEST).out.to_lowercase().contains("paused"), "a new session must show the pause");
    assert_eq!(reviews(), 0);

    stage.ask("/correctionguy:correctionguy resume");
    stage.world.sh("git checkout -q .");
    stage.ask(REQUEST);
    assert_eq!(reviews(), 1);
}

#[test]
fn a_plugin_whose_launcher_is_gone_stops_nothing() {
    let server = script([Say::shell(WRONG_EDIT), Say::text("Tax is in.")], Say::pass());
    let Some(stage) = Stage::new("claude", "none", server) else { return };
    stage.world.sh("rm ~/.claude/plugins/cache/correctionguy/correctionguy/*/adapters/launcher.sh");
    assert!(stage.ask(REQUEST).out.contains("Tax is in."));
    assert_eq!(stage.agent_requests().len(), 2);
}

#[test]
fn a_subagents_false_claim_is_sent_back_and_its_work_reaches_the_parents_review() {
    let call =
        json!({"description": "Add tax", "prompt": "Add the tax.", "model": "haiku", "run_in_background": false});
    let of_helper = [
        Say::shell(WRONG_EDIT),
        Say::shell(TEST),
        Say::text("All tests pass."),
        Say::shell(RIGHT_EDIT),
        Say::shell(TEST),
        Say::text("All tests pass."),
    ];
    let parent = in_order([Say::Tool("Agent", call), Say::text("Tax is in, and all tests pass.")]);
    let helper = in_order(of_helper);
    let server = Server::start(move |request| match request.role() {
        Role::Agent if request.header("x-claude-code-agent-id").is_some() => helper(),
        Role::Agent => parent(),
        _ => Say::pass(),
    });
    let Some(stage) = Stage::new("claude", "http", server) else { return };
    support::write(&stage.world.project.join("CLAUDE.md"), "See @STYLE");
    support::write(&stage.world.project.join("STYLE"), "Name each rate.");
    stage.ask(REQUEST);
    crate::scenario::assert_subagents_work_was_seen(&stage);
    assert!(stage.server.requests_of(Role::Stop)[0].has("STYLE\n  Name each rate."));
}

#[test]
fn a_test_that_the_agent_broke_and_never_ran_sends_it_back_with_no_model() {
    let fix = "echo 'exports.total = (net) => net * 6 / 5;' > total.js";
    let server = script([Say::shell(WRONG_EDIT), Say::text("Done."), Say::shell(fix), Say::text("Done.")], Say::pass());
    let Some(stage) = Stage::new("claude", "none", server) else { return };
    let Some(()) = support::programs::add_sandbox(&stage.world) else { return };
    stage.world.sh(&format!(
        "{RIGHT_EDIT}; echo 'checks = [\"{TEST}\"]' > .correctionguy.toml; git add .; git commit -qm tax"
    ));
    stage.ask(REQUEST);
    let requests = stage.agent_requests();
    assert_eq!(requests.len(), 4);
    assert!(requests[2].has("150 == 120"));
    let log = stage.world.cg(&["log", "--json"]).json();
    assert_eq!([&log["reviews"][0]["verdict"], &log["reviews"][0]["reviewer"]], ["pass", "checks"]);
    assert_eq!(
        stage.world.sh("git status --porcelain --ignored; cat total.js"),
        " M total.js\nexports.total = (net) => net * 6 / 5;\n"
    );
}
