//! Which checks a shell line ran, and how each of them ended. Doubt gives `Unknown`, which never blocks.

use crate::redact::Excerpt;
use crate::shell::commands::{Kind, Role, Scope, Style};
use crate::shell::runners::{self, Reading, Sign};
use crate::step::Status;
use crate::text;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

/// One command of a line.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    pub role: Role,
    /// Without wrappers and redirections.
    pub command: Excerpt,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Passed,
    Failed,
    NoTests,
    Unknown,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub kind: Kind,
    pub scope: Scope,
    pub command: Excerpt,
    pub outcome: Outcome,
    /// The line of output that the outcome rests on.
    pub evidence: Excerpt,
    /// The lines that name what failed.
    pub failing: Excerpt,
    pub passed: Option<u32>,
    pub baseline: bool,
}

const NEVER_STARTED: &str = "command not found|: not found|unrecognized subcommand|no such command|Missing script|No rule to make target|\
    No module named pytest|No module named mypy|Script not found|is not recognized as|unrecognized arguments|unexpected argument|\
    Unknown option|could not find `Cargo.toml`|Could not read package.json|does not contain main module|cd: |Failed to spawn";

/// `cut` says that `output` is not all that the line printed.
pub fn judge(parts: &[Part], output: &str, status: &Status, cut: bool) -> Vec<Run> {
    let signs = runners::signs(output);
    let failed = match status {
        Status::Exit(0) => Some(false),
        // Timed out or killed, which says nothing of the tests.
        Status::Exit(..0 | 124 | 130 | 137 | 143) | Status::Running(_) | Status::Unknown | Status::Refused => None,
        Status::Exit(_) | Status::Failed => Some(true),
    };
    let whole =
        !cut && !text::mentions(output, "<persisted-output>|truncated") && !matches!(status, Status::Running(_));
    let line = Line { parts, signs: &signs, output, failed, whole };
    let mut runs: Vec<_> = (0..parts.len()).filter_map(|index| line.declared(index)).collect();
    // A wrapper, a hook or an unknown script shows what it ran by its output alone.
    if let Some(part) = parts.iter().rfind(|part| {
        matches!(part.role, Role::Opaque | Role::Probe | Role::Commits | Role::Check { style: Style::Task, .. })
    }) {
        for kind in Kind::VARIANTS.iter().copied().filter(|kind| !parts.iter().any(|part| part.kind() == Some(*kind))) {
            let own: Vec<_> = signs.iter().filter(|sign| sign.kinds[0] == kind).collect();
            // A program may print counts of its own that look like a runner's.
            let own: Vec<_> =
                own.into_iter().filter(|sign| sign.runner != "plain" || part.role != Role::Probe).collect();
            if let Some((outcome, sign)) = summary(&own).filter(|(outcome, _)| *outcome != Outcome::NoTests) {
                // A hook that fails stops the commit, so the words are from a message or a log.
                let doubt = outcome == Outcome::Failed
                    && failed == Some(false)
                    && (part.role == Role::Commits || (part.decides && part.role != Role::Opaque));
                runs.push(line.run(
                    part,
                    kind,
                    Scope::Whole,
                    if doubt || line.mixed(kind) { Outcome::Unknown } else { outcome },
                    sign.line,
                ));
            }
        }
        if runs.is_empty() {
            runs.extend(line.failed_gate(part));
        }
    }
    runs
}

impl Part {
    fn kind(&self) -> Option<Kind> {
        if let Role::Check { kind, .. } = self.role { Some(kind) } else { None }
    }
}

struct Line<'a> {
    parts: &'a [Part],
    signs: &'a [Sign<'a>],
    output: &'a str,
    failed: Option<bool>,
    whole: bool,
}

impl Line<'_> {
    /// The run of a command that is a check by its words. `None` if it is none, or never started.
    fn declared(&self, index: usize) -> Option<Run> {
        let part = &self.parts[index];
        let Role::Check { kind, style, scope } = &part.role else { return None };
        let last_line = self.output.lines().map(str::trim).rfind(|line| !line.is_empty()).unwrap_or_default();
        let summary = self.own_summary(part, *kind).or_else(|| self.summary(*kind));
        let succeeded = part.decides && self.failed == Some(false);
        let blamed = part.decides && self.failed == Some(true) && self.only_suspect(index);
        let trouble = self.trouble(index, *kind);
        let never_started =
            summary.is_none() && !succeeded && self.output.len() < 2500 && text::mentions(self.output, NEVER_STARTED);
        let (outcome, evidence) = match (summary, trouble) {
            (_, trouble) if blamed && *style == Style::Script => (
                Outcome::Failed,
                summary
                    .filter(|(outcome, _)| *outcome == Outcome::Failed)
                    .map(|(_, sign)| sign)
                    .or(trouble)
                    .map_or(last_line, |sign| sign.line),
            ),
            _ if never_started && self.parts.iter().filter(|part| part.kind().is_some()).count() == 1 => return None,
            _ if never_started || (self.mixed(*kind) && !succeeded) => (Outcome::Unknown, ""),
            // A runner that exits 0 has passed, whatever an inner run printed. A task may swallow the code.
            (Some((Outcome::Failed, _)), _) if succeeded && *style == Style::Runner => (Outcome::Passed, last_line),
            (Some((Outcome::NoTests, sign)), _) if !self.saw_all(part, sign) => (Outcome::Unknown, ""),
            // One crate or module passed, and the next did not compile.
            (Some((Outcome::Passed, _)), Some(sign)) if blamed && *style == Style::Runner => {
                (Outcome::Failed, sign.line)
            }
            // A coverage gate, or a linter inside the task, may be what failed.
            (Some((Outcome::Passed, _)), _) if blamed => (Outcome::Unknown, ""),
            (Some((outcome, sign)), _) => (outcome, sign.line),
            (None, _) if succeeded => (Outcome::Passed, last_line),
            // A task failed in another of its steps before it came to this check.
            (None, _)
                if *style == Style::Task
                    && *kind == Kind::Test
                    && self.summary(Kind::Lint).is_some_and(|(outcome, _)| outcome == Outcome::Failed) =>
            {
                (Outcome::Unknown, "")
            }
            (None, Some(sign)) => (Outcome::Failed, sign.line),
            (None, None) if blamed => (Outcome::Failed, last_line),
            (None, None) if self.was_passed(index) => (Outcome::Passed, ""),
            (None, None) => (Outcome::Unknown, ""),
        };
        Some(self.run(part, *kind, scope.clone(), outcome, evidence))
    }

    /// `make check` and its like may run anything. One that fails with a failing test's line has run tests.
    fn failed_gate(&self, part: &Part) -> Option<Run> {
        let trouble = |runner| self.signs.iter().find(|sign| sign.reading == Reading::Trouble && sign.runner == runner);
        let sign = trouble("any")?;
        let is_gate = part.command.as_str().split([' ', '.', ':']).any(|word| text::among(word, "check verify"));
        let alone = self.parts.iter().filter(|other| other.role != Role::Inert).count() == 1;
        let failed = (part.decides && self.failed == Some(true)) || trouble("task").is_some();
        (part.role == Role::Opaque && is_gate && alone && failed)
            .then(|| self.run(part, Kind::Test, Scope::Whole, Outcome::Failed, sign.line))
    }

    /// In `pytest; npm test`, the lines that only pytest prints.
    fn own_summary(&self, part: &Part, kind: Kind) -> Option<(Outcome, &Sign<'_>)> {
        if self.parts.iter().filter(|other| other.kind() == Some(kind)).count() < 2 {
            return None;
        }
        let program = part.command.as_str().split(' ').next()?;
        summary(
            &self.signs.iter().filter(|sign| sign.runner == program && sign.kinds.contains(&kind)).collect::<Vec<_>>(),
        )
    }

    fn summary(&self, kind: Kind) -> Option<(Outcome, &Sign<'_>)> {
        // A type error fails a build only where no type check on the line could have printed it.
        let claimed_by_other =
            |sign: &Sign| sign.kinds[0] != kind && self.parts.iter().any(|part| part.kind() == Some(sign.kinds[0]));
        summary(
            &self.signs.iter().filter(|sign| sign.kinds.contains(&kind) && !claimed_by_other(sign)).collect::<Vec<_>>(),
        )
    }

    /// A sign of failure that can only be this command's.
    fn trouble(&self, index: usize, kind: Kind) -> Option<&Sign<'_>> {
        let could_be = |part: &Part, sign: &Sign| match &part.role {
            Role::Check { kind, style, .. } => {
                sign.kinds.contains(kind)
                    && (sign.runner != "task" || *style == Style::Task)
                    && self.summary(*kind).is_none_or(|(outcome, _)| outcome == Outcome::Failed)
            }
            Role::Opaque | Role::Probe | Role::Commits => true,
            Role::Tidies => sign.runner == "task",
            _ => false,
        };
        let others = |sign: &Sign| {
            self.parts.iter().enumerate().any(|(at, part)| at != index && could_be(part, sign) && !self.was_passed(at))
        };
        self.signs.iter().find(|sign| sign.reading == Reading::Trouble && sign.kinds.contains(&kind) && !others(sign))
    }

    /// Whether a later command of the same `&&` chain visibly ran, so that this one must have succeeded.
    fn was_passed(&self, index: usize) -> bool {
        let part = &self.parts[index];
        let visibly_ran =
            |later: &Part| later.kind().is_some_and(|kind| Some(kind) != part.kind() && self.summary(kind).is_some());
        part.decides && self.parts[index + 1..].iter().any(visibly_ran)
    }

    /// Whether no other command of the chain can be what failed.
    fn only_suspect(&self, index: usize) -> bool {
        let cleared = |at: usize, part: &Part| {
            let shown = part.kind().and_then(|kind| self.summary(kind));
            !part.decides
                || part.role == Role::Quiet
                || self.was_passed(at)
                || shown.is_some_and(|(outcome, _)| outcome == Outcome::Passed)
        };
        !self.was_passed(index) && self.parts.iter().enumerate().all(|(at, part)| at == index || cleared(at, part))
    }

    /// Whether the output holds several runs of this kind over different states of the code.
    fn mixed(&self, kind: Kind) -> bool {
        let may_run = |part: &Part| part.kind() == Some(kind) || part.role == Role::Opaque;
        let (Some(first), Some(last)) = (self.parts.iter().position(may_run), self.parts.iter().rposition(may_run))
        else {
            return false;
        };
        let changes = |part: &Part| {
            matches!(part.role, Role::Writes | Role::Stash | Role::Unstash | Role::Moves | Role::Tidies | Role::Probe)
        };
        let repeated = first != last && self.parts[first].command.as_str() == self.parts[last].command.as_str();
        // A loop over packages runs each once; one that names no variable runs the same again.
        let rerun = self.parts[first].looped && !self.parts[first].command.as_str().contains('$');
        let watches = self.parts[last].command.as_str().split(' ').any(|word| text::among(word, "--watch --watchAll"));
        rerun || repeated || watches || self.parts[first..last].iter().any(changes)
    }

    /// These runners print a summary for each package, so an empty one proves nothing unless all are in view.
    fn saw_all(&self, part: &Part, sign: &Sign) -> bool {
        let from_the_start = sign.runner == "cargo"
            && self.output.contains("Finished")
            && self.output.matches("test result:").count() == self.output.matches("running ").count()
            && !self.output.contains("FAILED")
            && self.output.trim_end().ends_with(sign.line);
        // Hosts trim blank lines off both ends, which the filter had counted.
        let nothing_dropped = part.kept_lines.is_some_and(|kept| self.output.lines().count() + 4 < kept);
        !text::among(sign.runner, "cargo go maven dotnet")
            && part.role != Role::Opaque
            && !matches!(part.role, Role::Check { style: Style::Task, .. } if part.filtered)
            || (self.whole && (!part.filtered || nothing_dropped || from_the_start))
    }

    fn run(&self, part: &Part, kind: Kind, scope: Scope, outcome: Outcome, evidence: &str) -> Run {
        let counts =
            self.signs.iter().filter_map(|sign| if let Reading::Passed(count) = sign.reading { count } else { None });
        Run {
            kind,
            scope,
            command: part.command.clone(),
            outcome,
            evidence: Excerpt::new(evidence, 240),
            failing: Excerpt::new(&if outcome == Outcome::Failed { failing(self.output) } else { String::new() }, 800),
            passed: counts.reduce(u32::saturating_add).filter(|_| kind == Kind::Test),
            baseline: part.baseline || (part.away && matches!(outcome, Outcome::Failed | Outcome::NoTests)),
        }
    }
}

/// The last summary names the runner; an earlier line in another runner's form is some test's log.
fn summary<'a>(signs: &[&'a Sign<'a>]) -> Option<(Outcome, &'a Sign<'a>)> {
    let runner = signs
        .iter()
        .rfind(|sign| sign.reading != Reading::Trouble && sign.runner != "plain")
        .or_else(|| signs.iter().rfind(|sign| sign.reading != Reading::Trouble))?
        .runner;
    let own = || signs.iter().copied().filter(|sign| sign.runner == runner && sign.reading != Reading::Trouble);
    // pytest prints one summary, so an earlier one is from a test of a plugin.
    // Maven sums up again after it has rerun flaky tests.
    let only_last = runner == "pytest" || own().next_back().is_some_and(|sign| sign.line.contains("Flakes: "));
    let own: Vec<_> = own().skip(if only_last { own().count() - 1 } else { 0 }).collect();
    let failed = || own.iter().filter(|sign| sign.reading == Reading::Failed);
    let failed = failed()
        .rfind(|sign| sign.line.contains("passed"))
        .or_else(|| failed().next())
        .map(|sign| (Outcome::Failed, *sign));
    // One package with no tests does not empty a run in which another's passed.
    let is_pass = |sign: &&&Sign| matches!(sign.reading, Reading::Passed(_));
    let passed =
        || own.iter().rfind(is_pass).or_else(|| signs.iter().rfind(is_pass)).map(|sign| (Outcome::Passed, *sign));
    failed.or_else(passed).or_else(|| own.last().map(|sign| (Outcome::NoTests, *sign)))
}

fn failing(output: &str) -> String {
    let mut listed = false;
    let names_failure = |line: &&str| {
        // Cargo lists the names under a heading.
        listed = *line == "failures:" || (listed && !line.is_empty());
        let numbered = line.split_once(") ").is_some_and(|(number, _)| number.parse::<u8>().is_ok());
        listed
            || numbered
            || line.ends_with("FAILED")
            || text::opens_with(
                line,
                "FAIL|--- FAIL|ERROR:|not ok|(fail)|✕|×|✗|✖|●|rspec ./|Failed |[  FAILED|[ERROR]  ",
            )
    };
    output
        .lines()
        .map(str::trim)
        .filter(names_failure)
        .filter(|line| line.len() < 400)
        .take(12)
        .collect::<Vec<_>>()
        .join("\n")
}
