//! What a job is told, which its annotations, its summary and its status all follow from.

use super::place::{Place, Places};
use crate::cli::review::branch::Reviewed;
use crate::cli::review::judged::{Judged, Showing};
use crate::cli::review::screen;
use crate::finding::{Finding, Verdict};
use crate::redact::redact;
use std::process::ExitCode;

pub struct Report {
    pub outcome: Outcome,
    /// What was reviewed and how. It holds no outside text.
    pub scope: Option<String>,
    pub findings: Vec<(Finding, Option<Place>)>,
    /// Each with the sentence that says how it ended.
    pub checks: Vec<(Showing, String)>,
    pub warnings: Vec<String>,
    /// What kept the review from taking place.
    pub error: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Blocked,
    /// That blocks no agent, which may write a test to fail first. A branch is finished work.
    AddsFailingTests,
    Incomplete,
    NotReviewed,
    Warned,
    Passed,
}

impl Report {
    /// `problems` are those of the settings.
    pub fn of(Reviewed { judged, extent }: &Reviewed, problems: &[String], places: &Places) -> Report {
        let warnings = Vec::from_iter(problems.iter().chain(&judged.warnings).map(|warning| redact(warning)));
        Report {
            outcome: Outcome::of(judged, &warnings),
            scope: Some(format!("{extent}; {}.", screen::method(judged))),
            findings: judged.findings.iter().map(|tracked| (tracked.finding.clone(), places.of(tracked))).collect(),
            checks: judged.runs.iter().map(|ran| (ran.showing, redact(&ran.clause))).collect(),
            warnings,
            error: None,
        }
    }

    pub fn of_error(error: &anyhow::Error) -> Report {
        Report {
            outcome: Outcome::NotReviewed,
            scope: None,
            findings: Vec::new(),
            checks: Vec::new(),
            warnings: Vec::new(),
            error: Some(redact(&format!("{error:#}"))),
        }
    }
}

impl Outcome {
    fn of(judged: &Judged, warnings: &[String]) -> Outcome {
        let all_show = |showing| judged.runs.iter().all(|ran| ran.showing == showing);
        match judged.verdict {
            Verdict::Block => Outcome::Blocked,
            _ if judged.has_check(Showing::NewTestsFail) => Outcome::AddsFailingTests,
            _ if judged.is_incomplete() || all_show(Showing::NoTests) => Outcome::Incomplete,
            Verdict::Incomplete | Verdict::NotReviewed => Outcome::Incomplete,
            Verdict::Pass if all_show(Showing::Passed) && warnings.is_empty() => Outcome::Passed,
            Verdict::Pass | Verdict::Nudge => Outcome::Warned,
        }
    }

    pub fn headline(self) -> &'static str {
        match self {
            Outcome::Blocked => "✗ Blocked. This change has a fault to fix.",
            Outcome::AddsFailingTests => "✗ Blocked. This change adds tests that fail.",
            Outcome::Incomplete => "✗ Incomplete. This change could not be checked in full.",
            Outcome::NotReviewed => "✗ Not reviewed. Nothing was checked.",
            Outcome::Warned => "Nothing blocks this change, but there are warnings.",
            Outcome::Passed => "✓ Passed. Every check ran and passed.",
        }
    }

    pub fn exit_code(self) -> ExitCode {
        match self {
            Outcome::Blocked | Outcome::AddsFailingTests => ExitCode::from(1),
            Outcome::Incomplete | Outcome::NotReviewed => ExitCode::from(2),
            Outcome::Warned | Outcome::Passed => ExitCode::SUCCESS,
        }
    }
}

pub fn title_of_check(showing: Showing) -> &'static str {
    match showing {
        Showing::Passed => "Passed",
        Showing::Broken => "Broken by this change",
        Showing::NewTestsFail => "New tests fail",
        Showing::OldFailure => "Already failing",
        Showing::NoTests => "Ran no test",
        Showing::NoResult => "No result",
    }
}
