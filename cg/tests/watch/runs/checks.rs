//! A check at a stop, judged now against before.

use super::*;

#[test]
fn a_check_that_the_work_broke_blocks_with_its_output_and_no_model() {
    let Some(world) = shop_with("pytest") else { return };
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    let reply = agent.stop("Done.");
    for part in ["`pytest` passed before", "sandbox", "1 failed, 4 passed"] {
        assert!(reason(&reply).contains(part), "{reply}");
    }
    assert!(notice(&reply).contains("Ran `pytest` in a sandbox"), "{reply}");
    assert_eq!(asked(&world).len(), 0);
    let logged = &world.cg(&["log", "--json"]).json()["reviews"][0];
    assert_eq!(logged["reviewer"], "checks");
    assert_eq!(logged["findings"][0]["proof"]["before"], "passed");
    agent.edit("cart.py", "rate = 500", "rate = 20 ");
    assert_eq!(agent.stop("Done."), Value::Null);
    assert!(last_runs(&world).contains("check: passed"));
}

#[test]
fn the_agents_own_pass_overrules_the_sandbox_and_nothing_runs() {
    let Some(world) = shop_with("pytest") else { return };
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
    agent.shell("pytest -q", PASSING);
    assert!(!blocks(&agent.stop("Done.")));
    assert_eq!(last_runs(&world), "");
}

#[test]
fn a_pass_from_before_the_last_edit_does_not() {
    let Some(world) = shop_with("pytest") else { return };
    let agent = Agent::dated(&world, "one");
    agent.shell("pytest -q", PASSING);
    agent.meanwhile("true");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
}

#[test]
fn the_users_override_holds() {
    let Some(world) = shop_with("pytest") else { return };
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
    agent.prompt("/correctionguy:actually that test is out of date");
    renames(&agent);
    assert!(!blocks(&agent.stop("Done.")));
}

#[test]
fn a_check_that_failed_before_proves_nothing_and_its_new_lines_are_told() {
    let Some(world) = shop_with("grep name cart.py; echo old fault; exit 1") else { return };
    let agent = Agent::dated(&world, "one");
    renames(&agent);
    assert!(!blocks(&agent.stop("Done.")));
    let runs = last_runs(&world);
    assert!(runs.contains("NOT CHECKED; it failed before the change too"), "{runs}");
    assert!(runs.ends_with("New in its output:\n  name = 'my cart'\n"), "{runs}");
}

#[test]
fn what_the_user_broke_is_not_the_agents() {
    for file in ["cart.py", "other.py"] {
        let Some(world) = shop_with("pytest") else { return };
        let agent = Agent::dated(&world, "one");
        agent.write(file, "rate = 20\nnew = 1\n");
        agent.meanwhile("echo 'rate = 500' > cart.py");
        assert!(!blocks(&agent.stop("Done.")), "{file}");
    }
}

#[test]
fn a_pass_settles_a_nudge_about_a_stale_run_and_tells_of_fewer_tests() {
    let Some(world) = shop_with("pytest") else { return };
    let agent = Agent::dated(&world, "one");
    agent.shell("pytest", PASSING);
    agent.meanwhile("true");
    renames(&agent);
    agent.stop("All tests pass.");
    assert_eq!(fates(&world), [""; 0]);
    world.program("pytest", "echo '3 passed in 0.1s'");
    agent.prompt("Rename it again.");
    renames(&agent);
    agent.stop("Done.");
    assert!(last_runs(&world).contains("with 3 tests where its last run had 5"));
}

#[test]
fn a_check_that_the_code_before_shows_to_be_too_slow_is_the_agents_until_the_dependencies_change() {
    let Some(mut world) = shop_with("sleep 30") else { return };
    world.set("CORRECTIONGUY_RUN_TIMEOUT", 1).set("CORRECTIONGUY_REVIEWER", "none");
    let agent = Agent::dated(&world, "one");
    let turn = |work: &str| {
        agent.prompt("Go on.");
        agent.sh(work);
        let reply = agent.stop("Done.");
        (blocks(&reply), log(&world)[0]["reviewer"] == "checks", log(&world)[0]["note"].to_string())
    };
    assert!(matches!(turn("echo >> cart.py"), (false, true, note) if note.contains("ran out of time")));
    assert_eq!(listed(&world)[0]["set_aside"], true);
    assert!(matches!(turn("echo >> cart.py"), (true, false, note) if note.contains("is set aside")));
    assert!(matches!(turn("echo 2 > uv.lock"), (false, true, _)));
}

/// With no walls, a check can keep count of its runs.
#[test]
fn a_failure_must_come_twice() {
    let mut world = bare_shop();
    let mark = world.scratch("has-run");
    world
        .set("CORRECTIONGUY_RUNS", "unconfined")
        .set("CORRECTIONGUY_CHECKS", format!("test -e {0} || ! touch {0}", mark.display()));
    let agent = Agent::dated(&world, "one");
    renames(&agent);
    assert!(!blocks(&agent.stop("Done.")));
    assert_eq!(listed(&world)[0]["last"]["result"], "is flaky: a second run did not fail in the same way");
    assert_eq!(listed(&world)[0]["set_aside"], false);
}

#[test]
fn a_failure_stands_though_a_server_writes_during_the_run() {
    let mut world = bare_shop();
    let check = format!("echo x >> {}; pytest", world.project.join("notes.py").display());
    world.set("CORRECTIONGUY_RUNS", "unconfined").set("CORRECTIONGUY_CHECKS", check);
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
    world.sh("test -s notes.py");
}

#[test]
fn a_result_that_comes_after_the_review_still_blocks() {
    let Some(world) = shop_with("pytest || { sleep 6; exit 1; }") else { return };
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
    assert_eq!(asked(&world).len(), 1);
}

#[test]
fn any_change_makes_the_checks_due() {
    for name in ["README.md", "docs/views.py", "Cargo.lock"] {
        let Some(world) = shop_with(&format!("! grep bad {name}")) else { return };
        let agent = Agent::dated(&world, "one");
        agent.write(name, "bad\n");
        assert!(blocks(&agent.stop("Done.")), "{name}");
    }
}

#[test]
fn nothing_runs_for_an_ignored_file_or_in_a_pause() {
    let steps: [fn(&Agent); 2] = [
        |agent| drop(agent.write("build/out", "A shop.\n")),
        |agent| {
            agent.world.cg(&["pause"]).ok();
            breaks(agent);
        },
    ];
    for step in steps {
        let Some(world) = shop_with("pytest") else { return };
        let agent = Agent::dated(&world, "one");
        step(&agent);
        assert!(!blocks(&agent.stop("Done.")));
        assert_eq!(listed(&world)[0]["last"], Value::Null);
    }
}

#[test]
fn on_a_host_without_times_a_pass_counts_until_a_command_may_have_written() {
    for (then, is_blocked) in [("git status", false), ("./regenerate", true)] {
        let Some(world) = shop_with("pytest") else { return };
        let agent = Agent::at_work(&world);
        breaks(&agent);
        agent.shell("pytest", PASSING);
        agent.shell(then, "");
        assert_eq!(blocks(&agent.stop("Done.")), is_blocked, "{then}");
    }
}
