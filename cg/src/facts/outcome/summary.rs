//! What the telling lines of one check say together, and which lines name its failures.

use super::Outcome;
use crate::shell::summary::{Reading, Sign};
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
    pub sign: &'a Sign<'a>,
}

/// The last summary names the tool; an earlier line in another tool's form is some test's log.
pub(super) fn of<'a>(signs: impl Iterator<Item = &'a Sign<'a>>) -> Option<Summary<'a>> {
    let signs: Vec<_> = signs.filter(|sign| sign.reading != Reading::Trouble).collect();
    let last = signs.iter().rfind(|sign| sign.tool.printer != Printer::AnyCounter).or(signs.last())?;
    // Maven sums up again after it has rerun flaky tests.
    let only_last_counts = last.tool.summing == Summing::Once || last.line.contains("Flakes: ");
    let own = if only_last_counts {
        vec![*last]
    } else {
        signs.iter().copied().filter(|sign| sign.tool.name == last.tool.name).collect()
    };

    let failures = || own.iter().filter(|sign| sign.reading == Reading::Failed);
    if let Some(sign) = failures().rfind(|sign| sign.line.contains("passed")).or_else(|| failures().next()) {
        return Some(Summary { outcome: Outcome::Failed, sign });
    }
    // One package with no tests does not empty a run in which another's passed.
    let is_pass = |sign: &&&Sign| matches!(sign.reading, Reading::Passed(_));
    Some(match own.iter().rfind(is_pass).or_else(|| signs.iter().rfind(is_pass)) {
        Some(sign) => Summary { outcome: Outcome::Passed, sign },
        None => Summary { outcome: Outcome::NoTests, sign: last },
    })
}

pub(super) fn failing_lines(output: &str) -> String {
    let mut is_listed = false;
    let names_failure = |line: &&str| {
        // Cargo lists the names under a heading.
        is_listed = *line == "failures:" || (is_listed && !line.is_empty());
        let is_numbered = line.split_once(") ").is_some_and(|(number, _)| number.parse::<u8>().is_ok());
        is_listed || is_numbered || line.ends_with("FAILED") || text::starts_with_any(line, FAILURE_STARTS)
    };
    let lines = output.lines().map(str::trim).filter(names_failure).filter(|line| line.len() < 400);
    lines.take(MOST_FAILURES).collect::<Vec<_>>().join("\n")
}
