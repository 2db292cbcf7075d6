//! A transcript line by line from any offset, in bounded memory. One indented JSON document counts as one line.

use crate::files;
use anyhow::{Context, Result, ensure};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

pub const MAX_LINE: u64 = 16 * 1024 * 1024;
const MAX_DOCUMENT: u64 = 128 * 1024 * 1024;

/// What one line counts for at most in [`start_of_last`].
const HEAVIEST_LINE: u64 = 256 * 1024;

pub struct Lines {
    source: Box<dyn BufRead>,
    line: Vec<u8>,
    /// Where the next line starts.
    pub offset: u64,
    pub is_document: bool,
}

pub struct Line<'a> {
    pub bytes: &'a [u8],
    /// False for a last line with no newline, which may still be being written.
    pub ended: bool,
    /// It is over [`MAX_LINE`], and `bytes` is only its start.
    pub is_too_long: bool,
}

impl Line<'_> {
    pub fn is_being_written(&self) -> bool {
        !self.ended && crate::json::parse::<serde::de::IgnoredAny>(self.bytes).is_err()
    }
}

impl Lines {
    pub fn open(path: &Path, offset: u64) -> Result<Lines> {
        let mut file = files::open_regular(path)?;
        let mut mark = Vec::new();
        file.by_ref().take(4).read_to_end(&mut mark).with_context(|| format!("cannot read {}", path.display()))?;
        let packed = mark.starts_with(&[0x28, 0xb5, 0x2f, 0xfd]) || mark.starts_with(&[0x1f, 0x8b]);
        ensure!(!packed, "{} is compressed; unpack it first", path.display());
        // Offsets count decoded bytes, so only a file that decoding leaves as it is can be entered in the middle.
        let source: Box<dyn Read> = if encoding_rs::Encoding::for_bom(&mark).is_none() {
            file.seek(SeekFrom::Start(offset))?;
            Box::new(file)
        } else {
            file.rewind()?;
            let mut decoded = crate::decode::stream(file);
            io::copy(&mut decoded.by_ref().take(offset), &mut io::sink())?;
            Box::new(decoded)
        };
        let mut source = BufReader::with_capacity(128 * 1024, source);
        if offset == 0 && opens_document(source.fill_buf()?) {
            let mut document = Vec::new();
            source.take(MAX_DOCUMENT + 1).read_to_end(&mut document)?;
            let (name, limit) = (path.display(), MAX_DOCUMENT >> 20);
            ensure!(
                document.len() as u64 <= MAX_DOCUMENT,
                "{name} is one JSON document, and over the limit of {limit} MiB"
            );
            return Ok(Lines::of_document(document));
        }
        Ok(Lines { source: Box::new(source), line: Vec::new(), offset, is_document: false })
    }

    pub fn of_document(document: Vec<u8>) -> Lines {
        Lines { source: Box::new(io::empty()), line: document, offset: 0, is_document: true }
    }

    /// As `read_until`, whose search for the newline is several times slower.
    fn read_line(&mut self) -> io::Result<usize> {
        loop {
            let buffer = self.source.fill_buf()?;
            let buffer = &buffer[..buffer.len().min(MAX_LINE as usize - self.line.len())];
            let newline = memchr::memchr(b'\n', buffer);
            let taken = newline.map_or(buffer.len(), |at| at + 1);
            self.line.extend_from_slice(&buffer[..taken]);
            self.source.consume(taken);
            if newline.is_some() || taken == 0 {
                return Ok(self.line.len());
            }
        }
    }

    /// The next line that is not blank. One over [`MAX_LINE`] comes cut short, and so reads as damaged.
    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        if self.is_document {
            let is_unread = std::mem::replace(&mut self.offset, self.line.len() as u64) == 0;
            return Ok(is_unread.then(|| Line { bytes: self.line.trim_ascii(), ended: true, is_too_long: false }));
        }
        loop {
            self.line.clear();
            let mut length = self.read_line()?;
            let mut ended = self.line.ends_with(b"\n");
            if length == 0 {
                return Ok(None);
            }
            let is_too_long = length as u64 == MAX_LINE && !ended;
            if is_too_long {
                length += self.source.skip_until(b'\n')?;
                self.line.truncate(1);
                ended = true;
            }
            self.offset += length as u64;
            if !self.line.trim_ascii().is_empty() {
                return Ok(Some(Line { bytes: self.line.trim_ascii(), ended, is_too_long }));
            }
        }
    }
}

/// A bracket stands alone on the first line, and something indented or quoted on the next.
fn opens_document(start: &[u8]) -> bool {
    let mut lines = start.trim_ascii_start().split(|byte| *byte == b'\n');
    let is_bracket = matches!(lines.next().map(<[u8]>::trim_ascii), Some(b"{" | b"["));
    is_bracket && matches!(lines.next(), Some([b' ' | b'\t' | b'"', ..]))
}

pub fn too_long() -> String {
    format!("the line is over the limit of {} MiB", MAX_LINE >> 20)
}

/// Where the last `amount` bytes of a part of a file start. A huge line, such as an image, counts for little, so
/// that it does not push out the lines before it.
pub fn start_of_last(path: &Path, part: std::ops::Range<u64>, amount: u64) -> Result<u64> {
    let mut file = files::open_regular(path)?;
    let mut at = file.metadata()?.len().min(part.end);
    if at.saturating_sub(part.start) <= amount {
        return Ok(part.start);
    }
    let mut counted = 0;
    let mut in_line = 0;
    let mut chunk = vec![0; 64 * 1024];
    while at > part.start && counted < amount {
        let size = (at - part.start).min(chunk.len() as u64);
        at -= size;
        file.seek(SeekFrom::Start(at))?;
        file.read_exact(&mut chunk[..size as usize])?;
        in_line = if memchr::memchr(b'\n', &chunk[..size as usize]).is_some() { 0 } else { in_line + size };
        counted += if in_line < HEAVIEST_LINE { size } else { 0 };
    }
    Ok(at)
}
