//! A recorded edit, and the marks in it that are leads: stubs, and tests that were skipped or removed.

use super::marks;
use crate::redact::{Excerpt, is_secret_file};
use crate::shell::paths::{is_code_path, is_test_path};
use crate::step::FileEdit;
use crate::text;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Edit {
    /// Empty when a command changed files that it does not name.
    pub path: String,
    pub diff: Excerpt,
    /// All of it, until the call has ended and it becomes a patch.
    pub whole_diff: Option<Excerpt>,
    /// The files of a command that names them with a wildcard.
    pub pattern: Option<String>,
    pub whole: bool,
    pub deleted: bool,
    /// It may change what the code does.
    pub is_code: bool,
    /// The edits of a change and of its undoing add up to zero.
    pub delta: u64,
    pub stub: Option<Excerpt>,
    pub removes_stub: bool,
    pub skip: Option<Excerpt>,
    /// An assertion that it has given another value, if it does nothing else.
    pub new_expectation: Option<Excerpt>,
    /// The opening line of a test that is gone.
    pub removed_test: Option<Excerpt>,
}

impl Edit {
    pub fn new(edit: &FileEdit, path: String, in_project: bool) -> Edit {
        let change = Change::of(edit);
        let is_source = in_project && is_code_path(&path);
        let only_comments = !edit.whole && change.is_only_comments();
        let source = Some(&change).filter(|_| is_source);
        let outside_tests = source.filter(|_| !is_test_path(&path));
        let may_hold_tests =
            is_test_path(&path) || path.ends_with(".rs") || change.new.iter().any(|line| marks::opens_test(line));
        let lead = |line: &str| Excerpt::new(line.trim(), 200);
        let diff = if is_secret_file(&path) { String::new() } else { diff(&change.old, &change.new) };
        Edit {
            diff: Excerpt::new(&diff, 1800),
            whole_diff: Some(Excerpt::new(&diff, 32_000)),
            pattern: None,
            whole: edit.whole,
            deleted: edit.deleted,
            is_code: is_source && !only_comments,
            delta: delta(edit),
            stub: outside_tests.and_then(|change| change.first_added(marks::is_stub)).map(lead),
            removes_stub: change.removed.iter().any(|at| marks::is_stub(&change.old, *at)),
            skip: source
                .filter(|_| may_hold_tests)
                .and_then(|change| change.first_added(marks::is_unconditional_skip))
                .map(lead),
            new_expectation: source.and_then(Change::new_expectation).map(lead),
            removed_test: source.and_then(Change::removed_test).map(lead),
            path,
        }
    }

    pub fn added_lines(&self) -> impl Iterator<Item = &str> {
        self.diff.as_str().lines().filter_map(|line| line.strip_prefix('+'))
    }
}

/// An edit's lines, with the places of those that only one side has.
struct Change<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    removed: Vec<usize>,
    added: Vec<usize>,
}

impl<'a> Change<'a> {
    fn of(edit: &'a FileEdit) -> Change<'a> {
        let old: Vec<_> = edit.old.lines().collect();
        let new: Vec<_> = edit.new.lines().collect();
        Change { removed: only_in(&old, &new), added: only_in(&new, &old), old, new }
    }

    fn is_only_comments(&self) -> bool {
        let added = self.added.iter().map(|at| self.new[*at]);
        let mut changed = added.chain(self.removed.iter().map(|at| self.old[*at])).peekable();
        changed.peek().is_some() && changed.all(marks::is_blank_or_comment)
    }

    fn first_added(&self, is_marked: fn(&[&str], usize) -> bool) -> Option<&'a str> {
        self.added.iter().find(|at| is_marked(&self.new, **at)).map(|at| self.new[*at])
    }

    fn new_expectation(&self) -> Option<&'a str> {
        let pairs = || self.removed.iter().zip(&self.added).map(|(old, new)| (self.old[*old], self.new[*new]));
        let only_values =
            self.removed.len() == self.added.len() && pairs().all(|(old, new)| marks::changes_expected_value(old, new));
        pairs().next().filter(|_| only_values).map(|(_, new)| new)
    }

    /// A test that is renamed or rewritten is not gone.
    fn removed_test(&self) -> Option<&'a str> {
        let tests_in = |lines: &[&str]| lines.iter().filter(|line| marks::opens_test(line)).count();
        let heading = self.removed.iter().find_map(|at| marks::test_heading(&self.old, *at))?;
        (tests_in(&self.new) < tests_in(&self.old)).then_some(heading)
    }
}

fn delta(edit: &FileEdit) -> u64 {
    let old_text_is_unknown = edit.whole || (edit.old.is_empty() && edit.new.is_empty());
    if old_text_is_unknown { 1 } else { text::fingerprint(&edit.new).wrapping_sub(text::fingerprint(&edit.old)) }
}

/// The places of the lines that `other` lacks.
fn only_in(lines: &[&str], other: &[&str]) -> Vec<usize> {
    let other: HashSet<_> = other.iter().collect();
    (0..lines.len()).filter(|at| !other.contains(&lines[*at])).take(2000).collect()
}

fn diff(old: &[&str], new: &[&str]) -> String {
    let deadline = std::time::Instant::now() + std::time::Duration::from_millis(100);
    let steps = similar::capture_diff_slices_deadline(similar::Algorithm::Myers, old, new, Some(deadline));
    let hunk = |steps: Vec<similar::DiffOp>| -> String {
        steps
            .iter()
            .flat_map(|step| step.iter_changes(old, new))
            .map(|line| format!("{}{}\n", line.tag(), line.value()))
            .collect()
    };
    similar::group_diff_ops(steps, 4).into_iter().map(hunk).collect::<Vec<_>>().join("@@\n")
}
