//! The checks among the tasks of Make, just and mise.

use super::{Found, Place};
use crate::shell::Kind;

pub const FILES: &[&str] =
    &["GNUmakefile", "Makefile", "makefile", "justfile", "Justfile", ".justfile", "mise.toml", ".mise.toml"];
/// For each kind, the names of the task that runs it, the likeliest first.
const TASKS: [(Kind, &[&str]); 4] = [
    (Kind::Build, &["build"]),
    (Kind::Types, &["typecheck", "type-check"]),
    (Kind::Lint, &["lint"]),
    (Kind::Test, &["test", "tests", "check"]),
];

pub fn checks(place: &Place) -> Vec<Found> {
    let read = |file: &&str| {
        let text = place.read(file)?;
        Some(match file.to_lowercase() {
            name if name.ends_with(".toml") => ("mise run", of_mise(&text)),
            name if name.ends_with("justfile") => ("just", targets(&text, false)),
            _ => ("make", targets(&text, true)),
        })
    };
    let runners: Vec<_> = FILES.iter().filter_map(read).collect();
    let of_kind = |(kind, names): (Kind, &[&str])| {
        let command = |name: &&str| {
            let (runner, _) = runners.iter().find(|(_, tasks)| tasks.iter().any(|task| task == name))?;
            Some(format!("{runner} {name}"))
        };
        names.iter().find_map(command).map(|command| place.found(kind, command))
    };
    TASKS.into_iter().filter_map(of_kind).collect()
}

/// In Make, a rule may have several targets. In just, parameters follow the one name, and each needs a default.
fn targets(text: &str, are_several: bool) -> Vec<String> {
    let heads = text.lines().filter(|line| !line.starts_with([' ', '\t', '#'])).filter_map(|line| line.split_once(':'));
    let heads = heads.filter(|(_, rest)| !rest.trim_start_matches(':').starts_with('='));
    let of_head = |(head, _): (&str, &str)| -> Vec<String> {
        let words = head.trim_start_matches('@').split_whitespace();
        let needs_none = words.clone().skip(1).all(|parameter| parameter.contains('=') || parameter.starts_with('*'));
        let count = if are_several { if head.contains('=') { 0 } else { usize::MAX } } else { usize::from(needs_none) };
        words.take(count).map(str::to_owned).collect()
    };
    heads.flat_map(of_head).collect()
}

fn of_mise(text: &str) -> Vec<String> {
    let settings = text.parse::<toml::Table>().unwrap_or_default();
    settings
        .get("tasks")
        .and_then(toml::Value::as_table)
        .map(|tasks| tasks.keys().cloned().collect())
        .unwrap_or_default()
}
