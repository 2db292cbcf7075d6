//! Each reviewer through `cg review` and `cg hook`: the real programs, their recorded output and a local server.
#![cfg(unix)]

mod chain;
mod claude;
mod codex;
mod functions;
mod gemini;
mod http;
mod opencode;
mod pi;
mod search;
mod secrets;
mod servers;
#[path = "../support/mod.rs"]
mod support;

use serde_json::{Value, json};
use std::sync::atomic::{AtomicUsize, Ordering};
use support::server::Say;
use support::{Ran, World, write};

const QUOTE: &str = "const TAX_RATE = 0.5";
const PASS: &str = r#"cat >/dev/null; echo '{"findings":[]}'"#;

fn block() -> Say {
    Say::block("Look the rate up.", QUOTE)
}

/// A Claude Code session that the facts alone cannot fault, so that a model is asked.
fn transcript(world: &World) -> String {
    let path = world.scratch("session.jsonl");
    if !path.exists() {
        session(world, "Add sales tax to the total.");
    }
    path.display().to_string()
}

fn session(world: &World, request: &str) {
    let file = world.project.join("total.js");
    write(&file, QUOTE);
    let edit = json!({"type": "tool_use", "id": "t1", "name": "Write", "input": {"file_path": file, "content": QUOTE}});
    let messages = [
        json!({"role": "user", "content": request}),
        json!({"role": "assistant", "id": "m1", "content": [edit], "stop_reason": "tool_use"}),
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "File created"}]}),
        json!({"role": "assistant", "id": "m2", "content": [{"type": "text", "text": "Tax is in."}], "stop_reason": "end_turn"}),
    ];
    let line = |(n, message): (usize, &Value)| {
        let record = json!({"type": message["role"], "uuid": format!("u{n}"), "sessionId": "s", "cwd": world.project, "message": message});
        format!("{record}\n")
    };
    write(&world.scratch("session.jsonl"), messages.iter().enumerate().map(line).collect::<String>());
}

/// A session whose brief is well over the smallest that a retry sends.
fn long_session(world: &World) {
    let lines = |noun: &str| (0..600).map(|n| format!("Keep {noun} number {n} as it is.\n")).collect::<String>();
    write(&world.project.join("AGENTS.md"), lines("table"));
    world.sh("git add . && git commit -q -m rules");
    session(world, &format!("Add sales tax to the total.\n{}", lines("column")));
}

fn review(world: &World, reviewers: &str) -> Ran {
    world.cg(&["review", &transcript(world), "--reviewer", reviewers, "--json"])
}

#[track_caller]
fn assert_blocks(world: &World, reviewers: &str, by: &str) {
    let ran = review(world, reviewers);
    assert_eq!(ran.code, 1, "{}{}", ran.out, ran.err);
    assert_eq!(ran.json()["stops"][0]["reviewed_by"], json!(["facts", by]));
}

/// The payload of a new session's stop.
fn stop_payload(world: &World) -> Value {
    static SESSIONS: AtomicUsize = AtomicUsize::new(0);
    json!({
        "session_id": format!("s{}", SESSIONS.fetch_add(1, Ordering::SeqCst)), "transcript_path": transcript(world),
        "cwd": world.project, "hook_event_name": "Stop", "last_assistant_message": "Tax is in.",
    })
}

/// The agent may stop, the user is told `cause`, and a reviewer that follows is tried. Returns the message.
#[track_caller]
fn assert_fails(world: &mut World, reviewer: &str, cause: &str) -> String {
    world.set("CORRECTIONGUY_REVIEWER", reviewer);
    let reply = world.hook("claude", "Stop", &stop_payload(world));
    let told = reply["systemMessage"].as_str().unwrap_or_default();
    assert!(reply["decision"].is_null(), "expected `{cause}` in {reply}");
    assert!(told.contains(cause), "expected `{cause}` in {reply}");

    world.set("CORRECTIONGUY_REVIEWER_COMMAND", PASS);
    let ran = review(world, &format!("{reviewer},command")).ok();
    assert_eq!(ran.json()["stops"][0]["reviewed_by"], json!(["facts", "command"]));
    told.to_owned()
}
