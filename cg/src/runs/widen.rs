//! A check in the form that goes on past its first failure, so that an old one cannot hide a new one.

use super::failures::Failures;
use crate::shell::Invocation;
use crate::{files, text};
use std::path::Path;

/// For each runner, the flags by which it stops early.
const STOPPING: &[(&str, &[&str])] = &[
    ("pytest", &["-x", "--exitfirst", "--maxfail="]),
    ("unittest", &["-f", "--failfast"]),
    ("go", &["-failfast"]),
    ("jest", &["-b", "--bail"]),
    ("vitest", &["--bail="]),
];

/// How pnpm, pytest, Vitest and Make say that they have left the rest out.
const GIVING_UP: &[&str] =
    &["RECURSIVE_RUN_FIRST_FAIL", "!!! stopping after", "Cancelling test run", "not remade because of errors"];

/// Whether a run in `folder` may have ended at a failure, with more to do. A script hides its steps from [`widened`].
pub fn has_stopped_early(output: &str, failures: &Failures, folder: &Path) -> bool {
    // A package manager prints the script that it starts.
    let has_later_step = |line: &str| {
        let script = line
            .strip_prefix("> ")
            .or_else(|| line.split_once("$ ").filter(|(start, _)| !start.starts_with(' ')).map(|(_, rest)| rest));
        let last = script.and_then(|script| script.rsplit_once(" && ")).map(|(_, last)| last);
        last.is_some_and(|last| !failures.all.iter().any(|failure| last.contains(failure.tool)))
    };
    // Make names the line of the recipe that has failed.
    let has_later_line = |line: &str| {
        let mut place = text::between(line, ": *** [", "]")?.split(':');
        let (file, number) =
            (files::read_text(&folder.join(place.next()?), 1 << 20).ok()?, place.next()?.parse::<usize>().ok()?);
        let rest = file.lines().skip(number.saturating_sub(1)).collect::<Vec<_>>().join("\n").replace("\\\n", " ");
        let mut recipe = rest.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        Some(recipe.nth(1).is_some_and(|next| next.starts_with('\t')))
    };
    let has_other_programs = output.contains("error: test failed, to rerun pass")
        && !text::contains_any(output, &["target failed:", "targets failed:"]);
    has_other_programs
        || text::contains_any(output, GIVING_UP)
        || output.lines().any(|line| has_later_step(line) || has_later_line(line) == Some(true))
}

/// `None` if it goes on as it is, or is more than plain commands that `&&` joins.
pub fn widened(line: &str) -> Option<String> {
    let commands: Vec<_> = line.split(" && ").collect();
    if commands.iter().any(|command| command.contains(['\'', '"', '\\', '(', '{', '`', ';', '|', '&', '#', '\n'])) {
        return None;
    }
    let wide: Vec<_> = commands.iter().map(|command| one(command)).collect();
    match &wide[..] {
        [only] => (*only != text::one_line(line)).then(|| only.clone()),
        all => Some(format!("worst=0; {} || worst=$?; exit $worst", all.join(" || worst=$?; "))),
    }
}

fn one(command: &str) -> String {
    let mut words: Vec<_> = command.split_whitespace().map(str::to_owned).collect();
    let program = words.iter().position(|word| !word.contains('=')).unwrap_or(0);
    let invocation = Invocation::of_words(&words[program..]);
    let (name, args) = (invocation.name().to_owned(), invocation.args);
    let first_argument = words.len() - args.0.len();
    let added = match name.as_str() {
        "cargo" if args.subcommand() == "test" => {
            args.iter().position(|arg| arg == "test").map(|at| (at + 1, "--no-fail-fast"))
        }
        // Else it passes over the packages that depend on one which has failed.
        "pnpm" if args.own().has(&["-r", "--recursive"]) && !args.has(&["build"]) => Some((0, "--no-bail --no-sort")),
        "make" => Some((0, "-k")),
        _ => None,
    };
    if let Some((at, flag)) = added.filter(|(_, flag)| !args.has(&[flag])) {
        words.insert(first_argument + at, flag.to_owned());
    }
    let stopping = STOPPING.iter().find(|(runner, _)| *runner == name).map_or(&[][..], |(_, flags)| flags);
    let stops =
        |word: &str| stopping.iter().any(|flag| word == *flag || (flag.ends_with('=') && word.starts_with(flag)));
    words.retain(|word| !stops(word));
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_stops_early_is_changed() {
        for (line, wide) in [
            ("cargo test -q -- --nocapture", Some("cargo test --no-fail-fast -q -- --nocapture")),
            ("uv run pytest -x -q", Some("uv run pytest -q")),
            ("CI=1 pnpm -r test", Some("CI=1 pnpm --no-bail --no-sort -r test")),
            ("ruff check && mypy", Some("worst=0; ruff check || worst=$?; mypy || worst=$?; exit $worst")),
            ("cargo test --no-fail-fast", None),
            ("pytest -k 'a && b' -x", None),
            ("npm test", None),
        ] {
            assert_eq!(widened(line).as_deref(), wide, "{line}");
        }
    }
}
