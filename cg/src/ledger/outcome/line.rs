//! A shell line with its result, and what they show of each command.

use super::summary::{self, Summary};
use super::{Outcome, Part, Run};
use crate::redact::Excerpt;
use crate::shell::summary::{Reading, SummaryLine, summary_lines};
use crate::shell::tools::Summing;
use crate::shell::{Kind, Role, Scope};
use crate::step::Status;
use crate::text;

/// By these a host says that it has cut an output.
const CUT_MARKS: &[&str] = &["<persisted-output>", "truncated"];

pub(super) struct Line<'a> {
    pub parts: &'a [Part],
    pub summary_lines: Vec<SummaryLine<'a>>,
    pub output: &'a str,
    pub ending: Ending,
    /// `output` is all that it printed.
    pub is_whole: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Succeeded,
    Failed,
    /// By a timeout or a signal.
    Killed,
    Unknown,
}

impl<'a> Line<'a> {
    pub fn new(parts: &'a [Part], output: &'a str, status: &Status, cut: bool) -> Line<'a> {
        let ending = match status {
            Status::Exit(0) => Ending::Succeeded,
            _ if status.is_kill() => Ending::Killed,
            Status::Running(_) | Status::Unknown | Status::Refused => Ending::Unknown,
            Status::Exit(_) | Status::Failed => Ending::Failed,
        };
        let is_whole = !cut && !text::contains_any(output, CUT_MARKS) && !matches!(status, Status::Running(_));
        Line { parts, summary_lines: summary_lines(output), output, ending, is_whole }
    }

    /// How many commands are a check of this kind by their words.
    pub fn count(&self, kind: Kind) -> usize {
        self.parts.iter().filter(|part| part.kind() == Some(kind)).count()
    }

    pub fn summary(&self, kind: Kind) -> Option<Summary<'_>> {
        // A type error fails a build only where no type check on the line could have printed it.
        let is_anothers = |told: &SummaryLine| told.likeliest_kind() != kind && self.count(told.likeliest_kind()) > 0;
        summary::of(self.summary_lines.iter().filter(|told| told.kinds.contains(&kind) && !is_anothers(told)))
    }

    pub fn shown_outcome(&self, kind: Kind) -> Option<Outcome> {
        self.summary(kind).map(|summary| summary.outcome)
    }

    /// Whether a later command of the same `&&` chain visibly ran, so that this one must have succeeded.
    pub fn went_past(&self, index: usize) -> bool {
        let part = &self.parts[index];
        let mut later_kinds = self.parts[index + 1..].iter().filter_map(Part::kind);
        part.decides && later_kinds.any(|kind| Some(kind) != part.kind() && self.summary(kind).is_some())
    }

    /// Whether the output holds several runs of this kind over different states of the code.
    pub fn is_mixed(&self, kind: Kind) -> bool {
        let may_run = |part: &Part| part.kind() == Some(kind) || part.role == Role::Opaque;
        let Some((from, to)) = self.parts.iter().position(may_run).zip(self.parts.iter().rposition(may_run)) else {
            return false;
        };
        let first = self.parts[from].command.as_str();
        let last = self.parts[to].command.as_str();
        let may_change_code = |part: &Part| {
            matches!(part.role, Role::Writes | Role::Stash | Role::Unstash | Role::Moves | Role::Tidies | Role::Probe)
        };
        let is_repeated = from != to && first == last;
        // A loop over packages runs each once; one that names no variable runs the same again.
        let is_looped = self.parts[from].looped && !first.contains('$');
        let watches = last.split(' ').any(|word| matches!(word, "--watch" | "--watchAll"));
        is_repeated || is_looped || watches || self.parts[from..to].iter().any(may_change_code)
    }

    /// The line that shows it, if a runner that lists its skips apart from its summary has skipped every test.
    pub fn skip_of_all(&self, part: &Part) -> Option<&'a str> {
        let lines = || self.output.lines().map(str::trim);
        let ran: u32 = self.summary_lines.iter().filter_map(|told| told.counted).sum();
        let by_count = lines().find(|line| text::number_after(line, "OK (skipped=") == Some(ran.cast_signed()));
        let lists_others = !self.is_whole || part.filtered || text::contains_any(self.output, &["--- PASS", "FAIL"]);
        by_count.or_else(|| lines().find(|line| line.starts_with("--- SKIP") && !lists_others))
    }

    fn counted(&self, part: &Part) -> Option<u32> {
        let may_lack_summaries = part.filtered || !self.is_whole;
        let is_one_of_many = |told: &SummaryLine| told.tool.summing == Summing::PerPackage;
        if may_lack_summaries && self.summary_lines.iter().any(is_one_of_many) {
            return None;
        }
        self.sum(|told| told.counted)
    }

    /// unittest has its skipped tests among those that it "ran".
    fn skips_counted_as_run(&self) -> u32 {
        let closings = self.output.lines().filter(|line| line.starts_with("OK ("));
        closings
            .filter_map(|line| text::number_after(line, "skipped="))
            .map(i32::unsigned_abs)
            .fold(0, u32::saturating_add)
    }

    /// The total of one count over the summary lines, if any has it.
    fn sum(&self, count: impl Fn(&SummaryLine) -> Option<u32>) -> Option<u32> {
        self.summary_lines.iter().filter_map(count).reduce(u32::saturating_add)
    }

    pub fn run(&self, part: &Part, kind: Kind, scope: Scope, outcome: Outcome, evidence: &str) -> Run {
        let count = |told: &SummaryLine| if let Reading::Passed(count) = told.reading { count } else { None };
        let failing = if outcome == Outcome::Failed { summary::failing_lines(self.output) } else { String::new() };
        let may_be_another_projects = part.away && matches!(outcome, Outcome::Failed | Outcome::NoTests);
        Run {
            kind,
            scope,
            command: part.command.clone(),
            folder: part.folder.clone(),
            outcome,
            evidence: Excerpt::new(evidence, 240),
            failing: Excerpt::new(&failing, 800),
            passed: self
                .sum(count)
                .filter(|_| kind == Kind::Test)
                .map(|ran| ran.saturating_sub(self.skips_counted_as_run())),
            counted: self.counted(part).filter(|_| kind == Kind::Test),
            baseline: part.baseline || may_be_another_projects,
        }
    }
}
