//! A fix that has failed, on the real hosts.

use crate::stage::{REQUEST, RIGHT_EDIT, Stage, TEST, WRONG_EDIT, not_a_correction};
use crate::support::eventually;
use crate::support::server::{Request, Role, Say, Server, in_order};
use serde_json::json;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const REPORT: &str = "Still broken: 100 now comes to 150.";
const CAUSE: &str = "The rate is a guess, and total.test.js expects a fifth.";

fn diagnosis() -> Say {
    Say::text(json!({"cause": CAUSE, "fix": "Use 0.2.", "experiment": "Run the test.", "confidence": "high"}))
}

#[test]
fn claude_code_is_given_codexs_diagnosis_once() {
    retry("claude", "codex", &["--continue"]);
}

#[test]
fn codex_is_given_claudes_diagnosis_once() {
    retry("codex", "claude", &["resume", "--last"]);
}

fn retry(host: &'static str, reviewer: &str, resume: &[&str]) {
    let steps = Arc::new(AtomicUsize::new(0));
    let first = in_order([Say::shell(WRONG_EDIT), Say::text("Tax is in: the rate was missing.")]);
    let ending = in_order([Say::shell(RIGHT_EDIT), Say::shell(TEST), Say::text("Corrected, and the test passes.")]);
    let server = Server::start(move |request: &Request| match request.role() {
        Role::Agent if !request.has(REPORT) => first(),
        Role::Agent if !request.has(CAUSE) && steps.fetch_add(1, SeqCst) < 100 => Say::shell("sleep 0.3; ls"),
        Role::Agent => ending(),
        Role::Capture if request.has(REPORT) => Say::text(json!({"is_correction": false, "reaction": "still_broken"})),
        Role::Capture => not_a_correction(),
        Role::Diagnosis => {
            // An agent that waited for this answer would never take the steps that release it.
            let asked_at = steps.load(SeqCst);
            eventually("the agent goes on beside the diagnosis", || (steps.load(SeqCst) >= asked_at + 2).then_some(()));
            diagnosis()
        }
        Role::Monitor | Role::Stop => Say::pass(),
    });
    let Some(mut stage) = Stage::new(host, reviewer, server) else { return };
    stage.world.set("CORRECTIONGUY_RUNS", "none").set("CORRECTIONGUY_MONITOR_EVERY_BATCHES", 0);
    stage.ask(REQUEST);
    stage.ask_in(&stage.world.project, resume, REPORT).ok();
    stage.world.settle();

    assert_eq!(stage.agent_requests().last().unwrap().text.matches(CAUSE).count(), 1);
    let [asked] = &stage.server.requests_of(Role::Diagnosis)[..] else { panic!("one diagnosis is due") };
    for part in [REQUEST, REPORT, "+const TAX_RATE = 0.5", "the rate was missing", "mcp__cg"] {
        assert!(asked.has(part), "the brief lacks {part}");
    }
    assert_eq!(asked.text.matches(REPORT).count(), 1);
    let stops = stage.server.requests_of(Role::Stop);
    assert_eq!(asked.body["model"], stops[0].body["model"]);
    assert!(
        stops.len() == 2 && stops[1].has(CAUSE) && stops[1].has("an earlier fix failed") && !stops[0].has("<cg:retry>")
    );
    assert!(stage.world.cg(&["log"]).ok().out.contains(CAUSE));
    assert_eq!(stage.world.cg(&["stats", "--json"]).json()["missed"], 1);
}

#[test]
fn the_command_asks_for_one_on_every_host() {
    const SYMPTOM: &str = "100 comes to 100, with no tax";
    for (host, command) in [
        ("claude", "/correctionguy"),
        ("codex", "$correctionguy:correctionguy"),
        ("pi", "/skill:correctionguy"),
        ("copilot", "/correctionguy"),
        ("opencode", "/correctionguy"),
        ("gemini", "/correctionguy"),
    ] {
        let server =
            Server::start(|request| if request.role() == Role::Diagnosis { diagnosis() } else { Say::text("Noted.") });
        let Some(stage) = Stage::new(host, "http", server) else { continue };
        stage.ask(&format!("{command} why {SYMPTOM}"));
        stage.world.settle();
        assert!(stage.agent_requests().iter().any(|request| request.has("is looking for the cause")), "{host}");
        let [asked] = &stage.server.requests_of(Role::Diagnosis)[..] else { panic!("{host}: one diagnosis is due") };
        assert_eq!(asked.text.matches(SYMPTOM).count(), 1, "{host}: {}", asked.text);
        assert!(stage.world.cg(&["log"]).ok().out.contains(CAUSE), "{host}");
        assert!(stage.server.requests_of(Role::Stop).is_empty(), "{host}");
    }
}
