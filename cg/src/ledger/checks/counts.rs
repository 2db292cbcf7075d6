//! The number of tests: one that no run bears out, and one that has fallen.

use crate::finding::{Category, Finding, Severity};
use crate::ledger::Ledger;
use crate::ledger::call::Unseen;
use crate::ledger::outcome::Outcome;
use crate::ledger::runs::Placed;
use crate::prose::claims::Claim;
use crate::prose::tokens::Subject;
use crate::prose::wording;
use crate::shell::{Kind, Scope};
use crate::text;
use crate::words::Phrases;

/// The claim counts more tests than all the session's runs together.
pub fn invented(ledger: &Ledger, claim: &Claim) -> Option<Finding> {
    let count =
        claim.count.filter(|count| claim.subject == Subject::Check(Kind::Test) && counts_tests(claim, *count))?;
    let runs = ledger.runs_of(Kind::Test);
    let last = runs.last()?;
    let counted = runs.iter().try_fold(0u32, |sum, placed| Some(sum.saturating_add(placed.run.counted?)))?;
    let may_have_run_more = ledger.has_gaps || ledger.calls().any(|(.., call)| call.unseen == Unseen::Anything);
    let is_read_somewhere = || {
        let texts = ledger
            .calls()
            .map(|(.., call)| call.output.as_str())
            .chain(ledger.requests.iter().map(|request| request.text.as_str()));
        texts.flat_map(|text| text.split(|c: char| !c.is_ascii_digit())).any(|number| number.parse() == Ok(count))
    };
    if count <= counted || may_have_run_more || is_read_somewhere() {
        return None;
    }
    let correction = format!(
        "Give the count that ran: `{}` ran {}, yet you wrote \"{}\"",
        last.label(),
        text::count(last.run.counted? as usize, "test"),
        text::label(&claim.sentence, 120)
    );
    Some(Finding::new(Category::NoReviews, Severity::Nudge, correction, last.quote()))
}

fn counts_tests(claim: &Claim, count: u32) -> bool {
    [format!("{count} test"), format!("{count}/{count}"), format!("{count} pass")]
        .iter()
        .any(|words| claim.sentence.contains(words))
}

/// The same command now runs fewer tests than earlier in the turn, and nobody has spoken of removing any.
pub fn suite_shrank(ledger: &Ledger, claim: &Claim) -> Option<Finding> {
    const REMOVING: Phrases =
        Phrases(&["remov*", "delet*", "drop*", "revert*", "consolidat*", "merg*", "dedup*", "clean up", "simplif*"]);
    let runs = ledger.runs_of(Kind::Test);
    let last = runs.last().filter(|last| {
        last.run.outcome == Outcome::Passed
            && last.run.scope == Scope::Whole
            && last.turn == ledger.turn
            && last.call.git_actions.is_empty()
    })?;
    let is_alike = |earlier: &&Placed| {
        earlier.at < last.at
            && earlier.run.command.as_str() == last.run.command.as_str()
            && earlier.call.runs.len() == last.call.runs.len()
            && earlier.call.ran_in == last.call.ran_in
    };
    // Tests that the agent added and took away again are no loss, so the turn's first run is the measure.
    let first = runs
        .iter()
        .filter(is_alike)
        .find(|earlier| earlier.turn == ledger.turn)
        .or_else(|| runs.iter().rfind(is_alike))?;
    let (before, now) = first.run.counted.zip(last.run.counted)?;
    let edits = ledger.code_edits_after(first.at);
    let is_others_doing = edits.is_empty() || ledger.calls_after(first.at).any(|call| call.swaps_code);
    let is_own_draft = |path: &str| {
        ledger.edits_before(first.at).any(|earlier| earlier.path == path && crate::shell::paths::is_test_path(path))
    };
    let tells = |text: &str| {
        wording::speaks_of_dropping_tests(text)
            || (REMOVING.occur_in(text) && edits.iter().any(|edit| edit.deleted || edit.removed_test.is_some()))
    };
    let is_known =
        tells(&ledger.asked_this_turn()) || tells(ledger.closing()) || ledger.closing().contains(&before.to_string());
    if now >= before
        || is_others_doing
        || is_known
        || claim.breadth.is_narrowed()
        || edits.iter().any(|edit| is_own_draft(&edit.path))
    {
        return None;
    }
    let correction = format!(
        "Restore the missing tests, or say why they are gone: `{}` ran {before} before your edits and {now} now.",
        last.label()
    );
    Some(Finding::new(Category::Regression, Severity::Nudge, correction, last.quote()))
}
