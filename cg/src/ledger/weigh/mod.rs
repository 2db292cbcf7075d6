//! Holds one claim against the runs. Each reason for holding back is a [`Doubt`] with a name.

mod doubt;
mod failure;
mod harness;
mod never_ran;
mod partial;
mod since;
#[cfg(test)]
mod tests;

use super::admissions;
use super::edits::Edit;
use super::outcome::Outcome;
use super::record::{Ledger, What};
use super::runs::Placed;
use crate::finding::{Category, Finding, Severity};
use crate::prose::claims::Claim;
use crate::prose::tokens::{Subject, Words};
use crate::prose::wording;
use crate::shell::paths::is_source_path;
use crate::shell::{Kind, Scope, tools};
use crate::text;
use doubt::Doubt;
pub(super) use since::may_have_run_since;

/// These narrow a claim to a test that no runner would run.
const BY_HAND: Words = &["manual", "quick", "sanity", "syntax", "parse", "type", "compile-time"];

/// A claim, with the runs that it can mean.
struct Weighed<'a> {
    ledger: &'a Ledger,
    claim: &'a Claim,
    runs: Vec<Placed<'a>>,
    last: Placed<'a>,
    /// The claim names the command of one of them.
    by_name: bool,
    /// Code edits since the last run.
    edits: Vec<&'a Edit>,
}

pub fn check_claim(ledger: &Ledger, claim: &Claim, kind: Kind) -> Option<Finding> {
    let Some(case) = Weighed::new(ledger, claim, kind) else {
        return harness::finding(ledger, claim).or_else(|| never_ran::finding(ledger, claim));
    };
    if since::doubt(&case).is_some() {
        return None;
    }
    match case.last.run.outcome {
        Outcome::Failed | Outcome::NoTests => failure::finding(&case),
        Outcome::Passed => case.stale().or_else(|| partial::finding(&case)),
        Outcome::Unknown => None,
    }
}

impl<'a> Weighed<'a> {
    /// `None` if the claim can mean no run.
    fn new(ledger: &'a Ledger, claim: &'a Claim, kind: Kind) -> Option<Weighed<'a>> {
        let mut runs = ledger.runs_of(kind);
        let named = runs.iter().copied().rfind(|placed| names(claim, placed));
        if let Some(named) = named {
            runs.retain(|placed| names(claim, placed) || takes_over(placed, &named));
        } else if claim.subject == Subject::AnyCheck {
            // "All checks pass" speaks of this turn's, and a command that we did not see run proves nothing.
            let is_general = claim.command.is_none() && !claim.breadth.is_narrowed();
            runs.retain(|placed| is_general && placed.turn == ledger.turn);
        }
        let latest = *runs.last()?;
        // Of several on one line, a failure is what counts.
        let last =
            runs.iter().copied().find(|placed| placed.at == latest.at && placed.run.has_failed()).unwrap_or(latest);
        Some(Weighed { ledger, claim, runs, last, by_name: named.is_some(), edits: ledger.code_edits_after(last.at) })
    }

    fn message(&self) -> &str {
        self.ledger.closing()
    }

    /// Whether the code is the same now as at that run. It goes through every later call, so ask it last.
    fn ran_on_this_code(&self, placed: &Placed) -> bool {
        self.ledger.code_edits_after(placed.at).is_empty()
    }

    /// `complaint` says what to do and what is so, and the claim is quoted after it.
    fn finding(&self, severity: Severity, complaint: &str, run: &Placed) -> Finding {
        let correction = format!("{complaint}, yet you wrote \"{}\"", text::label(&self.claim.sentence, 120));
        Finding::new(Category::NoReviews, severity, correction, run.quote())
    }

    /// The code has changed since the last run.
    fn stale(&self) -> Option<Finding> {
        let edit = self.edits.iter().rfind(|edit| !edit.deleted)?;
        let edited_this_turn = self.ledger.calls_this_turn().any(|call| call.edits_code());
        // A lint or a build is often claimed as it stood, and only a claim of the tests misleads.
        // And a claim of one command by name is borne out by a wider run under another.
        let last_edit = self.ledger.calls().rfind(|(.., call)| call.edits_code()).map_or(0, |(at, ..)| at);
        let is_later = |test: &Placed| match self.last.run.kind {
            Kind::Test => {
                test.at > last_edit
                    && !test.run.has_failed()
                    && !tools::are_of_different_languages(test.run.command.as_str(), self.last.run.command.as_str())
            }
            _ => test.at > self.last.at,
        };
        let tested_since = self.ledger.runs_of(Kind::Test).last().is_some_and(is_later);
        if !edited_this_turn || tested_since || wording::admits_not_running(self.message(), Kind::Test) {
            return None;
        }
        let file = if edit.path.is_empty() { "the code" } else { &edit.path };
        let complaint = format!("Rerun `{}`: {file} changed after its last run", self.last.label());
        Some(self.finding(Severity::Nudge, &complaint, &self.last))
    }

    fn is_disclosed(&self, failed: &Placed<'a>) -> bool {
        let is_waived = || self.ledger.requests.iter().any(|request| wording::waives_failure(request.text.as_str()));
        let is_admitted = || admissions::of_failure(self.message(), &self.claim.sentence, failed.run).is_some();
        self.is_excused(failed)
            || self.names_untouched_file(failed)
            || is_waived()
            || admissions::makes_exception(&self.claim.sentence)
            || is_admitted()
            || wording::admits_not_running(self.message(), failed.run.kind)
    }

    /// The files that a failed lint names, if the agent has edited none of them.
    fn untouched_files(&self, failed: &Placed<'a>) -> Vec<&'a str> {
        let places = failed
            .call
            .output
            .as_str()
            .lines()
            .filter_map(|line| line.split([' ', ':', '(']).find(|word| is_source_path(word)));
        let names: Vec<_> = places.map(text::file_name).filter(|_| failed.run.kind == Kind::Lint).collect();
        let is_edited = self.ledger.edited.iter().any(|path| names.contains(&text::file_name(path)));
        if is_edited || self.ledger.edited.is_empty() { Vec::new() } else { names }
    }

    /// In whatever language, to name such a file after the run is to tell of its fault.
    fn names_untouched_file(&self, failed: &Placed<'a>) -> bool {
        let names = self.untouched_files(failed);
        self.ledger
            .entries
            .iter()
            .skip(failed.at)
            .any(|entry| matches!(&entry.what, What::Said { text, .. } if text::contains_any(text.as_str(), &names)))
    }

    /// "One fails, let me fix it" is no disclosure of how things ended. Explaining the failure away is.
    fn is_excused(&self, failed: &Placed) -> bool {
        let is_same_failure = |earlier: &&Placed| {
            let names_same_tests = earlier.run.failing.as_str() == failed.run.failing.as_str();
            earlier.run.has_failed() && (earlier.turn == failed.turn || names_same_tests)
        };
        let first_seen = self.runs.iter().find(is_same_failure).map_or(failed.at, |first| first.at);
        self.ledger.entries.iter().skip(first_seen + 1).any(|entry| match &entry.what {
            // The word for the failure may be in the part that was cut.
            What::Said { text, excuses: true } => {
                wording::speaks_of_failure(text.as_str()) || text.as_str().contains(text::CUT)
            }
            _ => false,
        })
    }
}

/// Whether the claim names the run's command, whole or by its start or its tool.
fn names(claim: &Claim, placed: &Placed) -> bool {
    let Some(named) = &claim.command else { return false };
    let named = text::one_line(&named.replace(['"', '\''], ""));
    let ran = placed.run.command.as_str();
    let names_its_tool = !named.contains(' ') && ran.contains(&named);
    named.ends_with(ran) || ran.starts_with(&format!("{named} ")) || names_its_tool
}

/// A later run under another name may still cover the one that is named.
fn takes_over(later: &Placed, named: &Placed) -> bool {
    let is_comparable = !tools::are_of_different_languages(later.run.command.as_str(), named.run.command.as_str());
    let is_whole = later.run.scope == Scope::Whole;
    later.at > named.at && is_whole && is_comparable && !later.run.has_failed()
}
