//! The tests and diagnostics that a run names as failing, each with an identity that another run can be held against.

mod diagnostics;
mod test_runners;

use crate::shell::Kind;
use crate::shell::summary::{Reading, summary_lines};
use crate::text;
use regex_lite::Regex;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::LazyLock;

/// A pattern that is compiled once.
macro_rules! pattern {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($pattern).expect("every pattern is tested"));
        &*PATTERN
    }};
}
use pattern;

const LONGEST_LINE: usize = 2000;

/// What a monorepo's tool puts before each line of a package: `web:test: `, `packages/web test: `, `web build$ `.
static PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:([\w@./-]+) [a-z][\w:-]*\$ |([\w@./-]+):[a-z][\w:-]*: (?:cache (?:miss|bypass|hit)))")
        .expect("it is tested")
});

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub sort: Sort,
    /// Which reader has found it, since one tool's failures say nothing of another's.
    pub tool: &'static str,
    /// The file, module or package, where the runner says.
    pub place: String,
    /// A test's name, or a diagnostic's code and message.
    pub name: String,
    /// The line of the output that tells of it.
    pub line: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Test,
    /// A file or a package whose tests did not load, or did not run to their end.
    Suite,
    /// It may keep a compiler from its later steps, and the tests from running.
    CompileError,
    Lint,
}

/// All that a run's output says of what failed.
#[derive(Clone, Default)]
pub struct Failures {
    pub all: Vec<Failure>,
    /// Some tests ran to a result.
    pub has_run_tests: bool,
}

/// The files that were renamed, by both their names, from the workspace's root.
#[derive(Default)]
pub struct Renames(pub Vec<String>);

impl Failure {
    fn new(sort: Sort, tool: &'static str, place: &str, name: &str, line: &str) -> Failure {
        let place = place.trim().trim_start_matches("./").to_owned();
        Failure { sort, tool, place, name: name.trim().to_owned(), line: line.trim().to_owned() }
    }

    /// A failure in a file that was renamed is known by its name alone.
    pub fn identity(&self, renames: &Renames) -> u64 {
        let place = if renames.touch(&self.place) { "" } else { &self.place };
        let name = match self.sort {
            Sort::Test | Sort::Suite => self.name.clone(),
            // A message may tell of lines too.
            Sort::CompileError | Sort::Lint => self.name.replace(char::is_numeric, "") + code_of(&self.name),
        };
        text::fingerprint(&format!("{} {place} {name}", self.tool))
    }

    /// A test's name as its source has it, without the groups around it or the case within it.
    pub fn own_name(&self) -> &str {
        let cut = |text, marks: &[char]| str::split(text, marks).next().unwrap_or_default();
        match self.tool {
            "go" => cut(&self.name, &['/']),
            "cargo" | "nextest" | "pytest" | "unittest" | "gtest" => {
                cut(&self.name, &['[', ' ']).rsplit([':', '.']).next().unwrap_or_default()
            }
            _ => self.name.rsplit(['>', '›']).next().unwrap_or_default().trim(),
        }
    }

    /// Whether `other` may have been there all along, and only shows now that this one has gone.
    fn may_have_hidden(&self, other: &Failure, is_tool_clean: bool) -> bool {
        match self.sort {
            Sort::Suite if self.tool == other.tool => self.place.is_empty() || other.place.starts_with(&self.place),
            Sort::CompileError => is_tool_clean,
            // The next command of a chain has only now been reached.
            _ => is_tool_clean && self.tool != other.tool,
        }
    }
}

/// The `E501` or `TS2322` in a diagnostic.
fn code_of(message: &str) -> &str {
    pattern!(r"\b[A-Z]{1,5}\d{3,5}\b").find(message).map_or("", |code| code.as_str())
}

impl Renames {
    /// A runner may name a file from another folder, a module without its extension, or a package by its whole path.
    fn touch(&self, place: &str) -> bool {
        let place = Path::new(place);
        let is_it = |path: &Path| !path.as_os_str().is_empty() && (path.ends_with(place) || place.ends_with(path));
        let mut files = self.0.iter().map(Path::new);
        files.any(|file| is_it(file) || is_it(&file.with_extension("")) || file.parent().is_some_and(is_it))
    }
}

impl Failures {
    pub fn read(output: &str) -> Failures {
        let mut all = Vec::new();
        for (package, lines) in by_package(output) {
            let found = test_runners::read(&lines).into_iter().chain(diagnostics::read(&lines));
            let in_package = |failure: Failure| match package {
                "" => failure,
                _ => Failure { place: format!("{package}/{}", failure.place), ..failure },
            };
            all.extend(found.map(in_package));
        }
        let has_counted_tests = summary_lines(output)
            .iter()
            .any(|told| told.likeliest_kind() == Kind::Test && matches!(told.reading, Reading::Passed(_)));
        Failures { has_run_tests: has_counted_tests || all.iter().any(|failure| failure.sort == Sort::Test), all }
    }

    pub fn identities(&self, renames: &Renames) -> Vec<u64> {
        self.all.iter().map(|failure| failure.identity(renames)).collect()
    }

    /// Those that are left once each of `known` has taken one of its identity away.
    pub fn without(&self, known: &[u64], renames: &Renames) -> Failures {
        let mut left: HashMap<u64, usize> = HashMap::new();
        known.iter().for_each(|identity| *left.entry(*identity).or_default() += 1);
        let is_new = |failure: &&Failure| {
            left.get_mut(&failure.identity(renames)).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        };
        Failures { all: self.all.iter().filter(is_new).cloned().collect(), ..*self }
    }

    /// Those that `other` has too.
    pub fn among(&self, other: &Failures, renames: &Renames) -> Failures {
        self.without(&self.without(&other.identities(renames), renames).identities(renames), renames)
    }

    /// Those that `before` lacks, and would have shown had they been there.
    pub fn surely_new_since(&self, before: &Failures, renames: &Renames) -> Failures {
        let mut new = self.without(&before.identities(renames), renames);
        // A run that no longer gets as far as the tests has uncovered nothing.
        if before.has_run_tests && !self.has_run_tests {
            return new;
        }
        let gone = before.without(&self.identities(renames), renames);
        let left = self.among(before, renames);
        let is_clean = |tool| left.all.iter().all(|old| old.tool != tool);
        let gone: Vec<_> = gone.all.iter().map(|old| (old, is_clean(old.tool))).collect();
        // One that has gone from one file and come to another has moved there with its code.
        let mut moved = Vec::from_iter(gone.iter().map(|(old, _)| *old).filter(|old| old.sort != Sort::Suite));
        new.all.retain(|failure| {
            let source = moved.iter().position(|old| (old.tool, &old.name) == (failure.tool, &failure.name));
            source.map(|at| moved.swap_remove(at)).is_none()
        });
        new.all.retain(|failure| !gone.iter().any(|(old, is_clean)| old.may_have_hidden(failure, *is_clean)));
        new
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn has(&self, sort: Sort) -> bool {
        self.all.iter().any(|failure| failure.sort == sort)
    }
}

/// The lines of each package, without the prefixes by which a monorepo's tool tells interleaved outputs apart.
fn by_package(output: &str) -> BTreeMap<&str, Vec<&str>> {
    let mut prefixes: Vec<(String, &str)> = Vec::new();
    let mut packages: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for line in output.lines().map(|line| text::head(line, LONGEST_LINE)) {
        if let Some(opening) = text::contains_any(line, &["$ ", ": cache "]).then(|| PACKAGE.captures(line)).flatten() {
            let end = line.find("$ ").filter(|_| opening.get(1).is_some()).or_else(|| line.find(": cache "));
            let package = opening.get(1).or(opening.get(2)).map_or("", |package| package.as_str());
            prefixes.push((format!("{}:", &line[..end.unwrap_or(0)]), package));
            continue;
        }
        let bare = prefixes.iter().find_map(|(prefix, package)| {
            let rest = line.strip_prefix(prefix)?;
            Some((*package, rest.strip_prefix(' ').or(rest.is_empty().then_some(""))?))
        });
        let (package, line) = bare.unwrap_or(("", line));
        packages.entry(package).or_default().push(line);
    }
    packages
}

#[cfg(test)]
mod tests;
