//! Whatever goes wrong, a hook exits 0, prints its host's reply or nothing, and harms nothing.

use crate::agent::*;
use crate::support::{self, World};
use serde_json::{Value, json};
use std::io::Write;
use std::process::Stdio;

#[test]
fn bad_input_and_wrong_arguments_exit_zero_and_block_nothing() {
    let world = World::new();
    let nested = format!("{{\"tool_input\":{}", "[".repeat(100_000));
    let wrong = json!({"session_id": 7, "sessionId": [], "cwd": {}, "transcript_path": "/dev/zero", "prompt": null, "tool_calls": [1], "last_assistant_message": 3}).to_string();
    let inputs: [&[u8]; 8] = [b"", b"{", b"null", b"[]", b"{}", b"\xff\xfe\x00", nested.as_bytes(), wrong.as_bytes()];
    let events = &[
        "claude:SessionStart", "claude:UserPromptSubmit", "claude:PostToolBatch", "claude:Stop", "codex:PostToolUse",
        "codex:Stop", "cursor:stop", "cursor:afterFileEdit", "pi:input", "pi:turn_end", "copilot:agentStop",
    ];
    for ((host, event), input) in
        events.iter().filter_map(|pair| pair.split_once(':')).flat_map(|pair| inputs.map(|input| (pair, input)))
    {
        let ran = world.cg_in(&world.project, &["hook", host, event], input).ok();
        if !ran.out.is_empty() {
            assert!(ran.json().is_object(), "{host} {event}: {}", ran.out);
            assert!(!ran.out.contains("\"block\""), "{host} {event}: {}", ran.out);
            assert!(!ran.out.contains("followup"), "{host} {event}: {}", ran.out);
        }
    }
    for args in [
        &["hook"][..],
        &["hook", "claude"],
        &["hook", "emacs", "Stop"],
        &["hook", "claude", "Future"],
        &["hook", "--json", "-x", "y"],
    ] {
        assert_eq!(world.cg_in(&world.project, args, b"{}").ok().out, "");
    }
    let huge = format!("{{\"prompt\":\"{}\"}}", "x".repeat(65 << 20));
    world.cg_in(&world.project, &["hook", "claude", "UserPromptSubmit"], huge.as_bytes()).ok();
    let doctor = world.cg(&["doctor"]);
    assert_eq!(doctor.code, 1, "{}", doctor.out);
    assert!(doctor.out.contains("over the limit of 64 MiB"), "{}", doctor.out);
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn a_session_id_is_never_a_path_and_a_home_may_have_any_name() {
    let mut world = World::new();
    let home = world.scratch("hôme 한\\ it's");
    world.set("CORRECTIONGUY_HOME", home.display());
    let mut agent = Agent::new(&world, "one");
    agent.id = "../../../escaped".into();
    agent.prompt(REQUEST);
    agent.shell("pytest", FAILING);
    assert!(blocks(&agent.stop("All tests pass.")));
    assert!(!support::files(&home.join("sessions")).is_empty());
    assert!(support::files(world.dir.path()).iter().all(|path| !path.to_string_lossy().contains("escaped")));
}

#[test]
fn with_nowhere_to_write_the_prelude_still_comes_and_nothing_can_loop() {
    let mut world = World::new();
    // Permissions do not stop root, but a file where a folder should be stops anyone.
    support::write(&world.scratch("file"), "");
    let unusable = world.scratch("file/home");
    world.set("CORRECTIONGUY_HOME", unusable.display());
    let agent = Agent::new(&world, "one");
    assert!(context(&agent.start("startup")).contains("Changed the wrong place"));
    agent.prompt(REQUEST);
    assert_eq!(agent.shell("pytest", FAILING), Value::Null);
    let reply = agent.stop("All tests pass.");
    assert!(!blocks(&reply), "{reply}");
    assert!(notice(&reply).contains("not reviewed"), "{reply}");
    assert!(notice(&reply).contains("cannot write"), "{reply}");
}

#[test]
fn a_full_disk_keeps_the_state_that_was_there() {
    let world = World::new();
    let agent = Agent::at_work(&world);
    agent.shell("pytest", FAILING);
    assert!(blocks(&agent.stop("All tests pass.")));
    let mut limited = world.command("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" hook claude Stop", support::CG]);
    let payload =
        json!({"session_id": "one", "transcript_path": agent.transcript, "last_assistant_message": "Tests pass."});
    let reply = support::run(limited, payload.to_string().as_bytes()).ok().json();
    assert!(!blocks(&reply), "{reply}");
    assert!(notice(&reply).contains("not reviewed"), "{reply}");
    assert_eq!((0..3).map(|_| blocks(&agent.stop("Tests pass."))).collect::<Vec<_>>(), [true, true, false]);
}

#[test]
fn parallel_hooks_and_kills_lose_no_count() {
    let mut world = World::new();
    world.set("CORRECTIONGUY_MAX_BLOCKS", 10);
    let agent = Agent::at_work(&world);
    agent.shell("pytest", FAILING);
    let payload =
        |message| json!({"session_id": "one", "transcript_path": agent.transcript, "last_assistant_message": message});
    let stop = || blocks(&world.hook("claude", "Stop", &payload("All tests pass.".to_owned())));
    let blocked = std::thread::scope(|scope| {
        Vec::from_iter((0..16).map(|_| scope.spawn(stop)))
            .into_iter()
            .map(|thread| usize::from(thread.join().unwrap()))
            .sum::<usize>()
    });
    assert_eq!(blocked, 10);
    for attempt in 0..40 {
        let mut child = world
            .command(support::CG)
            .args(["hook", "claude", "Stop"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(payload(format!("Try {attempt}: tests pass.")).to_string().as_bytes())
            .unwrap();
        std::thread::sleep(std::time::Duration::from_micros(attempt * 700));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert!(!stop(), "the count of blocks has survived");
    world.cg(&["log"]).ok();
}

#[test]
fn a_reviewer_fires_none_of_our_hooks() {
    let world = reviewed();
    let inner = world.scratch("inner");
    answer(
        &world,
        &format!(
            "echo '{{}}' | '{}' hook claude SessionStart > '{}'; echo '{{\"findings\":[]}}'",
            support::CG,
            inner.display()
        ),
    );
    assert_eq!(Agent::at_work(&world).stop("Done."), Value::Null);
    assert_eq!(std::fs::read_to_string(inner).unwrap(), "");
}

#[test]
fn old_sessions_are_pruned_and_the_log_is_capped() {
    let world = World::new();
    Agent::at_work(&world);
    let old = support::files(&world.data().join("sessions"));
    old.iter().for_each(|path| std::fs::File::open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap());
    Agent::new(&world, "two").start("startup");
    assert!(!old.is_empty());
    assert!(old.iter().all(|path| !path.exists()));
    let log = world.data().join("cg.log");
    support::write(&log, "x".repeat(600_000));
    (0..2).for_each(|_| drop(world.cg(&["hook", "claude", "PostToolBatch"])));
    assert!(log.metadata().unwrap().len() < 1000);
}
