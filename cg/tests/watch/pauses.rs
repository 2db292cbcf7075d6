//! What is said and done during a pause is never sent or stored.

use crate::agent::*;
use crate::support::World;
use serde_json::json;

const PRIVATE: &str = "walrus";

fn works_in_private(agent: &Agent) {
    agent.prompt("Draft the walrus merger memo.");
    agent.write("memo.txt", "The walrus deal closes on Friday.\n");
    agent.sh("echo walrus terms > terms.txt; echo a walrus was here");
    agent.stop("The walrus memo is drafted.");
}

fn assert_private(world: &World, agent: &Agent) {
    agent.prompt("Now round the total.");
    agent.write("cart.py", "total = round(90)\n");
    agent.stop("It is rounded.");
    world.settle();
    let last = asked(world).into_iter().rfind(|prompt| prompt.contains("<cg:requests>")).unwrap();
    assert!(last.contains(REQUEST) && last.contains("Now round the total.") && last.contains("round(90)"), "{last}");
    assert!(last.contains("had reviews paused"), "{last}");
    let transcript = agent.transcript.to_str().unwrap();
    world.cg(&["report", "--yes"]);
    let printed = world.cg(&["review", transcript, "--every-stop", "--print-brief"]).ok().out;
    for text in asked(world).into_iter().chain([printed, world.stored_beside_snapshots()]) {
        assert_eq!(text.lines().find(|line| line.contains(PRIVATE)), None);
    }
}

#[test]
fn a_pause_from_a_terminal_or_a_prompt_hides_its_turns_whether_or_not_the_transcript_has_times() {
    for (is_dated, is_typed) in [(true, true), (true, false), (false, true), (false, false)] {
        let mut world = reviewed();
        world.set("CORRECTIONGUY_CAPTURE", "on");
        let agent = Agent { is_dated, ..Agent::new(&world, "one") };
        let switch = |verb: &str| match is_typed {
            true => drop((agent.prompt(&format!("/correctionguy {verb}")), agent.stop("Done as you said."))),
            false => drop(world.cg(&[verb]).ok()),
        };
        agent.start("startup");
        agent.prompt(REQUEST);
        agent.write("cart.py", "total = 90\n");
        agent.stop("Done.");
        switch("pause");
        works_in_private(&agent);
        assert!(!world.stored().contains(PRIVATE));
        switch("resume");
        assert_private(&world, &agent);
    }
}

#[test]
fn a_pause_that_runs_out_or_is_followed_by_another_still_hides_its_turns() {
    let world = reviewed();
    let agent = Agent::dated(&world, "one");
    world.cg(&["pause", "10m"]).ok();
    works_in_private(&agent);
    world.cg(&["pause", "1s"]).ok();
    world.sh("sleep 1.1");
    assert_private(&world, &agent);
}

#[test]
fn a_journal_takes_nothing_down_during_a_pause() {
    let world = reviewed();
    let hook = |event: &str, mut payload: serde_json::Value| {
        (payload["conversation_id"], payload["workspace_roots"]) = ("one".into(), json!([world.project]));
        (payload["hook_event_name"], payload["cursor_version"]) = (event.into(), "2".into());
        world.hook("cursor", event, &payload);
        world.settle();
    };
    let turn = |words: &str| {
        hook("beforeSubmitPrompt", json!({"prompt": format!("Write up the {words}."), "generation_id": words}));
        hook("afterAgentResponse", json!({"text": format!("Here is the {words}."), "generation_id": words}));
        hook("stop", json!({"status": "completed", "loop_count": 0, "generation_id": words}));
    };
    world.cg(&["pause"]).ok();
    turn(PRIVATE);
    world.cg(&["resume"]).ok();
    turn("discount");
    assert!(asked(&world).concat().contains("Write up the discount."));
    assert!(!asked(&world).concat().contains(PRIVATE) && !world.stored().contains(PRIVATE));
}

#[test]
fn a_failure_from_before_a_pause_is_not_held_against_what_was_mended_in_it() {
    let world = World::new();
    let agent = Agent::dated(&world, "one");
    agent.shell("pytest", FAILING);
    world.cg(&["pause"]).ok();
    agent.shell("pytest", PASSING);
    world.cg(&["resume"]).ok();
    assert!(!blocks(&agent.stop("All tests pass.")));
}

#[test]
fn a_pause_within_a_turn_keeps_its_lines_out_of_the_diff_and_its_commits_out_of_the_history() {
    let world = reviewed();
    let agent = Agent::dated(&world, "one");
    agent.write("tax.py", "rate = 7\n");
    agent.sh("echo 'total = 90' > cart.py");
    world.cg(&["pause"]).ok();
    agent.sh("echo walrus >> cart.py; echo walrus >> tax.py; git commit -q --allow-empty -m walrus");
    world.cg(&["resume"]).ok();
    agent.sh("sed -i.old s/90/91/ cart.py; rm cart.py.old");
    agent.write("fee.py", "fee = 2\n");
    agent.stop("Done.");

    let sent = asked(&world).concat() + &tool(&agent, "history", json!({}));
    assert!(sent.contains("cart.py (changed; no diff") && sent.contains("+fee = 2"), "{sent}");
    assert!(sent.contains("before a pause") && sent.contains("a commit from a pause"), "{sent}");
    assert_eq!(sent.lines().find(|line| line.contains(PRIVATE)), None);
}
