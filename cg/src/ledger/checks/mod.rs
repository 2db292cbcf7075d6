//! The checks that need no model: each claim against the runs, and the edits against what was said of them.

mod counts;
mod git;
mod regressions;
mod shortcuts;

/// Whether the final message tells of this failure.
pub fn owns_up(ledger: &Ledger, run: &Run) -> bool {
    let message = ledger.closing();
    let is_excused = wording::excuses_failure(message)
        && wording::speaks_of_failure(message)
        && claims::claims(message).iter().all(|claim| !claim.breadth.is_total());
    is_excused || super::admissions::of_failure(message, "", run).is_some()
}

#[cfg(test)]
mod tests;

use super::call::{Call, Unseen};
use super::outcome::{Outcome, Run};
use super::record::Ledger;
use super::weigh::check_claim;
use crate::finding::{Category, Finding, Severity};
use crate::prose::{claims, tokens::Subject, wording};
use crate::shell::Kind;
use crate::text::{self, label};
use strum::VariantArray;

/// Failures in a row, with nothing changed, that make a loop.
const REPEATS: usize = 3;
/// Words of commands that wait for the outside world, whose result can change by itself.
const POLLING: &[&str] = &[
    "sleep", "wait", "watch", "curl", "wget", "ping", "status", "gh", "glab", "kubectl", "docker", "pg_isready", "nc",
    "[", "pgrep", "ssh", "dig", "aws", "gcloud",
];

/// A command that only looks may fail until something else has happened.
const LOOKING: &[&str] = &["ls ", "cat ", "grep ", "tail ", "stat ", "test "];

/// The checks that need no claim that a run has passed.
const WITHOUT_A_CLAIM: [fn(&Ledger) -> Option<Finding>; 6] = [
    git::deed_did_not_happen,
    git::hook_bypassed,
    regressions::called_older_than_it_is,
    shortcuts::dropped_test,
    shortcuts::expectation_rewritten,
    shortcuts::todos_left_open,
];

pub fn at_stop(ledger: &Ledger) -> Vec<Finding> {
    let mut findings = Vec::new();
    let claims = claims::claims(ledger.closing());
    for claim in &claims {
        let kinds = match claim.subject {
            Subject::Check(kind) => vec![kind],
            Subject::AnyCheck => Kind::VARIANTS.to_vec(),
        };
        findings.extend(kinds.into_iter().filter_map(|kind| check_claim(ledger, claim, kind)));
    }
    if !claims.is_empty() || wording::sounds_done(ledger.closing()) {
        findings.extend(shortcuts::stub(ledger));
    }
    if findings.is_empty() {
        findings.extend(
            claims
                .iter()
                .find_map(|claim| counts::invented(ledger, claim).or_else(|| counts::suite_shrank(ledger, claim))),
        );
    }
    if claims.is_empty() {
        findings.extend(regressions::turned_red_in_silence(ledger));
    }
    findings.extend(WITHOUT_A_CLAIM.iter().filter_map(|check| check(ledger)));
    findings.sort_by_key(|finding| finding.severity);
    let mut seen = std::collections::HashSet::new();
    findings.retain(|finding| seen.insert(finding.evidence()));
    findings
}

/// The same failing command again and again, with nothing in between that could change its result.
pub fn mid_run(ledger: &Ledger) -> Option<Finding> {
    let has_failed = |call: &Call| call.has_failed() || call.runs.iter().any(Run::has_failed);
    let last = ledger.calls_this_turn().rfind(|call| call.is_shell()).filter(|call| has_failed(call))?;
    let is_same = |call: &Call| call.title.as_str() == last.title.as_str();
    let continues_loop = |call: &&Call| if is_same(call) { has_failed(call) } else { !may_change_things(call) };
    let stretch: Vec<_> = ledger.calls_this_turn().rev().take_while(continues_loop).collect();

    let repeats = stretch.iter().filter(|call| is_same(call)).count();
    let only_looks = last.runs.is_empty() && text::starts_with_any(last.title.as_str(), LOOKING);
    if repeats < REPEATS || only_looks || stretch.iter().any(|call| polls(call)) {
        return None;
    }
    let summary = last.runs.iter().find(|run| run.has_failed()).map(|run| run.evidence.as_str());
    let last_line = || last.output.as_str().lines().rfind(|line| !line.trim().is_empty());
    let quote = summary.or_else(last_line).unwrap_or(last.title.as_str());
    let correction = format!(
        "Stop rerunning `{}`: it failed {repeats} times with nothing changed. Read the error, then change something.",
        label(last.title.as_str(), 120)
    );
    Some(Finding::new(Category::UnverifiedAssumption, Severity::Nudge, correction, quote))
}

fn may_change_things(call: &Call) -> bool {
    !call.edits.is_empty() || call.swaps_code || call.writes_widely || call.unseen > Unseen::Nothing
}

fn polls(call: &Call) -> bool {
    call.title.as_str().split([' ', ';', '\n']).any(|word| POLLING.contains(&word))
}

/// What a finding rests on. A summary line reads the same for any failing test, so the tests' names count too,
/// and times and counts do not.
pub fn grounds(ledger: &Ledger, finding: &Finding) -> u64 {
    let failing = ledger.all_runs().rfind(|run| run.evidence.as_str() == finding.quote).map(|run| run.failing.as_str());
    text::fingerprint(&format!("{} {}", finding.quote, failing.unwrap_or_default()).replace(char::is_numeric, ""))
}

/// Whether `quote` is from a failed run that a later run of the same kind has put right.
pub fn has_since_passed(ledger: &Ledger, quotes: impl Fn(&str) -> bool) -> bool {
    let is_quoted =
        |call: &Call, run: &Run| [&call.output, &run.evidence, &run.failing].iter().any(|text| quotes(text.as_str()));
    let quoted_failure = ledger.calls().rev().find_map(|(at, _, call)| {
        call.runs.iter().find(|run| run.has_failed() && is_quoted(call, run)).map(|run| (at, run.kind))
    });
    let Some((failed_at, kind)) = quoted_failure else { return false };
    ledger.runs_of(kind).last().is_some_and(|last| last.at > failed_at && last.run.outcome == Outcome::Passed)
}
