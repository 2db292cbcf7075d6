//! What a late verdict leads to, by where the agent is when it comes.

use super::*;

#[test]
fn a_block_wakes_the_idle_agent_and_the_user_sees_why() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    let [(reason, told)] = &terminal.conclude(1, &block())[..] else { panic!("one wake") };
    assert!(reason.starts_with("[Correction Guy] Not done yet.") && reason.contains(MEND), "{reason}");
    assert!(told.contains("Sent the agent back") && told.contains(MEND) && told.contains("/actually"), "{told}");
    assert_eq!(fates(&world), ["delivered"]);
    let stats = world.cg(&["stats", "--json"]).json();
    assert_eq!(stats["stops"]["blocked"], 1);
    assert!(!context(&terminal.prompt("And the tax?")).contains(MEND));
}

#[test]
fn wakes_count_towards_max_blocks_and_are_never_read_as_the_users_words() {
    let mut world = attended();
    reads(&mut world, &json!({"asks_for_work": true}));
    world.program("reader", &format!("prompt=$(cat)\ncase $prompt in *asks_for_work*) echo >> '{}'; echo '{{}}';; *) printf %s \"$prompt\" | reviewer;; esac", world.scratch("read").display()));
    world.config("max_blocks = 2");
    let terminal = Terminal::with_guess(&world);
    let readings = std::fs::read_to_string(world.scratch("read")).unwrap();
    for number in 1..=2 {
        assert_eq!(terminal.conclude(number, &block()).len(), 1);
        terminal.agent.write("other.py", &format!("attempt = {number}\n"));
        terminal.stop("Done now.");
        assert!(section(&terminal.await_review(number + 1), "requests").starts_with("request 1 of 1, this turn:"));
    }
    assert_eq!(terminal.conclude(3, &block()), []);
    assert_eq!(std::fs::read_to_string(world.scratch("read")).unwrap(), readings);
    let next = terminal.prompt("And the tax?");
    assert!(context(&next).contains(MEND) && notice(&next).contains("has been sent back 2 times"), "{next}");
}

#[test]
fn a_nudge_and_a_receipt_wake_nobody_and_come_with_the_next_prompt() {
    for (verdict, to_user, to_agent) in [
        (finding("nudge", MEND, GUESS, None), "Worth a look", true),
        (PASS.to_owned(), "For the last turn: ✓ reviewed by command", false),
    ] {
        let world = attended();
        let terminal = Terminal::with_guess(&world);
        assert_eq!(terminal.conclude(1, &verdict), []);
        let next = terminal.prompt("And the tax?");
        assert!(notice(&next).contains(to_user), "{next}");
        assert_eq!(context(&next).contains(MEND), to_agent);
    }
}

#[test]
fn an_agent_at_work_gets_a_block_with_its_next_batch_or_else_at_its_stop() {
    for has_batch in [true, false] {
        let world = attended();
        let terminal = Terminal::with_guess(&world);
        terminal.prompt("And the tax?");
        assert_eq!(terminal.conclude(1, &block()), []);
        assert!(!has_batch || context(&terminal.agent.shell("ls", "cart.py")).contains(MEND));
        terminal.give(2, PASS);
        let stop = terminal.stop("There is none.");
        assert_eq!(stop["reason"].as_str().is_some_and(|reason| reason.contains(MEND)), !has_batch, "{stop}");
        assert_eq!((terminal.settle(), fates(&world)), (vec![], vec!["delivered".to_owned()]));
    }
}

#[test]
fn after_esc_the_agent_is_left_alone_until_the_user_speaks() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    terminal.prompt("And the tax?");
    terminal.agent.interrupt();
    assert_eq!(terminal.conclude(1, &block()), []);
    assert!(context(&terminal.prompt("Never mind the tax.")).contains(MEND));
}

#[test]
fn a_block_that_no_longer_holds_is_not_sent() {
    let [asked_for, removed] = [REQUEST, "check_the_stock()"].map(|quote| finding("block", MEND, quote, None));
    for (verdict, by_user, holds) in [
        (block(), "sed -i s/0.5/0.2/ cart.py", false),
        (block(), "rm cart.py", false),
        (block(), "sed -i 's/^/rate = 0.2 * total # was /' cart.py", false),
        (block(), "sed -i 's/total/total_net/' cart.py", false),
        (block(), "sed -i 's/^/    /; s/$/\\r/' cart.py", true),
        (block(), "git mv cart.py tax.py", true),
        (block(), "echo '# mine' >> cart.py", true),
        (removed.clone(), "echo 'check_the_stock()' >> cart.py", false),
        (removed, "echo '# mine' >> cart.py", true),
        (asked_for.clone(), "git checkout -q .", false),
        (asked_for, "echo mine > notes.txt", true),
    ] {
        let world = attended();
        world.sh("echo 'check_the_stock()' > cart.py && git add . && git commit -qm cart");
        let terminal = Terminal::with_guess(&world);
        terminal.agent.meanwhile(by_user);
        assert_eq!(terminal.conclude(1, &verdict).len(), usize::from(holds), "{by_user}");
        assert_eq!(fates(&world), [if holds { "delivered" } else { "held back: stale" }], "{by_user}");
        assert!(!terminal.status().contains('✓'));
    }
}

#[test]
fn a_block_that_the_agent_mends_before_it_can_hear_of_it_is_not_sent() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    terminal.prompt("Use the real rate.");
    terminal.conclude(1, &block());
    assert_eq!(context(&terminal.agent.edit("cart.py", "0.5", "0.2")), "");
    assert_eq!(fates(&world), ["held back: stale"]);
    assert!(!terminal.status().contains(MEND));
}

#[test]
fn the_facts_still_block_at_once() {
    let world = attended();
    let terminal = Terminal::open(&world, "one");
    terminal.agent.shell("pytest", FAILING);
    assert!(blocks(&terminal.stop("All tests pass.")));
    assert_eq!((terminal.settle(), asked(&world)), (vec![], vec![]));
}

#[test]
fn a_stop_is_held_wherever_a_late_block_could_be_lost_or_the_user_has_set_a_number() {
    for (attended_is, words, config) in [
        ("0", &["Stop", "--wakes"][..], ""),
        ("", &["Stop", "--wakes"], ""),
        ("1", &["Stop"], ""),
        ("1", &["Stop", "--wakes"], "wait = 280"),
        ("1", &["Stop", "--wakes"], "wait = 200"),
    ] {
        let mut world = attended();
        world.set("CLAUDE_CODE_SESSION_ATTENDED", attended_is).config(config);
        let terminal = Terminal::open(&world, "one");
        terminal.agent.write("cart.py", GUESS);
        terminal.give(1, &block());
        let output = terminal.start_hook(words, json!({"last_assistant_message": "Done."})).wait_with_output().unwrap();
        assert!(blocks(&serde_json::from_slice(&output.stdout).unwrap()), "{attended_is} {words:?} {config}");
    }
}

#[test]
fn a_pause_ends_the_review_and_wakes_nobody() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    world.cg(&["pause"]).ok();
    assert_eq!((terminal.settle(), terminal.status()), (vec![], "paused".into()));
    assert_eq!(notes(&world), ["The review was cut short by a pause."]);
}

#[test]
fn a_command_of_ours_does_not_cancel_the_review() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    terminal.prompt("/correctionguy status");
    terminal.stop("Watching.");
    assert!(terminal.status().starts_with("reviewing"));
    assert_eq!(terminal.conclude(1, &block()).len(), 1);
}

#[test]
fn a_dead_worker_is_told_of_and_not_waited_for() {
    for config in ["", "wait = 200"] {
        let world = attended();
        world.config(config);
        let terminal = Terminal::open(&world, "one");
        terminal.agent.write("cart.py", GUESS);
        let stop = std::thread::scope(|scope| {
            scope.spawn(|| (eventually("the review begins", || asked(&world).pop()), kill_workers(&world)));
            terminal.stop("Done.")
        });
        assert_eq!(terminal.settle(), []);
        assert_eq!(terminal.status(), "not reviewed: its background process died");
        let told = format!("{stop} {}", terminal.prompt("And the tax?"));
        assert!(told.contains("was not reviewed") && !told.contains("goes on"), "{told}");
        assert_eq!(
            (&log(&world)[0]["verdict"], &log(&world)[0]["reviewer"]),
            (&json!("not reviewed"), &json!("command"))
        );
    }
}

#[test]
fn a_block_outlives_esc_at_a_stop_that_was_waiting_for_it() {
    let world = attended();
    world.config("wait = 200");
    let terminal = Terminal::open(&world, "one");
    terminal.agent.write("cart.py", GUESS);
    let mut hook = terminal.start_hook(&["Stop"], json!({"last_assistant_message": "Done."}));
    terminal.await_review(1);
    hook.kill().unwrap();
    hook.wait().unwrap();
    terminal.conclude(1, &block());
    assert!(context(&terminal.prompt("And the tax?")).contains(MEND));
}

#[test]
fn a_receipt_that_is_shown_at_a_later_stop_says_whose_it_is() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    terminal.prompt("And the tax?");
    terminal.conclude(1, PASS);
    assert!(notice(&terminal.stop("There is none.")).contains("not the latest work: ✓"));
    terminal.conclude(2, PASS);
}

#[test]
fn the_monitor_gives_way_to_a_stop() {
    let world = attended();
    world.config("monitor_every_batches = 1");
    let terminal = Terminal::open(&world, "one");
    terminal.agent.write("cart.py", GUESS);
    eventually("the monitor begins", || asked(&world).pop());
    terminal.stop("Done.");
    terminal.await_review(2);
    terminal.prompt("And the tax?");
    terminal.agent.write("tax.py", "tax = 20");
    terminal.conclude(2, PASS);
    assert_eq!((asked(&world).len(), log(&world).len()), (2, 1));
}

#[test]
fn work_that_was_only_put_aside_is_reviewed_again_when_it_is_back() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    world.sh("git stash -qu");
    assert_eq!(terminal.conclude(1, &block()), []);
    world.sh("git stash pop -q");
    terminal.prompt("What time is it?");
    terminal.stop("Noon.");
    assert!(terminal.await_review(2).contains("request 1 of 2, not reviewed yet:"));
    assert_eq!(terminal.conclude(2, &block()).len(), 1);
}

#[test]
fn an_override_during_a_review_goes_to_a_new_one() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    terminal.prompt("/actually the rate really is a half");
    assert_eq!(terminal.settle(), []);
    assert!(!blocks(&terminal.stop("Noted.")) && notes(&world)[0].contains("Your override cancelled this review"));
    let brief = terminal.await_review(2);
    assert!(brief.contains("really is a half") && brief.contains("not reviewed yet"), "{brief}");
    terminal.conclude(2, PASS);
}

#[test]
fn a_block_waits_out_a_pause() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    terminal.prompt("And the tax?");
    terminal.conclude(1, &block());
    world.cg(&["pause"]).ok();
    assert!(!context(&terminal.prompt("Something private.")).contains(MEND));
    world.cg(&["resume"]).ok();
    assert!(context(&terminal.prompt("Go on.")).contains(MEND));
}

#[test]
fn a_nudge_that_is_dropped_is_not_said_to_be_passed_on() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    terminal.conclude(1, &finding("nudge", MEND, GUESS, None));
    world.sh("sed -i s/0.5/0.2/ cart.py");
    assert!(!terminal.prompt("And the tax?").to_string().contains(MEND));
    assert_eq!(world.cg(&["stats", "--json"]).json()["stops"]["nudged"], 0);
}

#[test]
fn a_review_of_a_project_that_is_forgotten_meanwhile_leaves_nothing() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    world.cg(&["forget", "--project", "--yes"]).ok();
    assert_eq!((terminal.settle(), log(&world)), (vec![], vec![]));
}
