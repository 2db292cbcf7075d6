//! The file and the line of a finding, as far as they are certain.

use crate::cli::review::branch::committed;
use crate::files;
use crate::finding::normal;
use crate::git::Git;
use crate::session::{Source, Tracked};
use crate::workspace::snapshot::MAX_FILE;
use regex_lite::Regex;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// How tools say where a failure is: `FILE:LINE:`, tsc's `FILE(LINE,`, rustc's `--> FILE:LINE:` and pytest's `FILE::`.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|--> |^FAILED |^ERROR )([^\s:(]+\.\w+)(?::(\d+):|\((\d+),\d+\)|::)").expect("it is tested")
});

pub struct Place {
    /// From the repository's root.
    pub file: String,
    pub line: Option<usize>,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.file)?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))
    }
}

/// Finds places in one commit, which may differ from the files that were reviewed.
pub struct Places<'a> {
    git: &'a Git,
    root: &'a Path,
    commit: &'a str,
}

impl<'a> Places<'a> {
    pub fn new(git: &'a Git, root: &'a Path, commit: &'a str) -> Self {
        Places { git, root, commit }
    }

    pub fn of(&self, tracked: &Tracked) -> Option<Place> {
        if matches!(tracked.source, Source::Break { .. }) {
            return self.of_failure(&tracked.finding.quote);
        }
        let path = tracked.finding.file.as_ref().map(|file| self.root.join(file)).or_else(|| tracked.file.clone())?;
        let path: PathBuf = path.components().collect();
        let text = committed(self.git, self.commit, &path, self.root);
        self.place(&path, text.and_then(|text| only_line_of(&tracked.finding.quote, &text)))
    }

    /// The place that a check's output names. Its line is one of the file on disk.
    fn of_failure(&self, error: &str) -> Option<Place> {
        let (name, line) = named_in(error)?;
        // A command may have changed its folder, so the name has to fit one file alone.
        let tracked = self.git.tracked().into_iter().map(|file| self.root.join(file.to_string()));
        let path = only(tracked.filter(|path| path.ends_with(name)))?;
        let text = committed(self.git, self.commit, &path, self.root);
        let text = text.filter(|text| files::read_text(&path, MAX_FILE).is_ok_and(|on_disk| on_disk == *text));
        self.place(&path, line.filter(|line| text.is_some_and(|text| (1..=text.lines().count()).contains(line))))
    }

    fn place(&self, path: &Path, line: Option<usize>) -> Option<Place> {
        let parts = Vec::from_iter(path.strip_prefix(self.root).ok()?.iter().map(|part| part.to_string_lossy()));
        Some(Place { file: parts.join("/"), line })
    }
}

fn named_in(error: &str) -> Option<(&str, Option<usize>)> {
    let parts = NAMED.captures(error)?;
    let line = parts.get(2).or(parts.get(3)).and_then(|line| line.as_str().parse().ok());
    Some((parts.get(1)?.as_str().trim_start_matches("./"), line))
}

/// The line on which a quote starts, if the text has it exactly once.
fn only_line_of(quote: &str, text: &str) -> Option<usize> {
    let (quote, lines) = (normal(quote), Vec::from_iter(text.lines().map(normal)));
    let joined = lines.concat();
    let start = joined.find(&quote).filter(|start| !quote.is_empty() && joined.rfind(&quote) == Some(*start))?;
    let mut end = 0;
    let before = lines.iter().position(|line| {
        end += line.len();
        end > start
    });
    Some(before? + 1)
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_has_a_line_only_if_it_stands_once() {
        let text = "a = 1\n\n  b = 2\n  c = 3\na = 1\n";
        for (quote, line) in [("b = 2", Some(3)), ("+b=2\n+c=3", Some(3)), ("a = 1", None), ("d", None), ("", None)] {
            assert_eq!(only_line_of(quote, text), line, "{quote}");
        }
    }

    #[test]
    fn a_failure_has_a_place_only_where_a_tool_puts_one() {
        for (error, place) in [
            ("./cart.go:7:2: undefined: rate", Some(("cart.go", Some(7)))),
            ("src/cart.ts(12,5): error TS2322: no", Some(("src/cart.ts", Some(12)))),
            ("error[E0308]: mismatched types --> src/lib.rs:3:5", Some(("src/lib.rs", Some(3)))),
            ("FAILED tests/test_cart.py::test_total - assert 1 == 2", Some(("tests/test_cart.py", None))),
            ("error: mismatched types --> src/lib.rs:3…", None),
            ("expected the log to have cart.py:7: in it", None),
        ] {
            assert_eq!(named_in(error), place, "{error}");
        }
    }
}
