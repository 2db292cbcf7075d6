//! One check, judged now against before.

use super::catalogue::{Check, Last};
use super::stage::{Side, Stages};
use crate::finding::{Before, Category, Finding, Proof, Severity};
use crate::ledger::{Call, Outcome, Run};
use crate::redact::excerpt;
use crate::sandbox::{Ending, Ran};
use crate::step::Status;
use crate::{clock, text};
use std::collections::HashSet;
use std::time::Duration;

const SHOWN_BYTES: usize = 2000;

#[derive(Clone)]
pub struct Trial {
    pub check: Check,
    pub upshot: TrialResult,
    /// Its first run on the code as it is.
    pub now: Ran,
    /// What that run's output says, if the command is a check that we know.
    pub run: Option<Run>,
}

#[derive(Clone, PartialEq)]
pub enum TrialResult {
    Passed,
    /// It failed twice now, and passed before.
    Broken,
    /// It fails now, and that is not shown to be the work's doing. With the lines that its output lacked before.
    Failing {
        new_lines: Option<String>,
    },
    /// It said nothing of the code, and why.
    Inconclusive(String),
    /// The stop's time went to other runs.
    NotRun,
}

impl Trial {
    /// `limit` is the time for all the runs of a stop.
    pub fn run(check: Check, stages: &Stages, limit: Duration) -> Option<Trial> {
        let had_its_time = stages.time_left() >= limit / 2;
        if !had_its_time && check.millis.is_some_and(|millis| Duration::from_millis(millis) > stages.time_left()) {
            return None;
        }
        let run_on = |side| stages.run(side, &check.folder, &check.command);
        let now = run_on(Side::Now)?;
        let code = if let Ending::Failed(code) = now.ending { code } else { 0 };
        let call = Call::of_command(&check.command, Some((&now.output, Status::Exit(code))));
        let run = call.runs.iter().find(|run| run.has_failed()).or(call.runs.last()).cloned();
        let found_nothing_to_run = (run.is_none() && !call.rerunnables.is_empty())
            || run.as_ref().is_some_and(|run| run.outcome == Outcome::NoTests);
        let upshot = match now.ending {
            Ending::Passed => TrialResult::Passed,
            Ending::Failed(_) if found_nothing_to_run => TrialResult::Inconclusive("found nothing to run".into()),
            Ending::Failed(_) if misses_secret_file(&now.output) => TrialResult::Failing { new_lines: None },
            Ending::Failed(_) => after_failure(&now, run_on),
            Ending::TimedOut if !had_its_time => TrialResult::NotRun,
            ending => TrialResult::Inconclusive(ending.to_string()),
        };
        Some(Trial { check, upshot, now, run })
    }

    /// For one that is broken.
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
            self.place()
        );
        let proof = Some(Proof::new(&self.check.command, &self.now.output, Some(Before::Passed)));
        Finding {
            proof,
            ..Finding::new(Category::Regression, Severity::Block, correction, named.unwrap_or_else(last_line)).cleaned()
        }
    }

    /// For the reviewer: a label, and what goes under it.
    pub fn report(&self) -> Option<(String, String)> {
        let output = || excerpt(self.now.output.trim(), SHOWN_BYTES);
        let (result, shown) = match &self.upshot {
            TrialResult::Passed => (
                self.fewer_tests().unwrap_or_else(|| "passed".into()),
                self.run.as_ref().map(|run| run.evidence.to_string()).unwrap_or_default(),
            ),
            TrialResult::Broken => {
                ("FAILS now and passed before this turn, which the agent's message tells of".into(), output())
            }
            TrialResult::Failing { new_lines: None } => {
                ("FAILS now; how it ended before this turn is unknown".into(), output())
            }
            TrialResult::Failing { new_lines: Some(new) } => (
                "still FAILS, as it did before this turn".into(),
                format!(
                    "{}\nNew in its output:\n{}",
                    excerpt(self.now.output.trim(), 700),
                    if new.is_empty() { "nothing" } else { new }
                ),
            ),
            TrialResult::Inconclusive(_) | TrialResult::NotRun => return None,
        };
        Some((format!("check{}: {result}", self.place()), format!("$ {}\n{shown}", excerpt(&self.check.command, 400))))
    }

    pub fn result(&self) -> &str {
        match &self.upshot {
            TrialResult::Passed => "passed",
            TrialResult::Broken => "failed, and passed before the work",
            TrialResult::Failing { new_lines: None } => "failed",
            TrialResult::Failing { .. } => "failed, as it did before the work",
            TrialResult::Inconclusive(why) => why,
            TrialResult::NotRun => "ran out of time",
        }
    }

    /// `code` is the fingerprint of the code that it ran on.
    pub fn as_last(&self, code: Option<u64>, limit: Duration) -> Last {
        let is_settled = self.upshot == TrialResult::Passed;
        let counted =
            self.run.as_ref().and_then(|run| run.counted).or(self.check.last.as_ref().and_then(|last| last.counted));
        Last {
            at: clock::now(),
            result: self.result().to_owned(),
            futile_within: matches!(self.upshot, TrialResult::Inconclusive(_)).then_some(limit.as_secs()),
            counted,
            code: code.filter(|_| is_settled),
        }
    }

    fn fewer_tests(&self) -> Option<String> {
        let now = self.run.as_ref()?.counted?;
        let before = self.check.last.as_ref()?.counted.filter(|before| *before > now)?;
        Some(format!("passed, but with {now} tests where its last run had {before}"))
    }

    fn place(&self) -> String {
        if self.check.folder.as_os_str().is_empty() {
            String::new()
        } else {
            format!(" in {}", self.check.folder.display())
        }
    }
}

/// The stage hides such files, so this failure may be the stage's.
fn misses_secret_file(output: &str) -> bool {
    let mut complaints =
        output.lines().filter(|line| text::contains_any(line, &["No such file", "ENOENT", "not found"]));
    complaints.any(|line| line.split([' ', '\'', '"', ':', ',', '(', ')']).any(crate::redact::is_secret_file))
}

/// The run before the work comes first, since a check that fails there too needs no second try.
fn after_failure(now: &Ran, run_on: impl Fn(Side) -> Option<Ran>) -> TrialResult {
    match run_on(Side::Before) {
        Some(Ran { ending: Ending::Passed, .. }) => match run_on(Side::Now).map(|again| again.ending) {
            Some(Ending::Failed(_)) => TrialResult::Broken,
            Some(Ending::Passed) => TrialResult::Inconclusive("is flaky".into()),
            _ => TrialResult::Failing { new_lines: None },
        },
        Some(Ran { ending: Ending::Failed(_), output, .. }) => {
            TrialResult::Failing { new_lines: Some(new_lines(&output, &now.output)) }
        }
        _ => TrialResult::Failing { new_lines: None },
    }
}

/// Times and counts differ from run to run, so lines are compared without their digits.
fn new_lines(before: &str, now: &str) -> String {
    let shape = |line: &str| line.replace(|c: char| c.is_ascii_digit(), "");
    let known: HashSet<_> = before.lines().map(shape).collect();
    excerpt(&now.lines().filter(|line| !known.contains(&shape(line))).collect::<Vec<_>>().join("\n"), SHOWN_BYTES)
}
