//! The runs of a ledger, and the edits between them.

use super::call::Call;
use super::edits::Edit;
use super::outcome::Run;
use super::record::Ledger;
use crate::shell::Kind;
use crate::text;

/// A run, with its call and its place in the ledger.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub at: usize,
    pub turn: u32,
    pub call: &'a Call,
    pub run: &'a Run,
}

impl Ledger {
    /// The runs that speak of the work, oldest first.
    pub(super) fn runs_of(&self, kind: Kind) -> Vec<Placed<'_>> {
        let all =
            self.calls().flat_map(|(at, turn, call)| call.runs.iter().map(move |run| Placed { at, turn, call, run }));
        all.filter(|placed| placed.run.kind == kind && !placed.run.baseline).collect()
    }

    /// The code edits after the entry `from`, unless they undo each other.
    pub(super) fn code_edits_after(&self, from: usize) -> Vec<&Edit> {
        let edits: Vec<_> = self.calls_after(from).flat_map(|call| &call.edits).filter(|edit| edit.is_code).collect();
        let cancel_out = edits.iter().fold(0u64, |sum, edit| sum.wrapping_add(edit.delta)) == 0;
        if cancel_out { Vec::new() } else { edits }
    }

    pub(super) fn calls_after(&self, from: usize) -> impl Iterator<Item = &Call> {
        self.calls().filter(move |(at, ..)| *at > from).map(|(.., call)| call)
    }

    pub(super) fn edits_before(&self, end: usize) -> impl Iterator<Item = &Edit> {
        self.calls().filter(move |(at, ..)| *at < end).flat_map(|(.., call)| &call.edits)
    }

    pub fn all_edits(&self) -> impl DoubleEndedIterator<Item = &Edit> {
        self.calls().flat_map(|(.., call)| &call.edits)
    }

    pub(super) fn all_runs(&self) -> impl DoubleEndedIterator<Item = &Run> {
        self.calls().flat_map(|(.., call)| &call.runs)
    }
}

impl Placed<'_> {
    /// The line that its outcome rests on, or the command where it printed nothing.
    pub fn quote(&self) -> &str {
        let evidence = self.run.evidence.as_str();
        if evidence.is_empty() { self.run.command.as_str() } else { evidence }
    }

    /// Its command, as a finding names it.
    pub fn label(&self) -> String {
        text::label(self.run.command.as_str(), 120)
    }
}
