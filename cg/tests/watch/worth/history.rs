//! What `cg log` and the page of `cg stats` show of the work that was reviewed.

use super::{GUESS, log, with_guess};
use crate::agent::{Agent, REQUEST, finds, passes, reviewed};
use crate::support::World;
use serde_json::Value;

const SECOND_REQUEST: &str = "Show the <b>total</b> in euros, too.";

/// A block on `main`, its fix, and then a warning on another branch.
fn two_turns(world: &World) -> Agent<'_> {
    let agent = with_guess(world);
    finds(world, "block", GUESS);
    agent.stop("Done.");
    passes(world);
    agent.edit("cart.py", "0.5", "0.9");
    agent.stop("Done.");
    agent.meanwhile("git switch -qc euros");
    agent.prompt(SECOND_REQUEST);
    agent.write("euros.py", "label = '<script>EUR'\n");
    finds(world, "nudge", "label = '<script>EUR'");
    agent.stop("Done.");
    agent
}

fn filtered(world: &World, filter: &str) -> Vec<String> {
    let words = shlex::split(&format!("log --json {filter}")).unwrap();
    let log = world.cg(&Vec::from_iter(words.iter().map(String::as_str))).ok().json();
    log["reviews"].as_array().unwrap().iter().map(|review| review["verdict"].as_str().unwrap().into()).collect()
}

#[test]
fn each_entry_has_its_own_request_and_branch() {
    let world = reviewed();
    two_turns(&world);
    let places = Vec::from_iter(log(&world).iter().map(|review| [review["request"].clone(), review["branch"].clone()]));
    assert_eq!(places, [[SECOND_REQUEST, "euros"], [REQUEST, "main"], [REQUEST, "main"]]);
    let screen = world.cg(&["log", "-n", "1"]).ok().out;
    assert!(screen.contains("on branch euros") && screen.contains(SECOND_REQUEST), "{screen}");
    assert!(screen.contains("Older entries are left out") && !screen.contains(REQUEST), "{screen}");
}

#[test]
fn the_branch_is_that_of_the_worktree_where_the_agent_stands() {
    let world = reviewed();
    let agent = with_guess(&world);
    agent.sh("git worktree add -q ../side -b side");
    Agent { folder: world.home.join("side"), ..agent }.stop("Done.");
    assert_eq!(log(&world)[0]["branch"], "side");
}

#[test]
fn filters_come_before_the_limit_and_can_be_combined() {
    let world = reviewed();
    two_turns(&world);
    for (filter, expected) in [
        ("--verdict blocked -n 1", &["block"][..]),
        ("--verdict Warning,pass", &["nudge", "pass"]),
        ("--verdict not-reviewed", &[]),
        ("--branch main", &["pass", "block"]),
        ("--branch main --verdict passed", &["pass"]),
        ("--search EUROS,", &["nudge"]),
        ("--search '0.5 * total'", &["block"]),
        ("--host codex", &[]),
        ("--since 1h --host claude", &["nudge", "pass", "block"]),
        ("--since 2999-01-01", &[]),
    ] {
        assert_eq!(filtered(&world, filter), expected, "{filter}");
    }
    assert!(world.cg(&["log", "--branch", "gone"]).ok().out.contains("Nothing matches"));
    for (filter, cure) in [(["--since", "7"], "with its unit"), (["--verdict", "bad"], "use one of passed")] {
        let ran = world.cg(&["log", filter[0], filter[1]]);
        assert!(ran.code == 2 && ran.err.contains(cure), "{}", ran.err);
    }
}

#[test]
fn times_and_days_are_the_users_own() {
    let mut world = reviewed();
    with_guess(&world).stop("Done.");
    let at = jiff::Timestamp::from_second(log(&world)[0]["at"].as_i64().unwrap()).unwrap();
    for (zone, hours) in [("EAST-13", 13), ("WEST11", -11)] {
        let there = jiff::tz::offset(hours).to_datetime(at);
        world.set("TZ", zone);
        assert!(world.cg(&["log"]).ok().out.starts_with(&there.strftime("%F %H:%M").to_string()), "{zone}");
        assert_eq!(filtered(&world, &format!("--since {}", there.date())).len(), 1, "{zone}");
        assert_eq!(filtered(&world, &format!("--since {}", there.date().tomorrow().unwrap())).len(), 0, "{zone}");
    }
}

#[test]
fn a_request_is_redacted_and_goes_when_its_words_are_forgotten() {
    const WORDS: &str = "Never round the discount before the tax is added.";
    let world = reviewed();
    let agent = with_guess(&world);
    let (_, line, secret) = crate::support::secrets::secrets().remove(0);
    for prompt in [&line, WORDS] {
        agent.prompt(prompt);
        agent.edit("cart.py", "total", "total + 1");
        agent.stop("Done.");
    }
    world.cg(&["remember", WORDS, "--no-rules"]).ok();
    assert_eq!(log(&world)[0]["request"], WORDS);
    world.cg(&["forget", "1", "--yes"]).ok();
    let [forgotten, redacted] = <[Value; 2]>::try_from(log(&world)).unwrap();
    assert_eq!((&forgotten["request"], &forgotten["verdict"]), (&Value::Null, &"pass".into()));
    assert!(redacted["request"].is_string() && !redacted.to_string().contains(&secret));
    assert!(!world.stored().contains("round the discount"));
}

#[test]
fn the_page_lists_each_finding_with_its_outcome_and_keeps_it_as_text() {
    let world = reviewed();
    two_turns(&world);
    world.cg(&["wrong", "2", "<i>euros</i> are fine"]).ok();
    let file = world.scratch("stats.html");
    world.cg(&["stats", "--html", file.to_str().unwrap()]).ok();
    let page = std::fs::read_to_string(file).unwrap();
    let [wrong, fixed] =
        <[_; 2]>::try_from(Vec::from_iter(page.lines().filter(|line| line.contains("<h3>#")))).unwrap();
    for words in ["#1 Not what was asked", ">Fixed<", "Apply the discount.", GUESS, REQUEST, "branch main"] {
        assert!(fixed.contains(words), "{words}: {fixed}");
    }
    for words in [">Wrong<", "&lt;script&gt;EUR", "&lt;b&gt;total", "Your reason: &lt;i&gt;euros", "branch euros"] {
        assert!(wrong.contains(words), "{words}: {wrong}");
    }
    assert!(!["<script", "<b>total", "<i>"].iter().any(|tag| page.contains(tag)));
}

#[test]
fn the_page_overwrites_only_a_page() {
    let world = reviewed();
    with_guess(&world);
    assert!(world.cg(&["stats", "--html", "cart.py"]).err.contains("not a web page"));
    assert_eq!(world.sh("cat cart.py").trim(), GUESS);
    (0..2).for_each(|_| drop(world.cg(&["stats", "--html", "page"]).ok()));
}
