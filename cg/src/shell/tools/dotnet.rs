//! The tools of .NET.

use super::row::*;

const DOTNET: Tool = Tool { language: Some(Language::DotNet), ..TOOL };

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    DOTNET.named("dotnet").does(&[job(Test, &["test"]), job(Build, &["build"])]).sums_up(Summing::PerPackage).prints(&[
        line(&[Test], "Failed:", r"^(Passed|Failed)! +- +Failed: +\d+", Counts, "Failed!  - Failed:     1, Passed:    11, Skipped:     0, Total:    12"),
        line(&[Test], "Test summary:", r"^Test summary: total: \d+", Counts, "Test summary: total: 12, failed: 1, succeeded: 11, skipped: 0"),
        line(&[Test], "Test Run Failed", r"^Test Run Failed\.", Fail, "Test Run Failed."),
        line(&[Test], "No test ", r"^No test (is available|matches the given)", Empty, "No test matches the given testcase filter `Cart`"),
        line(COMPILED, "", r"^Build (FAILED\.|failed with \d+ error)|^\S.*: error (CS|MSB)\d+:", Trouble, "Build FAILED."),
    ]),
    DOTNET.named("msbuild").does(&[always(Build)]),
];
