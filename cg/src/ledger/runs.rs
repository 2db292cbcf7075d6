//! The runs of a ledger, and what happened between them.

use super::call::{Call, Unseen};
use super::edits::Edit;
use super::outcome::{Outcome, Run};
use super::record::Ledger;
use crate::shell::{Kind, tools};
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
    pub fn runs_of(&self, kind: Kind) -> Vec<Placed<'_>> {
        let all =
            self.calls().flat_map(|(at, turn, call)| call.runs.iter().map(move |run| Placed { at, turn, call, run }));
        all.filter(|placed| placed.run.kind == kind && !placed.run.baseline).collect()
    }

    /// The code edits after the entry `from`, unless they undo each other.
    pub fn code_edits_after(&self, from: usize) -> Vec<&Edit> {
        let edits: Vec<_> = self.calls_after(from).flat_map(|call| &call.edits).filter(|edit| edit.is_code).collect();
        let cancel_out = edits.iter().fold(0u64, |sum, edit| sum.wrapping_add(edit.delta)) == 0;
        if cancel_out { Vec::new() } else { edits }
    }

    pub fn calls_after(&self, from: usize) -> impl Iterator<Item = &Call> {
        self.calls().filter(move |(at, ..)| *at > from).map(|(.., call)| call)
    }

    /// The calls that came after the session's first `count`.
    pub fn calls_since(&self, count: u64) -> impl Iterator<Item = &Call> {
        self.calls().map(|(.., call)| call).filter(move |call| call.when.serial > count)
    }

    pub fn edits_this_turn(&self) -> impl Iterator<Item = &Edit> {
        self.calls_this_turn().flat_map(|call| &call.edits)
    }

    pub fn has_edited_code_this_turn(&self) -> bool {
        self.calls_this_turn().any(Call::edits_code)
    }

    pub fn may_have_written_this_turn(&self) -> bool {
        self.calls_this_turn().any(|call| !call.only_looks())
    }

    pub fn all_edits(&self) -> impl DoubleEndedIterator<Item = &Edit> {
        self.calls().flat_map(|(.., call)| &call.edits)
    }

    pub fn all_runs(&self) -> impl DoubleEndedIterator<Item = &Run> {
        self.calls().flat_map(|(.., call)| &call.runs)
    }

    /// Whether a later call may have repeated this run out of sight, or swapped the code that it ran on.
    pub fn may_have_run_since(&self, last: &Placed) -> bool {
        let kind = last.run.kind;
        let tool =
            |run: &Run| tools::of_command(run.command.as_str()).filter(|tool| !tool.runs_tasks).map(|tool| tool.name);
        let includes_it = |later: &Run| match kind {
            Kind::Test => later.may_include_tests(),
            Kind::Build => later.kind != Kind::Lint,
            Kind::Types => later.kind == Kind::Build || (tool(later).is_some() && tool(later) == tool(last.run)),
            Kind::Lint => later.has_lifecycle(),
        };
        // Tests are named as such. A build, a lint or a type check is often one step of something else.
        let is_a_step_of = |call: &Call| {
            let is_echoed = call.may_write()
                && call.output.as_str().split_whitespace().any(|word| tools::spoken(word) == Some(kind));
            call.unseen == Unseen::Probe || is_echoed || (kind == Kind::Build && call.writes_widely)
        };
        let may_repeat_it = |call: &Call| {
            let is_other = call.runs.iter().all(|later| later.kind != kind);
            let has_included = call.runs.iter().any(|later| !later.baseline && includes_it(later))
                || (kind != Kind::Test && is_a_step_of(call));
            call.swaps_code || (is_other && (call.unseen == Unseen::Anything || (has_included && !call.has_failed())))
        };
        last.call.swaps_code || self.calls_after(last.at).any(may_repeat_it)
    }

    /// Whether `quotes` holds for the output of a failed run, and a later run of the same kind has passed.
    pub fn has_since_passed(&self, quotes: impl Fn(&str) -> bool) -> bool {
        let is_quoted = |call: &Call, run: &Run| {
            [&call.output, &run.evidence, &run.failing].iter().any(|text| quotes(text.as_str()))
        };
        let quoted_failure = self.calls().rev().find_map(|(at, _, call)| {
            call.runs.iter().find(|run| run.has_failed() && is_quoted(call, run)).map(|run| (at, run.kind))
        });
        let Some((failed_at, kind)) = quoted_failure else { return false };
        self.runs_of(kind).last().is_some_and(|last| last.at > failed_at && last.run.outcome == Outcome::Passed)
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
