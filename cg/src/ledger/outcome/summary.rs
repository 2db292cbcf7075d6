//! What the telling lines of one check say together, and which lines name its failures.

use super::Outcome;
use crate::shell::summary::{Reading, SummaryLine};
use crate::shell::tools::{Printer, Summing};
use crate::text;

/// How a line that names a failing test starts.
const FAILURE_STARTS: &[&str] = &[
    "FAIL", "--- FAIL", "ERROR:", "not ok", "(fail)", "✕", "×", "✗", "✖", "●", "rspec ./", "Failed ", "[  FAILED",
    "[ERROR]  ",
];
const MOST_FAILURES: usize = 12;

#[derive(Clone, Copy)]
pub(super) struct Summary<'a> {
    pub outcome: Outcome,
    pub told: &'a SummaryLine<'a>,
}

/// The last summary names the tool; an earlier line in another tool's form is some test's log.
pub(super) fn of<'a>(summary_lines: impl Iterator<Item = &'a SummaryLine<'a>>) -> Option<Summary<'a>> {
    let summary_lines: Vec<_> = summary_lines.filter(|told| told.reading != Reading::Trouble).collect();
    let last = summary_lines.iter().rfind(|told| told.tool.printer != Printer::AnyCounter).or(summary_lines.last())?;
    // Maven sums up again after it has rerun flaky tests.
    let only_last_counts = last.tool.summing == Summing::Once || last.line.contains("Flakes: ");
    let own = if only_last_counts {
        vec![*last]
    } else {
        summary_lines.iter().copied().filter(|told| told.tool.name == last.tool.name).collect()
    };

    let failures = || own.iter().filter(|told| told.reading == Reading::Failed);
    if let Some(told) = failures().rfind(|told| told.line.contains("passed")).or_else(|| failures().next()) {
        return Some(Summary { outcome: Outcome::Failed, told });
    }
    // One package with no tests does not empty a run in which another's passed.
    let is_pass = |told: &&&SummaryLine| matches!(told.reading, Reading::Passed(_));
    Some(match own.iter().rfind(is_pass).or_else(|| summary_lines.iter().rfind(is_pass)) {
        Some(told) => Summary { outcome: Outcome::Passed, told },
        None => Summary { outcome: Outcome::NoTests, told: last },
    })
}

pub(super) fn failing_lines(output: &str) -> String {
    naming_failures(output).take(MOST_FAILURES).collect::<Vec<_>>().join("\n")
}

fn naming_failures(output: &str) -> impl Iterator<Item = &str> {
    let mut is_listed = false;
    let names_failure = move |line: &&str| {
        // Cargo lists the names under a heading.
        is_listed = *line == "failures:" || (is_listed && !line.is_empty());
        let is_numbered = line.split_once(") ").is_some_and(|(number, _)| number.parse::<u8>().is_ok());
        is_listed || is_numbered || line.ends_with("FAILED") || text::starts_with_any(line, FAILURE_STARTS)
    };
    output.lines().map(str::trim).filter(names_failure).filter(|line| line.len() < 400)
}
