//! Rust's tools.

use super::row::*;

const RUST: Tool = Tool { language: Some(Language::Rust), ..TOOL };

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    Tool {
        name: "cargo",
        programs: &["cargo", "cross"],
        jobs: &[job(Test, &["test", "t", "nextest", "llvm-cov", "tarpaulin", "miri"]), job(Build, &["build", "b"]), job(Types, &["check", "c"]), job(Lint, &["clippy"])],
        spoken: &[("clippy", Lint)],
        summing: Summing::PerPackage,
        operands_are_names: true,
        summaries: &[
            line(&[Test], "test result:", r"^test result: (ok|FAILED)\.", Counts, "test result: FAILED. 8 passed; 1 failed; 0 ignored"),
            line(&[Test], "error: ", r"^error: (test failed|doctest failed|\d+ targets? failed|test run failed)", Fail, "error: test failed, to rerun pass `--lib`"),
        ],
        ..RUST
    },
    RUST.named("nextest").spoken_as(&[("nextest", Test)]).prints(&[
        line(&[Test], " run: ", r"^Summary \[.*\] [\d/]+ tests? run: ", Counts, "Summary [   0.048s] 9 tests run: 8 passed, 1 failed, 0 skipped"),
    ]),
    RUST.named("rustc").does(&[always(Build)]).prints(&[
        line(COMPILED, "error", r"^error(\[E\d+\]:|: could not compile)", Trouble, "error: could not compile `shop` (lib) due to 1 previous error"),
    ]),
];
