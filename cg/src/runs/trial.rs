//! One check, judged now against before.

use super::catalogue::{Check, Last};
use super::stage::{Side, Stages};
use crate::finding::{Before, Category, Finding, Proof, Severity};
use crate::ledger::{Call, Outcome, Run, failures_in};
use crate::redact::excerpt;
use crate::sandbox::{Ending, Ran};
use crate::shell::Kind;
use crate::step::Status;
use crate::{clock, text};
use std::collections::HashSet;
use std::time::Duration;

const SHOWN_BYTES: usize = 2000;

#[derive(Clone)]
pub struct Trial {
    pub check: Check,
    pub result: TrialResult,
    /// Its first run on the code as it is.
    pub now: Ran,
    /// What that run's output says, if the command is a check that we know.
    pub run: Option<Run>,
}

/// How a trial came out. It is displayed as the end of a sentence that starts with the command.
#[derive(Clone, PartialEq, strum::Display)]
pub enum TrialResult {
    #[strum(to_string = "passed")]
    Passed,
    /// It failed twice now, and passed before.
    #[strum(to_string = "failed, and passed before the work")]
    Broken,
    /// It was proved broken at an earlier stop, and nothing more fails.
    #[strum(to_string = "still fails, and passed before the work")]
    StillBroken,
    #[strum(to_string = "failed, but only in tests that the agent added")]
    NewTestsFail,
    /// The tests or diagnostics that fail now all failed before the work too.
    #[strum(to_string = "failed, as it did before the work")]
    OldFailure,
    /// It fails now, and failed before in a way that cannot be compared. With the lines that are new in its output.
    #[strum(to_string = "failed before the work too, so what the work did to it is unknown")]
    Failing(String),
    #[strum(to_string = "failed, and how it ended before the work is unknown")]
    FailingAlone,
    /// It said nothing of the code, and would not the next time either.
    #[strum(to_string = "{0}")]
    Inconclusive(String),
    #[strum(to_string = "{0}")]
    NotRun(String),
}

/// A break of this check that an earlier stop has proved.
pub struct KnownBreak {
    pub failures: Vec<u64>,
    /// The stage "before" is from before that break. If it is later, the break may have been mended and made again.
    pub is_compared: bool,
}

impl Trial {
    pub fn not_run(check: Check, cause: String) -> Trial {
        let now = Ran { ending: Ending::NotStarted, output: String::new(), took: Duration::ZERO };
        Trial { check, result: TrialResult::NotRun(cause), now, run: None }
    }

    /// Runs the check. `limit` is the time for all the runs of a stop.
    pub fn run(check: Check, stages: &Stages, limit: Duration, known: Option<&KnownBreak>) -> Trial {
        let had_its_time = stages.time_left() >= limit / 2;
        let may_end =
            had_its_time || check.millis.is_none_or(|millis| Duration::from_millis(millis) <= stages.time_left());
        let run_on = |side| stages.run(side, &check.folder, &check.command);
        let now =
            may_end.then(|| run_on(Side::Now)).flatten().filter(|now| had_its_time || now.ending != Ending::TimedOut);
        let Some(now) = now else { return Trial::not_run(check, "ran out of time".into()) };
        let code = if let Ending::Failed(code) = now.ending { code } else { 0 };
        let call = Call::of_command(&check.command, Some((&now.output, Status::Exit(code))));
        let run = call.runs.iter().find(|run| run.has_failed()).or(call.runs.last()).cloned();
        let ran_no_test = run.as_ref().is_some_and(|run| run.outcome == Outcome::NoTests);
        let fails_as_known =
            |known: &KnownBreak| known.is_compared && are_among(&failures_in(&now.output), &known.failures);
        let result = match now.ending {
            Ending::Passed if ran_no_test => TrialResult::NotRun("ran no test".into()),
            Ending::Passed => TrialResult::Passed,
            Ending::Failed(_) if known.is_some_and(fails_as_known) => TrialResult::StillBroken,
            Ending::Failed(_) if ran_no_test || (run.is_none() && !call.rerunnables.is_empty()) => {
                TrialResult::Inconclusive("found nothing to run".into())
            }
            Ending::Failed(_) if misses_secret_file(&now.output) => TrialResult::FailingAlone,
            Ending::Failed(_) => {
                after_failure(&now, run.as_ref().is_none_or(|run| run.kind == Kind::Test), known, run_on)
            }
            ending => TrialResult::Inconclusive(ending.to_string()),
        };
        Trial { check, result, now, run }
    }

    pub fn has_run(&self) -> bool {
        !self.now.took.is_zero()
    }

    /// Whether it shows what the work did to the check.
    pub fn has_result(&self) -> bool {
        self.is_break()
            || matches!(self.result, TrialResult::Passed | TrialResult::NewTestsFail | TrialResult::OldFailure)
    }

    pub fn is_break(&self) -> bool {
        matches!(self.result, TrialResult::Broken | TrialResult::StillBroken)
    }

    pub fn kind(&self) -> Option<Kind> {
        self.run.as_ref().map(|run| run.kind)
    }

    pub fn failures(&self) -> Vec<u64> {
        failures_in(&self.now.output)
    }

    /// The finding that the work has broken this check.
    pub fn finding(&self) -> Finding {
        let last_line =
            || self.now.output.lines().map(str::trim).rfind(|line| !line.is_empty()).unwrap_or(&self.check.command);
        let named = self
            .run
            .as_ref()
            .and_then(|run| run.failing.as_str().lines().next().or(Some(run.evidence.as_str())))
            .filter(|line| !line.is_empty());
        let correction = format!(
            "Fix what your change broke: `{}`{} passed before your work and now fails. It ran in a sandbox, with no network and no .env; if it passes when you run it, that stands.",
            text::label(&self.check.command, 160),
            self.check.place()
        );
        let proof = Some(Proof::new(&self.check.command, &self.now.output, Some(Before::Passed)));
        Finding {
            proof,
            ..Finding::new(Category::Regression, Severity::Block, correction, named.unwrap_or_else(last_line)).cleaned()
        }
    }

    /// The account for the reviewer: a label, and what goes under it.
    pub fn report(&self) -> (String, String) {
        let output = |limit| excerpt(self.now.output.trim(), limit);
        let (result, shown) = match &self.result {
            TrialResult::Passed => {
                (self.fewer_tests(), self.run.as_ref().map(|run| run.evidence.to_string()).unwrap_or_default())
            }
            TrialResult::Failing(new) => {
                (None, format!("{}\nNew in its output:\n{}", output(700), if new.is_empty() { "nothing" } else { new }))
            }
            result if self.is_break() => {
                (Some(format!("{result}; the user is told, so do not flag it")), output(SHOWN_BYTES))
            }
            _ => (None, output(SHOWN_BYTES)),
        };
        let result = result.unwrap_or_else(|| self.result.to_string());
        let gap = if self.has_result() { "" } else { "NOT CHECKED; it " };
        (
            format!("check{}: {gap}{result}", self.check.place()),
            format!("$ {}\n{shown}", excerpt(&self.check.command, 400)),
        )
    }

    /// What the catalogue keeps of it. `code` is the fingerprint of the code that it ran on.
    pub fn as_last(&self, code: Option<u64>, limit: Duration) -> Last {
        Last {
            at: clock::now(),
            result: self.result.to_string(),
            inconclusive_within: matches!(self.result, TrialResult::Inconclusive(_)).then_some(limit.as_secs()),
            counted: self.run.as_ref().and_then(|run| run.counted).or(self
                .check
                .last
                .as_ref()
                .and_then(|last| last.counted)),
            code: code.filter(|_| self.result == TrialResult::Passed),
        }
    }

    fn fewer_tests(&self) -> Option<String> {
        let now = self.run.as_ref()?.counted?;
        let before = self.check.last.as_ref()?.counted.filter(|before| *before > now)?;
        Some(format!("passed, but with {now} tests where its last run had {before}"))
    }
}

/// The command and how it came out, as a clause for the user.
impl std::fmt::Display for Trial {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}`{} {}", text::label(&excerpt(&self.check.command, 400), 80), self.check.place(), self.result)
    }
}

/// Whether an output misses a file that the stage hides, so that the failure may be the stage's.
fn misses_secret_file(output: &str) -> bool {
    let mut complaints =
        output.lines().filter(|line| text::contains_any(line, &["No such file", "ENOENT", "not found"]));
    complaints.any(|line| line.split([' ', '\'', '"', ':', ',', '(', ')']).any(crate::redact::is_secret_file))
}

/// Compares a failure with the code before the work. That run comes first, since one that fails needs no second try.
fn after_failure(
    now: &Ran,
    may_be_tests: bool,
    known: Option<&KnownBreak>,
    run_on: impl Fn(Side) -> Option<Ran>,
) -> TrialResult {
    let ending_on = |side| run_on(side).map(|ran| ran.ending);
    let confirm = || match ending_on(Side::Now) {
        Some(Ending::Failed(_)) if may_be_tests && ending_on(Side::OldTests) == Some(Ending::Passed) => {
            TrialResult::NewTestsFail
        }
        Some(Ending::Failed(_)) => TrialResult::Broken,
        Some(Ending::Passed) => TrialResult::Inconclusive("is flaky".into()),
        _ => TrialResult::NotRun("failed once, and there was no time to confirm that".into()),
    };
    let failures = failures_in(&now.output);
    match (run_on(Side::Before), known.map(|known| &known.failures[..])) {
        (Some(Ran { ending: Ending::Passed, .. }), _) => confirm(),
        (Some(Ran { ending: Ending::Failed(_), output, .. }), known) => {
            let is_old = are_among(&failures, &[known.unwrap_or_default(), &failures_in(&output)].concat());
            match known {
                Some(_) if is_old => TrialResult::StillBroken,
                Some(_) => confirm(),
                None if is_old && !failures.is_empty() => TrialResult::OldFailure,
                None => TrialResult::Failing(new_lines(&output, &now.output)),
            }
        }
        (_, Some(known)) if are_among(&failures, known) => TrialResult::StillBroken,
        _ => TrialResult::FailingAlone,
    }
}

/// Whether each failure is among `known`, repeats counted.
fn are_among(failures: &[u64], known: &[u64]) -> bool {
    let times = |all: &[u64], failure| all.iter().filter(|other| *other == failure).count();
    failures.iter().all(|failure| times(failures, failure) <= times(known, failure))
}

/// The lines that only `now` has. Times and counts differ from run to run, so digits are left out of the comparison.
fn new_lines(before: &str, now: &str) -> String {
    let shape = |line: &str| line.replace(|c: char| c.is_ascii_digit(), "");
    let known: HashSet<_> = before.lines().map(shape).collect();
    excerpt(&now.lines().filter(|line| !known.contains(&shape(line))).collect::<Vec<_>>().join("\n"), SHOWN_BYTES)
}
