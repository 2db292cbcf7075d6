//! The tests that the agent has added, and the files without them. A test may be written to fail first.

use crate::ledger::marks;
use crate::runs::failures::{Failure, Sort};
use crate::sandbox::{Body, Entry, Layout};
use crate::shell::paths::is_test_path;
use crate::workspace::name;
use crate::workspace::snapshot::{Checkout, Difference, State};
use similar::{DiffOp, DiffTag, TextDiff};
use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

const MOST_COMPARED: usize = 500;
const LONGEST_DIFF: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct NewTests {
    /// What takes them out of the stage "now", and puts back the tests that they may have replaced.
    pub without: Layout,
    /// That also undoes a change to what was there, which the old tests may not pass without.
    pub undoes_more: bool,
    /// All the changed files' text, before and now.
    texts: [String; 2],
}

/// A changed file.
struct Change<'a> {
    old: &'a Entry,
    new: &'a Entry,
    before: String,
    after: String,
    is_test_file: bool,
}

impl NewTests {
    pub fn among(differences: &[Difference], checkout: &Checkout, spool: &Path) -> NewTests {
        let is_small = |state| matches!(state, State::Absent) || matches!(state, State::File(file) if !file.is_large());
        let is_compared = |file: &&Difference| file.may_be_agents && is_small(file.then) && is_small(file.now);
        let files: Vec<_> = differences.iter().filter(is_compared).take(MOST_COMPARED).collect();
        let [then, now] = [|file: &Difference| file.then, |file: &Difference| file.now]
            .map(|state| checkout.lay_out(files.iter().map(|file| (&file.name, state(file))), spool).0);
        let (mut tests, mut lost) = (NewTests::default(), Layout::new());
        for (path, new) in &now {
            let is_test_file = is_test_path(&name::of(path, &checkout.root).to_string());
            let Some(change) = then.get(path).and_then(|old| Change::of(old, new, is_test_file)) else { continue };
            tests.texts.iter_mut().zip([&change.before, &change.after]).for_each(|(all, text)| *all += text);
            match change.without_new_tests() {
                Some(without) => {
                    tests.undoes_more |= is_test_file && !change.only_adds();
                    tests.without.insert(path.clone(), without);
                }
                None if is_test_file && has_other_tests(&change.before, &change.after) => {
                    lost.insert(path.clone(), change.old.clone());
                }
                None => {}
            }
        }
        if !tests.without.is_empty() && !lost.is_empty() {
            tests.undoes_more = true;
            tests.without.extend(lost);
        }
        tests
    }

    /// Whether a failing test is known for a new one by its name, as one among a source file's own tests is.
    pub fn include(&self, failure: &Failure) -> bool {
        let [before, now] = self.texts.each_ref().map(|text| names(text, failure));
        failure.sort == Sort::Test && now && !before
    }

    /// Whether an old test is gone from the changed files by its name.
    pub fn replace(&self, failure: &Failure) -> bool {
        let [before, now] = self.texts.each_ref().map(|text| names(text, failure));
        failure.sort == Sort::Test && before && !now
    }
}

impl<'a> Change<'a> {
    /// A file that is not there reads as an empty one.
    fn of(old: &'a Entry, new: &'a Entry, is_test_file: bool) -> Option<Change<'a>> {
        let text = |entry: &Entry| match entry {
            Entry::Absent => Some(String::new()),
            Entry::File(_, body) => Some(crate::decode::text(&body.read()?).into_owned()),
            Entry::Folder(_) | Entry::Link(_) => None,
        };
        Some(Change { old, new, before: text(old)?, after: text(new)?, is_test_file })
    }

    /// Whether all its old words are there in their order, as when a table of cases gets one more.
    fn only_adds(&self) -> bool {
        let mut after = words(&self.after);
        words(&self.before).all(|word| after.any(|other| other == word))
    }

    /// `None` if it has no new tests. In a file of tests they may lean on any other change to it.
    fn without_new_tests(&self) -> Option<Entry> {
        let Entry::File(permissions, _) = self.new else { return None };
        let gains_tests = has_other_tests(&self.after, &self.before);
        if self.is_test_file {
            let gains_words = self.only_adds() && words(&self.after).count() > words(&self.before).count();
            return (gains_tests || gains_words).then(|| self.old.clone());
        }
        let diff =
            gains_tests.then(|| TextDiff::configure().timeout(LONGEST_DIFF).diff_lines(&self.before, &self.after))?;
        let lines: Vec<_> = self.after.split_inclusive('\n').collect();
        let opens_test = |change: &DiffOp| {
            let first = lines[change.new_range()].iter().find(|line| line.contains(char::is_alphabetic));
            change.tag() == DiffTag::Insert && first.is_some_and(|line| marks::opens_test(line))
        };
        let kept = diff.ops().iter().filter(|change| !opens_test(change));
        let kept: String = kept.flat_map(|change| &lines[change.new_range()]).copied().collect();
        (kept != self.after).then(|| Entry::File(*permissions, Body::Bytes(kept.as_bytes().into())))
    }
}

/// Whether `text` has a test that `other` has none of that name for.
fn has_other_tests(text: &str, other: &str) -> bool {
    !test_names(text).is_subset(&test_names(other))
}

fn test_names(text: &str) -> HashSet<&str> {
    let lines: Vec<_> = text.lines().collect();
    let openings = (0..lines.len()).filter(|at| marks::opens_test(lines[*at]));
    openings.filter_map(|at| marks::test_name(marks::test_heading(&lines, at)?)).collect()
}

/// Whether the test's own name stands in the text, and not only as a part of a longer one.
fn names(text: &str, failure: &Failure) -> bool {
    let (name, is_in_word) = (failure.own_name(), |c: char| c.is_alphanumeric() || c == '_');
    let is_whole = |at: usize| !text[..at].ends_with(is_in_word) && !text[at + name.len()..].starts_with(is_in_word);
    !name.is_empty() && text.match_indices(name).any(|(at, _)| is_whole(at))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
