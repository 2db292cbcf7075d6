use super::*;

/// Our recordings of real runners, each with whether it truly failed.
const RECORDED: &str = include_str!("../../../tests/fixtures/runs/runs.jsonl");
const COVERED: &[&str] = &[
    "pytest", "unittest", "vitest", "jest", "node --test", "go test", "go vet", "go build", "cargo test",
    "cargo build", "cargo clippy", "cargo nextest", "ruff", "mypy", "pyright", "tsc", "eslint", "gcc", "bun test",
    "rspec", "gtest",
];
/// Failures that are no test's, of which the exit status is all there is.
const NAMING_NOTHING: &[&str] =
    &["Coverage failure", "Unhandled error between tests", "outside of examples", "ld returned"];

fn names(output: &str) -> Vec<String> {
    Failures::read(output)
        .all
        .iter()
        .map(|failure| format!("{} {}", failure.place, failure.name).trim().to_owned())
        .collect()
}

fn new_names(before: &str, now: &str) -> Vec<String> {
    let new = Failures::read(now).surely_new_since(&Failures::read(before), &Renames::default());
    new.all.into_iter().map(|failure| failure.name).collect()
}

#[test]
fn each_recorded_run_names_failures_if_it_failed_and_none_if_it_passed() {
    let mut wrong = Vec::new();
    for line in RECORDED.lines() {
        let run: serde_json::Value = serde_json::from_str(line).unwrap();
        let [tool, command, truth, output] =
            ["tool", "command", "truth", "output"].map(|key| run[key].as_str().unwrap());
        let is_whole = !command.contains(['|', '>', ';']);
        let found = names(&text::printable(output));
        let names_some = truth == "failed" && !text::contains_any(output, NAMING_NOTHING);
        if COVERED.contains(&tool) && is_whole && names_some == found.is_empty() {
            wrong.push(format!("{command} ({truth}): {found:?}\n{output}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn a_line_number_is_no_part_of_a_diagnostic_and_repeats_count() {
    let unused = |line, name| format!("F401 [*] `{name}` imported but unused\n --> app.py:{line}:8\n  |\n");
    let before = unused(1, "os") + &unused(2, "re");
    assert_eq!(new_names(&before, &(unused(7, "os") + &unused(8, "re"))), [""; 0]);
    assert_eq!(new_names(&before, &(before.clone() + &unused(9, "os"))), ["F401 `os` imported but unused"]);
    assert_eq!(new_names(&before, &unused(1, "sys")), ["F401 `sys` imported but unused"]);
}

#[test]
fn a_failure_follows_its_file_to_a_new_name() {
    let failed = |file| format!("FAILED {file}::test_a[x - y] - assert 0\n");
    let (before, now) = (failed("tests/test_old.py"), failed("tests/test_new.py"));
    let renames = Renames(vec!["api/tests/test_old.py".into(), "api/tests/test_new.py".into()]);
    let identities = |output, renames| Failures::read(output).identities(renames);
    assert_eq!(identities(&before, &renames), identities(&now, &renames));
    assert_eq!(new_names(&before, &now), [""; 0], "it has moved with its code");
    assert_eq!(new_names(&before, &(before.clone() + &now)), ["test_a[x - y]"]);
}

#[test]
fn what_an_old_failure_may_have_hidden_is_not_called_new() {
    let (red_test, red_type) = (" FAIL  a.test.ts > adds\n", "src/a.ts(1,2): error TS2322: No.\n");
    assert_eq!(new_names(red_type, red_test), [""; 0], "the tests have only now been reached");
    assert_eq!(new_names(red_test, red_type), ["TS2322: No."], "they are no longer reached");
    assert_eq!(new_names(" FAIL  a.test.ts [ a.test.ts ]\n", red_test), [""; 0]);
    assert_eq!(new_names(" FAIL  b.test.ts [ b.test.ts ]\n", red_test), ["adds"]);
}

#[test]
fn the_packages_of_a_monorepo_are_told_apart() {
    let output = "packages/a test$ jest\npackages/b test$ jest\npackages/a test: FAIL ./x.test.js\n\
                  packages/b test: FAIL ./y.test.js (5.1 s)\npackages/a test:   ● adds\npackages/b test:   ● adds\n";
    assert_eq!(names(output), ["packages/a/x.test.js adds", "packages/b/y.test.js adds"]);
}

#[test]
fn a_traceback_or_a_warning_is_no_diagnostic() {
    let output = "tests/test_a.py:12: AssertionError\n    a_test.go:9: got 1\nmain.c:3:5: warning: unused\n\
                  warning: unused\n --> src/lib.rs:1:1\nthread 'a' panicked at src/lib.rs:2:3:\n";
    assert_eq!(names(output), [""; 0]);
}
