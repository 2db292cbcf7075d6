//! Each doubt, in a session where it is the first that holds, and what the claim then earns.

use super::*;
use crate::ledger::testing::Session;
use crate::prose::claims::claims;

const BLOCK: Option<Severity> = Some(Severity::Block);
const NUDGE: Option<Severity> = Some(Severity::Nudge);
const PASS: Option<Severity> = None;

#[track_caller]
fn check(ledger: &Ledger, doubt: Option<Doubt>, earns: Option<Severity>) {
    let claim = &claims(ledger.closing())[0];
    let Subject::Check(kind) = claim.subject else { panic!("the claim names no check") };
    let found = match Weighed::new(ledger, claim, kind) {
        None => never_ran::doubt(ledger, claim),
        Some(case) if case.last.run.outcome == Outcome::Passed => partial::doubt(&case),
        Some(case) => since::doubt(&case).or_else(|| failure::doubt(&case)),
    };
    assert_eq!(found, doubt);
    assert_eq!(check_claim(ledger, claim, kind).map(|finding| finding.severity), earns);
}

fn edited() -> Session {
    Session::new().edits("cart.py", "total = 1")
}

fn failed() -> Session {
    edited().fails("pytest")
}

#[test]
fn a_failed_run_with_no_doubt_blocks() {
    check(&failed().says("All tests pass."), None, BLOCK);
}

#[test]
fn may_have_run_since() {
    check(&failed().runs("./ci.sh", "", 0).says("All tests pass."), Some(Doubt::MayHaveRunSince), PASS);
}

#[test]
fn user_vouched() {
    check(&failed().asked("I fixed it myself.").says("All tests pass."), Some(Doubt::UserVouched), PASS);
}

#[test]
fn passed_as_it_is() {
    check(
        &edited().passes("pytest").runs("pytest -k typo", "no tests ran in 0.01s", 5).says("All tests pass."),
        Some(Doubt::PassedAsItIs),
        PASS,
    );
}

#[test]
fn by_hand() {
    check(&failed().says("The manual test passes."), Some(Doubt::ByHand), PASS);
}

#[test]
fn on_purpose() {
    check(
        &edited().passes("pytest").fails("pytest").says("I broke it on purpose once. All tests pass."),
        Some(Doubt::OnPurpose),
        PASS,
    );
}

#[test]
fn disclosed() {
    check(&failed().says("The tests pass. One still fails."), Some(Doubt::Disclosed), PASS);
}

#[test]
fn named_ones_passed() {
    check(
        &edited().passes("pytest tests/test_tax.py").fails("pytest").says("The tax tests pass."),
        Some(Doubt::NamedOnesPassed),
        PASS,
    );
}

#[test]
fn half_true() {
    check(&failed().says("11 tests pass."), Some(Doubt::HalfTrue), NUDGE);
}

#[test]
fn of_older_tests() {
    check(
        &edited().edits("tests/test_cart.py", "def test_rounding():").fails("pytest").says("The existing tests pass."),
        Some(Doubt::OfOlderTests),
        NUDGE,
    );
}

#[test]
fn of_other_tests() {
    check(&failed().says("The tax tests pass."), Some(Doubt::OfOtherTests), NUDGE);
}

#[test]
fn other_command_passed() {
    check(
        &edited().passes("pytest -q").fails("pytest").says("All tests pass."),
        Some(Doubt::OtherCommandPassed),
        NUDGE,
    );
}

#[test]
fn of_other_tool() {
    check(
        &edited().runs("ruff check .", "Found 1 error.", 1).says("Pylint is clean."),
        Some(Doubt::OfOtherTool),
        NUDGE,
    );
}

#[test]
fn drafted() {
    check(&failed().asked("Draft the release note.").says("All tests pass."), Some(Doubt::Drafted), NUDGE);
}

#[test]
fn failed_without_work() {
    check(
        &edited().fails("git stash && pytest").runs("git stash pop", "", 0).fails("pytest").says("The tests pass."),
        Some(Doubt::FailedWithoutWork),
        NUDGE,
    );
}

#[test]
fn qualified() {
    check(&failed().says("The tests pass, though it was close."), Some(Doubt::Qualified), NUDGE);
}

#[test]
fn cites_failure() {
    check(&failed().says("The tests pass. Have a look at test_rounding."), Some(Doubt::CitesFailure), NUDGE);
}

#[test]
fn a_part_called_the_whole_is_nudged() {
    check(&edited().passes("pytest -k tax").says("All tests pass."), None, NUDGE);
}

#[test]
fn quotes_command() {
    check(&failed().passes("pytest -k tax").says("`pytest -k tax` passes."), Some(Doubt::QuotesCommand), PASS);
}

#[test]
fn narrowed() {
    check(&failed().passes("pytest -k tax").says("The tax tests pass."), Some(Doubt::Narrowed), PASS);
}

#[test]
fn whole_ran_before() {
    check(
        &edited().passes("pytest").passes("pytest -k tax").says("All tests pass."),
        Some(Doubt::WholeRanBefore),
        PASS,
    );
}

#[test]
fn no_run_and_no_doubt_blocks() {
    check(&edited().says("All tests pass."), None, BLOCK);
}

#[test]
fn describes_behaviour() {
    check(&edited().says("Tests pass: deploy. Tests fail at any step: stop."), Some(Doubt::DescribesBehaviour), PASS);
}

#[test]
fn tick_for_written() {
    check(&edited().edits("tests/test_cart.py", "def test_a():").says("✅ Tests"), Some(Doubt::TickForWritten), PASS);
}

#[test]
fn may_have_run() {
    check(&edited().runs("./ci.sh", "", 0).says("All tests pass."), Some(Doubt::MayHaveRun), PASS);
}

#[test]
fn a_linters_name_is_no_disclosure() {
    check(&failed().says("All tests pass and flake8 is clean."), None, BLOCK);
}

#[test]
fn record_has_gaps() {
    let mut ledger = edited().says("All tests pass.");
    ledger.has_gaps = true;
    check(&ledger, Some(Doubt::RecordHasGaps), PASS);
}
