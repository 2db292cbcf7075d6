use super::{GUESS, log, with_guess};
use crate::agent::{PASSING, answer, asked, blocks, context, finding, finds, notice, reviewed};
use crate::support::{self, CG, World, eventually};
use serde_json::{Value, json};
use std::io::Write;
use std::process::Stdio;

/// The reviewer answers only once the returned function has been called.
fn held_block(world: &World) -> impl Fn() {
    let gate = world.scratch("gate");
    let block = finding("block", "Look the rate up.", GUESS, None);
    answer(world, &format!("until [ -e '{}' ]; do sleep 0.05; done\n{block}", gate.display()));
    move || support::write(&gate, "")
}

#[test]
fn a_verdict_within_the_wait_blocks_as_ever() {
    let world = reviewed();
    world.config("wait = 200");
    let agent = with_guess(&world);
    finds(&world, "block", GUESS);
    let reply = agent.stop("Done.");
    assert!(blocks(&reply), "{reply}");
    assert!(notice(&reply).contains("Sent the agent back"));
    assert!(asked(&world)[0].contains("+rate = 0.5"));
}

#[test]
fn a_late_verdict_comes_with_the_next_prompt() {
    for wait in [0, 1] {
        let world = reviewed();
        world.config(&format!("wait = {wait}"));
        let agent = with_guess(&world);
        let release = held_block(&world);
        let reply = agent.stop("Done.");
        assert_eq!((blocks(&reply), notice(&reply).contains("The review goes on")), (false, wait > 0));
        assert_eq!(log(&world).len(), 0);
        release();
        agent.settle();
        let next = agent.prompt("And the tax?");
        assert!(context(&next).contains("Look the rate up."), "{next}");
        assert!(notice(&next).contains("Look the rate up."));
        assert_eq!(log(&world)[0]["waited_millis"], wait * 1000);
    }
}

#[test]
fn a_verdict_that_the_next_prompt_overtakes_comes_with_a_batch() {
    let world = reviewed();
    world.config("wait = 0");
    let agent = with_guess(&world);
    let release = held_block(&world);
    agent.stop("Done.");
    agent.hook("UserPromptSubmit", json!({"prompt": "And the tax?"}));
    release();
    agent.settle();
    assert!(context(&agent.shell("ls", "cart.py")).contains("Look the rate up."));
}

#[test]
fn the_facts_block_without_any_wait() {
    let world = reviewed();
    world.config("wait = 0");
    let agent = with_guess(&world);
    agent.shell("pytest", crate::agent::FAILING);
    assert!(blocks(&agent.stop("All tests pass.")));
}

#[test]
fn a_pass_that_waited_ends_with_a_receipt_and_no_other_does() {
    let mut world = crate::agent::read_as(&serde_json::json!({"asks_for_work": false}));
    world.set("CORRECTIONGUY_RECEIPT", "");
    let agent = with_guess(&world);
    agent.shell("pytest -q", PASSING);
    assert!(notice(&agent.stop("Done.")).starts_with("Correction Guy: ✓ pytest: 5 passed · reviewed by command · "));
    agent.prompt("What is the rate?");
    assert_eq!(agent.stop("A half."), Value::Null);
}

#[test]
fn a_receipt_has_no_tick_for_a_run_that_failed() {
    let mut world = reviewed();
    world.set("CORRECTIONGUY_RECEIPT", "");
    let agent = with_guess(&world);
    agent.shell("pytest -q", crate::agent::FAILING);
    let reply = agent.stop("One test still fails.");
    assert!(
        notice(&reply).starts_with("Correction Guy: The review of this turn is incomplete: `pytest -q` did not pass"),
        "{reply}"
    );
}

#[test]
fn what_the_cap_holds_back_comes_with_the_next_prompt() {
    let world = reviewed();
    world.config("max_blocks = 0");
    let agent = with_guess(&world);
    finds(&world, "block", GUESS);
    assert!(!blocks(&agent.stop("Done.")));
    assert!(context(&agent.prompt("And the tax?")).contains(GUESS));
}

#[test]
fn a_kill_during_a_review_leaves_an_entry_and_nothing_else() {
    let world = reviewed();
    let agent = with_guess(&world);
    let _never = held_block(&world);
    let payload = json!({"session_id": "one", "transcript_path": agent.transcript, "last_assistant_message": "Done."});
    let mut hook = world.command(CG).args(["hook", "claude", "Stop"]).stdin(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    eventually("the review begins", || asked(&world).pop());
    hook.kill().unwrap();
    hook.wait().unwrap();
    assert!(log(&world)[0]["note"].as_str().unwrap().contains("cut short"));
    eventually("the folder goes", || (std::fs::read_dir(world.scratch("tmp")).unwrap().count() == 0).then_some(()));
}
