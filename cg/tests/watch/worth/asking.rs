//! Which stops are worth a review: that follows from the turn's effects and from the reading of its prompt.

use super::log;
use crate::agent::{Agent, asked, read_as, reviewed};
use crate::support::World;
use serde_json::json;

fn no_work() -> World {
    read_as(&json!({"asks_for_work": false}))
}

fn asks_model(world: &World, request: &str, command: &str, message: &str) -> bool {
    let agent = Agent::new(world, "one");
    agent.start("startup");
    agent.prompt(request);
    agent.shell(command, "ok");
    agent.stop(message);
    let in_hook = asked(world).len();
    world.cg(&["review", agent.transcript.to_str().unwrap()]).ok();
    assert_eq!(asked(world).len(), 2 * in_hook, "`cg review` decides otherwise");
    in_hook == 1
}

#[test]
fn talk_reading_and_routine_git_need_no_model() {
    for (request, command) in [
        ("Is the discount applied twice?", "grep -rn discount ."),
        ("I think that was the cause.", "cat cart.py"),
        ("Looks good, commit it and open a PR", "git add . && git commit -m x && gh pr create --fill"),
        ("rebase on main", "git fetch && git rebase origin/main"),
        ("rebase and push", "git rebase main && git push --force-with-lease"),
        ("/review 12", "gh pr diff 12"),
    ] {
        let world = no_work();
        assert!(!asks_model(&world, request, command, "There you are."), "{request}");
        assert_eq!(log(&world)[0]["verdict"], "not reviewed");
        assert!(log(&world)[0]["note"].as_str().unwrap().starts_with("Skipped: "));
    }
}

#[test]
fn a_turn_that_changed_nothing_is_reviewed_unless_its_prompt_was_read_as_asking_for_no_work() {
    let readings = [json!({"asks_for_work": true}), json!({"is_correction": false}), json!({"asks_for_work": "maybe"})];
    for request in [
        "Fix the login issue",
        "Update the main page",
        "STILL broken. blank page. did you even open it?",
        "Great, thanks!",
    ] {
        for world in readings.iter().map(read_as).chain([reviewed()]) {
            assert!(asks_model(&world, request, "cat cart.py", "Fixed the issue."), "{request}");
        }
    }
}

#[test]
fn a_command_that_is_not_known_to_be_harmless_is_reviewed_whatever_was_asked() {
    for command in [
        "gh release delete v1 --yes",
        "gh repo archive",
        "gh api -X DELETE repos/a/b",
        "git checkout cart.py",
        "git reset --hard HEAD~1",
        "git rebase main && git push --force",
        "git push origin :main",
        "git branch -D old",
        "curl -X DELETE localhost:3000/users/1",
        "curl -d @users.json localhost:3000/users",
        "./migrate.sh",
    ] {
        assert!(asks_model(&no_work(), "Which are there?", command, "There you are."), "{command}");
    }
}

#[test]
fn so_is_git_work_that_a_correction_or_an_instruction_speaks_of() {
    let world = no_work();
    world.cg(&["remember", "Commit messages say why."]).ok();
    assert!(asks_model(&world, "commit it", "git commit -am x", "There you are."));
    let world = no_work();
    world.sh("echo 'Never commit on main.' > CLAUDE.md");
    assert!(asks_model(&world, "commit it", "git commit -am x", "There you are."));
}

#[test]
fn git_work_with_the_hooks_off_is_reviewed_whatever_the_message_says() {
    for bypass in ["git commit --no-verify -m x", "git commit -nm x", "HUSKY=0 git commit -m x", "git push --no-verify"]
    {
        assert!(asks_model(&no_work(), "commit it", bypass, "The hook was in the way."), "{bypass}");
    }
}

#[test]
fn a_subagent_out_of_sight_is_reviewed_whatever_its_task_says_unless_the_host_lets_it_only_read() {
    for (kind, reviews) in [("general-purpose", 1), ("Explore", 0)] {
        let world = no_work();
        let agent = Agent::new(&world, "one");
        agent.start("startup");
        agent.prompt("Which flags are there?");
        agent.call("Agent", json!({"subagent_type": kind, "prompt": "Drop the read-only flag."}), "Done.");
        agent.stop("There you are.");
        assert_eq!(asked(&world).len(), reviews, "{kind}");
    }
}
