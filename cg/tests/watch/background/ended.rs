//! A block whose session has ended.

use super::*;

fn told_at_start(world: &World, name: &str) -> String {
    notice(&Agent::new(world, name).hook("SessionStart", json!({"source": "startup"}))).to_owned()
}

#[test]
fn it_is_told_once_at_the_next_start_in_that_project_however_the_host_went() {
    for says_goodbye in [true, false] {
        let mut world = attended();
        let terminal = Terminal::with_guess(&world);
        if says_goodbye {
            // After `/clear` the wake hook is still there, and must leave by itself.
            terminal.agent.hook("SessionEnd", json!({"reason": "clear"}));
        } else {
            terminal.wake_hooks.borrow_mut().iter_mut().for_each(|hook| drop(hook.stdout.take()));
        }
        terminal.wake_hooks.borrow_mut().iter_mut().for_each(|hook| assert!(hook.wait().unwrap().success()));
        assert_eq!(terminal.conclude(1, &block()), []);
        drop(terminal);
        let elsewhere = Agent { folder: world.scratch("tmp"), ..Agent::new(&world, "elsewhere") };
        assert!(!notice(&elsewhere.start("startup")).contains(MEND));
        assert!(!told_at_start(world.set("CLAUDE_CODE_SESSION_ATTENDED", 0), "script").contains(MEND));
        assert!(told_at_start(world.set("CLAUDE_CODE_SESSION_ATTENDED", 1), "two").contains(MEND));
        assert!(!told_at_start(&world, "three").contains(MEND));
        assert_eq!(fates(&world), ["held back: the session had ended"]);
    }
}

#[test]
fn a_verdict_that_comes_after_the_next_start_is_told_at_a_prompt() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    terminal.agent.hook("SessionEnd", json!({}));
    assert!(!told_at_start(&world, "two").contains(MEND));
    terminal.conclude(1, &block());
    let next = Agent::new(&world, "two").prompt("Hello.");
    assert!(notice(&next).contains(MEND) && !context(&next).contains(MEND), "{next}");
}

#[test]
fn one_that_is_mended_by_then_is_not_told() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    terminal.agent.hook("SessionEnd", json!({}));
    terminal.conclude(1, &block());
    world.sh("sed -i s/0.5/0.2/ cart.py");
    assert!(!told_at_start(&world, "two").contains(MEND));
    assert_eq!(fates(&world), ["held back: stale"]);
}

#[test]
fn a_session_that_goes_on_keeps_its_block_and_a_resumed_one_gets_it() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    terminal.prompt("And the tax?");
    terminal.conclude(1, &block());
    assert!(!told_at_start(&world, "beside").contains(MEND));
    terminal.agent.hook("SessionEnd", json!({}));
    assert!(notice(&terminal.agent.start("resume")).contains(MEND));
    assert!(context(&terminal.prompt("Go on.")).contains(MEND));
    assert_eq!(fates(&world), ["delivered"]);
}
