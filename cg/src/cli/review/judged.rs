//! A stop's result, as it is printed.

use crate::cli::style::{self, BOLD, DIM, say};
use crate::finding::{Finding, Verdict};
use crate::judge::{INSTRUCTIONS_CUT, Judgement, Review};
use crate::ledger::Ledger;
use crate::runs::TrialResult;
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
    /// A model should have reviewed it, and none did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    not_reviewed: bool,
    /// Why the stop was not judged in full, though nothing failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    runs: Vec<Ran>,
    #[serde(skip)]
    disproved: Vec<Finding>,
    #[serde(skip)]
    message: String,
    #[serde(skip)]
    unfounded: Vec<Finding>,
}

/// A check that `--run` ran.
#[derive(Serialize)]
struct Ran {
    command: String,
    result: String,
    #[serde(skip)]
    has_result: bool,
}

impl Judged {
    pub fn new(judgement: Judgement, ledger: &Ledger) -> Judged {
        warn_of_failures(&judgement.review);
        let checks = judgement.has_run().then_some(ReviewedBy::Checks);
        let Judgement { findings, review, skipped, running, .. } = judgement;
        let trials = running.iter().flat_map(|running| &running.trials);
        Judged {
            runs: trials
                .map(|trial| Ran {
                    command: text::label(&crate::redact::redact(&trial.check.command), 400),
                    result: trial.result().to_owned(),
                    has_result: !matches!(trial.upshot, TrialResult::Inconclusive(_) | TrialResult::NotRun),
                })
                .collect(),
            disproved: review.disproved,
            verdict: Verdict::of(&findings),
            reviewed_by: [ReviewedBy::Facts]
                .into_iter()
                .chain(checks)
                .chain(review.reviewer.map(ReviewedBy::Model))
                .collect(),
            findings,
            not_reviewed: review.missed,
            skipped: skipped.map(|skip| skip.to_string()),
            message: text::label(ledger.closing(), 160),
            unfounded: review.unfounded,
        }
    }

    /// A job that asks for a review or for runs must not pass without them.
    fn is_incomplete(&self) -> bool {
        self.not_reviewed || self.runs.iter().any(|ran| !ran.has_result)
    }

    pub fn print(&self, number: &str) {
        let verdict = self.verdict.unless_missed(self.is_incomplete() || self.skipped.is_some());
        let colour = style::of(verdict);
        let by = match &self.reviewed_by[..] {
            [facts, other] => format!("{facts} and {other}"),
            [facts, checks, model] => format!("{facts}, {checks} and {model}"),
            _ => "facts alone, with no model".into(),
        };
        say!("\n{colour}{}{colour:#}  {DIM}{number}checked by {by}{DIM:#}", verdict.to_string().to_uppercase());
        if !self.message.is_empty() {
            say!("  {DIM}agent said{DIM:#}  {}", self.message);
        }
        self.runs.iter().for_each(|ran| say!("  {DIM}ran         {DIM:#}{}: {}", ran.command, ran.result));
        if let Some(reason) = &self.skipped {
            say!("  {DIM}skipped     {DIM:#}{reason}");
        }
        for finding in &self.findings {
            say!("\n  {colour}{}{colour:#}{}", finding.category, finding.place());
            say!("  {BOLD}{}{BOLD:#}", text::printable(&finding.instruction));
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

fn warn_of_failures(review: &Review) {
    let consequence = if review.missed { "not reviewed by a model: " } else { "" };
    review.failures.iter().for_each(|failure| style::warning(&format!("{consequence}{failure}")));
    review.shortfall.iter().for_each(|shortfall| style::warning(shortfall));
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
