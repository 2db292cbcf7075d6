use super::{GUESS, log, with_guess};
use crate::agent::{Agent, FAILING, PASSING, answer, finding, finds, passes, reviewed};
use crate::support::World;
use serde_json::{Value, json};

fn first_outcome(world: &World) -> Value {
    log(world).last().unwrap()["findings"][0]["outcome"].clone()
}

fn blocked(world: &World) -> Agent<'_> {
    let agent = with_guess(world);
    finds(world, "block", GUESS);
    agent.stop("Done.");
    passes(world);
    assert_eq!(first_outcome(world), "open");
    agent
}

#[test]
fn a_block_is_fixed_disputed_or_overruled() {
    let world = reviewed();
    let agent = blocked(&world);
    agent.edit("cart.py", "0.5", "0.9");
    agent.stop("Done.");
    assert_eq!(first_outcome(&world), "fixed");

    let world = reviewed();
    let agent = blocked(&world);
    agent.stop("The finding is wrong: a half is what you asked for.");
    assert_eq!(first_outcome(&world), "disputed");
    agent.prompt("/actually a half is right");
    assert_eq!(first_outcome(&world), "overruled");
}

#[test]
fn a_false_claim_is_fixed_by_a_passing_run() {
    let world = reviewed();
    let agent = with_guess(&world);
    agent.shell("pytest", FAILING);
    agent.stop("All tests pass.");
    agent.edit("cart.py", "0.5", "0.9");
    agent.shell("pytest", PASSING);
    agent.stop("All tests pass.");
    assert_eq!(first_outcome(&world), "fixed");
}

#[test]
fn a_finding_that_is_merely_not_raised_again_is_not_fixed() {
    let world = reviewed();
    let agent = with_guess(&world);
    agent.shell("pytest", FAILING);
    agent.stop("All tests pass.");
    agent.edit("cart.py", "0.5", "0.9");
    agent.stop("Done.");
    assert_eq!(first_outcome(&world), "open");

    let world = reviewed();
    let agent = with_guess(&world);
    answer(&world, &finding("block", "Look the rate up.", GUESS, Some("cart.py")));
    agent.stop("Done.");
    passes(&world);
    agent.write("other.py", "tax = 1\n");
    agent.stop("Done.");
    assert_eq!(first_outcome(&world), "open");
}

#[test]
fn a_nudge_stays_open_until_its_text_is_gone() {
    let world = reviewed();
    let agent = with_guess(&world);
    answer(&world, &finding("nudge", "Look the rate up.", GUESS, Some("cart.py")));
    agent.stop("Done.");
    passes(&world);
    for (file, outcome) in [("other.py", "open"), ("cart.py", "fixed")] {
        agent.prompt("Add the tax.");
        agent.write(file, "tax = 1\n");
        agent.stop("Done.");
        assert_eq!(first_outcome(&world), outcome);
    }
}

#[test]
fn the_user_alone_marks_a_finding_wrong_and_it_makes_no_rule() {
    let mut world = reviewed();
    let agent = blocked(&world);
    world.cg(&["wrong", "#1", "a half is right"]).ok();
    agent.edit("cart.py", "0.5", "0.9");
    agent.stop("Done.");
    assert!(world.cg(&["log"]).ok().out.contains("Wrong. You marked it as wrong."));
    assert_eq!(world.cg(&["export"]).ok().out, "");
    assert!(world.cg(&["wrong", "9"]).err.contains("there is no finding #9"));
    assert!(world.set("CLAUDECODE", 1).cg(&["wrong", "1"]).err.contains("only the user"));
}

#[test]
fn the_stats_add_it_up_and_the_page_keeps_words_as_text() {
    let world = reviewed();
    let page = world.scratch("stats.html");
    assert!(world.cg(&["stats", "--html", page.to_str().unwrap()]).ok().out.contains("Nothing has been reviewed"));
    world.cg(&["remember", "No <script> & no pip", "--deny", "pip"]).ok();
    let agent = blocked(&world);
    agent.is_refused("pip install a");
    agent.edit("cart.py", "0.5", "0.9");
    agent.stop("Done.");
    let stats = world.cg(&["stats", "--json", "--html", page.to_str().unwrap()]).ok().json();
    assert_eq!(stats["outcomes"], json!({"fixed": 1, "disputed": 0, "overruled": 0, "wrong": 0, "open": 0}));
    assert_eq!(
        stats["stops"],
        json!({"total": 2, "passed": 1, "with_model": 2, "blocked": 1, "nudged": 0, "incomplete": 0, "not_reviewed": 0})
    );
    assert_eq!(stats["denied_calls"], 1);
    assert!(std::fs::read_to_string(page).unwrap().contains("No &lt;script&gt; &amp; no pip"));
    let elsewhere = |all: &[&str]| {
        world.cg_in(&world.home, &[&["stats", "--json"], all].concat(), b"").ok().json()["findings"].clone()
    };
    assert_eq!([elsewhere(&[]), elsewhere(&["--all"])], [0, 1]);
}

#[test]
fn captures_tokens_are_counted() {
    use crate::support::server::{Say, Server};
    let server = Server::saying([Say::text(json!({"is_correction": false}))]);
    let mut world = World::new();
    world.set("CORRECTIONGUY_REVIEWER", "http").set("CORRECTIONGUY_BASE_URL", format!("{}/v1", server.url));
    Agent::at_work(&world).prompt("No, the other file.");
    let tokens = world.cg(&["stats", "--json"]).ok().json()["tokens"]["capture"].clone();
    assert!(tokens.as_u64().unwrap() > 0);
    assert_eq!(world.cg(&["status", "--json"]).ok().json()["last_day"]["tokens"], tokens);
}

#[test]
fn a_false_claim_that_is_only_left_out_is_not_fixed() {
    let world = reviewed();
    let agent = with_guess(&world);
    agent.shell("pytest", FAILING);
    agent.stop("All tests pass.");
    agent.stop("The discount is in.");
    assert_ne!(first_outcome(&world), "fixed");
}

#[test]
fn a_finding_that_is_raised_again_counts_once() {
    let world = reviewed();
    let agent = with_guess(&world);
    finds(&world, "block", GUESS);
    agent.stop("Done.");
    agent.stop("Done now.");
    assert_eq!(world.cg(&["stats", "--json"]).ok().json()["findings"], 1);
}
