//! Each command of a line by itself, in a form in which two runs of one check can be told for the same.

use super::Call;
use crate::ledger::outcome::{Outcome, Part};
use crate::shell::parse::{Command, Form};
use crate::shell::{Invocation, Kind, Role, Scope};
use crate::step::Status;
use crate::text;
use serde::{Deserialize, Serialize};

/// These change what a runner prints or how soon it gives up, and never whether it passes. Any other flag may.
const IDLE_WORDS: &[&str] = &[
    "run", "--run", "--", "-q", "-qq", "--quiet", "--silent", "-v", "-vv", "--verbose", "-s", "--nocapture", "-x",
    "--no-header", "--no-color", "--no-fail-fast", "--no-fix", "--locked", "--frozen", "--no-sync", "--yes",
    "--offline", "-count=1", "-ra",
];
const IDLE_STARTS: &[&str] = &["--tb=", "--color=", "--reporter=", "--durations=", "PATH=", "NO_COLOR=", "CI="];
/// To name these to a test runner is to name nothing.
const ALL_TESTS: &[&str] = &["", "test", "tests", "spec", "discover"];

/// Fingerprints of a command, and of the same without the files that it is limited to.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub own: u64,
    whole: u64,
}

/// One command of a call, and what was seen of its end.
pub struct Sighting<'a> {
    pub signature: Signature,
    /// From the session's folder.
    pub folder: &'a str,
    pub outcome: Outcome,
    /// The line's exit code shows that it has passed.
    pub is_firm: bool,
    pub decides: bool,
    pub may_check: bool,
    /// It is no check, and may change files, if only ignored ones.
    pub works: bool,
    /// A later command of the line may have changed the files.
    pub may_be_outdated: bool,
}

impl Signature {
    /// `exported` are the variables that the line has set before it.
    pub(super) fn of(
        command: &Command,
        invocation: &Invocation,
        role: &Role,
        line: &str,
        exported: &[&str],
    ) -> Signature {
        let (kind, places) = match role {
            Role::Check { kind, scope: Scope::Places(places), .. } => (Some(*kind), places.split(' ').collect()),
            Role::Check { kind, .. } => (Some(*kind), Vec::new()),
            _ => (None, Vec::new()),
        };
        let is_task =
            |word: &str| word == invocation.args.subcommand() && !invocation.is(&["pytest", "unittest", "rspec"]);
        let is_idle = |word: &&str| {
            let is_all = ALL_TESTS.contains(&word.trim_matches(['.', '/'])) && *word != "./..." && !is_task(word);
            kind.is_some() && (IDLE_WORDS.contains(word) || *word == "." || (kind == Some(Kind::Test) && is_all))
                || text::starts_with_any(word, IDLE_STARTS)
        };
        let program = match &command.form {
            Form::Simple(_) if kind.is_some() => invocation.name(),
            // Two scripts in different folders may have one name.
            Form::Simple(words) => words.iter().nth_back(invocation.args.0.len()).map_or("", |word| word),
            Form::Condition | Form::Unread => line,
        };
        // What a wrapper is told may change where the command runs, and how.
        let wrappers =
            if let Form::Simple(words) = &command.form { &words[..words.len() - invocation.args.0.len()] } else { &[] };
        let told = wrappers
            .iter()
            .map(String::as_str)
            .filter(|word| (word.starts_with('-') && *word != "-m") || word.contains('='));
        let variables = exported.iter().copied().chain(command.assignments.iter().map(String::as_str));
        let words = variables.chain(told).chain([program]).chain(invocation.args.iter());
        let words: Vec<_> = words.filter(|word| !is_idle(word)).collect();
        let fingerprint = |words: &mut dyn Iterator<Item = &&str>| {
            text::fingerprint(&words.map(|word| format!("{} ", word.trim_start_matches("./"))).collect::<String>())
        };
        Signature {
            own: fingerprint(&mut words.iter()),
            whole: fingerprint(&mut words.iter().filter(|word| !places.contains(word))),
        }
    }
}

impl Sighting<'_> {
    /// Whether it runs all that `other` does, in the same way.
    pub fn takes_in(&self, other: &Sighting) -> bool {
        [other.signature.own, other.signature.whole].contains(&self.signature.own)
    }
}

impl Call {
    /// Those of its commands that can fail, unless they ran while the work was stashed.
    pub fn sightings(&self) -> impl Iterator<Item = Sighting<'_>> {
        let sighting = |(at, part): (usize, &'_ Part)| {
            let has_passed = part.decides && !part.looped && self.status == Some(Status::Exit(0));
            let is_its = |run: &&crate::ledger::Run| run.command == part.command && run.folder == part.folder;
            let outcome = match self.runs.iter().find(is_its).filter(|_| matches!(part.role, Role::Check { .. })) {
                Some(run) => run.outcome,
                None if has_passed => Outcome::Passed,
                None => Outcome::Unknown,
            };
            let may_write = |later: &Part| {
                !matches!(later.role, Role::Inert | Role::Check { .. } | Role::Commits) && !later.is_gate
            };
            (outcome, has_passed && outcome == Outcome::Passed, self.parts[at + 1..].iter().any(may_write))
        };
        self.parts.iter().enumerate().filter(|(_, part)| !part.baseline).map(move |(at, part)| {
            let (outcome, is_firm, may_be_outdated) = sighting((at, part));
            let (decides, may_check) = (part.decides, part.may_run_checks() || part.is_gate);
            Sighting {
                signature: part.signature,
                folder: part.folder.as_str(),
                outcome,
                is_firm,
                decides,
                may_check,
                works: part.works && !part.is_gate,
                may_be_outdated,
            }
        })
    }
}
