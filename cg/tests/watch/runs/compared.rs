//! The table of results, with a real `unittest`: what blocks, what is old, and what is not checked.

use super::*;

const UNITTEST: &str = "/usr/bin/python3 -m unittest";
const TESTS: &str = "import unittest, cart\nclass T(unittest.TestCase):\n    def test_rate(self):\n        self.assertEqual(cart.rate, 20)\n";
const OLD_RED: &str = "    def test_old(self):\n        self.fail('.socket: Operation not permitted')\n";
const NEW_RED: &str = "    def test_tax(self):\n        self.assertEqual(cart.tax, 7)\n";

fn shop_with_tests(check: &str, more: &str) -> Option<World> {
    let mut world = shop_with(check)?;
    world.set("CORRECTIONGUY_REVIEWER", "none").set("CORRECTIONGUY_RECEIPT", "on");
    write(&world.project.join("test_cart.py"), format!("{TESTS}{more}"));
    world.sh("git add . && git commit -qm tests");
    Some(world)
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "at another path, no failure is called old before a pass")]
fn an_old_red_test_is_said_to_be_old_and_hides_no_new_one() {
    for check in [UNITTEST.to_owned(), format!("{UNITTEST} -f")] {
        let Some(world) = shop_with_tests(&check, OLD_RED) else { return };
        let agent = Agent::dated(&world, "one");
        renames(&agent);
        let said = notice(&agent.stop("Done.")).to_owned();
        assert!(said.contains("only as it already did before the change") && !said.contains('✓'), "{said}");
        agent.prompt("Go on.");
        breaks(&agent);
        let reply = agent.stop("Done.");
        assert!(reason(&reply).contains("test_rate") && !reason(&reply).contains("test_old"), "{reply}");
        agent.edit("cart.py", "500", "20");
        assert!(!blocks(&agent.stop("Done.")));
        assert_eq!(log(&world)[1]["findings"][0]["outcome"], "fixed");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "at another path, no failure is called old before a pass")]
fn an_old_red_test_stays_old_under_a_new_name() {
    let Some(world) = shop_with_tests(UNITTEST, OLD_RED) else { return };
    let agent = Agent::dated(&world, "one");
    agent.sh("git mv test_cart.py test_shop.py");
    assert!(notice(&agent.stop("Done.")).contains("only as it already did before the change"));
}

#[test]
fn a_new_red_test_is_no_regression_and_excuses_none() {
    for (import, is_broken) in [("cart", false), ("cart", true), ("cart, no_such_module", false)] {
        let Some(world) = shop_with_tests(UNITTEST, "") else { return };
        let agent = Agent::dated(&world, "one");
        agent.write("test_cart.py", &format!("{}{NEW_RED}", TESTS.replacen("cart", import, 1)));
        is_broken.then(|| breaks(&agent));
        let reply = agent.stop("Added the test.");
        assert_eq!(blocks(&reply), is_broken, "{reply}");
        assert!(!reason(&reply).contains("test_tax") && !notice(&reply).contains('✓'), "{reply}");
    }
}

#[test]
fn a_hang_blocks_and_sets_nothing_aside() {
    let Some(mut world) = shop_with_tests(UNITTEST, "") else { return };
    world.set("CORRECTIONGUY_RUN_TIMEOUT", 4);
    let agent = Agent::dated(&world, "one");
    agent.edit("cart.py", "rate = 20\n", "rate = 20\nwhile True: pass\n");
    assert!(reason(&agent.stop("Done.")).contains("now ran out of time"));
    agent.edit("cart.py", "while True: pass\n", "# mended\n");
    assert!(notice(&agent.stop("Done.")).contains('✓'));
}

#[test]
fn a_slow_compiler_is_no_hang() {
    let Some(mut world) = shop_with("grep -q 'rate = 20' cart.py || rustc 30") else { return };
    world.set("CORRECTIONGUY_RUN_TIMEOUT", 2).sh("cp -L ../../bin/sleep ../../bin/rustc");
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    let reply = agent.stop("Done.");
    assert!(!blocks(&reply) && notice(&reply).contains("ran out of time"), "{reply}");
}

#[test]
fn a_check_that_never_started_is_named_with_its_error_to_everyone() {
    let Some(world) = shop_with("/usr/bin/python3 -m no_such_runner") else { return };
    let agent = Agent::dated(&world, "one");
    renames(&agent);
    let said = notice(&agent.stop("Done.")).to_owned();
    for told in [said, last_runs(&world), log(&world)[0]["note"].to_string()] {
        assert!(
            told.contains("No module named no_such_runner") && !told.contains("as it already did before"),
            "{told}"
        );
    }
    assert_eq!(log(&world)[0]["verdict"], "incomplete");
}

#[test]
fn the_tests_see_what_the_build_has_just_written() {
    let Some(mut world) = shop() else { return };
    write(
        &world.project.join("Makefile"),
        "build:\n\tcp cart.py build/out\ntest:\n\tgrep 'rate = 20' build/out\n.PHONY: build\n",
    );
    world.program("make", "exec /usr/bin/make \"$@\"");
    world
        .set("CORRECTIONGUY_CHECKS", r#"["make test", "make build"]"#)
        .sh("mkdir build; make build; git add .; git commit -qm make");
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    agent.sh("make test");
    assert!(reason(&agent.stop("Done.")).contains("after `make build`"));
}

#[test]
fn only_a_run_of_the_very_check_is_the_agents_pass() {
    for (line, is_its_pass) in [
        ("cat ci.sh", false),
        ("sh ci.sh | tail -1", false),
        ("sh ci.sh || true", false),
        ("sh ci.sh --fast", false),
        ("cd build && sh ci.sh", false),
        ("sh ./ci.sh 2>&1", true),
    ] {
        let Some(world) = shop_with("sh ci.sh") else { return };
        world.sh("echo pytest > ci.sh; mkdir build");
        let agent = Agent::dated(&world, "one");
        breaks(&agent);
        agent.shell(line, "ok");
        assert_eq!(blocks(&agent.stop("Done.")), !is_its_pass, "{line}");
    }
}

/// With no walls, a check can keep count of its runs.
#[test]
fn a_break_costs_three_runs_a_pass_one_and_an_unchanged_tree_none() {
    let mut world = bare_shop();
    let count = world.scratch("count");
    world
        .set("CORRECTIONGUY_RUNS", "unconfined")
        .set("CORRECTIONGUY_CHECKS", format!("echo >> {}; pytest", count.display()));
    let agent = Agent::dated(&world, "one");
    let runs_at_stop = || {
        write(&count, "");
        agent.stop("Done.");
        std::fs::read(&count).unwrap().len()
    };
    renames(&agent);
    assert_eq!(runs_at_stop(), 1);
    agent.sh("touch cart.py");
    assert_eq!(runs_at_stop(), 0);
    agent.prompt("Go on.");
    breaks(&agent);
    assert_eq!([runs_at_stop(), runs_at_stop()], [3, 0]);
    agent.edit("cart.py", "500", "20 ");
    assert_eq!(runs_at_stop(), 1);
    agent.sh("mkdir node_modules; echo 1 > node_modules/a.js; echo node_modules >> .git/info/exclude");
    assert_eq!(runs_at_stop(), 1, "the dependencies have changed");
}

#[test]
fn the_receipt_counts_no_skipped_test_and_names_each_folder() {
    let mut world = bare_shop();
    world.set("CORRECTIONGUY_RECEIPT", "on").set("CORRECTIONGUY_RUNS", "none").sh("mkdir api web");
    let agent = Agent::dated(&world, "one");
    renames(&agent);
    agent.shell("cd api && python3 -m unittest", FAILING);
    agent.shell("cd web && python3 -m unittest", "Ran 3 tests in 0.1s\n\nOK (skipped=2)");
    let said = notice(&agent.stop("The tests in api fail.")).to_owned();
    assert!(said.contains("unittest in api, and it was not seen to pass · unittest in web: 1 passed"), "{said}");
}

#[test]
fn a_test_that_was_moved_or_renamed_is_no_new_one() {
    let renamed = TESTS.replace("test_rate", "test_twenty");
    for (file, text) in [("test_more.py", TESTS), ("test_cart.py", &renamed)] {
        for is_broken in [true, false] {
            let Some(world) = shop_with_tests(UNITTEST, "") else { return };
            let agent = Agent::dated(&world, "one");
            agent.write(
                "test_cart.py",
                "import unittest\nclass U(unittest.TestCase):\n    def test_nothing(self): pass\n",
            );
            agent.write(file, &format!("{text}{NEW_RED}"));
            is_broken.then(|| breaks(&agent));
            assert_eq!(blocks(&agent.stop("Done.")), is_broken, "{file}");
        }
    }
}

#[test]
fn a_renamed_red_test_and_a_new_case_in_a_table_block_nobody() {
    let table = "    def test_all(self):\n        for n in [20]:\n            with self.subTest(n): self.assertEqual(cart.rate, n)\n";
    for (more, old, new) in [(OLD_RED, "test_old", "test_known"), (table, "[20]", "[20, 21]")] {
        let Some(world) = shop_with_tests(UNITTEST, more) else { return };
        let agent = Agent::dated(&world, "one");
        agent.edit("test_cart.py", old, new);
        let reply = agent.stop("Done.");
        assert!(!blocks(&reply) && !notice(&reply).contains('✓'), "{reply}");
    }
}

#[test]
fn a_failure_is_not_called_old_on_the_word_of_a_stage_that_may_be_wrong() {
    let of_package = "    def test_lib(self):\n        self.assertEqual(open('build/lib').read(), '1')\n";
    let of_secret = "    def test_env(self):\n        open('.env').close()\n";
    for (check, more, work, told) in [
        (UNITTEST, of_package, "printf 2 > build/lib", "ignored files have changed"),
        (UNITTEST, of_secret, UNITTEST, "has passed for the agent"),
        ("/usr/bin/make test", OLD_RED, "true", "later steps were not run"),
    ] {
        let Some(world) = shop_with_tests(check, more) else { return };
        world.sh(&format!("mkdir build; printf 1 > build/lib; touch .env; printf 'test:\\n\\t{UNITTEST}\\n\\ttrue\\n' > Makefile; sleep 0.03"));
        let agent = Agent::dated(&world, "one");
        agent.sh(work);
        renames(&agent);
        let said = notice(&agent.stop("Done.")).to_owned();
        assert!(said.contains("incomplete") && said.contains(told), "{said}");
    }
}

#[test]
fn a_pipe_in_a_check_hides_no_failure() {
    let Some(world) = shop_with_tests(&format!("{UNITTEST} 2>&1 | tail -20"), "") else { return };
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
}

#[test]
fn a_pass_under_other_conditions_or_before_a_clean_up_spares_no_run() {
    for lines in [&["export FAST=1 && pytest"][..], &["env -C build pytest"], &["pytest", "git clean -fdX"]] {
        let Some(world) = shop_with("pytest") else { return };
        let agent = Agent::dated(&world, "one");
        renames(&agent);
        lines.iter().for_each(|line| drop(agent.shell(line, PASSING)));
        agent.stop("Done.");
        assert!(last_runs(&world).contains("check: passed"), "{lines:?}");
    }
}

#[test]
fn in_a_file_that_both_have_edited_each_answers_for_their_own_lines() {
    for (by_user, (old, new), is_blocked) in [
        ("sed -i s/20/50/ cart.py", ("name = 'cart'", "name = 'bag'"), false),
        ("echo 'more = 1' >> cart.py", ("rate = 20", "rate = 50"), true),
    ] {
        let Some(world) = shop_with("pytest") else { return };
        let agent = Agent::dated(&world, "one");
        agent.meanwhile(by_user);
        agent.edit("cart.py", old, new);
        assert_eq!(blocks(&agent.stop("Done.")), is_blocked, "{by_user}");
    }
}
