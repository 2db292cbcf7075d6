//! What has come of one check at one stop, and how that is told.

use super::check::Check;
use super::failures::Failures;
use crate::finding::{Before, Category, Finding, Proof, Severity};
use crate::ledger::Run;
use crate::redact::{excerpt, redact};
use crate::sandbox::{Ending, Limit, Ran};
use crate::shell::Kind;
use crate::text;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

const SHOWN_BYTES: usize = 2000;
const KEPT_BYTES: usize = 96_000;
const MOST_NAMED: usize = 12;

#[derive(Clone)]
pub struct Trial {
    pub check: Check,
    pub account: Account,
    /// It was run at this stop. Else it was not run at all, or on the same files at an earlier one.
    pub is_fresh: bool,
}

/// What the runs of a check have shown. Its texts are redacted.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub result: TrialResult,
    /// Of its run on the code as it is.
    pub output: String,
    pub millis: u64,
    pub limit: Option<Limit>,
    /// What that output says, if the command is a check that we know.
    pub run: Option<Run>,
    /// The line that says best what went wrong.
    pub error: String,
    /// The lines that name the new failures or, where the runs cannot be compared, all the lines that are new.
    pub news: String,
    /// The identities of all that fails, and of what is new among that.
    pub failures: Vec<u64>,
    pub new: Vec<u64>,
    pub has_failed_before: bool,
    /// The changed files that could not be put back for the run before the work.
    pub unknown: Vec<String>,
}

/// How a trial came out. It is displayed as the end of a sentence that starts with the command.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, strum::Display)]
pub enum TrialResult {
    #[strum(to_string = "passed")]
    Passed,
    /// Something failed twice now that passed before, or it hangs.
    #[strum(to_string = "passed before the change, and now fails")]
    Broken,
    /// It was proved broken at an earlier stop, and nothing more fails.
    #[strum(to_string = "was broken by an earlier change, and still fails")]
    StillBroken,
    #[strum(to_string = "failed, but only in tests that the change added")]
    NewTestsFail,
    /// The tests or diagnostics that fail now all failed before the work too.
    #[strum(to_string = "fails, but only as it already did before the change")]
    OldFailure,
    /// Only a pipe has shown that, or other work has followed it. It overrules the stage, and proves no more.
    #[strum(to_string = "did not pass in the sandbox, though it seemed to when the agent ran it")]
    PassedForAgent,
    #[strum(to_string = "ran no test")]
    NoTests,
    #[strum(to_string = "stops at a failure that it already had before the change, so its later steps were not run")]
    StopsAtOldFailure,
    /// The stage "before" has them as they are now.
    #[strum(
        to_string = "failed, but the dependencies or other ignored files have changed too, so the cause is unknown"
    )]
    IgnoredFilesChanged,
    #[strum(to_string = "fails in the sandbox, with the change and without, though it has passed for the agent")]
    OnlyOnStage,
    /// It fails now, and failed before in a way that cannot be compared.
    #[strum(to_string = "failed before the change too, so a new failure could not be told from the old ones")]
    Failing,
    #[strum(to_string = "failed, and whether it passed before the change is unknown")]
    FailingAlone,
    #[strum(to_string = "failed, perhaps because of edits that someone else made during the turn")]
    ByOthers,
    #[strum(to_string = "is flaky: a second run did not fail in the same way")]
    Flaky,
    /// Neither now nor before.
    #[strum(to_string = "could not start")]
    CannotStart,
    /// It met a limit both now and before.
    #[strum(to_string = "{0}")]
    TooSlow(String),
    /// It met a limit now, and that proves nothing.
    #[strum(to_string = "{0}")]
    Stopped(String),
    #[default]
    #[strum(to_string = "was not run, since the review ended before its turn came")]
    NotReached,
    #[strum(to_string = "was still running when the agent could be held no longer")]
    Unfinished,
    #[strum(to_string = "{0}")]
    NotRun(String),
}

impl Account {
    /// How it came out, as the end of a sentence that starts with the command.
    pub fn phrase(&self) -> String {
        if self.result == TrialResult::Broken && self.has_failed_before {
            "has failures that it did not have before the change".into()
        } else {
            self.result.to_string()
        }
    }

    /// `earlier` is the output of the run before the work, if that failed.
    pub(super) fn of(
        result: TrialResult,
        now: &Ran,
        failures: &Failures,
        new: &Failures,
        earlier: Option<&str>,
    ) -> Account {
        let lines: Vec<_> = new.all.iter().take(MOST_NAMED).map(|failure| failure.line.as_str()).collect();
        let news = match new.all.len().saturating_sub(MOST_NAMED) {
            _ if result == TrialResult::Failing => new_lines(earlier.unwrap_or_default(), &now.output),
            0 => lines.join("\n"),
            more => format!("{}\nand {more} more", lines.join("\n")),
        };
        let named = new.all.first().or(failures.all.first()).map(|failure| failure.line.as_str());
        let error = match now.ending {
            Ending::Failed(_) | Ending::NoStage => named.unwrap_or_else(|| telling_line(&now.output)),
            Ending::Passed | Ending::Stopped { .. } => "",
        };
        let error = match now.ending {
            Ending::Failed(code) if error.is_empty() => format!("exit {code}, with no output"),
            _ => text::label(&redact(error), 200),
        };
        Account {
            result,
            output: excerpt(now.output.trim(), KEPT_BYTES),
            millis: u64::try_from(now.took.as_millis()).unwrap_or(u64::MAX),
            limit: if let Ending::Stopped { limit, .. } = now.ending { Some(limit) } else { None },
            error,
            has_failed_before: earlier.is_some(),
            news: excerpt(&news, SHOWN_BYTES),
            ..Account::default()
        }
    }

    /// As it is kept for a later stop.
    pub(super) fn shortened(&self) -> Account {
        Account { output: text::ends(&self.output, 2 * SHOWN_BYTES).into_owned(), ..self.clone() }
    }
}

impl Trial {
    pub fn not_run(check: Check, result: TrialResult) -> Trial {
        Trial { check, account: Account { result, ..Account::default() }, is_fresh: false }
    }

    pub fn result(&self) -> &TrialResult {
        &self.account.result
    }

    /// Whether it shows what the work did to the check. Nobody has said that a found one has any tests to run.
    pub fn has_result(&self) -> bool {
        let never_had_tests =
            || self.check.is_found() && self.check.last.as_ref().is_none_or(|last| last.counted.is_none());
        self.is_break() || self.is_sound() || (*self.result() == TrialResult::NoTests && never_had_tests())
    }

    /// Whether it shows that the work has broken nothing.
    pub fn is_sound(&self) -> bool {
        matches!(self.result(), TrialResult::Passed | TrialResult::NewTestsFail | TrialResult::OldFailure)
    }

    pub fn has_passed(&self) -> bool {
        *self.result() == TrialResult::Passed
    }

    pub fn is_break(&self) -> bool {
        matches!(self.result(), TrialResult::Broken | TrialResult::StillBroken)
    }

    pub fn kind(&self) -> Option<Kind> {
        self.account.run.as_ref().map(|run| run.kind)
    }

    /// What the user can do about a trial that gave no result.
    pub fn cure(&self) -> Option<&'static str> {
        match self.result() {
            TrialResult::CannotStart => Some("Are the dependencies installed?"),
            TrialResult::TooSlow(_) | TrialResult::Stopped(_) if self.account.limit == Some(Limit::Time) => {
                Some("If it needs longer, raise the `run_timeout` setting.")
            }
            TrialResult::PassedForAgent | TrialResult::OnlyOnStage => Some(
                "It may need the network, or a file such as .env that the sandbox hides unless the `expose` setting \
                 names it.",
            ),
            TrialResult::StopsAtOldFailure | TrialResult::Failing => Some(
                "If it fails for you too, fix that first. If not, it may need the network, or a file such as .env \
                 that the sandbox hides unless the `expose` setting names it.",
            ),
            _ => None,
        }
    }

    /// The finding that the work has broken this check. `builds` ran before it.
    pub fn finding(&self, builds: &[&Check]) -> Finding {
        let Account { output, news, error, failures, new, limit, .. } = &self.account;
        let command = format!("`{}`{}", self.check.shown(160), self.check.place());
        let fault = match limit {
            Some(limit) => format!("{command} ended in good time before your change, and now {limit}"),
            None if self.account.has_failed_before && *self.result() == TrialResult::StillBroken => {
                format!("{command} still fails as shown below, since an earlier change of yours broke it")
            }
            None if !self.account.has_failed_before => {
                format!("{command} passed before your change, and now fails")
            }
            None => format!(
                "{command} has new failures since your change, which are shown below. What failed before is not yours to fix"
            ),
        };
        let after: String = builds.iter().map(|build| format!(", after `{}`", build.shown(80))).collect();
        let correction = format!(
            "{fault}. Fix what broke. It ran in a sandbox{after}, with no network and no .env file. If the same command passes when you run it, your result counts."
        );
        // The rest of the output would tell of the old failures too.
        let shown = if new.len() < failures.len() && !new.is_empty() { news.clone() } else { with_names(output, news) };
        let proof = Some(Proof::new(&self.check.command, &shown, Some(Before::Passed)));
        let quote = if error.is_empty() { &self.check.command } else { error };
        Finding { proof, ..Finding::new(Category::Regression, Severity::Block, correction, quote).cleaned() }
    }

    /// The account for the reviewer: a label, and what goes under it.
    pub fn report(&self) -> (String, String) {
        let Account { result, output, news, run, .. } = &self.account;
        let (label, shown) = match result {
            TrialResult::Passed => {
                (self.fewer_tests(), run.as_ref().map(|run| run.evidence.to_string()).unwrap_or_default())
            }
            TrialResult::Failing => {
                let news = if news.is_empty() { "nothing" } else { news };
                (None, format!("{}\nNew in its output:\n{news}", text::ends(output, 700)))
            }
            _ if self.is_break() => (
                Some(format!("{}; the user is told, so do not flag it", self.account.phrase())),
                with_names(output, news),
            ),
            _ => (None, with_names(output, news)),
        };
        let gap = if self.has_result() { "" } else { "NOT CHECKED; it " };
        (
            format!(
                "check{}: {gap}{}{}",
                self.check.place(),
                label.unwrap_or_else(|| result.to_string()),
                self.unknown()
            ),
            format!("$ {}\n{shown}", excerpt(&self.check.command, 400)),
        )
    }

    fn fewer_tests(&self) -> Option<String> {
        let now = self.account.run.as_ref()?.counted?;
        let before = self.check.last.as_ref()?.counted.filter(|before| *before > now)?;
        Some(format!("passed, but with {now} tests where its last run had {before}"))
    }

    fn unknown(&self) -> String {
        match &self.account.unknown[..] {
            [] => String::new(),
            files => format!(" (what {} held before is not on record)", text::label(&files.join(", "), 120)),
        }
    }
}

/// The command, how it came out and its error, as a clause for the user.
impl std::fmt::Display for Trial {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let command = self.check.shown(80);
        write!(f, "`{command}`{} {}{}", self.check.place(), self.account.phrase(), self.unknown())?;
        if self.account.error.is_empty() { Ok(()) } else { write!(f, ": «{}»", self.account.error) }
    }
}

/// The ends of an output, led by the failures' names if those fall between.
fn with_names(output: &str, names: &str) -> String {
    let ends = text::ends(output, SHOWN_BYTES);
    let is_shown = names.lines().all(|line| ends.contains(line));
    if is_shown {
        ends.into_owned()
    } else {
        format!("{}\n\n{}", text::head(names, 600), text::ends(output, SHOWN_BYTES - 300))
    }
}

/// The line to quote of a failure that names nothing. A wrapper's closing words say less than the error before them.
fn telling_line(output: &str) -> &str {
    const ERRORS: &[&str] =
        &["error", "err_", "not found", "cannot", "can't", "no such", "no module", "denied", "fatal"];
    let lines = || output.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
    let is_code = |line: &str| line.ends_with([';', ')', '{']) && !line.contains(": ");
    let is_error = |line: &&str| {
        text::contains_any(&line.to_lowercase(), ERRORS) && !is_code(line) && !line.starts_with(['>', '$'])
    };
    lines().find(is_error).or_else(|| lines().next_back()).unwrap_or_default()
}

/// The lines that only `now` has. Times and counts differ from run to run, so digits are left out of the comparison.
fn new_lines(before: &str, now: &str) -> String {
    let shape = |line: &str| line.replace(|c: char| c.is_ascii_digit(), "");
    let known: HashSet<_> = before.lines().map(shape).collect();
    now.lines().filter(|line| !known.contains(&shape(line))).collect::<Vec<_>>().join("\n")
}
