//! What holds for every reviewer that is a program.

use crate::support::programs::world_with;
use crate::support::server::{Say, Server};
use crate::support::{CG, World, eventually};
use crate::{PASS, assert_fails, review, stop_payload};
use serde_json::json;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

/// Ignores SIGTERM, and starts a child in a process group of its own and one that is orphaned at once.
const STUBBORN: &str = r#"[ "$1" = debug ] && exit
trap '' TERM HUP
bash -c 'set -m; sleep 600 & echo $! >> ~/pids; wait' &
(sleep 600 & echo $! >> ~/pids)
echo $$ >> ~/pids
wait"#;

fn pids(world: &World) -> Vec<String> {
    std::fs::read_to_string(world.home.join("pids")).unwrap_or_default().lines().map(str::to_owned).collect()
}

fn all_gone(world: &World) -> bool {
    let states = world.sh(&format!("ps -o stat= -p {} || true", pids(world).join(",")));
    states.lines().all(|state| state.trim().starts_with('Z'))
}

#[test]
fn one_that_hangs_is_gone_with_its_children_and_leaves_time_for_the_next() {
    for reviewer in ["codex", "claude"] {
        let mut world = World::new();
        world.program(reviewer, STUBBORN);
        world.config("review_timeout = 3");
        assert_fails(&mut world, reviewer, "timed out");
        assert_eq!(pids(&world).len(), 6);
        eventually("the reviewer's tree ends", || all_gone(&world).then_some(()));
    }
}

#[test]
fn it_is_gone_too_when_the_host_kills_the_hook() {
    let mut world = World::new();
    world.program("claude", STUBBORN);
    // Far beyond what `eventually` waits, so the deadline cannot be what ends it.
    world.set("CORRECTIONGUY_REVIEW_TIMEOUT", 280);
    let mut command = world.command(CG);
    let mut hook = command.args(["hook", "claude", "Stop"]).stdin(Stdio::piped()).process_group(0).spawn().unwrap();
    write!(hook.stdin.take().unwrap(), "{}", stop_payload(&world)).unwrap();
    eventually("the reviewer starts", || (pids(&world).len() == 3).then_some(()));
    assert!(!all_gone(&world));
    world.sh(&format!("kill -9 -{}", hook.id()));
    hook.wait().unwrap();
    eventually("the reviewer's tree ends", || all_gone(&world).then_some(()));
}

#[test]
fn an_answer_counts_although_a_child_still_holds_the_pipe() {
    let mut world = World::new();
    world.set("CORRECTIONGUY_REVIEWER_COMMAND", format!("sleep 600 & echo $! > ~/pids; {PASS}"));
    review(&world, "command").ok();
    eventually("the child ends", || all_gone(&world).then_some(()));
}

#[test]
fn it_gets_the_environment_less_the_hosts_tokens() {
    let mut world = World::new();
    let hosts =
        ["CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_MESSAGING_SOCKET", "CURSOR_API_KEY", "COPILOT_GITHUB_TOKEN"];
    for name in hosts {
        world.set(name, "the-hosts-own");
    }
    world.set("PROVIDER_KEY", "mine").set("CORRECTIONGUY_REVIEWER_COMMAND", format!("env > ~/env; {PASS}"));
    review(&world, "command").ok();
    let seen = world.sh("cat ~/env");
    assert!(seen.contains("PROVIDER_KEY=mine"), "{seen}");
    assert!(seen.contains("CORRECTIONGUY_NESTED=1"), "{seen}");
    assert!(!seen.contains("the-hosts-own"), "{seen}");
}

#[test]
fn when_all_fail_each_cause_is_named() {
    let mut world = World::new();
    world.set("CORRECTIONGUY_REVIEWER_COMMAND", "echo 'disk on fire' >&2; exit 3");
    let ran = review(&world, "codex,http,command");
    assert_eq!(ran.code, 2);
    for cause in ["`codex` is not on the PATH", "`base_url` is not set", "exit 3: disk on fire"] {
        assert!(ran.err.contains(cause), "{}", ran.err);
    }
}

#[test]
fn a_command_that_echoes_the_prompt_has_not_passed_it() {
    let mut world = World::new();
    world.set("CORRECTIONGUY_REVIEWER_COMMAND", "cat");
    let ran = review(&world, "command");
    assert_eq!(ran.code, 2, "{}{}", ran.out, ran.err);
    assert!(ran.err.contains("malformed"), "{}{}", ran.out, ran.err);
}

#[test]
fn auto_asks_the_agents_own_vendor_last_and_none_asks_nobody() {
    let world = World::new();
    for name in ["codex", "pi"] {
        world.program(name, &format!("[ $1 = debug ] || echo {name} >> ~/order; exit 1"));
    }
    world.program("claude", r#"echo claude >> ~/order; echo '{"structured_output":{"findings":[]}}'"#);
    assert_eq!(review(&world, "none").ok().json()["stops"][0]["reviewed_by"], json!(["facts"]));
    review(&world, "auto").ok();
    assert_eq!(world.sh("cat ~/order"), "codex\npi\nclaude\n");
}

#[test]
fn doctor_finds_a_missing_login_without_calling_a_model() {
    let server = Server::saying([Say::pass()]);
    let Some(mut world) = world_with(&["codex", "claude", "pi"], &server) else { return };
    world.config(&format!("reviewer = 'codex, claude, pi, http'\nbase_url = '{}/v1'", server.url));
    let cures = ["codex login", "claude auth login", "`base_url`"];
    let report = world.cg(&["doctor"]).out;
    assert!(report.contains(&server.url), "{report}");
    assert!(!cures.iter().any(|cure| report.contains(cure)), "{report}");

    world.env.retain(|(name, _)| name != "ANTHROPIC_API_KEY");
    world.sh("echo 'analytics.enabled = false' > ~/.codex/config.toml");
    world.config("reviewer = 'codex, claude, pi, http'");
    let report = world.cg(&["doctor"]).out;
    assert!(cures.iter().all(|cure| report.contains(cure)), "{report}");
    assert!(server.requests().is_empty());
}

#[test]
fn the_history_has_the_tokens_of_each_reviewer() {
    let server = Server::start(|_| Say::pass());
    for reviewer in ["codex", "claude", "pi", "http"] {
        let Some(world) = world_with(&["codex", "claude", "pi"], &server) else { return };
        world.config(&format!("reviewer = '{reviewer}'\nbase_url = '{}/v1'", server.url));
        assert!(world.hook("claude", "Stop", &stop_payload(&world)).to_string().contains("✓ "));
        let log = world.cg(&["log"]).out;
        assert!(log.contains(&format!("by {reviewer}")), "{log}");
        assert!(log.contains(" 110 tokens"), "{log}");
    }
}

#[test]
fn one_that_is_off_a_bare_path_is_found_where_its_installer_puts_it() {
    let world = World::new();
    world.program("claude", "exec its-runtime");
    world.program("its-runtime", r#"echo '{"structured_output":{"findings":[]}}'"#);
    world.sh("mkdir -p ~/.local/bin ~/.nvm/versions/node/v24/bin && mv ../../bin/claude ~/.local/bin");
    world.sh("mv ../../bin/its-runtime ~/.nvm/versions/node/v24/bin");
    assert_eq!(review(&world, "auto").ok().json()["stops"][0]["reviewed_by"], json!(["facts", "claude"]));
}

#[test]
fn only_a_stop_that_changed_files_gets_the_large_tier() {
    let mut world = World::new();
    world.config("[tiers.command]\nmiddle = 'daily'\nlarge = 'big'");
    world.set("CORRECTIONGUY_REVIEWER_COMMAND", format!("echo $CORRECTIONGUY_MODEL >> ~/models; {PASS}"));
    review(&world, "command").ok();
    let line =
        |role, text| json!({"type": role, "message": {"role": role, "content": [{"type": "text", "text": text}]}});
    let (question, answer) = (line("user", "Is the rate right?"), line("assistant", "It is."));
    world.sh(&format!("printf '%s\\n' '{question}' '{answer}' >> '{}'", crate::transcript(&world)));
    review(&world, "command").ok();
    assert_eq!(world.sh("cat ~/models"), "big\ndaily\n");
}
