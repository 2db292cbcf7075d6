//! A transcript line by line from any offset, in bounded memory.

use crate::files;
use anyhow::{Context, Result, ensure};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

pub const MAX_LINE: u64 = 16 * 1024 * 1024;

pub struct Lines {
    source: Box<dyn BufRead>,
    line: Vec<u8>,
    /// Where the next line starts.
    pub offset: u64,
}

pub struct Line<'a> {
    pub bytes: &'a [u8],
    /// False for a last line with no newline, which may still be being written.
    pub ended: bool,
}

impl Lines {
    pub fn open(path: &Path, offset: u64) -> Result<Lines> {
        let mut file = files::open_regular(path)?;
        let mut mark = Vec::new();
        file.by_ref().take(4).read_to_end(&mut mark).with_context(|| format!("cannot read {}", path.display()))?;
        let packed = mark.starts_with(&[0x28, 0xb5, 0x2f, 0xfd]) || mark.starts_with(&[0x1f, 0x8b]);
        ensure!(!packed, "{} is compressed; unpack it first", path.display());
        let source: Box<dyn Read> = if mark.starts_with(&[0xff, 0xfe]) || mark.starts_with(&[0xfe, 0xff]) {
            // Offsets count decoded bytes, so UTF-16 cannot be entered in the middle.
            file.rewind()?;
            let mut decoded = files::decoder(file);
            io::copy(&mut decoded.by_ref().take(offset), &mut io::sink())?;
            Box::new(decoded)
        } else {
            file.seek(SeekFrom::Start(offset))?;
            Box::new(file)
        };
        Ok(Lines { source: Box::new(BufReader::with_capacity(128 * 1024, source)), line: Vec::new(), offset })
    }

    /// The next line that is not blank. One over [`MAX_LINE`] comes cut short, and so reads as damaged.
    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        loop {
            self.line.clear();
            let mut length = self.source.by_ref().take(MAX_LINE).read_until(b'\n', &mut self.line)?;
            let mut ended = self.line.ends_with(b"\n");
            if length == 0 {
                return Ok(None);
            }
            if length as u64 == MAX_LINE && !ended {
                length += self.source.skip_until(b'\n')?;
                self.line.truncate(1);
                ended = true;
            }
            self.offset += length as u64;
            if !self.line.trim_ascii().is_empty() {
                return Ok(Some(Line { bytes: self.line.trim_ascii(), ended }));
            }
        }
    }
}
