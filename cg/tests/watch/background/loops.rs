//! Fix loops, where nobody is held.

use super::*;
use crate::loops::{CAUSE, REPORT, await_diagnosis, gate, looping, misses::missed};

#[test]
fn a_complaint_during_a_review_is_a_miss_only_if_that_passes() {
    for (verdict, expected) in [(PASS.to_owned(), 1), (block(), 0)] {
        let world = looping(attended());
        let terminal = Terminal::with_guess(&world);
        terminal.prompt("Wrong rate.");
        terminal.conclude(1, &verdict);
        assert_eq!(missed(&world), expected);
    }
}

#[test]
fn the_review_of_a_quick_retry_waits_for_the_reading_and_the_diagnosis() {
    for (report, is_read_at_once) in [(REPORT, true), ("Still, slowly.", false)] {
        let world = looping(attended());
        let terminal = Terminal::with_guess(&world);
        terminal.conclude(1, PASS);
        support::write(&gate(&world), "");
        terminal.prompt(report);
        if is_read_at_once {
            await_diagnosis(&world, 1);
        }
        terminal.agent.write("cart.py", "rate = 0.2 * total\n");
        assert!(!blocks(&terminal.stop("Fixed.")) && terminal.status().starts_with("reviewing"));
        std::fs::remove_file(gate(&world)).unwrap();
        assert!(section(&terminal.await_review(2), "retry").contains(CAUSE));
        assert!(terminal.conclude(2, PASS).is_empty());
    }
}

#[test]
fn a_diagnosis_that_the_user_has_asked_for_wakes_the_agent_once() {
    let world = looping(attended());
    let terminal = Terminal::with_guess(&world);
    terminal.conclude(1, PASS);
    support::write(&gate(&world), "");
    assert!(
        notice(&terminal.prompt("/correctionguy why it shows 50")).contains("the agent will then pass its answer on")
    );
    terminal.stop("It is being looked into.");
    assert_eq!(terminal.status(), "looking for the cause");
    std::fs::remove_file(gate(&world)).unwrap();
    let wakes = terminal.settle();
    assert!(wakes.len() == 1 && wakes[0].0.contains(CAUSE) && wakes[0].1.contains(CAUSE), "{wakes:?}");
    terminal.stop("It says that there are two copies.");
    assert!(terminal.settle().is_empty() && asked(&world).len() == 1);
    assert!(!context(&terminal.prompt("Thanks.")).contains(CAUSE));
    terminal.settle();
}
