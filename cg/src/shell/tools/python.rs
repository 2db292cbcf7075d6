//! Python's tools.

use super::row::*;

const PYTHON: Tool = Tool { language: Some(Language::Python), ..TOOL };

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    // `-n` counts workers.
    Tool {
        name: "pytest",
        programs: &["pytest", "py.test"],
        jobs: &[always(Test)],
        spoken: &[("pytest", Test)],
        summing: Summing::Once,
        not_name_flags: &["-n"],
        summaries: &[
            line(&[Test], " in ", r"^=* ?(\d+ (passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun|subtests passed),? )+in [\d.]+ ?s", Counts, "==== 1 failed, 46 passed, 2 warnings in 0.21s ===="),
            line(&[Test], "no tests ran", r"^=* ?no tests ran", Empty, "no tests ran in 0.01s"),
            line(&[Test], "S =", r"^=+ (FAILURES|ERRORS) =+$", Trouble, "=========== FAILURES ==========="),
        ],
        ..PYTHON
    },
    PYTHON.named("unittest").does(&[always(Test)]).spoken_by_name().prints(&[
        line(&[Test], "FAILED (", r"^FAILED \((failures|errors)=", Fail, "FAILED (failures=1, errors=2)"),
        line(&[Test], "Ran 0 tests", r"^Ran 0 tests in", Empty, "Ran 0 tests in 0.000s"),
        line(&[Test], "Ran ", r"^Ran \d+ tests? in [\d.]+s$", Counts, "Ran 12 tests in 0.004s"),
    ]),
    PYTHON.named("nose2").does(&[always(Test)]),
    // `-e` names an environment.
    PYTHON.named("tox").does(&[always(Test)]).spoken_by_name().picks_no_names_by(&["-e"]).prints(&[
        line(&[Test], "evaluation failed", r"^evaluation failed :\(", Fail, "evaluation failed :( (6.12 seconds)"),
        line(&[Test], "congratulations", r"^congratulations :\)", Pass, "congratulations :) (6.12 seconds)"),
    ]),
    PYTHON.named("nox").does(&[always(Test)]).spoken_by_name(),
    PYTHON.named("hatch").does(&[job(Test, &["test"])]),
    PYTHON.named("mypy").does(&[always(Types)]).spoken_by_name().prints(&[
        line(&[Types], "Found ", r"^Found \d+ errors? in \d+ files? \(", Fail, "Found 2 errors in 1 file (checked 9 source files)"),
        line(&[Types], "Success: ", r"^Success: no issues found", Pass, "Success: no issues found in 9 source files"),
    ]),
    PYTHON.named("pyright").started_by(&["pyright", "basedpyright"]).does(&[always(Types)]).spoken_by_name().prints(&[
        line(&[Types], " information", r"^[1-9]\d* errors?, \d+ warnings?, \d+ information", Fail, "2 errors, 0 warnings, 0 informations"),
    ]),
    PYTHON.named("ty").does(&[job(Types, &["check"])]),
    PYTHON.named("ruff").does(&[job(Lint, &["check", "lint", "ci"])]).spoken_by_name().prints(&[
        line(&[Lint], " remaining", r"^Found \d+ errors? \(\d+ fixed, 0 remaining", Pass, "Found 3 errors (3 fixed, 0 remaining)."),
        line(&[Lint], "All checks passed", r"^All checks passed!$", Pass, "All checks passed!"),
        line(&[Lint], "Found ", r"^Found [1-9]\d* errors?(\.| \(\d+ fixed.*)$", Fail, "Found 1 error."),
        line(&[Lint], " fixable with ", r"^\[\*\] [1-9]\d* fixable with ", Trouble, "[*] 2 fixable with the `--fix` option."),
    ]),
    PYTHON.named("flake8").does(&[always(Lint)]).spoken_by_name().prints(&[
        line(&[Lint], ".py:", r"^\S+\.py:\d+:\d+: [EFW]\d{3,4}:? ", Trouble, "shop/cart.py:2:1: F401 'os' imported but unused"),
    ]),
    PYTHON.named("pylint").does(&[always(Lint)]).spoken_by_name(),
];
