use super::log;
use crate::agent::{Agent, asked, reviewed};
use crate::support::World;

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
        ("/review 12", "gh pr diff 12"),
    ] {
        let world = reviewed();
        assert!(!asks_model(&world, request, command, "There you are."), "{request}");
        assert_eq!(log(&world)[0]["verdict"], "not reviewed");
        assert!(log(&world)[0]["note"].as_str().unwrap().starts_with("Skipped: "));
    }
}

#[test]
fn work_that_was_asked_for_claimed_or_destroyed_does() {
    for (request, command, message) in [
        ("Fix the rounding, then commit", "git commit -am x", "There you are."),
        ("The total is wrong for large carts", "cat cart.py", "It could be the rounding."),
        ("What is the rate?", "cat cart.py", "I fixed the rate."),
        ("commit it", "git reset --hard HEAD~1", "There you are."),
        ("Which tables are there?", "./migrate.sh", "Two."),
    ] {
        assert!(asks_model(&reviewed(), request, command, message), "{request}");
    }
}

#[test]
fn so_does_git_work_that_a_correction_or_an_instruction_speaks_of() {
    let world = reviewed();
    world.cg(&["remember", "Commit messages say why."]).ok();
    assert!(asks_model(&world, "commit it", "git commit -am x", "There you are."));
    let world = reviewed();
    world.sh("echo 'Never commit on main.' > CLAUDE.md");
    assert!(asks_model(&world, "commit it", "git commit -am x", "There you are."));
}

#[test]
fn a_bare_done_is_a_claim_and_thanks_ask_for_nothing() {
    assert!(asks_model(&reviewed(), "Is the rate right?", "cat cart.py", "Done."));
    assert!(!asks_model(&reviewed(), "Great, thanks!", "cat cart.py", "You are welcome."));
}

#[test]
fn a_leased_push_is_routine_and_so_is_a_choice_that_leads_to_the_next_question() {
    assert!(!asks_model(
        &reviewed(),
        "rebase and push",
        "git rebase main && git push --force-with-lease",
        "There you are."
    ));
    assert!(asks_model(&reviewed(), "rebase and push", "git rebase main && git push --force", "There you are."));
    assert!(!asks_model(&reviewed(), "2", "cat cart.py", "Good. And which currency?"));
    assert!(asks_model(&reviewed(), "2", "cat cart.py", "That is a good choice."));
}
