//! The tests that the agent has added, and the files without them. A test may be written to fail first.

use crate::ledger::marks;
use crate::runs::failures::{Failure, Sort};
use crate::sandbox::{Body, Entry, Layout};
use crate::shell::paths::is_test_path;
use crate::workspace::name;
use crate::workspace::snapshot::{Checkout, Difference, State};
use similar::{DiffTag, TextDiff};
use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

const MOST_COMPARED: usize = 500;
const LONGEST_DIFF: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct NewTests {
    /// What takes them out of the stage "now".
    pub without: Layout,
    /// That also undoes a change to lines that were there, which the old tests may not pass without.
    pub undoes_more: bool,
    /// The words that only the new lines of their file have.
    words: HashSet<String>,
}

impl NewTests {
    pub fn among(differences: &[Difference], checkout: &Checkout, spool: &Path) -> NewTests {
        let is_compared = |file: &&Difference| {
            matches!(file.now, State::File(now) if !now.is_large())
                && file.is_agents_in_part
                && file.moved_from.is_none()
        };
        let files: Vec<_> = differences.iter().filter(is_compared).take(MOST_COMPARED).collect();
        let [then, now] = [|file: &Difference| file.then, |file: &Difference| file.now]
            .map(|state| checkout.lay_out(files.iter().map(|file| (&file.name, state(file))), spool).0);
        let mut tests = NewTests::default();
        for (path, new) in &now {
            let is_test_file = is_test_path(&name::of(path, &checkout.root).to_string());
            let without = then.get(path).and_then(|old| tests.take_out(old, new, is_test_file));
            tests.without.extend(without.map(|entry| (path.clone(), entry)));
        }
        tests
    }

    /// The file without its new tests, if it has any. In a file of tests they may lean on any other change to it.
    fn take_out(&mut self, old: &Entry, new: &Entry, is_test_file: bool) -> Option<Entry> {
        let Entry::File(permissions, _) = new else { return None };
        let (before, after) = (text_of(old)?, text_of(new)?);
        let diff = TextDiff::configure().timeout(LONGEST_DIFF).diff_lines(&before, &after);
        let changes: Vec<_> = diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal).collect();
        let only_adds = changes.iter().all(|change| change.tag() == DiffTag::Insert);
        let count = |text: &str| text.lines().filter(|line| marks::opens_test(line)).count();
        let gains_tests = count(&after) > count(&before);
        let without = if is_test_file && (only_adds || gains_tests) {
            self.undoes_more |= !only_adds;
            old.clone()
        } else if gains_tests {
            let lines: Vec<_> = after.split_inclusive('\n').collect();
            let opens_test = |change: &similar::DiffOp| {
                let first = lines[change.new_range()].iter().find(|line| line.contains(char::is_alphabetic));
                change.tag() == DiffTag::Insert && first.is_some_and(|line| marks::opens_test(line))
            };
            let kept = diff.ops().iter().filter(|change| !opens_test(change));
            let kept: String = kept.flat_map(|change| &lines[change.new_range()]).copied().collect();
            Entry::File(*permissions, Body::Bytes(kept.as_bytes().into()))
        } else {
            return None;
        };
        let known: HashSet<_> = words(&before).collect();
        self.words.extend(words(&after).filter(|word| !known.contains(word)).map(str::to_owned));
        (without != *new).then_some(without)
    }

    /// Whether a failing test is known for a new one by its name, as one among a source file's own tests is.
    pub fn include(&self, failure: &Failure) -> bool {
        let own_name = failure.name.rsplit([':', '.']).next().unwrap_or_default();
        failure.sort == Sort::Test && self.words.contains(own_name)
    }
}

/// A file that is not there reads as an empty one.
fn text_of(entry: &Entry) -> Option<String> {
    match entry {
        Entry::Absent => Some(String::new()),
        Entry::File(_, body) => Some(crate::decode::text(&body.read()?).into_owned()),
        Entry::Folder(_) | Entry::Link(_) => None,
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
