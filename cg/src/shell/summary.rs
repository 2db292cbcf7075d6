//! Reads the lines by which tools tell how a check ended.

use super::Kind;
use super::tools::{self, Line, Says, Tool};
use crate::text;
use regex_lite::Regex;
use std::sync::{LazyLock, OnceLock};

/// Monorepo tools put the package and one of these before each line: `web:test: `, `packages/web test: `.
const TASK_PREFIXES: &[&str] = &["test: ", "lint: ", "build: ", "typecheck: "];
/// The hint of a pattern that has none of its own.
const ALARMING: &[&str] = &["rror", "FAIL", "ail", "ERR", "not ok", "ELIFE", "stopped", "aborted"];
const PASSED_LABELS: &[&str] = &["passed", "pass", "passing", "succeeded"];
const TOTAL_LABELS: &[&str] = &["test", "tests", "run", "runs", "example", "examples", "spec", "specs"];
const SKIPPED_LABELS: &[&str] = &["skipped", "skips", "pending"];
const FAILED_LABELS: &[&str] = &["failed", "failure", "failures", "error", "errors", "timed"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// With the number of tests, where it is given.
    Passed(Option<u32>),
    Failed,
    Empty,
    Trouble,
}

pub struct SummaryLine<'a> {
    pub tool: &'static Tool,
    pub kinds: &'static [Kind],
    pub reading: Reading,
    /// How many tests passed or failed, if the line says.
    pub counted: Option<u32>,
    pub line: &'a str,
}

/// A tool's line, whose pattern is compiled when it is first needed.
struct Matcher {
    tool: &'static Tool,
    line: &'static Line,
    regex: OnceLock<Regex>,
    /// The characters that a matching line must hold.
    needs: u128,
    /// The text that it must start with.
    opening: &'static str,
}

static MATCHERS: LazyLock<Vec<Matcher>> = LazyLock::new(|| {
    let of_tool = |tool: &'static Tool| {
        tool.summaries.iter().map(move |line| Matcher {
            tool,
            line,
            regex: OnceLock::new(),
            needs: characters(line.hint),
            opening: opening(line.pattern),
        })
    };
    tools::all().flat_map(of_tool).collect()
});

/// The telling lines of an output that has no colour, in order.
pub fn summary_lines(output: &str) -> Vec<SummaryLine<'_>> {
    output.lines().map(str::trim).filter(|line| (4..400).contains(&line.len())).filter_map(summary_line).collect()
}

pub fn shows_a_pass(output: &str) -> bool {
    summary_lines(output).iter().any(|told| matches!(told.reading, Reading::Passed(_)))
}

impl SummaryLine<'_> {
    /// The check that is likeliest to have printed it.
    pub fn likeliest_kind(&self) -> Kind {
        self.kinds[0]
    }
}

fn summary_line(line: &str) -> Option<SummaryLine<'_>> {
    let bare = without_package(line);
    let matcher = first_match(bare)?;
    let tally = if matcher.line.says == Says::Counts { Tally::of(bare) } else { Tally::default() };
    let reading = match matcher.line.says {
        Says::Counts => tally.reading(),
        Says::Pass => Reading::Passed(None),
        Says::Fail => Reading::Failed,
        Says::Empty => Reading::Empty,
        Says::Trouble => Reading::Trouble,
    };
    Some(SummaryLine { tool: matcher.tool, kinds: matcher.line.kinds, reading, counted: tally.counted(), line })
}

fn without_package(line: &str) -> &str {
    let is_package = |start: &str| start.ends_with([':', ' ']) && start.matches(' ').count() <= 1;
    match TASK_PREFIXES.iter().find_map(|task| line.split_once(task)) {
        Some((start, rest)) if is_package(start) => rest.trim(),
        _ => line,
    }
}

fn first_match(text: &str) -> Option<&'static Matcher> {
    let is_alarming = text::contains_any(text, ALARMING);
    let held = characters(text);
    let mut possible =
        MATCHERS.iter().filter(|matcher| matcher.needs & !held == 0 && text.starts_with(matcher.opening));
    possible.find(|Matcher { line, regex, .. }| {
        let has_hint = if line.hint.is_empty() { is_alarming } else { text.contains(line.hint) };
        has_hint && regex.get_or_init(|| Regex::new(line.pattern).expect("every pattern is tested")).is_match(text)
    })
}

fn characters(text: &str) -> u128 {
    text.bytes().fold(0, |set, byte| set | 1 << (byte % 128))
}

/// The plain letters after a pattern's `^`, less the last, which may be optional.
fn opening(pattern: &'static str) -> &'static str {
    let rest = pattern.strip_prefix('^').filter(|_| !pattern.contains('|')).unwrap_or_default();
    let end = rest.find(|c: char| !c.is_ascii_alphabetic() && c != ' ').unwrap_or(rest.len());
    &rest[..end.saturating_sub(1)]
}

#[derive(Default)]
struct Tally {
    passed: Option<u32>,
    failed: Option<u32>,
    /// All that were not skipped.
    total: Option<u32>,
}

impl Tally {
    /// Reads "3 passed, 1 failed" and "Passed: 3, Failed: 1" alike.
    fn of(line: &str) -> Tally {
        let line = line.to_lowercase().replace("failed as expected", "expected");
        let words: Vec<_> =
            line.split(|c: char| !c.is_alphanumeric() && !":.".contains(c)).filter(|word| !word.is_empty()).collect();
        let labels_first =
            text::contains_any(&line, &["failed:", "failures:", "assertions:"]) || line.starts_with(['#', 'ℹ']);
        let total = |labels: &[&str]| {
            let count = |pair: &[&str]| {
                let (number, label) = if labels_first { (pair[1], pair[0]) } else { (pair[0], pair[1]) };
                let number = number.trim_end_matches('.').parse::<u32>().ok()?;
                labels.contains(&label.trim_end_matches([':', '.'])).then_some(number)
            };
            words.windows(2).filter_map(count).reduce(u32::saturating_add)
        };
        let ran = total(TOTAL_LABELS).map(|all| all.saturating_sub(total(SKIPPED_LABELS).unwrap_or(0)));
        Tally { passed: total(PASSED_LABELS), failed: total(FAILED_LABELS), total: ran }
    }

    fn reading(&self) -> Reading {
        match (self.failed, self.passed.or(self.total)) {
            (Some(1..), _) => Reading::Failed,
            (_, Some(passed @ 1..)) => Reading::Passed(Some(passed)),
            _ => Reading::Empty,
        }
    }

    fn counted(&self) -> Option<u32> {
        self.passed.map(|passed| passed.saturating_add(self.failed.unwrap_or(0))).or(self.total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_reads_its_own_sample() {
        for Matcher { line, .. } in MATCHERS.iter() {
            assert_eq!(first_match(line.sample).map(|found| found.line.pattern), Some(line.pattern), "{}", line.sample);
        }
    }

    #[test]
    fn counts_in_either_order() {
        for (line, reading) in [
            (
                "test result: ok. 9 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s",
                Reading::Passed(Some(9)),
            ),
            ("test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 9 filtered out", Reading::Empty),
            ("Passed!  - Failed:     0, Passed:    12, Skipped:     0, Total:    12", Reading::Passed(Some(12))),
            ("Failed!  - Failed:     1, Passed:    11, Skipped:     0, Total:    12", Reading::Failed),
            ("[INFO] Tests run: 12, Failures: 0, Errors: 0, Skipped: 1", Reading::Passed(Some(11))),
            ("[WARNING] Tests run: 3, Failures: 0, Errors: 0, Skipped: 3", Reading::Empty),
            ("3 examples, 0 failures, 3 pending", Reading::Empty),
            ("3 runs, 0 assertions, 0 failures, 0 errors, 3 skips", Reading::Empty),
            ("[ERROR] Tests run: 12, Failures: 0, Errors: 2, Skipped: 0", Reading::Failed),
            ("12 examples, 0 failures", Reading::Passed(Some(12))),
            ("0 examples, 0 failures, 1 error occurred outside of examples", Reading::Failed),
            ("12 runs, 30 assertions, 0 failures, 0 errors, 0 skips", Reading::Passed(Some(12))),
            ("3 passed, 1 xfailed in 0.1s", Reading::Passed(Some(3))),
            ("47 deselected in 0.05s", Reading::Empty),
            ("1 error in 0.05s", Reading::Failed),
            ("[  PASSED  ] 0 tests.", Reading::Empty),
            ("Ran 12 tests in 0.004s", Reading::Passed(Some(12))),
            ("ℹ pass 6", Reading::Passed(Some(6))),
            ("web:test: Tests  1 failed | 2 passed (3)", Reading::Failed),
        ] {
            assert_eq!(summary_line(line).map(|told| told.reading), Some(reading), "{line}");
        }
    }
}
