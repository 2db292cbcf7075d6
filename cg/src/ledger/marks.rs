//! What a line of source is: a stub, a skipped test, the opening of a test, a comment. Marks are in lower case,
//! but for those of tests.

use crate::text;

const STUBS: &[&str] = &[
    "todo!(", "unimplemented!(", "raise notimplementederror", "new notimplementedexception", "todo: implement",
    "todo implement", "fixme: implement", "= todo()",
];
const SKIPS: &[&str] = &[
    "#[ignore]", "#[ignore =", "mark.skip(", "mark.skip\n", "mark.xfail", "unittest.skip(", "pytest.skip(",
    ".skiptest(", "it.skip(", "test.skip(", "describe.skip(", "t.skip(", "t.skipf(", "t.skipnow(", "@disabled",
    "@ignore", "[ignore", "(skip =", "gtest_skip(", ", disabled_",
];
const TESTS: &[&str] = &[
    "def test", "async def test", "func Test", "it(", "test(", "it '", "it \"", "test '", "test \"", "TEST(",
    "TEST_F(", "TEST_CASE(", "#[test]", "#[cfg(test)]", "#[tokio::test", "@Test", "[Fact", "[Test",
];
const SKIPPED_OPENINGS: &[&str] = &["xit(", "xit ", "xtest(", "xdescribe(", "skip \"", "skip '", "skip\n"];
const RAISING: &[&str] = &["throw ", "panic(", "panic!(", "raise ", "errors.new(", "fatalerror("];
const UNFINISHED: &[&str] = &["not implemented", "not yet implemented", "unimplemented", "\"todo", "'todo"];
/// Just above a stub, these show that a subclass is to fill it in.
const ABSTRACT_TYPES: &[&str] = &["abstract", "(abc)", "protocol)", "class base", "interface", "subclass"];
/// On a stub's own line, these show that it is meant to stay.
const BY_DESIGN: &[&str] = &[
    "subclass", "overrid", "abstract", "must define", "must implement", "must be implemented", " support",
    "unsupported ", "case ", "default:",
];
const BRANCHES: &[&str] = &["if ", "else", "elif ", "} else", "default:", "case "];
const COMMENTS: &[&str] = &["//", "# ", "/*", "* ", "*/", "-- "];

pub fn is_stub(lines: &[&str], at: usize) -> bool {
    // Few lines pass this, and only those are copied.
    if !text::contains_any(lines[at], &["mplement", "todo", "TODO"]) {
        return false;
    }
    let line = lines[at].trim().to_lowercase();
    let gives_up = text::contains_any(&line, RAISING) && text::contains_any(&line, UNFINISHED);
    let above = lines[at.saturating_sub(12)..at].join("\n").to_lowercase();
    let is_match_arm = line.contains("=>") && !line.contains(") =>");
    let is_by_design =
        is_match_arm || text::contains_any(&above, ABSTRACT_TYPES) || text::contains_any(&line, BY_DESIGN);
    let refuses_one_case = text::starts_with_any(previous(lines, at), BRANCHES) && !line.contains("todo");
    (gives_up || text::contains_any(&line, STUBS)) && !is_by_design && !refuses_one_case
}

pub fn is_unconditional_skip(lines: &[&str], at: usize) -> bool {
    let line = format!("{}\n", lines[at].trim().to_lowercase());
    let is_guarded = line.starts_with("if ") || line.contains(" if ") || previous(lines, at).starts_with("if ");
    // `list.skip(` is an iterator's.
    let is_inside_name = |mark: &str, start: usize| {
        mark.starts_with(char::is_alphabetic) && line[..start].ends_with(char::is_alphanumeric)
    };
    let has_mark = SKIPS.iter().any(|mark| line.match_indices(mark).any(|(start, _)| !is_inside_name(mark, start)));
    // Other code has options of that name too.
    let has_option = opens_test(lines[at]) && line.contains("skip: true");
    !is_guarded && (has_mark || has_option || text::starts_with_any(&line, SKIPPED_OPENINGS))
}

pub fn opens_test(line: &str) -> bool {
    text::starts_with_any(line.trim(), TESTS)
}

/// The line with the name of the test that the line at `at` opens, or whose attribute stands above it.
pub fn test_heading<'a>(lines: &[&'a str], at: usize) -> Option<&'a str> {
    let is_attribute = |line: &str| line.trim().starts_with(['#', '@', '[']);
    let above = previous(lines, at);
    let is_of_test = opens_test(lines[at]) || (is_attribute(above) && opens_test(above));
    let heading = if is_attribute(lines[at]) { lines.get(at + 1).unwrap_or(&lines[at]) } else { &lines[at] };
    is_of_test.then_some(heading.trim())
}

/// The name in a test's heading: `it("adds", …`, `TEST(Cart, Adds)`, `def test_adds(…`.
pub fn test_name(heading: &str) -> Option<&str> {
    if let Some(quoted) = heading.split(['"', '\'']).nth(1) {
        Some(quoted)
    } else if heading.starts_with("TEST") {
        heading.split(')').next()?.split([' ', ',']).next_back()
    } else {
        heading.split('(').next()?.split(' ').next_back()
    }
}

pub fn is_blank_or_comment(line: &str) -> bool {
    line.trim().is_empty() || text::starts_with_any(line.trim(), COMMENTS)
}

fn previous<'a>(lines: &[&'a str], at: usize) -> &'a str {
    lines[..at].last().map_or("", |line| line.trim())
}

/// Whether two assertions differ in their numbers and strings alone.
pub fn changes_expected_value(old: &str, new: &str) -> bool {
    let shape = |line: &str| {
        line.split(['"', '\'']).step_by(2).collect::<String>().replace(|c: char| c.is_ascii_digit() || c == '.', "")
    };
    text::contains_any(&new.to_lowercase(), &["assert", "expect"]) && shape(old) == shape(new)
}
