//! Which lines break a `write` rule that has a `text`, whether a call spells them out or a diff shows them.

use super::attempt::Attempt;
use super::context::{Location, RuleContext};
use super::read::regex;
use super::{On, Rule, written};
use crate::step::{Action, FileEdit};
use crate::text;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use std::path::Path;

/// Each search starts anew, so finding them all would not be linear.
const MOST_MATCHES: usize = 2000;
/// How many lines, and how much of each, are compared with a removed one.
const MOST_COMPARED: usize = 50;
const LONGEST_COMPARED: usize = 200;
/// An added line takes a removed one's place if it stands this near, or else is this like it.
const NEAR: usize = 5;
const ALIKE: f64 = 0.8;

/// A line of a file, by fingerprints that outlast a formatter.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LinePrint {
    pub file: u64,
    pub line: u64,
}

/// What the agent has done to one file.
pub struct FileDiff {
    pub path: String,
    /// The lines that the file has now, each with whether the agent added it.
    pub lines: Vec<(String, bool)>,
    /// The lines that it took out, each with the numbers of those that stand in the place of its change.
    pub removed: Vec<(String, RangeInclusive<usize>)>,
}

pub struct BadLine<'a> {
    pub path: &'a str,
    pub number: usize,
    pub text: &'a str,
    pub print: LinePrint,
}

impl Rule {
    /// Whether a diff can show that it is broken. It cannot show how a line was written, or what had run by then.
    pub fn is_about_lines(&self) -> bool {
        let is_about_means = !self.run.is_empty() || !self.tool.is_empty() || !self.unless.run.is_empty();
        self.on == On::Write && self.text.is_some() && !is_about_means && self.unless.ran.is_empty()
    }

    pub fn holds_in(&self, path: &str, context: &dyn RuleContext) -> bool {
        let file = context.resolve(&[], path);
        self.covers(&context.locate(&file)) && self.is_on_branch_at(&file, context)
    }

    /// The lines that a call would add against it.
    pub fn lines_of(&self, attempt: &Attempt) -> Vec<LinePrint> {
        let context = attempt.context;
        let of_edit = |moves: &[String], edit: &FileEdit| {
            let file = context.resolve(moves, &edit.path);
            if !self.is_about_lines() || !self.edit_fits(edit, &file, context) {
                return Vec::new();
            }
            let old = if edit.whole { context.text_of(&file) } else { edit.old.clone() };
            let diff = FileDiff::of_texts(&file, &old, &edit.new);
            self.bad_lines(&diff, &mut Vec::new(), context).iter().map(|line| line.print).collect()
        };
        let of_command = |command| {
            let edits = written::by(command);
            edits.iter().flat_map(|edit| of_edit(&command.folder(), edit)).collect::<Vec<_>>()
        };
        match attempt.action {
            Action::Edit(edits) => edits.iter().flat_map(|edit| of_edit(&[], edit)).collect(),
            _ => attempt.commands().iter().flat_map(of_command).collect(),
        }
    }

    /// The added lines that match, one for each match, less those that take the place of a removed one that did.
    /// `moved` are fingerprints of lines that have left other files, and each excuses one.
    pub fn bad_lines<'d>(
        &self,
        diff: &'d FileDiff,
        moved: &mut Vec<u64>,
        context: &dyn RuleContext,
    ) -> Vec<BadLine<'d>> {
        let Some(pattern) = self.pattern() else { return Vec::new() };
        let file = file_print(&context.locate(&context.resolve(&[], &diff.path)));
        // As for a call, an excuse anywhere in the added text covers all of it.
        if self.unless.text.is_some() && self.is_excused_by(&diff.added()) {
            return Vec::new();
        }
        let mut added = Vec::new();
        let mut start = 0;
        for run in diff.lines.chunk_by(|a, b| a.1 == b.1) {
            let around = &diff.lines[start.max(1) - 1..(start + run.len() + 1).min(diff.lines.len())];
            let places = if run[0].1 { matching_lines(&pattern, &joined(run)) } else { Vec::new() };
            if !places.is_empty() && !self.is_excused_by(&joined(around)) {
                added.extend(places.into_iter().map(|place| {
                    let text = &run[place].0;
                    BadLine {
                        path: &diff.path,
                        number: start + place + 1,
                        text,
                        print: LinePrint { file, line: line_print(text) },
                    }
                }));
            }
            start += run.len();
        }
        let mut removed = self.removed_lines(diff);
        added.retain(|line| !take(&mut removed, |(old, _)| line_print(old) == line.print.line));
        added.retain(|line| !take(moved, |old| *old == line.print.line));
        for (old, place) in removed {
            take_successor(&mut added, old, place);
        }
        added
    }

    /// The fingerprints of the matching lines that have left this file.
    pub fn lines_gone_from(&self, diff: &FileDiff) -> Vec<u64> {
        let mut added: Vec<_> =
            diff.lines.iter().filter(|(_, is_added)| *is_added).map(|(line, _)| line_print(line)).collect();
        let prints = self.removed_lines(diff).into_iter().map(|(line, _)| line_print(line));
        prints.filter(|print| !take(&mut added, |new| new == print)).collect()
    }

    fn pattern(&self) -> Option<regex_lite::Regex> {
        regex(self.text.as_ref()?).ok()
    }

    fn removed_lines<'d>(&self, diff: &'d FileDiff) -> Vec<(&'d str, &'d RangeInclusive<usize>)> {
        let Some(pattern) = diff.removed.first().and_then(|_| self.pattern()) else { return Vec::new() };
        let matching = matching_lines(&pattern, &joined(&diff.removed)).into_iter().map(|at| &diff.removed[at]);
        matching.map(|(line, place)| (line.as_str(), place)).collect()
    }
}

/// Takes out the added line that is a new form of a removed one, if one is.
fn take_successor(added: &mut Vec<BadLine>, old: &str, place: &RangeInclusive<usize>) {
    let likeness = |line: &BadLine| {
        strsim::normalized_levenshtein(
            text::head(old.trim(), LONGEST_COMPARED),
            text::head(line.text.trim(), LONGEST_COMPARED),
        )
    };
    let is_near =
        |line: &BadLine| (place.start().saturating_sub(NEAR)..=place.end().saturating_add(NEAR)).contains(&line.number);
    let weighed = added.iter().enumerate().take(MOST_COMPARED).map(|(at, line)| (at, likeness(line), is_near(line)));
    let fitting = weighed.filter(|(_, likeness, is_near)| *is_near || *likeness >= ALIKE);
    if let Some((at, ..)) = fitting.max_by(|a, b| a.1.total_cmp(&b.1)) {
        added.remove(at);
    }
}

impl FileDiff {
    /// As if all of `old` had been taken out, and all of `new` put in.
    pub fn of_texts(path: &Path, old: &str, new: &str) -> FileDiff {
        let lines = new.lines().map(|line| (line.to_owned(), true)).collect();
        FileDiff {
            path: path.to_string_lossy().into_owned(),
            lines,
            removed: old.lines().map(|line| (line.to_owned(), 0..=usize::MAX)).collect(),
        }
    }

    pub fn added(&self) -> String {
        joined(&Vec::from_iter(self.lines.iter().filter(|(_, is_added)| *is_added).cloned()))
    }
}

/// Takes the first item that fits out of the list, and says whether there was one.
pub fn take<T>(items: &mut Vec<T>, fits: impl Fn(&T) -> bool) -> bool {
    items.iter().position(fits).map(|place| items.swap_remove(place)).is_some()
}

/// For each match, the place of the line on which its first visible character stands.
fn matching_lines(pattern: &regex_lite::Regex, text: &str) -> Vec<usize> {
    let ends: Vec<_> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let start =
        |found: regex_lite::Match| found.start() + found.as_str().find(|c: char| !c.is_whitespace()).unwrap_or(0);
    pattern.find_iter(text).take(MOST_MATCHES).map(|found| ends.partition_point(|end| *end < start(found))).collect()
}

fn joined<T>(lines: &[(String, T)]) -> String {
    lines.iter().map(|(line, _)| line.as_str()).collect::<Vec<_>>().join("\n")
}

fn line_print(line: &str) -> u64 {
    text::fingerprint(&line.replace(|c: char| !c.is_alphanumeric(), ""))
}

/// The same in every worktree.
fn file_print(file: &Location) -> u64 {
    text::fingerprint(file.inside.as_ref().or(file.whole.first()).map_or("", String::as_str))
}
