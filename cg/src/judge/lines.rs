//! Which of the lines that the agent has added break a rule, and which of those have the user's leave.

use super::{Case, Subject};
use crate::memory::rules::excused::{self, Excuse};
use crate::memory::rules::{Hit, LiveContext};
use crate::paths::Home;
use crate::pause::Pauses;
use crate::rule::lines::{BadLine, FileDiff, LinePrint, take};
use crate::rule::{Cues, Haystack};
use crate::shell::started;
use crate::step::{Action, FileEdit};
use crate::workspace::added::{Added, Changed};
use crate::workspace::author::Author;
use crate::workspace::snapshot::Snapshots;
use std::path::Path;

/// For each, git is asked whether it has only come back.
const MOST_LOOKED_UP: usize = 50;

pub struct Diffs<'a> {
    case: &'a Case,
    source: Option<Added<'a>>,
    /// Each with its path and its added text, by which most rules pass it over at once.
    files: Vec<(Changed, Haystack)>,
    excuses: Vec<Excuse>,
    /// In this turn git has put files back as they once were.
    has_gone_back: bool,
}

pub struct Weighed<'a> {
    pub bad: Vec<BadLine<'a>>,
    /// Those whose leave is not yet on record for the line as it stands.
    pub excused: Vec<LinePrint>,
}

impl<'a> Diffs<'a> {
    pub fn of_turn(case: &'a Case, home: &Home, snapshots: &'a Snapshots, root: &Path, author: Author) -> Diffs<'a> {
        let is_branch = case.subject == Subject::Branch;
        let start = if is_branch { 0 } else { snapshots.start_of_turn() };
        let pauses = if is_branch { Vec::new() } else { Pauses::of(home).spans(&case.project) };
        let added = Added::since(snapshots, start, root, &pauses, author);
        let files = added.read().map(|file| with_haystack(file, root)).collect();
        let has_gone_back = has_run_git(case, &["checkout", "reset", "restore", "revert", "stash"]);
        let since = if is_branch { 0 } else { snapshots.marks[start].time };
        Diffs { case, source: Some(added), files, has_gone_back, excuses: excused::since(home, &case.project, since) }
    }

    /// Where there are no snapshots.
    pub fn of_edits(case: &'a Case, home: &Home, edits: &[FileEdit], root: &Path) -> Diffs<'a> {
        let file = |edit: &FileEdit| {
            let diff = FileDiff::of_texts(edit.path.as_ref(), &edit.old, &edit.new);
            with_haystack(Changed { diff, is_generated: false }, root)
        };
        Diffs {
            case,
            source: None,
            files: edits.iter().map(file).collect(),
            has_gone_back: false,
            excuses: excused::since(home, &case.project, 0),
        }
    }

    pub fn against(&self, hit: &Hit, context: &LiveContext) -> Weighed<'_> {
        let rule = &hit.rule;
        // What a generator writes counts only where the rule names the file.
        let is_meant = |file: &&Changed| !file.is_generated || !rule.path.is_empty();
        let cues = Cues::of(rule);
        let may_break =
            self.files.iter().filter(|(_, haystack)| cues.are_in(haystack)).map(|(file, _)| file).filter(is_meant);
        let breaks = |file: &&Changed| {
            !rule.bad_lines(&file.diff, &mut Vec::new(), context).is_empty() && rule.holds_in(&file.diff.path, context)
        };
        let suspect: Vec<_> = may_break.filter(breaks).collect();
        let all = self.files.iter().filter(|_| !suspect.is_empty());
        let mut moved: Vec<_> = all.flat_map(|(file, _)| rule.lines_gone_from(&file.diff)).collect();
        let mut bad: Vec<_> = suspect.iter().flat_map(|file| rule.bad_lines(&file.diff, &mut moved, context)).collect();
        let own = self.excuses.iter().filter(|excuse| excuse.rule == hit.key());
        let mut excuses: Vec<_> = own.map(|excuse| excuse.line).collect();
        bad.retain(|line| !take(&mut excuses, |excuse| *excuse == line.print));
        // Its file may have been renamed.
        bad.retain(|line| !take(&mut excuses, |excuse| excuse.line == line.print.line));
        let mut look_ups = 0..MOST_LOOKED_UP;
        bad.retain(|line| look_ups.next().is_none() || !self.is_brought_back(line));
        // A call spells out only a part of a line, and a formatter may have been at it since.
        let is_lifted = self.case.rules.is_lifted(hit.key());
        let mut has_leave = |line: &mut BadLine| {
            is_lifted
                || (self.case.subject == Subject::Turn && take(&mut excuses, |excuse| excuse.file == line.print.file))
        };
        let excused = bad.extract_if(.., &mut has_leave).map(|line| line.print).collect();
        Weighed { bad, excused }
    }

    /// Whether it is an old line that git has put back, as a revert, a reset or a stash does.
    fn is_brought_back(&self, line: &BadLine) -> bool {
        let own = self.files.iter().filter(|(file, _)| file.diff.path == line.path);
        let mut kept = own.flat_map(|(file, _)| &file.diff.lines).filter(|(_, is_added)| !is_added);
        self.has_gone_back
            && !kept.any(|(old, _)| old.trim() == line.text.trim())
            && self.source.as_ref().is_some_and(|source| source.was_committed(line.path, line.text.trim()))
    }
}

fn with_haystack(file: Changed, root: &Path) -> (Changed, Haystack) {
    let edit = FileEdit { new: file.diff.added(), ..FileEdit::at(&file.diff.path) };
    let haystack = Haystack::of("", &Action::Edit(vec![edit]), "", &[&root.to_string_lossy()]);
    (file, haystack)
}

/// Whether the agent has run one of these git commands in this turn.
pub fn has_run_git(case: &Case, names: &[&str]) -> bool {
    let calls = case.ledger.calls_this_turn().filter(|call| call.is_shell() && call.title.as_str().contains("git"));
    let mut forms = calls.flat_map(|call| started::all(call.title.as_str())).flat_map(|command| command.forms);
    forms.any(|form| form.name == "git" && form.command.first().is_some_and(|name| names.contains(name)))
}
