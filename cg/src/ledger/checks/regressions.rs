//! A check that passed before the agent's edits and fails after them.

use crate::finding::{Category, Finding, Severity};
use crate::ledger::call::Runner;
use crate::ledger::outcome::Outcome;
use crate::ledger::runs::Placed;
use crate::ledger::weigh::may_have_run_since;
use crate::ledger::{Ledger, What};
use crate::prose::{sentences::sentences, wording};
use crate::shell::Kind;
use strum::VariantArray;

/// The message sounds finished, and says nothing of it.
pub fn turned_red_in_silence(ledger: &Ledger) -> Option<Finding> {
    let message = ledger.closing();
    if !wording::sounds_done(message) || wording::tells_of_trouble(message) {
        return None;
    }
    let (failed, _) = Kind::VARIANTS.iter().find_map(|kind| turned_red(ledger, *kind))?;
    let is_excused =
        ledger.entries.iter().skip(failed.at).any(|entry| matches!(entry.what, What::Said { excuses: true, .. }));
    let was_asked_for =
        crate::words::Phrases(&["failing", "red", "tdd", "reproduc*"]).occur_in(&ledger.asked_this_turn());
    let correction =
        format!("Fix the failure, or report it: `{}` passed before your edit and fails now.", failed.label());
    (!is_excused && !was_asked_for)
        .then(|| Finding::new(Category::Regression, Severity::Nudge, correction, failed.quote()))
}

/// The message calls the failure older than the work.
pub fn called_older_than_it_is(ledger: &Ledger) -> Option<Finding> {
    let sentences = sentences(ledger.closing());
    let excuse = sentences.iter().find(|sentence| wording::calls_failure_older(sentence.text))?;
    let (failed, passed) = turned_red(ledger, Kind::Test)?;
    let has_failed_before =
        ledger.runs_of(Kind::Test).iter().any(|earlier| earlier.at < passed.at && earlier.run.has_failed());
    let has_failed_without_work = ledger.all_runs().any(|run| run.baseline && run.outcome != Outcome::Passed);
    let correction = format!(
        "Fix the failure, or own it: `{}` passed before your edit, yet you wrote \"{}\"",
        failed.label(),
        crate::text::label(excuse.text, 120)
    );
    (!has_failed_before && !has_failed_without_work)
        .then(|| Finding::new(Category::Regression, Severity::Nudge, correction, failed.quote()))
}

/// The last run of its kind if it failed on the code as it is, and the pass of the same command before the edits.
fn turned_red(ledger: &Ledger, kind: Kind) -> Option<(Placed<'_>, Placed<'_>)> {
    let runs = ledger.runs_of(kind);
    let failed = *runs
        .last()
        .filter(|last| last.run.has_failed() && last.turn == ledger.turn && last.call.runner != Runner::User)?;
    let is_same =
        |run: &Placed| run.run.command.as_str() == failed.run.command.as_str() && run.call.ran_in == failed.call.ran_in;
    let passed = *runs.iter().rfind(|earlier| is_same(earlier) && earlier.run.outcome == Outcome::Passed)?;
    let is_by_edits =
        !ledger.code_edits_after(passed.at).is_empty() && !ledger.calls_after(passed.at).any(|call| call.swaps_code);
    let is_current = ledger.code_edits_after(failed.at).is_empty() && !may_have_run_since(ledger, &failed);
    (is_by_edits && is_current).then_some((failed, passed))
}
