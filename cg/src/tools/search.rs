//! `search`: the lines that match a pattern. No count or remark may depend on what the redactor hides.

use super::pattern::Pattern;
use super::request::Search;
use super::scope::Scope;
use super::view::View;
use super::{Answer, document};
use crate::redact::redact;
use crate::text;
use crate::workspace::name::Name;
use anyhow::Result;
use grep_searcher::Searcher;
use rayon::prelude::*;
use std::borrow::Cow;
use std::time::{Duration, Instant};

const MOST_MATCHES: usize = 100;
/// So that one file does not crowd the others out. It does not hold for a search of one file.
const MOST_IN_FILE: usize = 20;
const LONGEST_LINE: usize = 300;
/// So many files are redacted at once.
const BATCH: usize = 16;
const LONGEST_SEARCH: Duration = Duration::from_secs(20);

struct Searching<'a> {
    view: &'a View,
    pattern: Pattern,
    end: Instant,
    answer: Answer,
    matches: usize,
    /// The files that could not be read.
    unread: Vec<String>,
    /// Why it has not gone through all the files, if it has not.
    cut: Option<&'static str>,
}

pub fn run(view: &View, search: &Search, end: Option<Instant>) -> Result<Answer> {
    let (pattern, scope) = (Pattern::new(&search.pattern)?, Scope::new(view, search.glob.as_deref())?);
    let end = end.into_iter().fold(Instant::now() + LONGEST_SEARCH, Instant::min);
    let mut searching =
        Searching { view, pattern, end, answer: Answer::default(), matches: 0, unread: Vec::new(), cut: None };
    let own = scope.files()?;
    searching.go_through(&own);
    let mut has_files = own.iter().any(|name| view.shows(name));
    if searching.matches == 0 && searching.cut.is_none() {
        let dependencies = scope.dependencies();
        has_files |= dependencies.iter().any(|name| view.shows(name));
        searching.go_through(&dependencies);
        if searching.matches > 0 {
            searching.answer.remark("These are all in dependencies. The project's own files have no match.");
        }
    }
    let Searching { mut answer, matches, unread, cut, .. } = searching;
    match cut {
        Some(cause) => answer.remark(&format!("Cut: {cause}. Narrow `pattern` or `glob`.")),
        None if !has_files && scope.has_glob() => answer.remark("No file matches `glob`. `list` gives the names."),
        None if matches == 0 => answer.remark("No line matches. Binary files are not searched."),
        None => {}
    }
    if !unread.is_empty() {
        answer.remark(&format!("Not searched, since too large or not to be had: {}.", text::some_of(&unread, 5)));
    }
    Ok(answer)
}

impl Searching<'_> {
    fn go_through(&mut self, files: &[Cow<Name>]) {
        let files: Vec<&Name> = files.iter().map(AsRef::as_ref).collect();
        let most = if files.len() == 1 { MOST_MATCHES } else { MOST_IN_FILE };
        let picked = self.pick(&files);
        for batch in picked.chunks(BATCH).take_while(|_| Instant::now() < self.end) {
            let mut found = self.view.each_file(batch, Searcher::new, |searcher, name, bytes| {
                Some((name, matches_in(&document::text_of(bytes.ok()?)?, &self.pattern, searcher, most + 1)))
            });
            found.sort();
            for (name, lines) in found {
                let name = shown(name);
                for (number, line) in lines.iter().take(most) {
                    if self.matches == MOST_MATCHES || self.answer.is_full() {
                        self.cut = Some("more lines match");
                        return;
                    }
                    self.answer.show(format_args!("{name}:{number}: "), line);
                    self.matches += 1;
                }
                if lines.len() > most {
                    self.answer.remark(&format!("Cut: more lines match in {name}. Narrow `pattern` or `glob`."));
                }
            }
        }
        self.cut = (Instant::now() >= self.end).then_some("the search ran out of time, and more lines may match");
    }

    /// The files that may have a match, in order.
    fn pick<'n>(&mut self, files: &[&'n Name]) -> Vec<&'n Name> {
        let begin = || (Searcher::new(), self.pattern.clone());
        let mut found = self.view.each_file(files, begin, |(searcher, pattern), name, bytes| match bytes {
            Ok(_) if Instant::now() >= self.end => None,
            Ok(bytes) => pattern.may_match(searcher, &document::text_of(bytes)?).then_some((name, true)),
            Err(unread) => unread.may_hold_text().then_some((name, false)),
        });
        found = found.into_par_iter().filter(|(name, _)| self.view.shows(name)).collect();
        found.par_sort_unstable();
        self.unread.extend(found.iter().filter(|(_, is_read)| !is_read).map(|(name, _)| shown(name)));
        found.into_iter().filter_map(|(name, is_read)| is_read.then_some(name)).collect()
    }
}

fn matches_in(text: &str, pattern: &Pattern, searcher: &mut Searcher, most: usize) -> Vec<(usize, String)> {
    let blocks = document::blocks(text).filter(|block| pattern.may_match(searcher, block.unredacted()));
    let lines = blocks.flat_map(|block| block.redacted());
    lines.filter_map(|(number, line)| Some((number, around(&line, pattern.find(&line)?)))).take(most).collect()
}

/// The line, or of a long one the part around the byte `at`.
fn around(line: &str, at: usize) -> String {
    if line.len() <= LONGEST_LINE {
        return line.to_owned();
    }
    let start = line.floor_char_boundary(at.saturating_sub(LONGEST_LINE / 3));
    let part = text::head(&line[start..], LONGEST_LINE);
    let mark = |is_cut| if is_cut { text::CUT } else { "" };
    format!("{}{part}{}", mark(start > 0), mark(start + part.len() < line.len()))
}

fn shown(name: &Name) -> String {
    text::printable(&redact(&name.to_string())).replace('\n', " ")
}
