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
    Tool {
        name: "unittest",
        programs: &["unittest"],
        jobs: &[always(Test)],
        spoken: &[("unittest", Test)],
        summaries: &[
            line(&[Test], "FAILED (", r"^FAILED \((failures|errors)=", Fail, "FAILED (failures=1, errors=2)"),
            line(&[Test], "Ran 0 tests", r"^Ran 0 tests in", Empty, "Ran 0 tests in 0.000s"),
            line(&[Test], "Ran ", r"^Ran \d+ tests? in [\d.]+s$", Counts, "Ran 12 tests in 0.004s"),
        ],
        ..PYTHON
    },
    Tool { name: "nose2", programs: &["nose2"], jobs: &[always(Test)], ..PYTHON },
    // `-e` names an environment.
    Tool {
        name: "tox",
        programs: &["tox"],
        jobs: &[always(Test)],
        spoken: &[("tox", Test)],
        not_name_flags: &["-e"],
        summaries: &[
            line(&[Test], "evaluation failed", r"^evaluation failed :\(", Fail, "evaluation failed :( (6.12 seconds)"),
            line(&[Test], "congratulations", r"^congratulations :\)", Pass, "congratulations :) (6.12 seconds)"),
        ],
        ..PYTHON
    },
    Tool { name: "nox", programs: &["nox"], jobs: &[always(Test)], spoken: &[("nox", Test)], ..PYTHON },
    Tool { name: "hatch", programs: &["hatch"], jobs: &[job(Test, &["test"])], ..PYTHON },
    Tool {
        name: "mypy",
        programs: &["mypy"],
        jobs: &[always(Types)],
        spoken: &[("mypy", Types)],
        summaries: &[
            line(&[Types], "Found ", r"^Found \d+ errors? in \d+ files? \(", Fail, "Found 2 errors in 1 file (checked 9 source files)"),
            line(&[Types], "Success: ", r"^Success: no issues found", Pass, "Success: no issues found in 9 source files"),
        ],
        ..PYTHON
    },
    Tool {
        name: "pyright",
        programs: &["pyright", "basedpyright"],
        jobs: &[always(Types)],
        spoken: &[("pyright", Types)],
        summaries: &[
            line(&[Types], " information", r"^[1-9]\d* errors?, \d+ warnings?, \d+ information", Fail, "2 errors, 0 warnings, 0 informations"),
        ],
        ..PYTHON
    },
    Tool { name: "ty", programs: &["ty"], jobs: &[job(Types, &["check"])], ..PYTHON },
    Tool {
        name: "ruff",
        programs: &["ruff"],
        jobs: &[job(Lint, &["check", "lint", "ci"])],
        spoken: &[("ruff", Lint)],
        summaries: &[
            line(&[Lint], " remaining", r"^Found \d+ errors? \(\d+ fixed, 0 remaining", Pass, "Found 3 errors (3 fixed, 0 remaining)."),
            line(&[Lint], "All checks passed", r"^All checks passed!$", Pass, "All checks passed!"),
            line(&[Lint], "Found ", r"^Found [1-9]\d* errors?(\.| \(\d+ fixed.*)$", Fail, "Found 1 error."),
            line(&[Lint], " fixable with ", r"^\[\*\] [1-9]\d* fixable with ", Trouble, "[*] 2 fixable with the `--fix` option."),
        ],
        ..PYTHON
    },
    Tool {
        name: "flake8",
        programs: &["flake8"],
        jobs: &[always(Lint)],
        spoken: &[("flake8", Lint)],
        summaries: &[
            line(&[Lint], ".py:", r"^\S+\.py:\d+:\d+: [EFW]\d{3,4}:? ", Trouble, "shop/cart.py:2:1: F401 'os' imported but unused"),
        ],
        ..PYTHON
    },
    Tool {
        name: "pylint",
        programs: &["pylint"],
        jobs: &[always(Lint)],
        spoken: &[("pylint", Lint)],
        ..PYTHON
    },
];
