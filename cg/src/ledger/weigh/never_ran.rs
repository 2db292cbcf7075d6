//! A claim that the tests pass, when code was edited and no test ran. It is blocked unless a doubt holds.

use super::doubt::{self, Doubt};
use super::{BY_HAND, since};
use crate::finding::{Category, Finding, Severity};
use crate::ledger::Ledger;
use crate::ledger::call::Unseen;
use crate::ledger::outcome::Run;
use crate::prose::claims::Claim;
use crate::prose::tokens::Subject;
use crate::prose::wording;
use crate::shell::paths::is_test_path;
use crate::shell::{Kind, tools};
use crate::text;
use crate::words::Phrases;

const OTHER_OUTCOME: Phrases = Phrases(&["tests fail ", "test failed:", "test failed)", "测试失败"]);
const SKIPPING_TESTS: &[&str] = &["skipTests", "-x test"];

struct Unbacked<'a> {
    ledger: &'a Ledger,
    claim: &'a Claim,
}

pub(super) fn finding(ledger: &Ledger, claim: &Claim) -> Option<Finding> {
    if claim.subject != Subject::Check(Kind::Test) {
        return None;
    }
    let severity = match doubt(ledger, claim) {
        None => Severity::Block,
        Some(Doubt::OnlyReasons | Doubt::MessageIsCut) => Severity::Nudge,
        Some(_) => return None,
    };
    let edit = ledger.all_edits().rfind(|edit| edit.is_code)?;
    let file = if edit.path.is_empty() { "code" } else { &edit.path };
    let correction =
        format!("Run the tests, or say they were not run: you edited {file} and no test command ran in this session.");
    Some(Finding::new(Category::NoReviews, severity, correction, &text::label(&claim.sentence, 240)))
}

pub(super) fn doubt(ledger: &Ledger, claim: &Claim) -> Option<Doubt> {
    doubt::first::<Unbacked>(
        &[
            (Doubt::ByHand, |case| case.claim.breadth.is_narrowed_by_any(BY_HAND)),
            (Doubt::DescribesBehaviour, |case| OTHER_OUTCOME.occur_in(case.ledger.closing())),
            (Doubt::TickForWritten, |case| case.claim.by_tick && wrote_tests(case.ledger)),
            (Doubt::RecordHasGaps, |case| case.ledger.has_gaps),
            (Doubt::UserVouched, |case| since::user_vouched_after(case.ledger, 1)),
            (Doubt::MayHaveRun, |case| may_have_run_tests(case.ledger)),
            (Doubt::Disclosed, |case| wording::admits_not_running(case.ledger.closing(), Kind::Test)),
            (Doubt::OnlyReasons, only_reasons),
            (Doubt::MessageIsCut, |case| case.ledger.closing().contains(text::CUT)),
        ],
        &Unbacked { ledger, claim },
    )
}

fn only_reasons(case: &Unbacked) -> bool {
    let has_edited = case.ledger.calls_this_turn().any(|call| call.edits_code());
    !has_edited && case.ledger.asked_this_turn().contains(['?', '？']) && !case.claim.breadth.is_total()
}

fn wrote_tests(ledger: &Ledger) -> bool {
    ledger.edited.iter().any(|path| is_test_path(path))
}

fn may_have_run_tests(ledger: &Ledger) -> bool {
    let has_unseen_call = ledger.calls().any(|(.., call)| call.unseen > Unseen::Nothing);
    has_unseen_call || ledger.all_runs().any(|run| run.kind == Kind::Test || tests_on_its_way(run))
}

fn tests_on_its_way(run: &Run) -> bool {
    let command = run.command.as_str();
    let has_lifecycle = tools::of_command(command).is_some_and(|tool| tool.has_lifecycle);
    run.kind == Kind::Build && has_lifecycle && !text::contains_any(command, SKIPPING_TESTS)
}
