//! Which of the lines that the agent has added break a rule, and which of those have the user's leave.

use super::{Case, Subject};
use crate::memory::rules::excused::{self, Excuse};
use crate::memory::rules::{Hit, LiveContext};
use crate::paths::Home;
use crate::pause::Pauses;
use crate::rule::lines::{BadLine, FileDiff, LinePrint, take};
use crate::step::FileEdit;
use crate::workspace::added::{Added, Changed};
use crate::workspace::snapshot::Snapshots;
use std::cell::OnceCell;
use std::path::Path;

/// The changed files. Each is read when a rule first asks for it.
pub struct Diffs<'a> {
    case: &'a Case,
    source: Option<Added<'a>>,
    files: Vec<(String, OnceCell<Option<Changed>>)>,
    excuses: Vec<Excuse>,
}

pub struct Verdict<'a> {
    pub bad: Vec<BadLine<'a>>,
    /// Those whose leave is not yet on record for the line as it stands.
    pub excused: Vec<LinePrint>,
}

impl<'a> Diffs<'a> {
    pub fn of_turn(case: &'a Case, home: &Home, snapshots: &'a Snapshots, root: &Path) -> Diffs<'a> {
        let is_branch = case.subject == Subject::Branch;
        let start = if is_branch { 0 } else { snapshots.start_of_turn() };
        let pauses = if is_branch { Vec::new() } else { Pauses::of(home).spans(&case.project) };
        let added = Added::since(snapshots, start, root, &pauses);
        let files = added.paths().map(|path| (path.to_owned(), OnceCell::new())).collect();
        let since = if is_branch { 0 } else { snapshots.marks[start].time };
        Diffs { case, source: Some(added), files, excuses: excused::since(home, &case.project, since) }
    }

    /// Where there are no snapshots.
    pub fn of_edits(case: &'a Case, home: &Home, edits: &[FileEdit]) -> Diffs<'a> {
        let file = |edit: &FileEdit| {
            let diff = FileDiff::of_texts(edit.path.as_ref(), &edit.old, &edit.new);
            (edit.path.clone(), Some(Changed { diff, is_generated: false }).into())
        };
        Diffs {
            case,
            source: None,
            files: edits.iter().map(file).collect(),
            excuses: excused::since(home, &case.project, 0),
        }
    }

    pub fn against(&self, hit: &Hit, context: &LiveContext) -> Verdict<'_> {
        let rule = &hit.rule;
        // What a generator writes counts only where the rule names the file.
        let is_meant = |file: &&Changed| !file.is_generated || !rule.path.is_empty();
        let covered = self.read(|path| rule.holds_in(path, context)).into_iter().filter(is_meant);
        let suspect: Vec<_> =
            covered.filter(|file| !rule.bad_lines(&file.diff, &mut Vec::new(), context).is_empty()).collect();
        let all = if suspect.is_empty() { Vec::new() } else { self.read(|_| true) };
        let mut moved: Vec<_> = all.iter().flat_map(|file| rule.lines_gone_from(&file.diff)).collect();
        let mut bad: Vec<_> = suspect.iter().flat_map(|file| rule.bad_lines(&file.diff, &mut moved, context)).collect();
        let own = self.excuses.iter().filter(|excuse| excuse.rule == hit.key());
        let mut excuses: Vec<_> = own.map(|excuse| excuse.line).collect();
        bad.retain(|line| !take(&mut excuses, |excuse| *excuse == line.print));
        // A call spells out only a part of a line, and a formatter may have been at it since.
        let is_lifted = self.case.rules.is_lifted(hit.key());
        let mut has_leave = |line: &mut BadLine| {
            is_lifted
                || (self.case.subject == Subject::Turn && take(&mut excuses, |excuse| excuse.file == line.print.file))
        };
        let excused = bad.extract_if(.., &mut has_leave).map(|line| line.print).collect();
        Verdict { bad, excused }
    }

    fn read(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<&Changed> {
        let wanted: Vec<_> = (0..self.files.len()).filter(|place| is_wanted(&self.files[*place].0)).collect();
        let unread: Vec<_> = wanted.iter().copied().filter(|place| self.files[*place].1.get().is_none()).collect();
        for (place, file) in unread.iter().zip(self.source.iter().flat_map(|source| source.read(&unread))) {
            let _ = self.files[*place].1.set(file);
        }
        wanted.into_iter().filter_map(|place| self.files[place].1.get()?.as_ref()).collect()
    }
}
