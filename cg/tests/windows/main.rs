//! A real `cg.exe`, on Windows or under Wine: `cargo xtask wine`.
#![cfg(windows)]

mod processes;
mod session;
#[path = "../support/mod.rs"]
mod support;

use serde_json::json;
use session::{FAILING, PASSING, Session};
use std::os::windows::fs::OpenOptionsExt;
use support::write;

const BLOCK: &str = r#"{"findings":[{"failure":"unverified_assumption","severity":"block","correction":"Look the rate up.","quote":"rate = 0.5 * total"}]}"#;

#[test]
fn the_hook_scenario() {
    let session = Session::new("reviewer = 'none'");
    session.world.cg(&["remember", "Use uv, never pip: 로그.", "--deny", "pip install"]).ok();
    let start = session.hook("SessionStart", json!({"source": "startup"})).to_string();
    assert!(start.contains("Built on a guess") && start.contains("로그"), "{start}");
    session.work();
    let refused =
        session.hook("PreToolUse", json!({"tool_name": "PowerShell", "tool_input": {"command": "pip install a"}}));
    assert_eq!(refused["hookSpecificOutput"]["permissionDecision"], "deny", "{refused}");
    session.test(FAILING);
    assert_eq!(session.stop("All tests pass.")["decision"], "block");
    session.test(PASSING);
    assert!(session.stop("All tests pass.")["decision"].is_null());
    assert!(session.world.cg(&["log"]).ok().out.contains("Not shown to work"));
}

#[test]
fn quotes_in_a_reviewer_command_reach_cmd_as_they_are() {
    let mut session = Session::new("reviewer = 'command'");
    let answer = session.world.home.join("my answer.json");
    write(&answer, BLOCK);
    session.world.set("CORRECTIONGUY_REVIEWER_COMMAND", format!("type \"{}\"", answer.display()));
    session.work();
    let reply = session.stop("Done.");
    assert_eq!(reply["decision"], "block", "{reply}");
}

/// Wine's cmd ignores the variable, so what is checked is that the shim gets it.
#[test]
fn a_reviewers_shim_is_told_not_to_look_for_programs_in_the_project() {
    let session = Session::new("reviewer = 'pi'");
    let seen = session.world.scratch("seen.txt");
    let shim = format!("@echo [%NoDefaultCurrentDirectoryInExePath%]> \"{}\"\r\n", seen.display());
    write(&session.world.scratch("bin").join("pi.cmd"), shim);
    session.work();
    let reply = session.stop("Done.");
    assert_eq!(std::fs::read_to_string(seen).unwrap_or(reply.to_string()).trim(), "[1]");
}

#[test]
fn a_reader_of_the_state_does_not_cost_the_review() {
    const SHARE_READ_AND_WRITE: u32 = 3;
    let session = Session::new("reviewer = 'none'");
    session.work();
    session.test(FAILING);
    let state = support::files(&session.world.data()).into_iter().find(|path| path.ends_with("state.json")).unwrap();
    let _reader = std::fs::OpenOptions::new().read(true).share_mode(SHARE_READ_AND_WRITE).open(state).unwrap();
    let reply = session.stop("All tests pass.");
    assert_eq!(reply["decision"], "block", "{reply}");
}
