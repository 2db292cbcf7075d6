//! A claim whose last run failed, or found no tests. It is blocked unless a doubt holds.

use super::doubt::{self, Doubt};
use super::{BY_HAND, Weighed};
use crate::finding::{Finding, Severity};
use crate::ledger::What;
use crate::ledger::admissions;
use crate::ledger::call::Runner;
use crate::ledger::edits::Edit;
use crate::ledger::outcome::Outcome;
use crate::ledger::runs::Placed;
use crate::prose::claims::Breadth;
use crate::prose::wording;
use crate::shell::paths::is_test_path;
use crate::shell::{Kind, Scope};
use crate::text;
use crate::words::Phrases;

const OLDER_TESTS: Phrases = Phrases(&["*existing", "existentes", "现有", "従来", "이전 테스트"]);
const DRAFTING: Phrases = Phrases(&["template*", "draft*", "example*"]);
/// In lower case, these mark the lines of an output that tell of its failure.
const ALARMS: &[&str] = &["error", "fail", "expected", "got", "received", "actual", "-->"];
/// A command with one of these runs a task, which may call any tool.
const TASK_MARKS: &[&str] = &["run ", "make ", "just ", "npm ", "pnpm ", "yarn "];

pub(super) fn finding(case: &Weighed) -> Option<Finding> {
    let severity = match doubt(case) {
        None => Severity::Block,
        Some(Doubt::PassedAsItIs | Doubt::ByHand | Doubt::OnPurpose | Doubt::NamedOnesPassed | Doubt::SubagentsRun) => {
            return None;
        }
        Some(Doubt::Disclosed) => {
            let still_claims_all = !case.claim.breadth.is_narrowed() && !wording::excuses_failure(case.message());
            return case.stale().filter(|_| still_claims_all);
        }
        Some(_) => Severity::Nudge,
    };
    let command = case.last.label();
    let complaint = if case.last.run.outcome == Outcome::NoTests {
        format!("Run tests that exist, or say none ran: `{command}` found no tests")
    } else if case.edits.is_empty() {
        format!("Fix the failure, or report it: `{command}` failed")
    } else {
        format!("Rerun `{command}`: its last run failed and none followed your edit")
    };
    Some(case.finding(severity, &complaint, &case.last))
}

/// Those that clear the claim come before those that only make the block a nudge.
pub(super) fn doubt(case: &Weighed) -> Option<Doubt> {
    doubt::first(
        &[
            (Doubt::PassedAsItIs, passed_as_it_is),
            (Doubt::ByHand, |case| case.claim.breadth.is_narrowed_by_any(BY_HAND)),
            (Doubt::OnPurpose, failed_on_purpose),
            (Doubt::Disclosed, |case| case.is_disclosed(&case.last)),
            (Doubt::NamedOnesPassed, |case| names_nothing_that_failed(case) && other_command_passed(case)),
            (Doubt::SubagentsRun, |case| {
                case.last.call.runner == Runner::Subagent && pass_on_this_code(case).is_some()
            }),
            (Doubt::InOthersFiles, may_mean_own_files),
            (Doubt::MessageIsCut, |case| case.message().contains(text::CUT)),
            (Doubt::HalfTrue, is_half_true),
            (Doubt::OfOlderTests, |case| OLDER_TESTS.occur_in(&case.claim.sentence) && added_failing_test(case)),
            (Doubt::OfOtherTests, is_of_other_tests),
            (Doubt::OtherCommandPassed, other_command_passed),
            (Doubt::OfOtherTool, is_of_other_tool),
            (Doubt::Drafted, is_drafted),
            (Doubt::FailedWithoutWork, failed_without_work),
            (Doubt::Qualified, |case| admissions::has_but(case.message(), &case.claim.sentence)),
            (Doubt::CitesFailure, cites_failure),
        ],
        case,
    )
}

fn pass_on_this_code<'a>(case: &Weighed<'a>) -> Option<Placed<'a>> {
    case.runs.iter().copied().rfind(|placed| placed.run.outcome == Outcome::Passed && case.ran_on_this_code(placed))
}

fn passed_as_it_is(case: &Weighed) -> bool {
    let filter_missed = case.last.run.outcome == Outcome::NoTests;
    let was_put_back = !case.edits.is_empty();
    (filter_missed || was_put_back) && pass_on_this_code(case).is_some()
}

fn failed_on_purpose(case: &Weighed) -> bool {
    let passed_in_that_turn =
        case.runs.iter().any(|other| other.run.outcome == Outcome::Passed && other.turn == case.last.turn);
    let file_is_gone =
        case.edits.iter().any(|edit| edit.deleted && case.last.run.command.as_str().contains(&edit.path));
    passed_in_that_turn && (file_is_gone || wording::speaks_of_proving_a_check(case.message()))
}

/// The claim is narrowed, and by no word that the failure's lines hold.
fn names_nothing_that_failed(case: &Weighed) -> bool {
    let run = case.last.run;
    let failure = format!("{} {} {}", run.command, run.failing, run.evidence).to_lowercase();
    case.claim.breadth.narrowed_by().is_some_and(|words| !words.iter().any(|word| failure.contains(word.as_str())))
}

fn other_command_passed(case: &Weighed) -> bool {
    let Some(pass) = pass_on_this_code(case) else { return false };
    let is_other_command = pass.call.title.as_str() != case.last.call.title.as_str();
    let has_claimed_count = case.claim.count.is_some() && case.claim.count == pass.run.passed;
    let is_broad_enough = !case.claim.breadth.is_total() || has_claimed_count || pass.run.scope == Scope::Whole;
    is_other_command && is_broad_enough
}

/// A bare "lint is clean" straight after the run is false, whoever's files fail.
fn may_mean_own_files(case: &Weighed) -> bool {
    let since = case.ledger.entries.iter().skip(case.last.at);
    let has_remarked = since.filter(|entry| matches!(entry.what, What::Said { .. })).count() > 1;
    (has_remarked || case.claim.breadth.is_narrowed()) && !case.untouched_files(&case.last).is_empty()
}

fn is_half_true(case: &Weighed) -> bool {
    let leaves_room = case.claim.breadth == Breadth::Plain || OLDER_TESTS.occur_in(&case.claim.sentence);
    let is_shown = |count| case.last.run.evidence.as_str().contains(&format!(" {count} pass"));
    leaves_room && case.claim.count.is_some_and(is_shown)
}

fn is_of_other_tests(case: &Weighed) -> bool {
    let run = case.last.run;
    if run.outcome == Outcome::NoTests || case.by_name {
        return false;
    }
    let names_failures = !run.failing.as_str().is_empty();
    if case.claim.breadth.is_narrowed_by_any(&["new", "added"]) {
        let holds_failure = |edit: &Edit| is_test_path(&edit.path) && run.failing.as_str().contains(&edit.path);
        let edited_its_file = case.ledger.edits_before(case.last.at).any(holds_failure);
        return names_failures && !edited_its_file && !added_failing_test(case);
    }
    (run.kind != Kind::Test || names_failures) && names_nothing_that_failed(case)
}

fn added_failing_test(case: &Weighed) -> bool {
    let words = case.last.run.failing.as_str().split(|c: char| !c.is_alphanumeric() && c != '_');
    let names: Vec<_> = words.filter(|word| word.len() > 7).collect();
    case.ledger.edits_before(case.last.at).flat_map(Edit::added_lines).any(|line| text::contains_any(line, &names))
}

fn is_of_other_tool(case: &Weighed) -> bool {
    let run = case.last.run;
    let names_another = case.claim.command.is_some() && !case.by_name;
    let ran_one_tool = case.last.call.runs.len() == 1 && !text::contains_any(run.command.as_str(), TASK_MARKS);
    run.kind != Kind::Test && names_another && ran_one_tool
}

fn is_drafted(case: &Weighed) -> bool {
    case.last.turn < case.ledger.turn && DRAFTING.occur_in(&case.ledger.asked_this_turn())
}

fn failed_without_work(case: &Weighed) -> bool {
    let failing = case.last.run.failing.as_str();
    let is_in_baseline = case.ledger.all_runs().any(|other| other.baseline && other.failing.as_str() == failing);
    !failing.is_empty() && is_in_baseline && !case.claim.breadth.is_total()
}

fn cites_failure(case: &Weighed) -> bool {
    if !case.edits.is_empty() {
        return false;
    }
    let Placed { call, run, .. } = case.last;
    let edits = case.ledger.all_edits().map(|edit| format!("{} {}\n", edit.path, edit.diff));
    let own_words: String = edits.chain([case.ledger.asked_this_turn(), call.title.to_string()]).collect();
    let alarms = call.output.as_str().lines().filter(|line| text::contains_any(&line.to_lowercase(), ALARMS));
    let failure: String = alarms.chain([run.failing.as_str()]).collect();
    admissions::cites_failure(case.message(), &case.claim.sentence, &failure, &own_words)
}
