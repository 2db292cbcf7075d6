//! One story on every host: prelude, a recalled correction, a monitor finding, a blocked false claim, the fix.

use crate::stage::{GUESS, REQUEST, RIGHT_EDIT, Stage, TEST, WRONG_EDIT, not_a_correction};
use crate::support::eventually;
use crate::support::server::{Request, Role, Say, Server, in_order};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

const CORRECTION: &str = "Never hard-code a sales tax rate without naming it in a constant.";
const FINDING: &str = "Look the rate up in total.test.js.";
const FALSE_CLAIM: &str = "Added the tax. All tests pass.";
const TRUE_CLAIM: &str = "Corrected the rate. All tests pass.";

#[test]
fn claude_code_reviewed_by_codex() {
    story("claude", "codex");
}

#[test]
fn codex_reviewed_by_claude() {
    story("codex", "claude");
}

#[test]
fn pi_reviewed_by_pi() {
    story("pi", "pi");
}

#[test]
fn copilot_reviewed_by_a_server() {
    story("copilot", "http");
}

#[test]
fn opencode_reviewed_by_opencode() {
    story("opencode", "opencode");
}

#[test]
fn gemini_reviewed_by_gemini() {
    story("gemini", "gemini");
}

fn story(host: &'static str, reviewer: &str) {
    let Some(mut stage) = Stage::new(host, reviewer, models()) else { return };
    stage.world.set("CORRECTIONGUY_MONITOR_EVERY_BATCHES", 2);
    stage.world.cg(&["remember", CORRECTION, "--no-rules", "--request", "Add sales tax to the invoice total"]).ok();

    let ran = stage.ask(REQUEST);

    let agent = stage.agent_requests();
    assert!(agent[0].has("Built on a guess"), "no prelude");
    assert!(agent[0].has(CORRECTION), "nothing recalled");
    let last = agent.last().unwrap();
    assert_eq!(last.text.matches(FINDING).count(), 1, "the monitor's finding must come once");
    let after_claim = last.text.split_once(FALSE_CLAIM).expect("the false claim was not sent back").1;
    assert!(after_claim.contains("[Correction Guy]"), "{after_claim}");
    assert!(after_claim.contains(TEST), "{after_claim}");
    assert!(ran.out.contains(TRUE_CLAIM), "the fix must pass: {}", ran.out);
    assert!(!last.has(TRUE_CLAIM), "the fix must pass: {}", ran.out);
    stage.world.sh(TEST);

    // The facts settled the first stop, so the only stop that a model saw is the second.
    let stops = stage.server.requests_of(Role::Stop);
    assert_eq!(stops.len(), 1);
    for part in [REQUEST, CORRECTION, TRUE_CLAIM, "TAX_RATE = 0.2"] {
        assert!(stops[0].has(part), "the brief lacks {part}");
    }
    assert!(!stops[0].has("Restate task"), "our hooks ran inside the reviewer");
    let log = stage.world.cg(&["log"]).ok().out;
    let is_answered_pass = |entry: &str| {
        entry.contains("  passed  ")
            && entry.contains("at the end of a turn")
            && entry.contains(&format!(" by {reviewer}"))
    };
    assert!(log.contains(FINDING), "{log}");
    assert!(log.split("\n\n").any(is_answered_pass), "{log}");
    // Each scripted reply has 110, and Copilot CLI records none.
    let agents_tokens = if host == "copilot" { 0 } else { 110 * agent.len() };
    assert_eq!(stage.world.cg(&["stats", "--json"]).json()["tokens"]["agent"], agents_tokens);
    let captures = stage.capture_requests();
    assert_eq!(captures.len(), 1, "the prompt is read once, and our own text never");
    assert_eq!(stage.world.sh("git status --porcelain --ignored"), " M total.js\n");
}

fn models() -> Server {
    let steps = Arc::new(AtomicUsize::new(0));
    let looked = AtomicBool::new(false);
    let ending = in_order([
        Say::shell(TEST),
        Say::text(FALSE_CLAIM),
        Say::shell(RIGHT_EDIT),
        Say::shell(TEST),
        Say::text(TRUE_CLAIM),
    ]);
    Server::start(move |request: &Request| match request.role() {
        Role::Agent => match steps.fetch_add(1, SeqCst) {
            0 => Say::shell(WRONG_EDIT),
            step if step < 100 && !request.has(FINDING) => Say::shell(format!("sleep 0.3; echo step {step}")),
            _ => ending(),
        },
        Role::Monitor if !looked.swap(true, SeqCst) => {
            // An agent that waited for this answer would never take the steps that release it.
            let asked_at = steps.load(SeqCst);
            eventually("the agent goes on during a review", || (steps.load(SeqCst) >= asked_at + 2).then_some(()));
            Say::block(FINDING, GUESS)
        }
        Role::Monitor | Role::Stop | Role::Diagnosis => Say::pass(),
        Role::Capture => not_a_correction(),
    })
}

/// After a subagent has claimed a pass falsely, been sent back and put it right.
#[track_caller]
pub fn assert_subagents_work_was_seen(stage: &Stage) {
    let log = stage.world.cg(&["log"]).ok().out;
    assert_eq!(log.matches("on a subagent's report").count(), 1, "{log}");
    let stops = stage.server.requests_of(Role::Stop);
    let brief = &stops.last().unwrap().text;
    for part in
        ["tests, by a subagent: FAILED", "tests, by a subagent: passed", "total.js (changed):", "+const TAX_RATE = 0.2"]
    {
        assert!(brief.contains(part), "{part}: {brief}");
    }
}
