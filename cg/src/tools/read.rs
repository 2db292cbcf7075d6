//! `read`: a file's numbered lines.

use super::request::{Read, Request};
use super::view::View;
use super::{Answer, document};
use crate::text;
use anyhow::{Context, Result, ensure};

const LONGEST_LINE: usize = 4000;

pub fn file(view: &View, read: &Read) -> Result<Answer> {
    let bytes = if read.before { view.read_before(&read.path)? } else { view.read(&read.path)? };
    let text = document::text_of(&bytes).context("This is a binary file, so it has no lines to show.")?;
    let mut answer = lines(&text, read)?;
    if read.before && view.has_only_last_commit() {
        answer.remark("The start of the turn is not on record. This is the file in the last commit.");
    }
    Ok(answer)
}

pub fn lines(text: &str, read: &Read) -> Result<Answer> {
    let (mut answer, count) = (Answer::default(), text.lines().count());
    if count == 0 {
        answer.remark("The file is empty.");
        return Ok(answer);
    }
    let (first, last) = (read.from.unwrap_or(1).max(1), read.to.unwrap_or(usize::MAX));
    ensure!(first <= count, "`from` is {first}, and the file has only {}.", text::count(count, "line"));
    ensure!(first <= last, "`to` is {last}, which is before line {first}. It is a line's number, not a count.");
    let blocks = document::blocks(text).skip_while(|block| block.lines.end <= first);
    let lines = blocks.take_while(|block| block.lines.start <= last).flat_map(|block| block.redacted());
    for (number, line) in lines.filter(|(number, _)| (first..=last).contains(number)) {
        if answer.is_full() {
            let rest = Request::Read(Read { from: Some(number), ..read.clone() });
            answer.remark(&format!("Cut after line {} of {count}. For more: {rest}", number - 1));
            return Ok(answer);
        }
        // A page of the brief has whole paragraphs on one line, and no search reaches it.
        let room = if read.path.starts_with(super::PAGE) { line.len() } else { LONGEST_LINE };
        answer.show(format_args!("{number}\t"), text::head(&line, room));
        if line.len() > room {
            answer.remark(&format!("Cut: line {number} has {} bytes. `search` can show other parts.", line.len()));
        }
    }
    if last < count {
        answer.remark(&format!("The file has {count} lines."));
    }
    Ok(answer)
}
