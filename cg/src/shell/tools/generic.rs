//! Lines that many programs print. They are tried last.

use super::row::*;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    TOOL.named("plain").printed_by(Printer::AnyCounter).prints(&[
        line(&[Test], " passed", r"^(\w+: +)?\d+ (tests? )?passed(,? +(and )?\d+ (failed|skipped))*\.?( \(.*\))?$", Counts, "5 passed, 1 failed"),
        line(&[Test], " failed", r"^(\w+: +)?[1-9]\d* (tests? )?failed(, \d+ \w+)*\.?$", Fail, "1 failed"),
    ]),
    TOOL.named("any").printed_by(Printer::AnyTest).prints(&[
        line(&[Test], "", r"^(--- FAIL: |FAIL(ED)?(:|\s|$)|not ok \d|AssertionError\b|\S+ \.{3,} FAIL)", Trouble, "FAIL total(1000, 10): expected 900, got 990"),
        line(&[Test], "Error", r"^(Error( \[ERR_MODULE_NOT_FOUND\])?: Cannot find module |ModuleNotFoundError: |Exception during run: )|cannot load such file .*\(LoadError\)$", Trouble, "Error: Cannot find module './cart'"),
    ]),
    TOOL.named("task").printed_by(Printer::AnyTaskRunner).prints(&[
        line(COMPILED, "", r#"^(g?make(\[\d+\])?: \*\*\* .*Error \d+$|ninja: build stopped|error: (script ".*" exited with code|Recipe .* failed)|error Command failed with exit code|ELIFECYCLE|npm (ERR!|error) (Test failed|Lifecycle script)|\[\S+\] ERROR task failed|rake aborted!)"#, Trouble, "make: *** [Makefile:6: test] Error 1"),
    ]),
];
