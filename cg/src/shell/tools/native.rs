//! The tools of C and C++. Their runners can run tests in any language.

use super::row::*;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    TOOL.named("ctest").does(&[always(Test)]).spoken_by_name().prints(&[
        line(&[Test], "% tests passed", r"^100% tests passed", Pass, "100% tests passed, 0 tests failed out of 12"),
        line(&[Test], "% tests passed", r"^\d+% tests passed, [1-9]", Fail, "92% tests passed, 1 tests failed out of 12"),
        line(&[Test], "The following tests FAILED", r"^The following tests FAILED", Fail, "The following tests FAILED:"),
        line(&[Test], "No tests were found", r"^No tests were found", Empty, "No tests were found!!!"),
    ]),
    TOOL.named("gtest").spoken_as(&[("gtest", Test)]).prints(&[
        line(&[Test], "[  PASSED  ]", r"^\[  PASSED  \] \d+ tests?\.", Counts, "[  PASSED  ] 11 tests."),
        line(&[Test], "FAILED", r"^\[  FAILED  \] \S|^\d+ FAILED TESTS?$", Fail, "[  FAILED  ] 1 test, listed below:"),
    ]),
    TOOL.named("catch2").prints(&[
        line(&[Test], "test cases:", r"^(\[doctest\] )?test cases: +\d+ +\|", Counts, "test cases: 12 | 11 passed | 1 failed"),
        line(&[Test], "All tests passed", r"^All tests passed \(\d+ assertion", Pass, "All tests passed (30 assertions in 12 test cases)"),
        line(&[Test], "Failed ", r"^Failed (both |all )?\d+ test cases?, ", Fail, "Failed 1 test case, failed 1 assertion."),
        line(&[Test], "No tests ran", r"^No tests ran$", Empty, "No tests ran"),
    ]),
    TOOL.named("unity").prints(&[
        line(&[Test], " Failures ", r"^\d+ Tests \d+ Failures \d+ Ignored", Counts, "12 Tests 1 Failures 0 Ignored"),
    ]),
    TOOL.named("meson").does(&[job(Test, &["test"])]).prints(&[
        line(&[Test], "Fail:", r"^Fail: +[1-9]\d*$", Fail, "Fail:               1"),
        line(&[Test], "No tests defined", r"^No tests defined\.$", Empty, "No tests defined."),
    ]),
    TOOL.named("cc").started_by(&["gcc", "g++", "cc", "c++", "clang", "clang++"]).does(&[always(Build)]).prints(&[
        line(COMPILED, "error", r"^\S+\.(c|cc|cpp|cxx|h|hpp|m|swift):\d+:\d+: (fatal )?error: |^collect2: error", Trouble, "src/ring.c:3:5: error: expected ';'"),
    ]),
    TOOL.named("clang-tidy").does(&[always(Lint)]),
    TOOL.named("cppcheck").does(&[always(Lint)]),
];
