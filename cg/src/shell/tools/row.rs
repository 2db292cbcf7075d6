//! What a tool's row can say.

pub use crate::shell::Kind::{self, Build, Lint, Test, Types};
pub use Says::{Counts, Empty, Fail, Pass, Trouble};

pub struct Tool {
    pub name: &'static str,
    /// The commands that start it. With none, its name does, if it has a job or runs tasks.
    pub programs: &'static [&'static str],
    /// The tests of one language cannot stand for those of another.
    pub language: Option<Language>,
    pub jobs: &'static [Job],
    /// The words by which a message names one of its checks.
    pub spoken: &'static [(&'static str, Kind)],
    /// A message names its first job by the tool's own name.
    pub is_spoken_by_name: bool,
    /// It runs a project's tasks, which are known by their names.
    pub runs_tasks: bool,
    /// With no task named, it builds.
    pub builds_by_default: bool,
    /// One of its tasks may run the others on its way.
    pub has_lifecycle: bool,
    /// A bare word on its command line picks tests by name, and is no path.
    pub operands_are_names: bool,
    /// Flags that pick tests by name for other tools, but not for this one.
    pub not_name_flags: &'static [&'static str],
    pub summing: Summing,
    pub printer: Printer,
    pub summaries: &'static [Line],
}

/// What a row leaves unsaid.
pub const TOOL: Tool = Tool {
    name: "",
    programs: &[],
    language: None,
    jobs: &[],
    spoken: &[],
    is_spoken_by_name: false,
    runs_tasks: false,
    builds_by_default: false,
    has_lifecycle: false,
    operands_are_names: false,
    not_name_flags: &[],
    summing: Summing::InParts,
    printer: Printer::Itself,
    summaries: &[],
};

/// Each of these sets one field of a row. A row that says more than fits on a line is written out as a struct.
impl Tool {
    pub const fn named(self, name: &'static str) -> Tool {
        Tool { name, ..self }
    }

    pub const fn started_by(self, programs: &'static [&'static str]) -> Tool {
        Tool { programs, ..self }
    }

    pub const fn does(self, jobs: &'static [Job]) -> Tool {
        Tool { jobs, ..self }
    }

    pub const fn spoken_as(self, spoken: &'static [(&'static str, Kind)]) -> Tool {
        Tool { spoken, ..self }
    }

    pub const fn spoken_by_name(self) -> Tool {
        Tool { is_spoken_by_name: true, ..self }
    }

    pub const fn sums_up(self, summing: Summing) -> Tool {
        Tool { summing, ..self }
    }

    pub const fn picks_no_names_by(self, not_name_flags: &'static [&'static str]) -> Tool {
        Tool { not_name_flags, ..self }
    }

    pub const fn printed_by(self, printer: Printer) -> Tool {
        Tool { printer, ..self }
    }

    pub const fn with_tasks(self) -> Tool {
        Tool { runs_tasks: true, ..self }
    }

    pub const fn with_lifecycle(self) -> Tool {
        Tool { has_lifecycle: true, ..self }
    }

    pub const fn prints(self, summaries: &'static [Line]) -> Tool {
        Tool { summaries, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Rust,
    Python,
    JavaScript,
    Go,
    Jvm,
    DotNet,
    Ruby,
}

/// A check that a tool performs.
pub struct Job {
    pub kind: Kind,
    /// With none, the tool does nothing else.
    pub subcommands: &'static [&'static str],
}

pub const fn job(kind: Kind, subcommands: &'static [&'static str]) -> Job {
    Job { kind, subcommands }
}

pub const fn always(kind: Kind) -> Job {
    job(kind, &[])
}

/// How many summaries one run prints.
#[derive(Clone, Copy, PartialEq)]
pub enum Summing {
    /// One or more lines, which all count.
    InParts,
    /// One, so an earlier one is from a test of a plugin.
    Once,
    /// One for each package, so an empty one proves nothing unless all are in view.
    PerPackage,
}

/// Who prints a row's lines.
#[derive(Clone, Copy, PartialEq)]
pub enum Printer {
    Itself,
    /// Any program that counts passes and failures.
    AnyCounter,
    /// Any failing test.
    AnyTest,
    /// Any task runner whose task has failed.
    AnyTaskRunner,
    /// A program that shortens any runner's output.
    Filter,
}

/// A line by which a tool tells how a check ended. It is trimmed and has no colour.
pub struct Line {
    /// The checks that can print it, the likeliest first.
    pub kinds: &'static [Kind],
    /// Plain text that the line must hold, so that few patterns are ever compiled.
    pub hint: &'static str,
    pub pattern: &'static str,
    pub says: Says,
    /// As the tool prints it; a test holds each pattern to its sample.
    #[cfg_attr(not(test), expect(dead_code, reason = "only the test reads it"))]
    pub sample: &'static str,
}

pub const fn line(
    kinds: &'static [Kind],
    hint: &'static str,
    pattern: &'static str,
    says: Says,
    sample: &'static str,
) -> Line {
    Line { kinds, hint, pattern, says, sample }
}

/// Any check can meet a compiler's error.
pub const COMPILED: &[Kind] = &[Build, Types, Test, Lint];

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Says {
    /// The line has numbers of passed and failed tests.
    Counts,
    Pass,
    Fail,
    Empty,
    /// A sign of failure that only counts where there is no summary, since logs can hold it too.
    Trouble,
}
