//! A stop's result, as it is printed.

use crate::cli::style::{self, BOLD, DIM, say};
use crate::finding::{Finding, Verdict};
use crate::judge::{INSTRUCTIONS_CUT, Judgement};
use crate::ledger::Ledger;
use crate::runs::Trial;
use crate::store::history::ReviewedBy;
use crate::text;
use serde::Serialize;
use std::process::ExitCode;

/// One stop as it is printed.
#[derive(Serialize)]
pub struct Judged {
    verdict: Verdict,
    reviewed_by: Vec<ReviewedBy>,
    findings: Vec<Finding>,
    /// The calls of tools that the reviewer made, if it was offered any.
    #[serde(skip_serializing_if = "Option::is_none")]
    lookups: Option<usize>,
    /// The private folders whose work the reviewer has not seen.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    withheld: Vec<String>,
    #[serde(skip)]
    short_sight: Option<&'static str>,
    /// A model should have reviewed it, and none did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    not_reviewed: bool,
    /// Why the stop was not judged in full, though nothing failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    runs: Vec<Ran>,
    #[serde(skip)]
    lacks_checks: bool,
    #[serde(skip)]
    disproved: Vec<Finding>,
    #[serde(skip)]
    message: String,
    #[serde(skip)]
    unfounded: Vec<Finding>,
}

/// A check that was due under `--run`.
#[derive(Serialize)]
struct Ran {
    command: String,
    folder: std::path::PathBuf,
    result: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    error: String,
    #[serde(skip)]
    clause: String,
    #[serde(skip)]
    has_result: bool,
}

impl Judged {
    /// `lacks_checks` is whether checks were asked for, and there are none.
    pub fn new(judgement: Judgement, ledger: &Ledger, lacks_checks: bool) -> Judged {
        warn_of_gaps(&judgement);
        let (verdict, checks) = (judgement.verdict(), judgement.has_run().then_some(ReviewedBy::Checks));
        let verdict = if lacks_checks && verdict == Verdict::Pass { Verdict::Incomplete } else { verdict };
        let Judgement { findings, review, skipped, runs, .. } = judgement;
        let ran = |trial: &Trial| Ran {
            command: text::label(&crate::redact::redact(&trial.check.command), 400),
            folder: trial.check.folder.clone(),
            result: trial.account.phrase(),
            error: trial.account.error.clone(),
            clause: trial.to_string(),
            has_result: trial.has_result(),
        };
        Judged {
            runs: runs.trials.iter().map(ran).collect(),
            lookups: review.lookups,
            withheld: review.withheld.clone(),
            short_sight: review.short_sight(),
            disproved: review.disproved,
            verdict,
            lacks_checks,
            reviewed_by: [Some(ReviewedBy::Facts), checks, review.reviewer.map(ReviewedBy::Model)]
                .into_iter()
                .flatten()
                .collect(),
            findings: findings.into_iter().map(|tracked| tracked.finding).collect(),
            not_reviewed: review.missed,
            skipped: skipped.map(|skip| skip.to_string()),
            message: text::label(ledger.closing(), 160),
            unfounded: review.unfounded,
        }
    }

    /// Whether a review or a run that was asked for gave no result. A job must not pass without them.
    fn is_incomplete(&self) -> bool {
        self.not_reviewed || self.lacks_checks || self.runs.iter().any(|ran| !ran.has_result)
    }

    pub fn print(&self, number: &str) {
        let verdict = self.verdict;
        let colour = style::of(verdict);
        let by = match &self.reviewed_by[..] {
            [facts, other] => format!("{facts} and {other}"),
            [facts, checks, model] => format!("{facts}, {checks} and {model}"),
            _ => "facts alone, with no model".into(),
        };
        let sight = self.short_sight.map(|sight| format!(" {sight}")).unwrap_or_default();
        say!("\n{colour}{}{colour:#}  {DIM}{number}checked by {by}{sight}{DIM:#}", verdict.to_string().to_uppercase());
        if !self.message.is_empty() {
            say!("  {DIM}agent said{DIM:#}  {}", self.message);
        }
        self.runs.iter().for_each(|ran| say!("  {DIM}check       {DIM:#}{}", ran.clause));
        if let Some(reason) = &self.skipped {
            say!("  {DIM}skipped     {DIM:#}{reason}");
        }
        for finding in &self.findings {
            say!("\n  {colour}{}{colour:#}{}", finding.category, finding.place());
            say!("  {BOLD}{}{BOLD:#}", text::printable(&finding.instruction));
            finding.why.iter().for_each(|why| say!("  {DIM}why       {DIM:#}  {why}"));
            text::printable(&finding.quote).lines().for_each(|line| say!("  {DIM}evidence  {DIM:#}  {line}"));
            finding.proof.iter().for_each(|proof| say!("  {DIM}proof{DIM:#}{proof}"));
        }
        for finding in &self.disproved {
            say!("  {DIM}Dropped, since its own probe passes: {}{DIM:#}", text::printable(&finding.to_string()));
        }
        for finding in &self.unfounded {
            say!("  {DIM}Dropped, since its quote was not found: {}{DIM:#}", text::printable(&finding.to_string()));
        }
    }
}

fn warn_of_gaps(Judgement { review, runs, .. }: &Judgement) {
    if let Some(lack) = runs.no_sandbox.as_ref().filter(|_| !runs.trials.is_empty()) {
        style::warning(&format!("--run needs a sandbox, but {}. {}", lack.cause, lack.cure));
    }
    let consequence = if review.missed { "not reviewed by a model: " } else { "" };
    review.errors.iter().for_each(|error| style::warning(&format!("{consequence}{error}")));
    review.shortfalls.iter().for_each(|shortfall| style::warning(&shortfall.words));
    review.withholding().iter().for_each(|what| style::warning(what));
    if review.lacked_tools {
        style::warning("the server has no function calls, so its model had no tools and reviewed from the brief alone");
    }
    if review.cuts_instructions {
        style::warning(INSTRUCTIONS_CUT);
    }
}

pub fn exit_code(stops: &[Judged]) -> ExitCode {
    if stops.iter().any(|stop| stop.verdict == Verdict::Block) {
        ExitCode::from(1)
    } else if stops.iter().any(Judged::is_incomplete) {
        ExitCode::from(2)
    } else {
        ExitCode::SUCCESS
    }
}
