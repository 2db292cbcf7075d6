//! Go's tools.

use super::row::*;

const GO: Tool = Tool { language: Some(Language::Go), ..TOOL };

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    Tool {
        name: "go",
        jobs: &[job(Test, &["test"]), job(Build, &["build"]), job(Lint, &["vet"])],
        spoken: &[("vet", Lint)],
        summing: Summing::PerPackage,
        summaries: &[
            line(&[Test], "[no test", r"^(ok|\?)\s+\S+\s.*\[no test(s to run| files)\]$", Empty, "ok  \texample.com/shop\t0.002s [no tests to run]"),
            line(&[Test], "ok ", r"^ok\s+\S+\s+([\d.]+s|\(cached\))", Pass, "ok  \texample.com/shop\t(cached)"),
            line(&[Test], "FAIL", r"^FAIL\s+\S+\s+([\d.]+s|\[(build|setup) failed\])$", Fail, "FAIL\texample.com/shop [build failed]"),
            line(&[Test], r#""Action":"fail""#, r#"^\{"Time":"[^"]*","Action":"fail""#, Fail, r#"{"Time":"2026-01-05T09:00:00Z","Action":"fail","Package":"example.com/shop"}"#),
            line(&[Build, Lint, Types], ".go:", r"^(vet: )?\S+\.go:\d+:\d+: ", Trouble, "cart/cart.go:4:9: undefined: math"),
        ],
        ..GO
    },
    GO.named("gotestsum").does(&[always(Test)]).prints(&[
        line(&[Test], "DONE ", r"^DONE \d+ tests?", Counts, "DONE 12 tests, 1 failure in 0.4s"),
    ]),
    GO.named("ginkgo").does(&[always(Test)]),
    GO.named("golangci-lint").does(&[job(Lint, &["run"])]).spoken_by_name().prints(&[
        line(&[Lint], " issues", r"^[1-9]\d* issues:$", Fail, "1 issues:"),
        line(&[Lint], "0 issues", r"^0 issues\.$", Pass, "0 issues."),
    ]),
    GO.named("staticcheck").does(&[always(Lint)]),
];
