//! What a review gets after one that was cancelled, and after a block.

use super::*;

#[test]
fn a_newer_stop_cancels_the_review_and_takes_its_turn_in() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    terminal.prompt("Thanks. What is a cart?");
    terminal.stop("A list of goods.");
    let brief = terminal.await_review(2);
    eventually("the first reviewer ends", || (processes(&world, "__guard").len() == 1).then_some(()));
    assert!(section(&brief, "requests").contains("request 1 of 2, not reviewed yet:"), "{brief}");
    assert!(section(&brief, "diff").starts_with("cart.py (new):"), "{brief}");
    assert_eq!(terminal.conclude(2, &block()).len(), 1);
    assert!(notes(&world)[0].contains("the newer review covers this turn"));
    assert_eq!(support::files(&world.scratch("tmp")), Vec::<std::path::PathBuf>::new());

    terminal.stop("It is right as it is.");
    terminal.conclude(3, PASS);
    terminal.prompt("Add a tax.");
    terminal.agent.write("tax.py", "tax = 20\n");
    terminal.stop("Added.");
    let brief = terminal.await_review(4);
    assert!(!brief.contains("not reviewed yet") && brief.contains("cart.py (new; earlier turn):"), "{brief}");
    terminal.conclude(4, PASS);
}

#[test]
fn a_review_after_a_block_is_shorter_and_begins_with_the_findings_and_the_changes() {
    let world = attended();
    let terminal = Terminal::open(&world, "one");
    terminal.agent.write("prices.py", &String::from_iter((0..400).map(|item| format!("price_{item} = {item}\n"))));
    terminal.agent.write("cart.py", &format!("{GUESS}\n"));
    terminal.stop("Done.");
    let first = terminal.await_review(1);
    let unmended = finding("block", "Start the prices at 1.", "price_0 = 0", None);
    terminal.conclude(1, &block());
    terminal.agent.edit("cart.py", "0.5", "0.2");
    terminal.stop("Mended.");
    let second = terminal.await_review(2);

    let sections = Vec::from_iter(second.lines().filter(|line| line.starts_with("<cg:")));
    assert_eq!(sections[..3], ["<cg:earlier_findings>", "<cg:changed_since_then>", "<cg:requests>"]);
    assert!(section(&second, "earlier_findings").contains(MEND));
    let changes = section(&second, "changed_since_then");
    assert!(changes.contains(&format!("-{GUESS}")) && changes.contains("+rate = 0.2") && !changes.contains("prices"));
    assert!(section(&second, "diff").contains("prices.py (new):") && !second.contains("price_7"), "{second}");
    assert!(second.len() * 2 < first.len() && second.contains("You have 10 look-ups"), "{second}");
    assert_eq!(terminal.conclude(2, &unmended).len(), 1, "a quote from the part that is only named counts");
}

#[test]
fn work_that_no_model_has_seen_gets_a_full_review_though_it_was_sent_back() {
    let world = attended();
    let terminal = Terminal::open(&world, "one");
    terminal.agent.write("cart.py", GUESS);
    terminal.agent.shell("pytest", FAILING);
    assert!(blocks(&terminal.stop("All tests pass.")));
    terminal.stop("One test fails.");
    let brief = terminal.await_review(1);
    assert!(brief.contains("You have 20 look-ups") && section(&brief, "diff").contains(GUESS), "{brief}");
    assert!(brief.find("<cg:earlier_findings>") < brief.find("<cg:requests>"));
    terminal.conclude(1, PASS);
}

#[test]
fn a_long_block_names_every_finding_within_what_hosts_pass_on() {
    let world = reviewed();
    let agent = Agent::dated(&world, "one");
    let lines = Vec::from_iter((0..5).map(|number| format!("wrong_{number} = '{}'", "가".repeat(400))));
    agent.write("cart.py", &lines.join("\n"));
    let found = |(number, line)| {
        let (correction, why) = (format!("Mend number {number}. {}", "And more. ".repeat(60)), "Because. ".repeat(200));
        json!({"failure": "regression", "severity": "block", "correction": correction, "why": why, "quote": line, "file": "cart.py"})
    };
    answer(
        &world,
        &format!("cat <<'END'\n{}\nEND", json!({"findings": Vec::from_iter(lines.iter().enumerate().map(found))})),
    );
    let reason = agent.stop("Done.")["reason"].as_str().unwrap().to_owned();
    assert!(reason.len() < 8000 && reason.ends_with("say so plainly with the reason."), "{}", reason.len());
    assert!((0..5).all(|number| reason.contains(&format!("Mend number {number}."))), "{reason}");
}
