//! Checks that are learned from what the agent runs, and `cg checks`.

use super::*;

fn commands(world: &World) -> Vec<Value> {
    listed(world).iter().map(|check| check["command"].clone()).collect()
}

#[test]
fn a_check_from_one_session_catches_a_break_in_the_next() {
    let Some(world) = shop() else { return };
    let first = Agent::dated(&world, "one");
    first.shell("touch ../marker && pytest -q 2>&1 | tail -3", PASSING);
    first.stop("Done.");
    assert_eq!(commands(&world), ["pytest -q"]);
    let second = Agent::dated(&world, "two");
    breaks(&second);
    assert!(blocks(&second.stop("Done.")));
}

#[test]
fn only_a_check_that_ran_to_a_result_and_changes_nothing_is_learned() {
    let world = bare_shop();
    world.sh("mkdir web");
    let agent = Agent::dated(&world, "one");
    agent.shell("cd web && npm test", "Tests: 3 passed, 3 total");
    agent.shell("ruff check --fix .", "All checks passed!");
    agent.shell("pytest -k rate", PASSING);
    agent.shell("mypy .", "Exit code 127\nmypy: command not found");
    agent.shell("cargo test", "The user doesn't want to proceed with this tool use. The tool use was rejected.");
    agent.stop("Done.");
    assert_eq!(commands(&world), ["npm test"]);
    assert_eq!(listed(&world)[0]["folder"], "web");
}

#[test]
fn only_the_user_forgets_a_check() {
    let mut world = bare_shop();
    let agent = Agent::dated(&world, "one");
    agent.shell("pytest", PASSING);
    agent.stop("Done.");
    let refused = world.set("CLAUDECODE", 1).cg(&["checks", "--forget", "1"]);
    assert!(refused.err.contains("checks --forget 1` in a terminal"), "{}", refused.err);
    world.env.retain(|(name, _)| name != "CLAUDECODE");
    assert!(world.cg(&["checks", "--forget", "2"]).err.contains("there is no check 2"));
    world.cg(&["checks", "--forget", "1"]).ok();
    assert_eq!(commands(&world), [""; 0]);
}

#[test]
fn forgetting_a_project_takes_its_checks() {
    let world = bare_shop();
    let agent = Agent::dated(&world, "one");
    agent.shell("pytest --strict-markers", PASSING);
    agent.stop("Done.");
    world.cg(&["forget", "--project", "--yes"]).ok();
    assert!(!world.stored().contains("strict-markers"));
}
