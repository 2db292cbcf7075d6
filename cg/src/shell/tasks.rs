//! A project's own tasks and scripts, which are known by the words of their names: `test:unit`, `run_tests.sh`.

use super::invocation::Args;
use super::paths::is_test_path;
use super::{Kind, Role, Scope, Style};
use crate::text;

const TYPE_WORDS: &[&str] = &["typecheck", "types", "tsc", "mypy", "typing"];
const LINT_WORDS: &[&str] = &["lint", "clippy", "eslint", "vet"];
const BUILD_WORDS: &[&str] = &["build", "compile", "assemble"];
const TEST_WORDS: &[&str] = &["test", "tests", "spec", "e2e", "unittest"];
/// Beside a word for tests, these name a chore.
const CHORE_WORDS: &[&str] = &["setup", "clean", "db", "data", "gen", "seed"];
/// These name a task that runs whatever checks the project has.
const GATE_WORDS: &[&str] = &["check", "checks", "validate", "verify", "ci", "qa"];
const SKIPPING_PROPERTIES: &[&str] = &["-DskipTests", "-Dmaven.test.skip"];
/// What a script's own arguments mean is unknown, but for these filters of the usual frameworks.
const SCRIPT_FILTERS: &[&str] = &["--gtest_filter=", "--filter="];

/// The role of a task runner's command. `otherwise` is the check that it is when no task's name tells.
pub(super) fn of_runner(args: Args, otherwise: Option<Kind>) -> Role {
    let skips_tests =
        args.has_pair("-x", "test") || args.iter().any(|arg| text::starts_with_any(arg, SKIPPING_PROPERTIES));
    if skips_tests {
        return Style::Task.check(Kind::Build, Scope::Whole);
    }
    let operands = args.operands();
    // Of `make build test`, the last is what the line is for.
    let mut names = operands.iter().rev().filter(|word| args.own().has(&[word]) && !word.contains('.'));
    if let Some((name, kind)) = names.find_map(|name| Some((name, kind_of(name)?))) {
        return Style::Task.check(kind, Scope::of(None, args.after(name)));
    }
    let names_any = |names: &[&str]| operands.iter().any(|word| names.contains(word));
    match otherwise {
        Some(kind) => Style::Task.check(kind, Scope::Whole),
        None if names_any(&["fmt", "format"]) => Role::Tidies,
        None if names_any(&["start", "dev", "serve"]) => Role::Probe,
        None => Role::Opaque,
    }
}

/// The check that running `file` is, if its name or its first operands say so.
pub(super) fn of_script(file: &str, args: Args) -> Option<Role> {
    if is_test_path(file) && !file.starts_with("/tmp/") {
        let filter = args.iter().find_map(|arg| SCRIPT_FILTERS.iter().find_map(|flag| arg.strip_prefix(flag)));
        let scope = filter.map_or(Scope::Whole, |names| Scope::Names(names.into()));
        return Some(Style::Script.check(Kind::Test, scope));
    }
    // `manage.py test`, `./x test`, `artisan test`
    let has_test_task = args.operands().iter().take(2).any(|word| *word == "test");
    has_test_task.then(|| Style::Task.check(Kind::Test, Scope::of(None, args.after("test"))))
}

/// A chore's name may have such a word too, as `deploy:ci` has, but does not start with it.
pub(super) fn names_gate(task: &str) -> bool {
    let mut words = task.split([':', '-', '_', '.']).skip_while(|word| ["run", "fmt", "format"].contains(word));
    words.next().is_some_and(|word| GATE_WORDS.contains(&word))
}

fn kind_of(task: &str) -> Option<Kind> {
    let task = task.to_lowercase();
    let has = |list: &[&str]| task.split([':', '-', '_', '/']).any(|word| list.contains(&word));
    let is_test = task == "t" || (has(TEST_WORDS) && !has(CHORE_WORDS));
    if has(TYPE_WORDS) || (has(&["type"]) && has(&["check"])) {
        Some(Kind::Types)
    } else if has(LINT_WORDS) {
        Some(Kind::Lint)
    } else if has(BUILD_WORDS) {
        Some(Kind::Build)
    } else {
        is_test.then_some(Kind::Test)
    }
}
