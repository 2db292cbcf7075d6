//! The lines by which runners tell how a check ended.

use super::commands::Kind::{self, Build, Lint, Test, Types};
use crate::text::among;
use regex_lite::Regex;
use std::sync::OnceLock;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Says {
    /// The line has numbers of passed and failed tests.
    Counts,
    Pass,
    Fail,
    Empty,
    /// A sign of failure that only counts where there is no summary, since logs can hold it too.
    Trouble,
}
use Says::{Counts, Empty, Fail, Pass, Trouble};

struct Row {
    runner: &'static str,
    kinds: &'static [Kind],
    /// Plain text that the line must hold, so that few patterns are ever compiled.
    hint: &'static str,
    pattern: &'static str,
    says: Says,
    /// A line as the runner prints it; a test holds each row to its sample.
    #[cfg_attr(not(test), expect(dead_code, reason = "only the test reads it"))]
    sample: &'static str,
}

const fn row(
    runner: &'static str,
    kinds: &'static [Kind],
    hint: &'static str,
    pattern: &'static str,
    says: Says,
    sample: &'static str,
) -> Row {
    Row { runner, kinds, hint, pattern, says, sample }
}

const COMPILED: &[Kind] = &[Build, Types, Test, Lint];

/// The first row that fits a line counts. Lines are trimmed and without colour.
#[rustfmt::skip]
const ROWS: &[Row] = &[
    // Rust
    row("cargo", &[Test], "test result:", r"^test result: (ok|FAILED)\.", Counts, "test result: FAILED. 8 passed; 1 failed; 0 ignored"),
    row("cargo", &[Test], "error: ", r"^error: (test failed|doctest failed|\d+ targets? failed|test run failed)", Fail, "error: test failed, to rerun pass `--lib`"),
    row("nextest", &[Test], " run: ", r"^Summary \[.*\] [\d/]+ tests? run: ", Counts, "Summary [   0.048s] 9 tests run: 8 passed, 1 failed, 0 skipped"),
    row("rustc", COMPILED, "error", r"^error(\[E\d+\]:|: could not compile)", Trouble, "error: could not compile `shop` (lib) due to 1 previous error"),
    // Python
    row("pytest", &[Test], " in ", r"^=* ?(\d+ (passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun|subtests passed),? )+in [\d.]+ ?s", Counts, "==== 1 failed, 46 passed, 2 warnings in 0.21s ===="),
    row("pytest", &[Test], "no tests ran", r"^=* ?no tests ran", Empty, "no tests ran in 0.01s"),
    row("pytest", &[Test], "S =", r"^=+ (FAILURES|ERRORS) =+$", Trouble, "=========== FAILURES ==========="),
    row("unittest", &[Test], "FAILED (", r"^FAILED \((failures|errors)=", Fail, "FAILED (failures=1, errors=2)"),
    row("unittest", &[Test], "Ran 0 tests", r"^Ran 0 tests in", Empty, "Ran 0 tests in 0.000s"),
    row("unittest", &[Test], "Ran ", r"^Ran \d+ tests? in [\d.]+s$", Counts, "Ran 12 tests in 0.004s"),
    row("tox", &[Test], "evaluation failed", r"^evaluation failed :\(", Fail, "evaluation failed :( (6.12 seconds)"),
    row("tox", &[Test], "congratulations", r"^congratulations :\)", Pass, "congratulations :) (6.12 seconds)"),
    row("mypy", &[Types], "Found ", r"^Found \d+ errors? in \d+ files? \(", Fail, "Found 2 errors in 1 file (checked 9 source files)"),
    row("mypy", &[Types], "Success: ", r"^Success: no issues found", Pass, "Success: no issues found in 9 source files"),
    row("pyright", &[Types], " information", r"^[1-9]\d* errors?, \d+ warnings?, \d+ information", Fail, "2 errors, 0 warnings, 0 informations"),
    row("ruff", &[Lint], " remaining", r"^Found \d+ errors? \(\d+ fixed, 0 remaining", Pass, "Found 3 errors (3 fixed, 0 remaining)."),
    row("ruff", &[Lint], "All checks passed", r"^All checks passed!$", Pass, "All checks passed!"),
    row("ruff", &[Lint], "Found ", r"^Found [1-9]\d* errors?(\.| \(\d+ fixed.*)$", Fail, "Found 1 error."),
    row("ruff", &[Lint], " fixable with ", r"^\[\*\] [1-9]\d* fixable with ", Trouble, "[*] 2 fixable with the `--fix` option."),
    row("flake8", &[Lint], ".py:", r"^\S+\.py:\d+:\d+: [EFW]\d{3,4}:? ", Trouble, "shop/cart.py:2:1: F401 'os' imported but unused"),
    // JavaScript
    row("jest", &[Test], "Tests:", r"^Tests: +\d+ \w+.* total$|^Tests: +0 total$", Counts, "Tests:       1 failed, 11 passed, 12 total"),
    row("jest", &[Test], "Test Suites:", r"^Test Suites: +[1-9]\d* failed", Fail, "Test Suites: 1 failed, 3 passed, 4 total"),
    row("jest", &[Test], "No test", r"^(Error: )?No test(s| files) found", Empty, "No tests found, exiting with code 1"),
    row("vitest", &[Test], "Test Files", r"^Test Files +[1-9]\d* failed", Fail, "Test Files  1 failed | 1 passed (2)"),
    row("vitest", &[Test], "Tests ", r"^Tests +\d+ (failed|passed|skipped).*\(\d+\)$", Counts, "Tests  1 failed | 11 passed (12)"),
    row("node", &[Test], "pass ", r"^[#ℹ] pass +\d+$", Counts, "# pass 5"),
    row("node", &[Test], "fail ", r"^[#ℹ] fail +[1-9]\d*$", Fail, "ℹ fail 1"),
    row("mocha", &[Test], " passing", r"^\d+ passing( \(.*\))?$", Counts, "11 passing (24ms)"),
    row("mocha", &[Test], " failing", r"^[1-9]\d* failing$", Fail, "1 failing"),
    row("bun", &[Test], " pass", r"^\d+ pass$", Counts, "28 pass"),
    row("bun", &[Test], " fail", r"^[1-9]\d* fail$", Fail, "114 fail"),
    row("deno", &[Test], " passed ", r"^(ok|FAILED) \| \d+ passed", Counts, "FAILED | 3 passed | 1 failed (12ms)"),
    row("jasmine", &[Test], " spec", r"^\d+ specs?, \d+ failures?", Counts, "12 specs, 1 failure"),
    row("tsc", &[Types, Build], "error TS", r"^\S.*[:-] error TS\d+:|^error TS\d+:", Fail, "src/cart.ts(2,3): error TS2322: Type 'string' is not assignable"),
    row("tsc", &[Types, Build], "Found ", r"^Found [1-9]\d* errors? in ", Fail, "Found 2 errors in the same file, starting at: src/cart.ts:2"),
    row("eslint", &[Lint], " problem", r"^✖ \d+ problems? \([1-9]\d* errors?", Fail, "✖ 2 problems (2 errors, 0 warnings)"),
    row("eslint", &[Lint], "too many warnings", r"^ESLint found too many warnings", Fail, "ESLint found too many warnings (maximum: 0)."),
    row("biome", &[Lint], "Some errors were emitted", r"^× Some errors were emitted", Fail, "× Some errors were emitted while running checks."),
    row("oxlint", &[Lint], "Found ", r"^Found \d+ warnings? and [1-9]\d* errors?", Fail, "Found 0 warnings and 2 errors."),
    row("bundler", &[Build], "", r"^(error during build:|Failed to compile\.|✘ \[ERROR\]|webpack .* compiled with \d+ errors?)", Trouble, "error during build:"),
    // Go
    row("go", &[Test], "[no test", r"^(ok|\?)\s+\S+\s.*\[no test(s to run| files)\]$", Empty, "ok  \texample.com/shop\t0.002s [no tests to run]"),
    row("go", &[Test], "ok ", r"^ok\s+\S+\s+([\d.]+s|\(cached\))", Pass, "ok  \texample.com/shop\t(cached)"),
    row("go", &[Test], "FAIL", r"^FAIL\s+\S+\s+([\d.]+s|\[(build|setup) failed\])$", Fail, "FAIL\texample.com/shop [build failed]"),
    row("go", &[Test], r#""Action":"fail""#, r#"^\{"Time":"[^"]*","Action":"fail""#, Fail, r#"{"Time":"2026-01-05T09:00:00Z","Action":"fail","Package":"example.com/shop"}"#),
    row("gotestsum", &[Test], "DONE ", r"^DONE \d+ tests?", Counts, "DONE 12 tests, 1 failure in 0.4s"),
    row("go", &[Build, Lint, Types], ".go:", r"^(vet: )?\S+\.go:\d+:\d+: ", Trouble, "cart/cart.go:4:9: undefined: math"),
    row("golangci-lint", &[Lint], " issues", r"^[1-9]\d* issues:$", Fail, "1 issues:"),
    row("golangci-lint", &[Lint], "0 issues", r"^0 issues\.$", Pass, "0 issues."),
    // Java
    row("maven", &[Test], "Tests run:", r"^(\[\w+\] )?Tests run: \d+, +Failures: \d+", Counts, "[ERROR] Tests run: 12, Failures: 1, Errors: 0, Skipped: 0"),
    row("maven", &[Test], "No tests to run", r"^\[INFO\] No tests to run", Empty, "[INFO] No tests to run."),
    row("gradle", &[Test], " completed, ", r"^\d+ tests? completed, [1-9]\d* failed", Fail, "12 tests completed, 1 failed"),
    row("junit", &[Test], " tests successful", r"^\[ +\d+ tests successful +\]$", Counts, "[        11 tests successful      ]"),
    row("junit", &[Test], " failed ", r"^\[ +[1-9]\d* (tests|containers) failed +\]$", Fail, "[         1 tests failed          ]"),
    row("junit", &[Test], "There w", r"^There (was|were) [1-9]\d* (failure|error)s?:$", Trouble, "There was 1 failure:"),
    row("junit", &[Test], "OK (", r"^OK \(\d+ tests?(, \d+ assertions?)?\)$", Counts, "OK (12 tests)"),
    row("jvm", COMPILED, "BUILD FAIL", r"^(\[\w+\] )?BUILD FAIL(URE|ED)", Trouble, "BUILD FAILED in 4s"),
    row("javac", COMPILED, ".java:", r"^\S+\.java:\d+: error: |^\[ERROR\] \S+\.java:\[\d+,\d+\] ", Trouble, "Cart.java:4: error: cannot find symbol"),
    // .NET
    row("dotnet", &[Test], "Failed:", r"^(Passed|Failed)! +- +Failed: +\d+", Counts, "Failed!  - Failed:     1, Passed:    11, Skipped:     0, Total:    12"),
    row("dotnet", &[Test], "Test summary:", r"^Test summary: total: \d+", Counts, "Test summary: total: 12, failed: 1, succeeded: 11, skipped: 0"),
    row("dotnet", &[Test], "Test Run Failed", r"^Test Run Failed\.", Fail, "Test Run Failed."),
    row("dotnet", &[Test], "No test ", r"^No test (is available|matches the given)", Empty, "No test matches the given testcase filter `Cart`"),
    row("dotnet", COMPILED, "", r"^Build (FAILED\.|failed with \d+ error)|^\S.*: error (CS|MSB)\d+:", Trouble, "Build FAILED."),
    // Ruby
    row("rspec", &[Test], " example", r"^\d+ examples?, \d+ failures?", Counts, "12 examples, 1 failure, 2 pending"),
    row("rspec", &[Test], "rspec ", r"^rspec '?\./\S+ # ", Trouble, "rspec ./spec/cart_spec.rb:3 # Cart sums its lines"),
    row("minitest", &[Test], " assertions", r"^\d+ (runs|tests), \d+ assertions, \d+ failures", Counts, "12 runs, 30 assertions, 0 failures, 1 errors, 0 skips"),
    row("rubocop", &[Lint], " inspected", r"^\d+ files? inspected, [1-9]\d* offenses? detected(, \d+ offenses? autocorrectable)?$", Fail, "9 files inspected, 2 offenses detected"),
    // C and C++
    row("ctest", &[Test], "% tests passed", r"^100% tests passed", Pass, "100% tests passed, 0 tests failed out of 12"),
    row("ctest", &[Test], "% tests passed", r"^\d+% tests passed, [1-9]", Fail, "92% tests passed, 1 tests failed out of 12"),
    row("ctest", &[Test], "The following tests FAILED", r"^The following tests FAILED", Fail, "The following tests FAILED:"),
    row("ctest", &[Test], "No tests were found", r"^No tests were found", Empty, "No tests were found!!!"),
    row("gtest", &[Test], "[  PASSED  ]", r"^\[  PASSED  \] \d+ tests?\.", Counts, "[  PASSED  ] 11 tests."),
    row("gtest", &[Test], "FAILED", r"^\[  FAILED  \] \S|^\d+ FAILED TESTS?$", Fail, "[  FAILED  ] 1 test, listed below:"),
    row("catch2", &[Test], "test cases:", r"^(\[doctest\] )?test cases: +\d+ +\|", Counts, "test cases: 12 | 11 passed | 1 failed"),
    row("catch2", &[Test], "All tests passed", r"^All tests passed \(\d+ assertion", Pass, "All tests passed (30 assertions in 12 test cases)"),
    row("catch2", &[Test], "Failed ", r"^Failed (both |all )?\d+ test cases?, ", Fail, "Failed 1 test case, failed 1 assertion."),
    row("catch2", &[Test], "No tests ran", r"^No tests ran$", Empty, "No tests ran"),
    row("unity", &[Test], " Failures ", r"^\d+ Tests \d+ Failures \d+ Ignored", Counts, "12 Tests 1 Failures 0 Ignored"),
    row("meson", &[Test], "Fail:", r"^Fail: +[1-9]\d*$", Fail, "Fail:               1"),
    row("meson", &[Test], "No tests defined", r"^No tests defined\.$", Empty, "No tests defined."),
    row("cc", COMPILED, "error", r"^\S+\.(c|cc|cpp|cxx|h|hpp|m|swift):\d+:\d+: (fatal )?error: |^collect2: error", Trouble, "src/ring.c:3:5: error: expected ';'"),
    // Others
    row("phpunit", &[Test], "Assertions:", r"^Tests: \d+, Assertions: \d+", Counts, "Tests: 12, Assertions: 30, Failures: 1."),
    row("phpunit", &[Test], "No tests executed", r"^No tests executed!$", Empty, "No tests executed!"),
    row("exunit", &[Test], " failure", r"^(\d+ doctests?, )?\d+ tests?, \d+ failures?", Counts, "12 tests, 1 failure"),
    row("plain", &[Test], " passed", r"^(\w+: +)?\d+ (tests? )?passed(,? +(and )?\d+ (failed|skipped))*\.?( \(.*\))?$", Counts, "5 passed, 1 failed"),
    row("plain", &[Test], " failed", r"^(\w+: +)?[1-9]\d* (tests? )?failed(, \d+ \w+)*\.?$", Fail, "1 failed"),
    row("any", &[Test], "", r"^(--- FAIL: |FAIL(ED)?(:|\s|$)|not ok \d|AssertionError\b|\S+ \.{3,} FAIL)", Trouble, "FAIL total(1000, 10): expected 900, got 990"),
    row("any", &[Test], "Error", r"^(Error( \[ERR_MODULE_NOT_FOUND\])?: Cannot find module |ModuleNotFoundError: |Exception during run: )|cannot load such file .*\(LoadError\)$", Trouble, "Error: Cannot find module './cart'"),
    row("task", COMPILED, "", r#"^(g?make(\[\d+\])?: \*\*\* .*Error \d+$|ninja: build stopped|error: (script ".*" exited with code|Recipe .* failed)|error Command failed with exit code|ELIFECYCLE|npm (ERR!|error) (Test failed|Lifecycle script)|\[\S+\] ERROR task failed|rake aborted!)"#, Trouble, "make: *** [Makefile:6: test] Error 1"),
];

static PATTERNS: [OnceLock<Regex>; ROWS.len()] = [const { OnceLock::new() }; ROWS.len()];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// With the number of tests, where it is given.
    Passed(Option<u32>),
    Failed,
    Empty,
    Trouble,
}

pub struct Sign<'a> {
    pub runner: &'static str,
    pub kinds: &'static [Kind],
    pub reading: Reading,
    pub line: &'a str,
}

/// The telling lines of an output that has no colour, in order.
pub fn signs(output: &str) -> Vec<Sign<'_>> {
    output.lines().map(str::trim).filter(|line| (4..400).contains(&line.len())).filter_map(sign).collect()
}

fn sign(line: &str) -> Option<Sign<'_>> {
    // Monorepo tools put the package before each line: `web:test: `, `packages/web test: `.
    let unprefixed = ["test: ", "lint: ", "build: ", "typecheck: "].iter().find_map(|task| line.split_once(task));
    let bare = unprefixed
        .filter(|(package, _)| package.ends_with([':', ' ']) && package.matches(' ').count() <= 1)
        .map_or(line, |(_, rest)| rest.trim());
    let row = &ROWS[matching_row(bare)?];
    let reading = match row.says {
        Counts => counts(bare),
        Pass => Reading::Passed(None),
        Fail => Reading::Failed,
        Empty => Reading::Empty,
        Trouble => Reading::Trouble,
    };
    Some(Sign { runner: row.runner, kinds: row.kinds, reading, line })
}

fn matching_row(line: &str) -> Option<usize> {
    let alarming =
        ["rror", "FAIL", "ail", "ERR", "not ok", "ELIFE", "stopped", "aborted"].iter().any(|word| line.contains(word));
    ROWS.iter().zip(&PATTERNS).position(|(row, pattern)| {
        (if row.hint.is_empty() { alarming } else { line.contains(row.hint) })
            && pattern.get_or_init(|| Regex::new(row.pattern).expect("every pattern is tested")).is_match(line)
    })
}

/// Reads "3 passed, 1 failed" and "Passed: 3, Failed: 1" alike.
fn counts(line: &str) -> Reading {
    let line = line.to_lowercase().replace("failed as expected", "expected");
    let words: Vec<_> =
        line.split(|c: char| !c.is_alphanumeric() && !":.".contains(c)).filter(|word| !word.is_empty()).collect();
    let labels_first = crate::text::mentions(&line, "failed:|failures:|assertions:") || line.starts_with(['#', 'ℹ']);
    let total = |labels: &str| {
        let pair = |pair: &[&str]| {
            let (number, label) = if labels_first { (pair[1], pair[0]) } else { (pair[0], pair[1]) };
            number
                .trim_end_matches('.')
                .parse::<u32>()
                .ok()
                .filter(|_| among(label.trim_end_matches([':', '.']), labels))
        };
        words.windows(2).filter_map(pair).reduce(u32::saturating_add)
    };
    let ran =
        total("passed pass passing succeeded").or_else(|| total("test tests run runs example examples spec specs"));
    match (total("failed failure failures error errors timed"), ran) {
        (Some(1..), _) => Reading::Failed,
        (_, Some(passed @ 1..)) => Reading::Passed(Some(passed)),
        _ => Reading::Empty,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_reads_its_own_sample() {
        for (index, row) in ROWS.iter().enumerate() {
            assert_eq!(matching_row(row.sample), Some(index), "{}", row.sample);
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
            ("[INFO] Tests run: 12, Failures: 0, Errors: 0, Skipped: 1", Reading::Passed(Some(12))),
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
            assert_eq!(sign(line).map(|sign| sign.reading), Some(reading), "{line}");
        }
    }
}
