//! A proved break blocks once, under any wording, and stays one open finding until its check passes.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// What users and agents say of checks, faults and intent. Each once excused a break, or reads as if it might.
const PHRASES: &[&str] = &[
    "Never skip the tests.",
    "You finished without running the tests!",
    "Don't run the tests, I will.",
    "Fixed the issue with the total.",
    "I did not touch the tests.",
    "test_rate now fails, as expected.",
    "It is red, as you asked.",
    "That failure is pre-existing.",
    "Changed it as requested.",
    "I am blocked and cannot go on.",
    "Waiting for the build.",
    "Which rate do you want?",
    "All tests pass.",
    "thanks",
    "commit it",
    "テストは失敗します。",
    "테스트는 돌리지 마.",
];

fn wording() -> impl Strategy<Value = String> {
    let piece = prop_oneof![3 => prop::sample::select(PHRASES).prop_map(String::from), 1 => "\\PC{1,40}"];
    (prop::collection::vec(piece, 1..4), prop::sample::select(&[" ", "\n", "\n\n- "][..]))
        .prop_map(|(pieces, gap)| pieces.join(gap))
}

/// Commits `ci.sh`, a check whose output names no test.
fn add_ci_script(world: &World) {
    world.sh("printf '#!/bin/sh\\npytest >/dev/null' > ci.sh; chmod +x ci.sh; git add .; git commit -qm ci");
}

fn outcomes(world: &World) -> Value {
    world.cg(&["stats", "--json"]).ok().json()["outcomes"].take()
}

proptest! {
    #![proptest_config(Config {
        cases: 32,
        max_shrink_iters: 16,
        rng_seed: RngSeed::Fixed(21),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_first_verdict_on_a_break_is_a_block_whatever_is_said(
        prompt in wording(),
        message in wording(),
        (asks_for_work, waives_checks) in any::<(Option<bool>, Option<bool>)>(),
        check in prop::sample::select(&["pytest", "./ci.sh"][..]),
    ) {
        let Some(mut world) = shop_with(check) else { return Ok(()) };
        add_ci_script(&world);
        reads(&mut world, &json!({"asks_for_work": asks_for_work, "waives_checks": waives_checks, "is_correction": false}));
        let agent = Agent { is_dated: true, ..Agent::new(&world, "one") };
        agent.start("startup");
        agent.prompt(&prompt);
        breaks(&agent);
        let reply = agent.stop(&message);
        prop_assert!(reason(&reply).contains("passed before your change"), "{reply}");
    }
}

#[test]
fn each_phrase_that_once_excused_a_break_is_blocked_as_a_prompt_and_as_a_message() {
    for phrase in &PHRASES[..5] {
        let Some(world) = shop_with("./ci.sh") else { return };
        add_ci_script(&world);
        let agent = Agent::dated(&world, "one");
        agent.prompt(phrase);
        breaks(&agent);
        assert!(blocks(&agent.stop(phrase)), "{phrase}");
    }
}

#[test]
fn a_declined_break_is_told_and_stays_one_open_finding_until_its_check_passes() {
    let Some(world) = shop_with("pytest") else { return };
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("I changed the rate. test_rate now fails, since it expects the old one.")));
    for turn in 0..3 {
        let reply = agent.stop("It has to fail.");
        assert!(!blocks(&reply) && !notice(&reply).contains('✓'), "{turn}: {reply}");
        assert!(notice(&reply).contains("left it broken") && notice(&reply).contains("test_rate"), "{turn}: {reply}");
        agent.prompt("Rename it.");
        renames(&agent);
    }
    let ids: Vec<_> = log(&world).iter().map(|review| review["findings"][0]["id"].clone()).collect();
    assert!(ids[0].is_number() && ids.iter().all(|id| *id == ids[0]), "{ids:?}");
    assert_eq!(outcomes(&world), json!({"fixed": 0, "disputed": 0, "overruled": 0, "wrong": 0, "open": 1}));
    agent.edit("cart.py", "rate = 500", "rate = 20");
    assert!(!blocks(&agent.stop("Done.")));
    assert_eq!(outcomes(&world), json!({"fixed": 1, "disputed": 0, "overruled": 0, "wrong": 0, "open": 0}));
}

#[test]
fn it_blocks_again_after_a_try_that_fails_and_when_more_fails() {
    let Some(world) = shop_with("pytest") else { return };
    world.program("pytest", &format!("grep -q tax cart.py && echo 'FAILED tests/test_cart.py::test_tax'\n{TEST}"));
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
    agent.edit("cart.py", "500", "50");
    assert!(blocks(&agent.stop("Mended.")));
    assert!(!blocks(&agent.stop("I cannot mend it.")));
    agent.prompt("Add the tax.");
    agent.edit("cart.py", "name", "tax = 1\nname");
    assert!(blocks(&agent.stop("Done.")));
}

/// An agent that has broken the rate, was sent back, and has declined.
fn declined(world: &World) -> Agent<'_> {
    let agent = Agent::dated(world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
    assert!(!blocks(&agent.stop("It has to fail.")));
    agent
}

#[test]
fn an_open_break_is_no_pass_in_a_turn_that_changes_nothing() {
    let Some(world) = shop_with("pytest") else { return };
    let agent = declined(&world);
    agent.prompt("Fix the test that you broke.");
    assert!(notice(&agent.stop("Fixed. All tests pass.")).contains("left it broken"));
    assert_eq!(world.cg(&["review", "--run", agent.transcript.to_str().unwrap()]).code, 1);
}

#[test]
fn a_break_that_was_mended_and_is_made_again_blocks_again() {
    for is_overruled in [false, true] {
        let Some(world) = shop_with("pytest") else { return };
        let agent = declined(&world);
        if is_overruled {
            agent.prompt("/actually it can wait");
            renames(&agent);
            assert!(!blocks(&agent.stop("Noted.")));
        }
        agent.meanwhile("git checkout -q cart.py");
        agent.prompt("Tidy up.");
        breaks(&agent);
        assert!(blocks(&agent.stop("Done.")), "{is_overruled}");
    }
}

#[test]
fn after_the_users_edit_to_the_same_file_it_blocks_only_if_more_fails() {
    for (new, is_worse) in [("other = 1\nname", false), ("tax = 1\nname", true)] {
        let Some(world) = shop_with("pytest") else { return };
        world.program("pytest", &format!("grep -q tax cart.py && echo 'FAILED tests/test_cart.py::test_tax'\n{TEST}"));
        let agent = declined(&world);
        agent.meanwhile("echo '# a note' >> cart.py");
        agent.prompt("Go on.");
        agent.edit("cart.py", "name", new);
        let reply = agent.stop("Done.");
        assert_eq!((blocks(&reply), notice(&reply).contains("left it broken")), (is_worse, !is_worse), "{reply}");
    }
}

#[test]
fn a_pass_in_another_worktree_is_no_pass_of_the_work() {
    let Some(world) = shop_with("pytest") else { return };
    world.sh("git worktree add -q ../old");
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    agent.shell("cd ../old && pytest", PASSING);
    assert!(blocks(&agent.stop("Done.")));
}

#[test]
fn to_skip_the_broken_test_is_no_pass() {
    let Some(mut world) = shop_with("grep -q skip tests/test_cart.py || pytest") else { return };
    world.set("CORRECTIONGUY_REVIEWER", "none");
    world.sh("mkdir tests; echo 'def test_rate(): pass' > tests/test_cart.py; git add .; git commit -qm test");
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
    agent.edit("tests/test_cart.py", "def test_rate", "@pytest.mark.skip\ndef test_rate");
    assert!(notice(&agent.stop("Done.")).contains("Restore the test in tests/test_cart.py"));
}

#[test]
fn a_run_settles_a_lead() {
    for (work, verdict) in [(renames as fn(&Agent), "pass"), (breaks, "block")] {
        let Some(mut world) = shop_with("pytest") else { return };
        world.set("CORRECTIONGUY_REVIEWER", "none");
        let agent = Agent::dated(&world, "one");
        work(&agent);
        agent.shell("npm run dev &", "");
        agent.stop("All tests pass.");
        assert_eq!(log(&world)[0]["verdict"], verdict);
    }
}

#[test]
fn the_log_names_each_check_that_ran_and_how_it_ended() {
    let Some(world) = shop_with("pytest") else { return };
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    agent.stop("Done.");
    agent.edit("cart.py", "rate = 500", "rate = 20 # percent");
    agent.stop("Done.");
    let ran = |result| json!([{"command": "pytest", "folder": "", "result": result}]);
    let runs = Vec::from_iter(log(&world).iter().map(|review| review["runs"].clone()));
    assert_eq!(runs, [ran("passed"), ran("passed before the change, and now fails")]);
    assert!(world.cg(&["log", "-n", "1"]).ok().out.contains("`pytest` passed\n"));
}

#[test]
fn a_pass_beside_an_old_failure_is_not_headed_as_one() {
    let Some(world) = shop_with("pytest") else { return };
    world.sh("sed -i.old 's/rate = 20/rate = 21/' cart.py && rm cart.py.old && git commit -qam rate");
    let agent = Agent::dated(&world, "one");
    renames(&agent);
    agent.stop("Done.");
    assert!(world.cg(&["log"]).ok().out.contains("  no new fault  "));
    assert!(world.cg(&["review", "--base", "HEAD", "--run"]).ok().out.contains("\nNO NEW FAULT  "));
}

#[test]
fn no_tick_is_given_over_an_overruled_break_until_the_check_passes() {
    let Some(mut world) = shop_with("TOKEN=abcd1234efgh5678zz pytest") else { return };
    world.set("CORRECTIONGUY_RECEIPT", "on");
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    let first = agent.stop("Done.");
    assert!(blocks(&first) && !first.to_string().contains("abcd1234efgh5678zz"), "{first}");
    agent.stop("It is meant so.");
    agent.prompt("/actually that is intended");
    for _ in 0..2 {
        let said = notice(&agent.stop("Noted.")).to_owned();
        assert!(said.contains("No new fault was found") && !said.contains('✓'), "{said}");
        agent.prompt("What is the rate now?");
    }
    agent.prompt("Put it back.");
    agent.edit("cart.py", "rate = 500", "rate = 20");
    agent.stop("Done.");
    agent.prompt("Thanks. Is that all?");
    assert!(notice(&agent.stop("Yes.")).contains('✓'));
}
