//! A check in the form that goes on past its first failure, so that an old one cannot hide a new one.

use crate::shell::Invocation;
use crate::text;

/// For each runner, the flags by which it stops early.
const STOPPING: &[(&str, &[&str])] = &[
    ("pytest", &["-x", "--exitfirst", "--maxfail="]),
    ("unittest", &["-f", "--failfast"]),
    ("go", &["-failfast"]),
    ("jest", &["-b", "--bail"]),
    ("vitest", &["--bail="]),
];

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
        "pnpm" if args.own().has(&["-r", "--recursive"]) => Some((0, "--no-bail")),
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
            ("CI=1 pnpm -r test", Some("CI=1 pnpm --no-bail -r test")),
            ("ruff check && mypy", Some("worst=0; ruff check || worst=$?; mypy || worst=$?; exit $worst")),
            ("cargo test --no-fail-fast", None),
            ("pytest -k 'a && b' -x", None),
            ("npm test", None),
        ] {
            assert_eq!(widened(line).as_deref(), wide, "{line}");
        }
    }
}
