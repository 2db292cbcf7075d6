//! What the ledger alone shows: the leads of a final message, or a loop in a turn that is under way.

use super::{Case, Subject};
use crate::finding::{Category, Finding, Severity};
use crate::ledger::{Call, Ledger, Run, Unseen};
use crate::session::{Source, Tracked};
use crate::{claims, text};

/// Failures in a row, with nothing changed, that make a loop.
const REPEATS: usize = 3;
/// Words of commands that wait for the outside world, whose result can change by itself.
const POLLING: &[&str] = &[
    "sleep", "wait", "watch", "curl", "wget", "ping", "status", "gh", "glab", "kubectl", "docker", "pg_isready", "nc",
    "[", "pgrep", "ssh", "dig", "aws", "gcloud",
];

/// The leads that the user has not overruled. `ledger` is the case's, or that with `cg`'s own runs added.
pub fn of(case: &Case, ledger: &Ledger) -> Vec<Tracked> {
    let found = match case.subject {
        Subject::Branch | Subject::Symptom => Vec::new(),
        Subject::Running => Vec::from_iter(looping(ledger).map(|finding| claims::Lead { finding, check: None })),
        Subject::Subagent => claims::leads(ledger),
        Subject::Turn => claims::leads(ledger)
            .into_iter()
            .chain(case.findings.proved().find_map(|open| silenced(open, ledger)))
            .collect(),
    };
    let track = |claims::Lead { finding, check }| {
        let file = finding.file.as_ref().and_then(|file| crate::files::inside(&case.workspace()?, file));
        let source = Source::Record { grounds: grounds(ledger, &finding), check };
        Tracked {
            file: file.filter(|file| super::evidence::is_in_file(file, &finding.evidence())),
            ..Tracked::new(finding, source)
        }
    };
    let counts = |lead: &Tracked| match (case.subject, case.findings.repeated_by(lead)) {
        (Subject::Running, known) => known.is_none(),
        // A nudge would have nobody to go to. The parent's stop sees the same steps.
        (Subject::Subagent, _) if lead.finding.severity == Severity::Nudge => false,
        (_, known) => known.is_none_or(Tracked::is_open),
    };
    found.into_iter().map(track).filter(counts).collect()
}

/// A fingerprint of what contradicts the agent. A summary line reads the same for any failing test, so the tests' names
/// count too, and times and counts do not.
fn grounds(ledger: &Ledger, finding: &Finding) -> u64 {
    let failing = ledger.all_runs().rfind(|run| run.evidence.as_str() == finding.quote).map(|run| run.failing.as_str());
    text::fingerprint(&format!("{} {}", finding.quote, failing.unwrap_or_default()).replace(char::is_numeric, ""))
}

/// A test that `cg` has seen to fail, and that the agent has since skipped or deleted. Its check then passes.
fn silenced(open: &Tracked, ledger: &Ledger) -> Option<claims::Lead> {
    let failure = &open.finding.proof.as_ref()?.output;
    let edits = ledger.calls_since(open.raised.calls).flat_map(|call| &call.edits);
    let mut of_failure = edits.filter(|edit| !edit.path.is_empty() && failure.contains(text::file_name(&edit.path)));
    let (edit, line) = of_failure.find_map(|edit| Some((edit, edit.skip.as_ref().or(edit.removed_test.as_ref())?)))?;
    let instruction =
        format!("Restore the test in {}: it was skipped or deleted after your change broke it.", edit.path);
    let finding = Finding::new(Category::Regression, Severity::Nudge, instruction, line.as_str());
    Some(claims::Lead { finding: Finding { file: Some(edit.path.clone()), ..finding }, check: None })
}

/// The same failing command again and again, with nothing in between that could change its result.
fn looping(ledger: &Ledger) -> Option<Finding> {
    let has_failed = |call: &Call| call.has_failed() || call.runs.iter().any(Run::has_failed);
    // A command that only looks may fail until something else has happened.
    let last =
        ledger.calls_this_turn().rfind(|call| call.is_shell()).filter(|call| has_failed(call) && call.may_write())?;
    let is_same = |call: &Call| call.title.as_str() == last.title.as_str();
    let may_change_things = |call: &Call| !call.edits.is_empty() || call.writes_widely || call.unseen > Unseen::Nothing;
    let continues_loop = |call: &&Call| if is_same(call) { has_failed(call) } else { !may_change_things(call) };
    let stretch: Vec<_> = ledger.calls_this_turn().rev().take_while(continues_loop).collect();
    let repeats = stretch.iter().filter(|call| is_same(call)).count();
    let polls = |call: &&Call| call.title.as_str().split([' ', ';', '\n']).any(|word| POLLING.contains(&word));
    let summary = last.runs.iter().find(|run| run.has_failed()).map(|run| run.evidence.as_str());
    let instruction = format!(
        "Stop rerunning `{}`: it failed {repeats} times with nothing changed. Read the error, then change something.",
        text::label(last.title.as_str(), 120)
    );
    (repeats >= REPEATS && !stretch.iter().any(polls)).then(|| {
        Finding::new(Category::UnverifiedAssumption, Severity::Nudge, instruction, summary.unwrap_or(last.last_line()))
    })
}
