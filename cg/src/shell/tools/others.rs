//! The tools of other languages, and those of none.

use super::row::*;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    TOOL.named("phpunit").does(&[always(Test)]).spoken_by_name().prints(&[
        line(&[Test], "Assertions:", r"^Tests: \d+, Assertions: \d+", Counts, "Tests: 12, Assertions: 30, Failures: 1."),
        line(&[Test], "No tests executed", r"^No tests executed!$", Empty, "No tests executed!"),
    ]),
    // Laravel's `artisan test` prints the same.
    TOOL.named("pest").started_by(&["pest", "paratest"]).does(&[always(Test)]).spoken_by_name().prints(&[
        line(&[Test], "Tests:", r"^Tests: +(\d+ [a-z]+,? ?)+(\(\d+ assertions?\))?$", Counts, "Tests:    1 failed, 46 passed (118 assertions)"),
    ]),
    Tool {
        name: "phpstan", programs: &["phpstan", "psalm"], jobs: &[always(Types)], spoken: &[("phpstan", Types), ("psalm", Types)],
        summaries: &[
            line(&[Types, Lint], "[ERROR] Found", r"^\[ERROR\] Found [1-9]\d* errors?", Fail, "[ERROR] Found 2 errors"),
        ],
        ..TOOL
    },
    TOOL.named("exunit").started_by(&["mix"]).does(&[job(Test, &["test"])]).prints(&[
        line(&[Test], " failure", r"^(\d+ doctests?, )?\d+ tests?, \d+ failures?", Counts, "12 tests, 1 failure"),
    ]),
    // XCTest and Swift Testing each sum up their own tests, and Xcode the whole.
    Tool {
        name: "swift", jobs: &[job(Test, &["test"]), job(Build, &["build"])], spoken: &[("xctest", Test)], summing: Summing::PerPackage,
        summaries: &[
            line(&[Test], "Executed ", r"^Executed \d+ tests?, with (\d+ tests? skipped and )?[1-9]\d* failures?", Fail, "Executed 24 tests, with 2 failures (0 unexpected) in 0.311 (0.330) seconds"),
            line(&[Test], "Executed ", r"^Executed [1-9]\d* tests?, with (\d+ tests? skipped and )?0 failures", Pass, "Executed 24 tests, with 0 failures (0 unexpected) in 0.311 (0.330) seconds"),
            line(&[Test], "Test run with", r"^\S* *Test run with \d+ tests? .*failed after", Fail, "✘ Test run with 3 tests in 1 suite failed after 0.002 seconds with 1 issue."),
            line(&[Test], "Test run with", r"^\S* *Test run with [1-9]\d* tests? .*passed after", Pass, "✔ Test run with 3 tests passed after 0.001 seconds."),
            line(&[Test], "** TEST", r"^\*\* TEST (EXECUTE )?FAILED \*\*", Fail, "** TEST FAILED **"),
            line(&[Test], "** TEST", r"^\*\* TEST (EXECUTE )?SUCCEEDED \*\*", Pass, "** TEST SUCCEEDED **"),
            line(&[Build], "BUILD FAILED **", r"^\*\* (TEST )?BUILD FAILED \*\*", Fail, "** BUILD FAILED **"),
            line(&[Build], "BUILD SUCCEEDED **", r"^\*\* (TEST )?BUILD SUCCEEDED \*\*", Pass, "** BUILD SUCCEEDED **"),
        ],
        ..TOOL
    },
    TOOL.named("swiftlint").does(&[always(Lint)]).spoken_by_name(),
    TOOL.named("zig").does(&[job(Test, &["test"]), job(Build, &["build"])]),
    TOOL.named("bazel").does(&[job(Test, &["test"]), job(Build, &["build"])]),
    Tool {
        name: "dart", programs: &["dart", "flutter"], jobs: &[job(Test, &["test"]), job(Lint, &["analyze"]), job(Build, &["build", "compile"])],
        summaries: &[
            line(&[Test], "Some tests failed", r"^(\d\d:\d\d )?\+\d+( ~\d+)? -\d+: Some tests failed\.", Fail, "00:04 +18 -1: Some tests failed."),
            line(&[Test], "tests passed!", r"^(\d\d:\d\d )?\+\d+( ~\d+)?: All (other )?tests passed!", Pass, "00:04 +19: All tests passed!"),
            line(&[Lint], "No issues found!", r"^No issues found!", Pass, "No issues found! (ran in 1.2s)"),
        ],
        ..TOOL
    },
    TOOL.named("pester").spoken_as(&[("pester", Test)]).prints(&[
        line(&[Test], "Tests Passed:", r"^Tests Passed: \d+, Failed: \d+", Counts, "Tests Passed: 11, Failed: 1, Skipped: 0, Inconclusive: 0, NotRun: 0"),
    ]),
    // It stands between the agent and a runner, and prints a summary of its own.
    TOOL.named("rtk").printed_by(Printer::Filter).prints(&[
        line(&[Test], ") FAIL (", r"^PASS \(\d+\) FAIL \([1-9]\d*\)", Fail, "PASS (14) FAIL (3)"),
        line(&[Test], ") FAIL (0)", r"^PASS \([1-9]\d*\) FAIL \(0\)", Pass, "PASS (17) FAIL (0)"),
    ]),
    TOOL.named("bats").does(&[always(Test)]).spoken_by_name(),
    TOOL.named("prove").does(&[always(Test)]),
    TOOL.named("shellcheck").does(&[always(Lint)]),
    Tool { name: "make", programs: &["make", "gmake", "ninja"], runs_tasks: true, builds_by_default: true, ..TOOL },
    Tool {
        name: "tasks",
        programs: &["just", "task", "mise", "turbo", "nx", "composer", "poe", "invoke", "lerna"],
        runs_tasks: true,
        ..TOOL
    },
];
