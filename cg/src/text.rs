//! Cutting, hashing and showing text.

use sha2::{Digest, Sha256};
use std::borrow::Cow;
use unicode_segmentation::UnicodeSegmentation;

/// The longest prefix of at most `bytes` bytes.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The longest suffix of at most `bytes` bytes.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

pub const CUT: &str = " [… cut …] ";

/// At most `bytes` bytes: the start and the end, which is where requests and summaries stand.
pub fn ends(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    match bytes.checked_sub(CUT.len()) {
        Some(room) => format!("{}{CUT}{}", head(text, room / 2), tail(text, room - room / 2)).into(),
        None => head(text, bytes).into(),
    }
}

/// Divides `room` by weight among `(size, weight)` pairs. What a small one does not need goes to the rest.
pub fn share(wants: &[(usize, usize)], mut room: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..wants.len()).collect();
    // By size for each unit of weight. A rounded quotient would cut an item where all of them just fit.
    order.sort_by(|a, b| (wants[*a].0 * wants[*b].1).cmp(&(wants[*b].0 * wants[*a].1)));
    let mut weights: usize = wants.iter().map(|(_, weight)| weight).sum();
    let mut given = vec![0; wants.len()];
    for at in order {
        let (size, weight) = wants[at];
        given[at] = size.min(room * weight / weights);
        room -= given[at];
        weights -= weight;
    }
    given
}

/// At most `limit` visible characters and an ellipsis, cut between words where there are any.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    let Some((end, _)) = text.grapheme_indices(true).nth(limit) else { return text.into() };
    let end = text[..end].rfind(char::is_whitespace).filter(|space| *space > end * 3 / 4).unwrap_or(end);
    format!("{}…", text[..end].trim_end()).into()
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One short line that is safe on a terminal.
pub fn label(text: &str, limit: usize) -> String {
    shorten(&one_line(&printable(text)), limit).into_owned()
}

/// Drops terminal escapes, control characters and direction overrides.
pub fn printable(text: &str) -> Cow<'_, str> {
    let hidden = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(hidden) {
        return text.into();
    }
    // Line by line, so that an escape which is never closed cannot swallow the rest.
    let lines = text.split('\n').map(|line| anstream::adapter::strip_str(line).to_string());
    lines.collect::<Vec<_>>().join("\n").replace("\r\n", "\n").replace('\r', "\n").replace(hidden, "").into()
}

/// Keeps text from holding one of the tags that part a brief's sections.
pub fn without_our_tags(line: &str) -> String {
    let is_ours =
        |rest: &str| rest.trim_start_matches(['/', ' ']).get(..3).is_some_and(|name| name.eq_ignore_ascii_case("cg:"));
    let mut pieces = line.split('<');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |done, piece| done + if is_ours(piece) { "‹" } else { "<" } + piece)
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// A name for `text` that is safe in a path, whatever the text holds.
pub fn key(text: &str) -> String {
    sha256(text)[..24].to_owned()
}

/// FNV-1a. Unlike the standard hasher it is the same in every build, so it may be stored.
pub fn fingerprint(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// For marks in what programs print, which may stand inside a word. People's words are for `words::Phrases`.
pub fn contains_any(text: &str, marks: &[&str]) -> bool {
    marks.iter().any(|mark| text.contains(mark))
}

pub fn starts_with_any(text: &str, marks: &[&str]) -> bool {
    marks.iter().any(|mark| text.starts_with(mark))
}

pub fn ends_with_any(text: &str, marks: &[&str]) -> bool {
    marks.iter().any(|mark| text.ends_with(mark))
}

/// The last part of a path, which in a transcript may be that of another system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}

/// The number that follows `marker`.
pub fn number_after(text: &str, marker: &str) -> Option<i32> {
    let rest = text.split_once(marker)?.1.trim_start();
    let end = rest.find(|c: char| !c.is_ascii_digit() && c != '-').unwrap_or(rest.len());
    rest[..end].parse().ok()
}

/// Korean, Chinese and Japanese, where two characters say as much as an English word.
pub fn is_cjk(c: char) -> bool {
    matches!(c, '\u{1100}'..='\u{11ff}' | '\u{3040}'..='\u{30ff}' | '\u{3130}'..='\u{318f}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// The first `most` items, and how many more there are.
pub fn some_of(items: &[String], most: usize) -> String {
    let shown = items[..items.len().min(most)].join(", ");
    if items.len() > most { format!("{shown} and {} more", items.len() - most) } else { shown }
}

pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// A number with commas between its thousands.
pub fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn what_just_fits_is_not_cut(wants in proptest::collection::vec((0..60usize, 1..6usize), 1..6)) {
            let sizes: Vec<_> = wants.iter().map(|(size, _)| *size).collect();
            proptest::prop_assert_eq!(share(&wants, sizes.iter().sum()), sizes);
        }
    }

    #[test]
    fn a_cut_never_splits_an_emoji() {
        let family = "👨‍👩‍👧";
        assert_eq!(shorten(&family.repeat(5), 2), format!("{family}{family}…"));
        assert_eq!(shorten("keep whole words please", 18), "keep whole words…");
    }

    #[test]
    fn ends_keeps_to_its_budget() {
        for budget in 0..60 {
            assert!(ends(&"é한".repeat(40), budget).len() <= budget);
        }
    }

    #[test]
    fn escapes_are_dropped_and_cost_their_own_line_at_most() {
        assert_eq!(printable("\x1b[31mred\x1b[0m\x07 \u{202e}ok\x1b]0;title\nnext"), "red ok\nnext");
    }
}
