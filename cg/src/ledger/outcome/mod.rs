//! Which checks a shell line ran, and how each of them ended. Doubt gives `Unknown`, which never blocks.

mod declared;
mod line;
mod summary;
mod undeclared;

use crate::redact::Excerpt;
use crate::shell::{Kind, Role, Scope, tools};
use crate::step::Status;
use line::Line;
use serde::{Deserialize, Serialize};

/// One command of a line.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Part {
    pub role: Role,
    /// Without wrappers and redirections.
    pub command: Excerpt,
    pub signature: super::call::Signature,
    /// It is a project's check of no one kind, such as `make check`.
    pub is_gate: bool,
    /// It is not known to be harmless.
    pub works: bool,
    pub decides: bool,
    /// Some of its output may not have reached the transcript.
    pub filtered: bool,
    /// The number of lines that the filter keeps, if it is only a `head` or a `tail`.
    pub kept_lines: Option<usize>,
    pub looped: bool,
    /// It ran while the work was stashed, so it says nothing about the work.
    pub baseline: bool,
    /// It ran in another folder, so a failure may be another project's.
    pub away: bool,
    /// Where it ran, from the session's folder.
    pub folder: Excerpt,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Passed,
    Failed,
    NoTests,
    Unknown,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub kind: Kind,
    pub scope: Scope,
    pub command: Excerpt,
    /// Where it ran, from the session's folder.
    pub folder: Excerpt,
    pub outcome: Outcome,
    /// The line of output that the outcome rests on.
    pub evidence: Excerpt,
    /// The lines that name what failed.
    pub failing: Excerpt,
    pub passed: Option<u32>,
    /// How many tests passed or failed, if every summary is in view.
    pub counted: Option<u32>,
    pub baseline: bool,
}

/// `cut` says that `output` is not all that the line printed.
pub fn judge(parts: &[Part], output: &str, status: &Status, cut: bool) -> Vec<Run> {
    let line = Line::new(parts, output, status, cut);
    let mut runs: Vec<_> = (0..parts.len()).filter_map(|index| declared::run(&line, index)).collect();
    if let Some(part) = undeclared::wrapper(parts) {
        runs.extend(undeclared::runs(&line, part));
        if runs.is_empty() {
            runs.extend(undeclared::failed_gate(&line, part));
        }
    }
    runs
}

impl Part {
    pub fn may_run_checks(&self) -> bool {
        matches!(self.role, Role::Check { .. } | Role::Opaque | Role::Probe | Role::Commits)
    }

    fn kind(&self) -> Option<Kind> {
        if let Role::Check { kind, .. } = self.role { Some(kind) } else { None }
    }
}

impl Run {
    pub fn has_failed(&self) -> bool {
        self.outcome == Outcome::Failed
    }

    /// Whether its tool runs other tasks on the way to the one that was asked for.
    pub(super) fn has_lifecycle(&self) -> bool {
        tools::of_command(self.command.as_str()).is_some_and(|tool| tool.has_lifecycle)
    }

    /// Whether it is a build that runs the tests on its way, as `mvn package` does.
    pub fn may_include_tests(&self) -> bool {
        self.kind == Kind::Build
            && self.has_lifecycle()
            && !crate::text::contains_any(self.command.as_str(), &["skipTests", "-x test"])
    }
}
