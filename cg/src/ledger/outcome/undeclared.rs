//! A task, a git hook or an unknown script shows which checks it ran by its output alone.

use super::line::{Ending, Line};
use super::{Outcome, Part, Run, summary};
use crate::shell::summary::{Reading, SummaryLine};
use crate::shell::tools::Printer;
use crate::shell::{Kind, Role, Scope, Style};
use strum::VariantArray;

/// The last command that may have run checks which its words do not name.
pub(super) fn wrapper(parts: &[Part]) -> Option<&Part> {
    parts.iter().rfind(|part| {
        matches!(part.role, Role::Opaque | Role::Probe | Role::Commits | Role::Check { style: Style::Task, .. })
    })
}

pub(super) fn runs(line: &Line, part: &Part) -> Vec<Run> {
    let undeclared = Kind::VARIANTS.iter().copied().filter(|kind| line.count(*kind) == 0);
    undeclared.filter_map(|kind| run(line, part, kind)).collect()
}

fn run(line: &Line, part: &Part, kind: Kind) -> Option<Run> {
    // A program may print counts of its own that look like a runner's.
    let is_own_count = |told: &SummaryLine| told.tool.printer == Printer::AnyCounter && part.role == Role::Probe;
    let summary_lines = line.summary_lines.iter().filter(|told| told.likeliest_kind() == kind && !is_own_count(told));
    let shown = summary::of(summary_lines).filter(|shown| shown.outcome != Outcome::NoTests)?;

    // A hook that fails stops the commit, so after a success the words are from a message or a log.
    let would_have_failed = part.role == Role::Commits || (part.decides && part.role != Role::Opaque);
    let is_contradicted = shown.outcome == Outcome::Failed && line.ending == Ending::Succeeded && would_have_failed;
    let outcome = if is_contradicted || line.is_mixed(kind) { Outcome::Unknown } else { shown.outcome };
    Some(line.run(part, kind, Scope::Whole, outcome, shown.told.line))
}

/// `make check` and its like may run anything. One that fails with a failing test's line has run tests.
pub(super) fn failed_gate(line: &Line, part: &Part) -> Option<Run> {
    let trouble = |printer| {
        line.summary_lines.iter().find(|told| told.reading == Reading::Trouble && told.tool.printer == printer)
    };
    let told = trouble(Printer::AnyTest)?;
    let has_gates_name = part.command.as_str().split([' ', '.', ':']).any(|word| matches!(word, "check" | "verify"));
    let is_gate = part.role == Role::Opaque && has_gates_name;
    let is_alone = line.parts.iter().filter(|other| other.role != Role::Inert).count() == 1;
    let has_failed = (part.decides && line.ending == Ending::Failed) || trouble(Printer::AnyTaskRunner).is_some();
    (is_gate && is_alone && has_failed).then(|| line.run(part, Kind::Test, Scope::Whole, Outcome::Failed, told.line))
}
