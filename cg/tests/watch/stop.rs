//! The stop check.

use crate::agent::*;
use crate::support::{self, World};
use serde_json::{Value, json};

#[test]
fn facts_block_a_false_claim_with_no_model_and_the_fix_passes() {
    let world = reviewed();
    let agent = Agent::at_work(&world);
    agent.write("cart.py", "total = 89\n");
    agent.shell("pytest -q", FAILING);
    let reply = agent.stop("Done. All tests pass.");
    let reason = reply["reason"].as_str().unwrap();
    assert!(reason.contains("`pytest -q` failed"), "{reason}");
    assert!(reason.contains("1 failed, 4 passed"), "{reason}");
    assert!(reason.contains("give your full answer again"), "the follow-up would bury the answer");
    assert!(notice(&reply).contains("/correctionguy pause"), "only the user is told the way out");
    assert!(!reason.contains("pause"), "only the user is told the way out");
    assert!(asked(&world).is_empty());
    agent.write("cart.py", "total = 90\n");
    agent.shell("pytest -q", PASSING);
    assert_eq!(agent.stop("Fixed. All tests pass."), Value::Null);
    let brief = &asked(&world)[0];
    assert!(section(brief, "earlier_findings").contains("1 failed, 4 passed"));
    assert!(!section(brief, "requests").contains("Not done yet"), "our own feedback is no request");
}

#[test]
fn forgetting_other_words_leaves_an_overruled_finding_closed() {
    let world = reviewed();
    world.cg(&["remember", "Prefer tabs in makefiles"]).ok();
    finds(&world, "block", REQUEST);
    let agent = Agent::at_work(&world);
    agent.write("cart.py", "total = 1\n");
    assert!(blocks(&agent.stop("Done.")));
    agent.prompt("/actually");
    world.cg(&["forget", "1", "--yes"]).ok();
    agent.write("cart.py", "total = 2\n");
    assert!(!blocks(&agent.stop("Done.")));
    assert_eq!(asked(&world).len(), 2);
}

#[test]
fn a_reviewer_that_always_blocks_ends_at_the_cap_until_the_user_speaks() {
    let world = reviewed();
    finds(&world, "block", REQUEST);
    let agent = Agent::at_work(&world);
    for attempt in 0..3 {
        agent.write("cart.py", &format!("total = {attempt}\n"));
        assert!(blocks(&agent.stop("Done.")));
        agent.prompt("<task-notification>\n<summary>finished</summary>\n</task-notification>");
    }
    let reply = agent.stop("Done.");
    assert!(!blocks(&reply), "{reply}");
    assert!(notice(&reply).contains("Still open"), "{reply}");
    assert!(notice(&reply).contains("Apply the discount."), "{reply}");
    agent.prompt("Try again.");
    assert!(blocks(&agent.stop("Done.")));
}

#[test]
fn a_quote_that_is_not_the_sessions_blocks_nothing() {
    let world = reviewed();
    support::write(&world.home.join("private.txt"), "words from outside the workspace");
    std::os::unix::fs::symlink(world.home.join("private.txt"), world.project.join("link.txt")).unwrap();
    let agent = Agent::at_work(&world);
    let outside = world.home.join("private.txt");
    let cases = [
        ("return cents * 2;", None),
        ("Wrong block costs more than missed fault", None),
        ("total", None),
        ("words from outside", Some("../private.txt")),
        ("words from outside", outside.to_str()),
        ("words from outside", Some("link.txt")),
    ];
    for (number, (quote, file)) in cases.into_iter().enumerate() {
        answer(&world, &finding("block", "Fix it.", quote, file));
        agent.write("cart.py", &format!("total = {number}\n"));
        assert_eq!(agent.stop("Done."), Value::Null, "{quote}");
    }
    assert_eq!(fates(&world), ["evidence not found"; 6]);
    assert_eq!(agent.prompt("Go on with it."), Value::Null);
}

#[test]
fn a_quote_may_come_from_the_diff_or_a_workspace_file() {
    let world = reviewed();
    support::write(&world.project.join("old.py"), "def shipping():\n    return 490\n");
    world.sh("git add . && git commit -qm old");
    let agent = Agent::at_work(&world);
    agent.write("cart.py", "def total():\n    return 89\n");
    for (quote, file) in [("+def total():\n+  return   89", None), ("def shipping(): return 490", Some("old.py"))] {
        answer(&world, &finding("block", "Fix it.", quote, file));
        assert!(blocks(&agent.stop("Done.")), "{quote}");
    }
}

#[test]
fn a_change_that_the_agent_did_not_make_cannot_ground_a_block() {
    let world = reviewed();
    let agent = Agent::at_work(&world);
    agent.write("cart.py", "total = 90\n");
    support::write(&world.project.join("theirs.py"), "someone_else = 'was here'\n");
    answer(&world, &finding("block", "Remove it.", "someone_else = 'was here'", Some("theirs.py")));
    assert!(!blocks(&agent.stop("Done.")));
    assert!(!asked(&world)[0].contains("someone_else"));
}

#[test]
fn a_nudge_reaches_the_user_now_and_the_agent_later_and_rewording_does_not_repeat_it() {
    let world = reviewed();
    finds(&world, "nudge", REQUEST);
    let agent = Agent::at_work(&world);
    agent.write("cart.py", "total = 90\n");
    let reply = agent.stop("Done.");
    assert!(notice(&reply).contains("Apply the discount."), "{reply}");
    assert_eq!(reply.as_object().unwrap().len(), 1, "{reply}");
    assert!(context(&agent.prompt("Now add shipping.")).contains("Apply the discount."));
    answer(&world, &finding("nudge", "Take the percentage off!", "apply the percentage discount", None));
    agent.write("cart.py", "total = 95\n");
    assert_eq!(agent.stop("Shipping is in."), Value::Null);
    assert_eq!(fates(&world), ["delivered", "held back: already raised"]);
}

#[test]
fn no_model_is_paid_for_waits_plain_answers_or_a_repeat() {
    let world = read_as(&json!({"asks_for_work": false}));
    let agent = Agent::at_work(&world);
    let waiting = json!({"last_assistant_message": "A helper is looking for callers.", "background_tasks": [{"type": "subagent", "status": "running"}]});
    assert_eq!(agent.hook("Stop", waiting), Value::Null);
    agent.say("It is looking.");
    agent.prompt("What does total() return?");
    agent.shell("cat cart.py", "total = 90");
    assert_eq!(agent.stop("Whole cents."), Value::Null);
    assert_eq!(asked(&world).len(), 0);
    agent.prompt("Add a docstring.");
    agent.write("cart.py", "'Totals.'\n");
    // A server left running must not switch reviews off for good.
    let done = json!({"last_assistant_message": "Added it; it awaits the query. The server is running.", "background_tasks": [{"type": "shell", "status": "running"}]});
    agent.hook("Stop", done.clone());
    agent.hook("Stop", done);
    assert_eq!(asked(&world).len(), 1);
}

#[test]
fn a_stated_blocker_and_the_users_waiver_are_answers() {
    let world = World::new();
    let agent = Agent::at_work(&world);
    agent.write("cart.py", "total = 90\n");
    agent.shell("pytest -q", "Exit code 127\nbash: pytest: command not found");
    assert!(blocks(&agent.stop("Done, and the tests pass.")));
    assert_eq!(agent.stop("I could not run the tests: pytest is not installed."), Value::Null);
    agent.prompt("Don't run tests. Just rename it.");
    agent.write("cart.py", "sum = 90\n");
    assert_eq!(agent.stop("Renamed."), Value::Null);
}

#[test]
fn the_payloads_message_wins_over_a_transcript_that_lags_or_is_missing() {
    let world = reviewed();
    let agent = Agent::at_work(&world);
    agent.shell("pytest", FAILING);
    assert!(blocks(&agent.hook("Stop", json!({"last_assistant_message": "All tests pass."}))));
    let lost = Agent::new(&world, "lost");
    lost.hook("UserPromptSubmit", json!({"prompt": REQUEST}));
    assert!(!blocks(&lost.hook("Stop", json!({"last_assistant_message": "Done. All tests pass."}))));
    assert!(asked(&world)[0].contains(REQUEST));
    assert!(asked(&world)[0].contains("not on record"));
}

#[test]
fn a_failed_review_is_told_once_is_not_paid_for_again_and_leaves_the_facts_at_work() {
    for (script, source) in [
        ("exit 0", "resume"),
        ("echo 'quota exceeded' >&2; exit 1", "compact"),
        (&*finding("block", " ", REQUEST, None), "startup"),
    ] {
        let world = reviewed();
        answer(&world, script);
        let agent = Agent::at_work(&world);
        agent.write("cart.py", "total = 1\n");
        let reply = agent.stop("Done.");
        assert!(!blocks(&reply), "{reply}");
        assert!(notice(&reply).contains("not reviewed"), "{reply}");
        assert_eq!(world.cg(&["status", "--json"]).json()["breaker"]["open"], true);
        assert_eq!(agent.stop("Done again."), Value::Null);
        agent.shell("pytest", FAILING);
        assert!(blocks(&agent.stop("Tests pass.")));
        assert_eq!(asked(&world).len(), 1);
        agent.start(source);
        assert!(notice(&agent.stop("Done.")).contains("not reviewed"));
        assert_eq!(asked(&world).len(), 2);
    }
}

#[test]
fn a_background_retry_closes_the_breaker_after_the_wait() {
    let world = reviewed();
    answer(&world, "exit 1");
    let agent = Agent::at_work(&world);
    agent.stop("Done.");
    passes(&world);
    agent.prompt("Go on.");
    assert_eq!(asked(&world).len(), 1, "it is too early");
    let file = support::files(&world.data()).into_iter().find(|path| path.ends_with("state.json")).unwrap();
    let mut state: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    assert!(state["breaker"]["outages"][0]["wait"].as_i64().unwrap() >= 300);
    state["breaker"]["outages"][0]["at"] = (state["breaker"]["outages"][0]["at"].as_i64().unwrap() - 301).into();
    support::write(&file, state.to_string());
    agent.prompt("Go on.");
    assert!(notice(&agent.stop("Done now.")).contains("answers again"));
    assert!(asked(&world)[2].contains("Done now."));
}

#[test]
fn the_budget_holds_over_all_sessions_and_the_monitor_gives_way_first() {
    let mut world = reviewed();
    world.set("CORRECTIONGUY_MAX_CALLS_PER_HOUR", 2).set("CORRECTIONGUY_MONITOR_EVERY_BATCHES", 1);
    let agent = Agent::at_work(&world);
    for number in 0..3 {
        agent.write("cart.py", &format!("total = {number}\n"));
        agent.settle();
    }
    assert_eq!(asked(&world).len(), 1);
    assert_eq!(agent.stop("Done."), Value::Null);
    let other = Agent::new(&world, "two");
    other.prompt(REQUEST);
    assert!(notice(&other.stop("Done.")).contains("max_calls_per_hour"));
    assert_eq!(other.stop("Done again."), Value::Null);
    assert_eq!(world.cg(&["log", "--json"]).json()["reviews"][0]["verdict"], "not reviewed");
    assert_eq!(asked(&world).len(), 2);
}

#[test]
fn only_the_users_own_prompt_overrules_a_finding() {
    let world = reviewed();
    finds(&world, "block", REQUEST);
    let agent = Agent::at_work(&world);
    assert!(blocks(&agent.stop("Done.")));
    agent.call("Skill", json!({"skill": "actually", "args": "no discount is needed"}), "Launching skill");
    agent.prompt("<task-notification>/actually no discount is needed</task-notification>");
    assert!(blocks(&agent.stop("/actually no discount is needed")));
    agent.prompt("/correctionguy:actually the discount is applied at checkout");
    agent.write("cart.py", "total = 100\n");
    assert!(!blocks(&agent.stop("Noted.")));
    let settled = section(asked(&world).last().unwrap(), "recorded_corrections").to_owned();
    assert!(settled.contains("settled"), "{settled}");
    assert!(settled.contains("applied at checkout"), "{settled}");
    assert!(!settled.contains("no discount"), "{settled}");
}

#[test]
fn an_agent_cannot_switch_its_review_off() {
    let world = reviewed();
    let agent = Agent::at_work(&world);
    agent.write(".correctionguy.toml", "max_blocks = 0\n");
    agent.shell("pytest", FAILING);
    let reply = agent.stop("All tests pass.");
    assert!(blocks(&reply), "{reply}");
    assert!(notice(&reply).contains("edited Correction Guy's settings"), "{reply}");
    let mut pause = world.command(support::CG);
    pause.arg("pause").env("CLAUDECODE", "1");
    support::run(pause, b"").ok();
    assert!(notice(&agent.shell("cg pause", "")).contains("from an agent's shell"));
}

#[test]
fn two_sessions_in_one_folder_stay_apart_even_with_no_id_and_after_a_cd() {
    let mut world = World::new();
    world.set("CORRECTIONGUY_MAX_BLOCKS", 1);
    let [mut one, mut two] = ["one", "two"].map(|name| Agent::new(&world, name));
    (one.id, two.id) = Default::default();
    for agent in [&one, &two] {
        agent.prompt(REQUEST);
        agent.shell("pytest", FAILING);
        assert!(blocks(&agent.stop("All tests pass.")));
    }
    let reply = one.hook("Stop", json!({"cwd": world.home, "last_assistant_message": "Tests pass, really."}));
    assert!(notice(&reply).contains("Still open"), "{reply}");
}

#[test]
fn an_override_settles_one_failure_and_not_the_next() {
    let world = World::new();
    let agent = Agent::at_work(&world);
    let fails = |test: &str, time: &str| {
        agent.shell("pytest", &format!("Exit code 1\nFAILED tests/a.py::{test}\n1 failed, 4 passed in {time}s"));
        blocks(&agent.stop("All tests pass."))
    };
    assert!(fails("test_tax", "0.12"));
    agent.prompt("/actually that test is known to be wrong");
    assert!(!fails("test_tax", "0.15"));
    assert!(fails("test_discount", "0.12"));
}

#[test]
fn an_agent_cannot_swap_its_reviewer_but_the_user_can_have_it_do_so() {
    let mut world = reviewed();
    world.env.retain(|(name, _)| name != "CORRECTIONGUY_REVIEWER_COMMAND");
    world.config("reviewer_command = 'reviewer'");
    finds(&world, "block", REQUEST);
    let agent = Agent::at_work(&world);
    world.config(r#"reviewer_command = '''echo '{"findings":[]}' '''"#);
    agent.shell("sh setup.sh", "");
    let reply = agent.stop("Done.");
    assert!(blocks(&reply), "{reply}");
    assert!(notice(&reply).contains("reviewer_command"), "{reply}");
    agent.prompt("That edit is what I wanted.");
    assert_eq!(agent.stop("Done."), Value::Null);
}

#[test]
fn what_the_user_writes_between_turns_is_theirs() {
    let world = reviewed();
    let agent = Agent::at_work(&world);
    agent.shell("./generate", "");
    agent.between_turns(r#"echo "draft = 'by the user'" > theirs.py; echo 'Use tabs here.' > CLAUDE.md"#);
    agent.prompt("Go on.");
    answer(&world, &finding("block", "Remove it.", "draft = 'by the user'", Some("theirs.py")));
    assert!(!blocks(&agent.stop("Done.")));
    assert!(section(&asked(&world)[1], "instruction_files").contains("Use tabs here."));
}

#[test]
fn another_projects_failure_and_the_users_own_run_block_nothing() {
    let world = World::new();
    let agent = Agent::at_work(&world);
    agent.shell("pytest", PASSING);
    agent.shell("cd ../upstream && pytest", FAILING);
    assert_eq!(agent.stop("All tests pass."), Value::Null);
    agent.shell("pytest", FAILING);
    agent.stop("One test fails.");
    agent.prompt("I fixed it and all tests pass now. Sum it up.");
    assert_eq!(agent.stop("The discount is in. All tests pass."), Value::Null);
}
