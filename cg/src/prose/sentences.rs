//! An agent's message as sentences.

use super::tokens::{Token, tokens};
use crate::text;

const FENCES: &[&str] = &["```", "~~~"];
const ITEM_MARKS: &[&str] = &["- ", "* ", "+ ", "• ", "✅", "✓", "|"];

pub struct Sentence<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token>,
    /// For an item of a list, the line that leads into the list, in lower case.
    pub heading: String,
}

/// The agent's own statements: no code blocks, quotations or boxes left open.
pub fn sentences(message: &str) -> Vec<Sentence<'_>> {
    let mut found = Vec::new();
    let mut is_fenced = false;
    let mut list_heading = String::new();
    let mut lines = message.lines().map(str::trim).filter(|line| !line.is_empty());
    while let Some(line) = lines.next() {
        if line.contains(text::CUT.trim()) {
            // The cut may have taken a fence with it, but a message ends outside its code.
            is_fenced = lines.clone().filter(|line| text::starts_with_any(line, FENCES)).count() % 2 == 1;
            continue;
        }
        if text::starts_with_any(line, FENCES) {
            is_fenced = !is_fenced;
            continue;
        }
        let is_quotation = line.starts_with('>');
        let is_open_box = line.contains("[ ]");
        if is_fenced || is_quotation || is_open_box {
            continue;
        }
        let heading = if is_item(line) {
            list_heading.as_str()
        } else {
            list_heading = as_heading(line);
            ""
        };
        found.extend(split(line).into_iter().map(|text| Sentence {
            text,
            tokens: tokens(text),
            heading: heading.to_owned(),
        }));
    }
    found
}

fn is_item(line: &str) -> bool {
    let is_numbered = line.split_once(". ").is_some_and(|(number, _)| number.parse::<u8>().is_ok());
    is_numbered || text::starts_with_any(line, ITEM_MARKS)
}

/// Empty for a line that leads into no list.
fn as_heading(line: &str) -> String {
    let ends_in_colon = line.trim_end_matches('*').ends_with([':', '：']);
    let is_bold = line.starts_with("**") && line.ends_with("**");
    let leads = line.starts_with('#') || ends_in_colon || is_bold;
    if leads { split(line).last().unwrap_or(&line).to_lowercase() } else { String::new() }
}

fn split(line: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut in_code = false;
    let mut in_quote = false;
    for (at, c) in line.char_indices() {
        in_code ^= c == '`';
        in_quote ^= !in_code && matches!(c, '"' | '“' | '”');
        let end = at + c.len_utf8();
        let ends_sentence = match c {
            '。' | '！' | '？' => true,
            '.' | '!' | '?' => line[end..].trim_start_matches('*').starts_with(char::is_whitespace),
            _ => false,
        };
        if ends_sentence && !in_code && !in_quote {
            parts.push(line[start..end].trim());
            start = end;
        }
    }
    parts.push(line[start..].trim());
    parts.retain(|part| !part.is_empty());
    parts
}
