//! A recorded edit, and the marks in it that are leads: stubs, and tests that were skipped or removed.

use crate::redact::{Excerpt, is_secret_file};
use crate::shell::paths::{is_code_path, is_test_path};
use crate::step::FileEdit;
use crate::text::{self, mentions};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Edit {
    /// Empty when a command changed files that it does not name.
    pub path: String,
    pub diff: Excerpt,
    pub whole: bool,
    pub deleted: bool,
    /// It may change what the code does.
    pub is_code: bool,
    /// The edits of a change and of its undoing add up to zero.
    pub delta: u64,
    pub stub: Option<Excerpt>,
    pub removes_stub: bool,
    pub skip: Option<Excerpt>,
    /// The opening line of a test that is gone.
    pub removed_test: Option<Excerpt>,
}

const STUBS: &str = "todo!(|unimplemented!(|raise notimplementederror|new notimplementedexception|todo: implement|todo implement|fixme: implement|= todo()";
const SKIPS: &str = "#[ignore]|#[ignore =|mark.skip(|mark.skip\n|mark.xfail|unittest.skip(|pytest.skip(|.skiptest(|it.skip(|test.skip(|describe.skip(|\
    t.skip(|t.skipf(|t.skipnow(|@disabled|@ignore|[ignore|(skip =|{ skip: true|gtest_skip(|, disabled_";
const TESTS: &str = "def test|async def test|func Test|it(|test(|it '|it \"|test '|test \"|TEST(|TEST_F(|TEST_CASE(|#[test]|#[tokio::test|@Test|[Fact|[Test";

impl Edit {
    pub fn new(edit: &FileEdit, path: String, in_project: bool) -> Edit {
        let (old, new): (Vec<_>, Vec<_>) = (edit.old.lines().collect(), edit.new.lines().collect());
        let (added, removed) = (only_in(&new, &old), only_in(&old, &new));
        let comment = |line: &str| line.is_empty() || text::opens_with(line, "//|# |/*|* |*/|-- ");
        let only_comments = !edit.whole
            && added.len() + removed.len() > 0
            && added
                .iter()
                .map(|at| new[*at])
                .chain(removed.iter().map(|at| old[*at]))
                .all(|line| comment(line.trim()));
        let is_code = in_project && is_code_path(&path);
        let first = |lines: &[&str], places: &[usize], test: &dyn Fn(&[&str], usize) -> bool| {
            places.iter().find(|at| is_code && test(lines, **at)).map(|at| Excerpt::new(lines[*at].trim(), 200))
        };
        let is_test = |lines: &[&str], at: usize| text::opens_with(lines[at].trim(), TESTS);
        let tests_in = |lines: &[&str]| (0..lines.len()).filter(|at| is_test(lines, *at)).count();
        // Under an attribute, the name is on the next line.
        let removed_test = removed.iter().find(|at| {
            is_test(&old, **at)
                || (**at > 0 && old[**at - 1].trim().starts_with(['#', '@', '[']) && is_test(&old, **at - 1))
        });
        let removed_test = removed_test.map(|at| {
            if old[*at].trim().starts_with(['#', '@', '[']) { old.get(at + 1).unwrap_or(&old[*at]) } else { &old[*at] }
        });
        Edit {
            diff: Excerpt::new(&if is_secret_file(&path) { String::new() } else { diff(&old, &new) }, 1800),
            whole: edit.whole,
            deleted: edit.deleted,
            is_code: is_code && !only_comments,
            delta: if edit.old.is_empty() && edit.new.is_empty() || edit.whole {
                1
            } else {
                text::fingerprint(&edit.new).wrapping_sub(text::fingerprint(&edit.old))
            },
            stub: first(&new, &added, &|lines, at| !is_test_path(&path) && is_stub(lines, at)),
            removes_stub: removed.iter().any(|at| is_stub(&old, *at)),
            skip: first(&new, &added, &is_unconditional_skip),
            removed_test: removed_test
                .filter(|_| is_code && tests_in(&new) < tests_in(&old))
                .map(|line| Excerpt::new(line.trim(), 200)),
            path,
        }
    }
}

/// The places of the lines that `other` lacks.
fn only_in(lines: &[&str], other: &[&str]) -> Vec<usize> {
    let other: HashSet<_> = other.iter().collect();
    let mut places: Vec<_> = (0..lines.len()).filter(|at| !other.contains(&lines[*at])).collect();
    places.truncate(2000);
    places
}

fn diff(old: &[&str], new: &[&str]) -> String {
    let same_start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let same_end =
        old[same_start..].iter().rev().zip(new[same_start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let parts = [
        (' ', &old[same_start.saturating_sub(2)..same_start]),
        ('-', &old[same_start..old.len() - same_end]),
        ('+', &new[same_start..new.len() - same_end]),
    ];
    parts.iter().flat_map(|(marker, lines)| lines.iter().map(move |line| format!("{marker}{line}\n"))).collect()
}

fn is_stub(lines: &[&str], at: usize) -> bool {
    if !mentions(lines[at], "mplement|todo|TODO") {
        return false;
    }
    let line = lines[at].trim().to_lowercase();
    let gives_up = mentions(&line, "throw |panic(|panic!(|raise |errors.new(|fatalerror(")
        && mentions(&line, "not implemented|not yet implemented|unimplemented|\"todo|'todo");
    let before = lines[at.saturating_sub(12)..at].join("\n").to_lowercase();
    let by_design = mentions(&before, "abstract|(abc)|protocol)|class base|interface|subclass")
        || mentions(
            &line,
            "subclass|overrid|abstract|must define|must implement|must be implemented| support|unsupported |case |default:",
        )
        || (line.contains("=>") && !line.contains(") =>"));
    let in_branch = at > 0 && text::opens_with(lines[at - 1].trim(), "if |else|elif |} else|default:|case ");
    (gives_up || mentions(&line, STUBS)) && !by_design && (!in_branch || line.contains("todo"))
}

fn is_unconditional_skip(lines: &[&str], at: usize) -> bool {
    let line = format!("{}\n", lines[at].trim().to_lowercase());
    let guarded =
        line.starts_with("if ") || line.contains(" if ") || (at > 0 && lines[at - 1].trim_start().starts_with("if "));
    // `list.skip(` is an iterator's.
    let marker = SKIPS.split('|').any(|skip| {
        line.match_indices(skip)
            .any(|(start, _)| !skip.starts_with(char::is_alphabetic) || !line[..start].ends_with(char::is_alphanumeric))
    });
    !guarded && (marker || text::opens_with(&line, "xit(|xit |xtest(|xdescribe(|skip \"|skip '|skip\n"))
}
