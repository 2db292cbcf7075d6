//! The result of one stop or one branch. What is serialised of it is the output of `--json`.

use crate::finding::{Finding, Verdict};
use crate::judge::{Case, INSTRUCTIONS_CUT, Judgement, Subject};
use crate::runs::{Trial, TrialResult};
use crate::session::Tracked;
use crate::store::history::ReviewedBy;
use crate::text;
use serde::{Serialize, Serializer};
use std::process::ExitCode;

const NO_CHECK: &str = "no check was run, because no test, lint or build command was found for the changed files. \
    List yours in .correctionguy.toml on the base branch, as in `checks = [\"make test\"]`";
const NO_TOOLS: &str = "the reviewer could not look at your files, because its server has no function calls. \
    It saw only what it was sent. For a closer review, use a server and a model that can call tools";

#[derive(Serialize)]
pub struct Judged {
    pub verdict: Verdict,
    pub reviewed_by: Vec<ReviewedBy>,
    #[serde(serialize_with = "bare_findings")]
    pub findings: Vec<Tracked>,
    /// The calls of tools that the reviewer made, if it was offered any.
    #[serde(skip_serializing_if = "Option::is_none")]
    lookups: Option<usize>,
    /// The private folders whose work the reviewer has not seen.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    withheld: Vec<String>,
    /// A model should have reviewed it, and none did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    not_reviewed: bool,
    /// Why the stop was not judged in full, though nothing failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Ran>,
    #[serde(skip)]
    pub subject: Subject,
    #[serde(skip)]
    pub short_sight: Option<&'static str>,
    #[serde(skip)]
    lacks_checks: bool,
    /// What kept the review from being as full as it should be.
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// The agent's final message.
    #[serde(skip)]
    pub message: String,
    #[serde(skip)]
    pub disproved: Vec<Finding>,
    #[serde(skip)]
    pub unfounded: Vec<Finding>,
}

/// A check that was due under `--run`.
#[derive(Serialize)]
pub struct Ran {
    command: String,
    folder: std::path::PathBuf,
    result: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    error: String,
    /// All of the above in one sentence.
    #[serde(skip)]
    pub clause: String,
    #[serde(skip)]
    pub showing: Showing,
}

/// What a check has shown of the work.
#[derive(Clone, Copy, PartialEq)]
pub enum Showing {
    Passed,
    Broken,
    NewTestsFail,
    OldFailure,
    /// It ran no test, and none is known to be missing.
    NoTests,
    NoResult,
}

impl Judged {
    /// `lacks_checks` is whether checks were asked for, and there are none.
    pub fn new(judgement: Judgement, case: &Case, lacks_checks: bool) -> Judged {
        let warnings = gaps(&judgement);
        let (verdict, checks) = (judgement.verdict(), judgement.has_run().then_some(ReviewedBy::Checks));
        let Judgement { findings, review, skipped, runs, .. } = judgement;
        let mut judged = Judged {
            runs: runs.trials.iter().map(Ran::of).collect(),
            lookups: review.lookups,
            withheld: review.withheld.clone(),
            short_sight: review.short_sight(),
            disproved: review.disproved,
            verdict,
            lacks_checks: false,
            reviewed_by: [Some(ReviewedBy::Facts), checks, review.reviewer.map(ReviewedBy::Model)]
                .into_iter()
                .flatten()
                .collect(),
            findings,
            not_reviewed: review.missed,
            skipped: skipped.map(|skip| skip.to_string()),
            subject: case.subject,
            warnings,
            message: text::label(case.ledger.closing(), 160),
            unfounded: review.unfounded,
        };
        if lacks_checks {
            judged.lack_checks(NO_CHECK.to_owned());
        }
        judged
    }

    /// Notes that checks were asked for, and for this reason none has seen some of the work.
    pub fn lack_checks(&mut self, reason: String) {
        self.lacks_checks = true;
        self.warnings.insert(0, reason);
        if self.verdict == Verdict::Pass {
            self.verdict = Verdict::Incomplete;
        }
    }

    /// Whether a review or a run that was asked for gave no result. A job must not pass without them.
    pub fn is_incomplete(&self) -> bool {
        self.not_reviewed || self.lacks_checks || self.has_check(Showing::NoResult)
    }

    pub fn has_check(&self, showing: Showing) -> bool {
        self.runs.iter().any(|ran| ran.showing == showing)
    }
}

impl Ran {
    fn of(trial: &Trial) -> Ran {
        let showing = match trial.result() {
            _ if !trial.has_result() => Showing::NoResult,
            _ if trial.is_break() => Showing::Broken,
            TrialResult::Passed => Showing::Passed,
            TrialResult::NewTestsFail => Showing::NewTestsFail,
            TrialResult::OldFailure => Showing::OldFailure,
            TrialResult::NoTests => Showing::NoTests,
            _ => Showing::NoResult,
        };
        Ran {
            command: trial.check.shown(400),
            folder: trial.check.folder.clone(),
            result: trial.account.phrase(),
            error: trial.account.error.clone(),
            clause: trial.to_string(),
            showing,
        }
    }
}

fn bare_findings<S: Serializer>(findings: &[Tracked], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(findings.iter().map(|tracked| &tracked.finding))
}

fn gaps(Judgement { review, runs, .. }: &Judgement) -> Vec<String> {
    let lack = runs.no_sandbox.as_ref().filter(|_| !runs.trials.is_empty());
    let lack =
        lack.map(|lack| format!("the checks were not run: they need a sandbox, but {}. {}", lack.cause, lack.cure));
    let consequence = if review.missed { "not reviewed by a model: " } else { "" };
    lack.into_iter()
        .chain(review.errors.iter().map(|error| format!("{consequence}{error}")))
        .chain(review.shortfalls.iter().map(|shortfall| shortfall.words.clone()))
        .chain(review.withholding())
        .chain(review.lacked_tools.then(|| NO_TOOLS.to_owned()))
        .chain(review.cuts_instructions.then(|| INSTRUCTIONS_CUT.to_owned()))
        .collect()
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
