//! The outcome of a command that is a check by its words.

use super::line::{Ending, Line};
use super::summary::{self, Summary};
use super::{Outcome, Part, Run};
use crate::shell::summary::{Reading, SummaryLine};
use crate::shell::tools::{self, Printer, Summing};
use crate::shell::{Kind, Role, Style};
use crate::text;

/// In a short output, these show that a check never started.
const NEVER_STARTED: &[&str] = &[
    "command not found", ": not found", "unrecognized subcommand", "no such command", "Missing script",
    "No rule to make target", "No module named pytest", "No module named mypy", "Script not found",
    "is not recognized as", "unrecognized arguments", "unexpected argument", "Unknown option",
    "could not find `Cargo.toml`", "Could not read package.json", "does not contain main module", "cd: ",
    "Failed to spawn",
];
const SHORT_OUTPUT_BYTES: usize = 2500;

/// An outcome, and the line of output that it rests on.
type Ruling<'a> = (Outcome, &'a str);
const UNKNOWN: Ruling = (Outcome::Unknown, "");

struct Check<'a> {
    line: &'a Line<'a>,
    index: usize,
    part: &'a Part,
    kind: Kind,
    style: Style,
}

/// `None` if the command at `index` is no check, or never started.
pub(super) fn run(line: &Line, index: usize) -> Option<Run> {
    let part = &line.parts[index];
    let Role::Check { kind, style, ref scope } = part.role else { return None };
    let (outcome, evidence) = Check { line, index, part, kind, style }.outcome()?;
    Some(line.run(part, kind, scope.clone(), outcome, evidence))
}

impl<'a> Check<'a> {
    fn outcome(&self) -> Option<Ruling<'a>> {
        let summary = self.own_summary().or_else(|| self.line.summary(self.kind));
        // A script's exit code is its verdict, whatever it prints.
        if self.style == Style::Script && self.is_to_blame() {
            let failure = summary.filter(|summary| summary.outcome == Outcome::Failed).map(|summary| summary.told);
            return Some((Outcome::Failed, failure.or(self.trouble()).map_or(self.last_line(), |told| told.line)));
        }
        if summary.is_none() && !self.has_succeeded() && self.something_never_started() {
            let is_only_check = self.line.parts.iter().filter_map(Part::kind).count() == 1;
            return if is_only_check { None } else { Some(UNKNOWN) };
        }
        if self.line.is_mixed(self.kind) && !self.has_succeeded() {
            return Some(UNKNOWN);
        }
        if self.kind == Kind::Test
            && let Some(skip) = self.line.skip_of_all(self.part)
        {
            return Some((Outcome::NoTests, skip));
        }
        Some(summary.map_or_else(|| self.without_summary(), |summary| self.with_summary(summary)))
    }

    fn with_summary(&self, Summary { outcome, told }: Summary<'a>) -> Ruling<'a> {
        let is_runner = self.style == Style::Runner;
        match outcome {
            // A runner that exits 0 has passed, whatever an inner run printed. A task may swallow the code.
            Outcome::Failed if is_runner && self.has_succeeded() => (Outcome::Passed, self.last_line()),
            Outcome::NoTests if !self.shows_every_summary(told) => UNKNOWN,
            // The packages that were still to come may have failed.
            Outcome::Passed if self.line.ending == Ending::Killed && told.tool.summing == Summing::PerPackage => {
                UNKNOWN
            }
            Outcome::Passed if self.is_to_blame() => match self.trouble() {
                // One crate or module passed, and the next did not compile.
                Some(trouble) if is_runner => (Outcome::Failed, trouble.line),
                // A filter's summary leaves out what else went wrong.
                None if is_runner && told.tool.printer == Printer::Filter => (Outcome::Failed, told.line),
                // A coverage gate, or a linter inside the task, may be what failed.
                _ => UNKNOWN,
            },
            _ => (outcome, told.line),
        }
    }

    fn without_summary(&self) -> Ruling<'a> {
        if self.has_succeeded() {
            (Outcome::Passed, self.last_line())
        } else if self.failed_in_lint_first() {
            UNKNOWN
        } else if let Some(trouble) = self.trouble() {
            (Outcome::Failed, trouble.line)
        } else if self.is_to_blame() {
            (Outcome::Failed, self.last_line())
        } else if self.line.went_past(self.index) {
            (Outcome::Passed, "")
        } else {
            UNKNOWN
        }
    }

    fn has_succeeded(&self) -> bool {
        self.part.decides && self.line.ending == Ending::Succeeded
    }

    /// Whether the line failed, and no other command of the chain can be why.
    fn is_to_blame(&self) -> bool {
        let line = self.line;
        let is_cleared = |at: usize, other: &Part| {
            let shows_pass = || other.kind().and_then(|kind| line.shown_outcome(kind)) == Some(Outcome::Passed);
            !other.decides || other.role == Role::Quiet || line.went_past(at) || shows_pass()
        };
        let is_suspect = self.part.decides && line.ending == Ending::Failed && !line.went_past(self.index);
        is_suspect && self.others().all(|(at, other)| is_cleared(at, other))
    }

    fn something_never_started(&self) -> bool {
        // A compiler's or a linter's diagnostic shows that it did start, whatever words that holds.
        let has_started = self.line.summary_lines.iter().any(|told| told.tool.printer != Printer::AnyTaskRunner);
        !has_started
            && self.line.output.len() < SHORT_OUTPUT_BYTES
            && text::contains_any(self.line.output, NEVER_STARTED)
    }

    /// A task failed in another of its steps before it came to the tests.
    fn failed_in_lint_first(&self) -> bool {
        let is_test_task = self.style == Style::Task && self.kind == Kind::Test;
        is_test_task && self.line.shown_outcome(Kind::Lint) == Some(Outcome::Failed)
    }

    /// In `pytest; npm test`, the lines that only pytest prints.
    fn own_summary(&self) -> Option<Summary<'a>> {
        if self.line.count(self.kind) < 2 {
            return None;
        }
        let tool = tools::of_command(self.part.command.as_str())?;
        summary::of(
            self.line
                .summary_lines
                .iter()
                .filter(|told| told.tool.name == tool.name && told.kinds.contains(&self.kind)),
        )
    }

    /// A sign of failure that can only be this command's.
    fn trouble(&self) -> Option<&'a SummaryLine<'a>> {
        let may_be_anothers = |told: &SummaryLine| {
            self.others().any(|(at, other)| self.could_print(other, told) && !self.line.went_past(at))
        };
        let mut troubles = self.line.summary_lines.iter().filter(|told| told.reading == Reading::Trouble);
        troubles.find(|told| told.kinds.contains(&self.kind) && !may_be_anothers(told))
    }

    fn could_print(&self, other: &Part, trouble: &SummaryLine) -> bool {
        let is_of_task = trouble.tool.printer == Printer::AnyTaskRunner;
        match &other.role {
            Role::Check { kind, style, .. } => {
                let fits = trouble.kinds.contains(kind) && (!is_of_task || *style == Style::Task);
                fits && self.line.shown_outcome(*kind).is_none_or(|outcome| outcome == Outcome::Failed)
            }
            Role::Opaque | Role::Probe | Role::Commits => true,
            Role::Tidies => is_of_task,
            _ => false,
        }
    }

    /// Whether no summary can be missing beside `told`, which says that no test ran.
    fn shows_every_summary(&self, told: &SummaryLine) -> bool {
        let output = self.line.output;
        let is_filtered_task = self.style == Style::Task && self.part.filtered;
        if told.tool.summing != Summing::PerPackage && !is_filtered_task {
            return true;
        }
        // Hosts trim blank lines off both ends, which the filter had counted.
        let dropped_nothing = self.part.kept_lines.is_some_and(|kept| output.lines().count() + 4 < kept);
        self.line.is_whole && (!self.part.filtered || dropped_nothing || is_whole_cargo_run(output, told))
    }

    fn others(&self) -> impl Iterator<Item = (usize, &'a Part)> {
        self.line.parts.iter().enumerate().filter(|(at, _)| *at != self.index)
    }

    fn last_line(&self) -> &'a str {
        self.line.output.lines().map(str::trim).rfind(|line| !line.is_empty()).unwrap_or_default()
    }
}

/// Whether an output reaches from the end of cargo's build to its last summary, which is `last`.
fn is_whole_cargo_run(output: &str, last: &SummaryLine) -> bool {
    let has_both_ends =
        last.tool.name == "cargo" && output.contains("Finished") && output.trim_end().ends_with(last.line);
    let every_target_ended = output.matches("test result:").count() == output.matches("running ").count();
    has_both_ends && every_target_ended && !output.contains("FAILED")
}
