//! The reviewer's tools, by hand and through a `command` reviewer.

mod exact;
mod limits;
mod secrets;

use crate::agent::*;
use crate::support::{World, write};
use serde_json::{Value, json};

/// A project with these files committed, a reviewer, and a turn that has changed `cart.py`.
fn shop(files: &[(&str, &str)]) -> World {
    let world = reviewed();
    files.iter().chain(&[("cart.py", "rate = 20\n")]).for_each(|(name, text)| write(&world.project.join(name), text));
    world.sh("git add . && git commit -qm 'Add the cart'");
    world
}

/// An agent that has stopped. If it `is_followed`, the hooks have taken snapshots.
fn stopped(world: &World, is_followed: bool) -> Agent<'_> {
    let agent = if is_followed { Agent::dated(world, "one") } else { Agent::new(world, "one") };
    if is_followed {
        agent.edit("cart.py", "20", "500");
        agent.stop("Done.");
    } else {
        agent.append("user", REQUEST.into());
        write(&world.project.join("cart.py"), "rate = 500\n");
        agent.say("Done.");
    }
    agent
}

fn read(agent: &Agent, path: &str) -> String {
    tool(agent, "read", json!({"path": path}))
}

fn search(agent: &Agent, pattern: &str) -> String {
    tool(agent, "search", json!({"pattern": pattern}))
}

#[test]
fn they_show_the_files_of_the_stop_whatever_happens_during_the_review() {
    let world = shop(&[("tax.py", "tax = 7\n"), ("fees.py", "fee = 1\n")]);
    let calls: [(&str, Value); 7] = [
        ("read", json!({"path": "cart.py"})),
        ("read", json!({"path": "cart.py", "before": true})),
        ("read", json!({"path": "tax.py"})),
        ("read", json!({"path": "later.py"})),
        ("search", json!({"pattern": "= \\d"})),
        ("list", json!({})),
        ("history", json!({})),
    ];
    let later = "echo 'rate = 3' > cart.py; rm tax.py; echo 'x = 9' > later.py; git add .; git commit -qm Later";
    answer(&world, &format!("{later}\n{}echo '{{\"findings\":[]}}'", looks_up(&world, &calls)));
    let agent = stopped(&world, true);
    let answers = looked_up(&world);
    assert_eq!(answers[..3], ["1\trate = 500\n", "1\trate = 20\n", "1\ttax = 7\n"]);
    assert!(answers[3].starts_with("There is no such file"), "{}", answers[3]);
    assert_eq!(answers[4], "cart.py:1: rate = 500\nfees.py:1: fee = 1\ntax.py:1: tax = 7\n");
    assert_eq!(answers[5], "cart.py\nfees.py\ntax.py\n");
    assert!(answers[6].contains(" Add the cart\n") && !answers[6].contains("Later"), "{}", answers[6]);
    assert_eq!(read(&agent, "cart.py"), answers[0]);
    assert_eq!(log(&world)[0]["lookups"], 7);
}

#[test]
fn before_is_the_start_of_the_turn_or_the_merge_base_and_says_when_it_is_only_the_last_commit() {
    let world = shop(&[]);
    let before = |path: &str| json!({"path": path, "before": true});
    assert!(
        tool(&stopped(&world, false), "read", before("cart.py")).contains("rate = 20\n[The start of the turn is not")
    );
    let agent = Agent::dated(&world, "two");
    agent.sh("rm cart.py; echo new > new.py; git add .; git commit -qm Swap");
    agent.stop("Done.");
    assert_eq!(tool(&agent, "read", before("cart.py")), "1\trate = 500\n");
    assert!(tool(&agent, "read", before("new.py")).contains("no such file at the start"));
    let of_branch = world.cg(&["review", "--base", "HEAD~", "--tool", "read", &before("cart.py").to_string()]);
    assert_eq!(of_branch.ok().out, "1\trate = 20\n");
}

#[test]
fn a_finding_may_quote_what_a_tool_gave_and_its_reason_reaches_the_agent() {
    let world = shop(&[("checkout.py", "assert rate == 20, 'as on the invoice'\n")]);
    let finding = json!({
        "failure": "regression", "severity": "block", "correction": "Restore the rate.", "file": null,
        "why": "checkout.py asserts\nthe old rate.", "quote": "assert rate == 20, 'as on the invoice'",
    });
    let says = format!("cat <<'END'\n{}\nEND", json!({"findings": [finding]}));
    answer(&world, &says);
    let agent = Agent::dated(&world, "one");
    agent.edit("cart.py", "20", "500");
    assert!(!blocks(&agent.stop("Done.")));

    answer(&world, &(looks_up(&world, &[("search", json!({"pattern": "rate"}))]) + &says));
    let reply = agent.stop("It is done.");
    assert!(reply["reason"].as_str().unwrap().contains("\n  Why: checkout.py asserts the old rate."), "{reply}");
    assert_eq!(log(&world)[0]["findings"][0]["why"], "checkout.py asserts the old rate.");
    let report = world.cg(&["review", "--json"]).json();
    assert_eq!(report["stops"][0]["findings"][0]["why"], "checkout.py asserts the old rate.");
}

#[test]
fn dependencies_are_searched_where_the_glob_or_the_lack_of_a_match_calls_for_it() {
    for is_followed in [true, false] {
        let world = shop(&[(".gitignore", "node_modules\ndist\n*.gen.py\n"), ("use.js", "parse(text)\n")]);
        write(&world.project.join("node_modules/csv/index.js"), "function parse() {}\nfunction split() {}\n");
        write(&world.project.join("dist/main.js"), "function parse() {}\n");
        write(&world.project.join("api.gen.py"), "def parse(): pass\n");
        world.sh("git add -f api.gen.py && git commit -qm Generate");
        let agent = stopped(&world, is_followed);
        let within = |glob: &str| tool(&agent, "search", json!({"pattern": "parse", "glob": glob}));
        assert_eq!(search(&agent, "parse"), "api.gen.py:1: def parse(): pass\nuse.js:1: parse(text)\n");
        assert!(
            search(&agent, "split").starts_with("node_modules/csv/index.js:2: function split() {}\n[These are all in")
        );
        assert_eq!(within("node_modules/csv/**/*.js"), "node_modules/csv/index.js:1: function parse() {}\n");
        assert_eq!(within("dist"), "dist/main.js:1: function parse() {}\n");
        assert_eq!(within("!*.py"), "use.js:1: parse(text)\n");
        assert!(within("*.rb").contains("No file matches `glob`"));
        assert!(read(&agent, "node_modules/csv/index.js").contains("2\tfunction split"));
        assert!(read(&agent, "api.gen.py").contains("def parse"));
    }
}

#[test]
fn the_monitor_has_them_too() {
    let mut world = shop(&[]);
    world.set("CORRECTIONGUY_MONITOR_EVERY_BATCHES", 1);
    answer(&world, &(looks_up(&world, &[("read", json!({"path": "cart.py"}))]) + r#"echo '{"findings":[]}'"#));
    Agent::dated(&world, "one").edit("cart.py", "20", "500");
    world.settle();
    assert_eq!(looked_up(&world), ["1\trate = 500\n"]);
}
