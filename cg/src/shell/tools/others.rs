//! The tools of other languages, and those of none.

use super::row::*;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    Tool {
        name: "phpunit",
        programs: &["phpunit"],
        jobs: &[always(Test)],
        spoken: &[("phpunit", Test)],
        summaries: &[
            line(&[Test], "Assertions:", r"^Tests: \d+, Assertions: \d+", Counts, "Tests: 12, Assertions: 30, Failures: 1."),
            line(&[Test], "No tests executed", r"^No tests executed!$", Empty, "No tests executed!"),
        ],
        ..TOOL
    },
    Tool { name: "pest", programs: &["pest"], jobs: &[always(Test)], ..TOOL },
    Tool {
        name: "exunit",
        programs: &["mix"],
        jobs: &[job(Test, &["test"])],
        summaries: &[
            line(&[Test], " failure", r"^(\d+ doctests?, )?\d+ tests?, \d+ failures?", Counts, "12 tests, 1 failure"),
        ],
        ..TOOL
    },
    Tool { name: "swift", programs: &["swift"], jobs: &[job(Test, &["test"]), job(Build, &["build"])], ..TOOL },
    Tool { name: "zig", programs: &["zig"], jobs: &[job(Test, &["test"]), job(Build, &["build"])], ..TOOL },
    Tool { name: "bazel", programs: &["bazel"], jobs: &[job(Test, &["test"]), job(Build, &["build"])], ..TOOL },
    Tool { name: "dart", programs: &["dart", "flutter"], jobs: &[job(Test, &["test"])], ..TOOL },
    Tool { name: "bats", programs: &["bats"], jobs: &[always(Test)], spoken: &[("bats", Test)], ..TOOL },
    Tool { name: "prove", programs: &["prove"], jobs: &[always(Test)], ..TOOL },
    Tool { name: "shellcheck", programs: &["shellcheck"], jobs: &[always(Lint)], ..TOOL },
    Tool { name: "make", programs: &["make", "gmake", "ninja"], runs_tasks: true, builds_by_default: true, ..TOOL },
    Tool {
        name: "tasks",
        programs: &["just", "task", "mise", "turbo", "nx", "composer", "poe", "invoke", "lerna"],
        runs_tasks: true,
        ..TOOL
    },
];
