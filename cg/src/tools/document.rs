//! A file's text, redacted a block at a time, so that a large file costs only what is shown of it.

use crate::redact::redact;
use crate::{decode, text};
use std::borrow::Cow;
use std::ops::Range;

const BLOCK: usize = 8 << 10;
/// The redactor sees this much on each side of a block, which is more than a private key.
const MARGIN: usize = 4 << 10;

/// The text with plain newlines, or `None` for a binary file.
pub fn text_of(bytes: &[u8]) -> Option<Cow<'_, str>> {
    // Nearly every binary file shows itself at once, and need not be decoded. UTF-16 has zero bytes too.
    if bytes[..bytes.len().min(BLOCK)].contains(&0) && !decode::has_mark(bytes) {
        return None;
    }
    let text = decode::text(bytes);
    match memchr::memchr2(b'\0', b'\r', text.as_bytes()) {
        None => Some(text),
        Some(_) if text.contains('\0') => None,
        Some(_) => Some(text.replace("\r\n", "\n").replace('\r', "\n").into()),
    }
}

/// Whole lines of a text. Where a block ends depends on the text alone, so no call can choose what the redactor sees.
pub struct Block<'a> {
    whole: &'a str,
    bytes: Range<usize>,
    /// Their numbers, from 1.
    pub lines: Range<usize>,
}

pub fn blocks(whole: &str) -> impl Iterator<Item = Block<'_>> {
    let block_at = |start: usize, first_line: usize| {
        let least = (start + BLOCK).min(whole.len());
        let end = memchr::memchr(b'\n', &whole.as_bytes()[least..]).map_or(whole.len(), |at| least + at + 1);
        let lines = first_line..first_line + whole[start..end].lines().count();
        (start < end).then_some(Block { whole, bytes: start..end, lines })
    };
    std::iter::successors(block_at(0, 1), move |last| block_at(last.bytes.end, last.lines.end))
}

impl Block<'_> {
    /// Never to be shown.
    pub fn unredacted(&self) -> &str {
        &self.whole[self.bytes.clone()]
    }

    /// Its lines with their numbers.
    pub fn redacted(&self) -> Vec<(usize, String)> {
        let before = text::tail(&self.whole[..self.bytes.start], MARGIN);
        let after = text::head(&self.whole[self.bytes.end..], MARGIN);
        let clean = redact(&self.whole[self.bytes.start - before.len()..self.bytes.end + after.len()]);
        let own = clean.split('\n').skip(before.matches('\n').count());
        self.lines.clone().zip(own.map(str::to_owned)).collect()
    }
}
