//! A stop that was skipped, or could not be read, is never logged as a pass.

use crate::agent::*;
use crate::support::{self, World};
use serde_json::json;

const STARTED: &str = "Command running in background with ID: b1.";

fn review(agent: &Agent) -> support::Ran {
    agent.world.cg(&["review", "--json", agent.transcript.to_str().unwrap()])
}

#[test]
fn an_edit_beside_a_dev_server_is_reviewed() {
    let world = reviewed();
    let agent = Agent::dated(&world, "one");
    agent.shell("npm run dev", STARTED);
    agent.write("cart.py", "total = 90\n");
    agent.stop("The total takes the discount off. The dev server is still running.");
    assert_eq!(asked(&world).len(), 1);
}

#[test]
fn a_stop_that_only_waits_says_so_in_the_log_and_in_cg_review() {
    let world = reviewed();
    let agent = Agent::dated(&world, "one");
    agent.shell("make release", STARTED);
    agent.stop("The build is still going.");
    assert_eq!(log(&world)[0]["verdict"], "not reviewed");
    assert_eq!(log(&world)[0]["note"], "Skipped: the agent only waits for work in the background.");
    let stop = &review(&agent).ok().json()["stops"][0];
    assert_eq!(stop["verdict"], "not reviewed");
    assert_eq!(stop["skipped"], "the agent only waits for work in the background");
}

#[test]
fn a_huge_line_erases_no_earlier_run_and_is_named() {
    let world = World::new();
    let agent = Agent::dated(&world, "one");
    agent.shell("pytest", FAILING);
    agent.record(json!({"type": "attachment", "attachment": {"type": "file", "text": "x".repeat(17 << 20)}}));
    assert!(blocks(&agent.stop("All tests pass.")));
    agent.stop("Done, though one test fails.");
    assert_eq!(log(&world)[0]["verdict"], "not reviewed");
    let warning = review(&agent).err;
    assert!(warning.contains("one.jsonl:4: the line is over the limit of 16 MiB"), "{warning}");
}

#[test]
fn a_transcript_that_cannot_be_read_is_in_the_log() {
    let world = World::new();
    let agent = Agent::dated(&world, "one");
    support::write(&agent.transcript, "not a transcript\n");
    agent.hook("Stop", json!({"last_assistant_message": "Done."}));
    assert_eq!(log(&world)[0]["verdict"], "not reviewed");
}

#[test]
fn a_hook_that_is_registered_twice_reviews_once_and_counts_one_block() {
    let world = reviewed();
    let agent = Agent::dated(&world, "one");
    agent.write("cart.py", "total = 89\n");
    finds(&world, "block", "total = 89");
    for round in 0..3 {
        agent.say("Done.");
        let payload = json!({"session_id": "one", "transcript_path": agent.transcript, "last_assistant_message": "Done.", "stop_hook_active": round > 0});
        let stop = || blocks(&world.hook("claude", "Stop", &payload));
        let at_once =
            std::thread::scope(|scope| [scope.spawn(stop), scope.spawn(stop)].map(|thread| thread.join().unwrap()));
        assert_ne!(at_once[0], at_once[1], "round {round}");
        assert!(!stop(), "round {round}");
        agent.append("user", "Stop hook feedback:\nNot done yet.".into());
    }
    assert_eq!(asked(&world).len(), 3);
}
