//! `/correctionguy why`.

use super::*;

#[test]
fn the_user_can_ask_at_any_time_and_both_get_the_answer_once() {
    let mut world = looping(reviewed());
    world.set("CORRECTIONGUY_DIAGNOSE", "false");
    let agent = after_first_fix(&world);
    let reply = agent.prompt("/correctionguy why the total is --json \"100\"");
    assert!(
        notice(&reply).contains("is looking for the cause") && context(&reply).contains("first message after that"),
        "{reply}"
    );
    let history = section(&diagnosed(&world)[0], "history").to_owned();
    assert!(history.contains("net * 0.9") && history.ends_with("this:\n  the total is --json \"100\"\n"), "{history}");
    assert!(notice(&agent.stop("It is being looked into.")).contains(CAUSE));
    assert_eq!(asked(&world).len(), 1);
    assert!(context(&agent.prompt("Go on, then.")).contains(CAUSE));
    assert_eq!(context(&agent.write("checkout.py", "pass\n")), "");
    agent.stop("Fixed.");
    assert!(section(&asked(&world)[1], "retry").contains(CAUSE));

    agent.prompt("/correctionguy why");
    assert_eq!(logged(&world)[0]["report"], "the total is --json \"100\"");
    assert!(diagnosed(&world)[1].contains("asks why the last problem is still there"));
}

#[test]
fn each_reason_for_none_is_said_at_once() {
    for (name, value, first, said) in [
        ("CORRECTIONGUY_CAPTURE", "off", "/correctionguy status", "Say what is wrong"),
        ("CORRECTIONGUY_REVIEWER", "none", REQUEST, "no reviewer is in use"),
        ("CORRECTIONGUY_MAX_CALLS_PER_HOUR", "0", REQUEST, "is used up"),
        ("CORRECTIONGUY_CAPTURE", "off", "/correctionguy pause", "resume"),
    ] {
        let mut world = looping(reviewed());
        world.set(name, value);
        let agent = Agent::new(&world, "one");
        agent.prompt(first);
        agent.stop("Noted.");
        let reply = agent.prompt("/correctionguy why");
        assert!(context(&reply).contains(said) && diagnosed(&world).is_empty(), "{reply}");
    }
}

#[test]
fn what_is_typed_with_it_in_a_pause_is_never_sent() {
    let world = looping(reviewed());
    let agent = after_first_fix(&world);
    for prompt in
        ["/correctionguy pause", "/correctionguy why the hidden words", "/correctionguy resume", "/correctionguy why"]
    {
        agent.prompt(prompt);
        agent.stop("Noted.");
    }
    assert!(!diagnosed(&world)[0].contains("hidden words") && !world.stored().contains("hidden words"));
}
