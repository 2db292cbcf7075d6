//! The rules on `stop`, held against the files that the agent has changed in this turn.

use super::Sources;
use crate::finding::{Category, Finding, Severity};
use crate::ledger::Ledger;
use crate::memory::rules::{Hit, LiveContext};
use crate::memory::{Stored, standing};
use crate::prose::asking;
use crate::rule::Sanction;
use crate::session::{Refusal, Rules};
use crate::step::FileEdit;
use crate::workspace::{Change, Work, author::Author, instructions, snapshot::Snapshots};
use crate::{clock, text};

/// A rule that the work breaks.
#[derive(Clone)]
pub struct Breach {
    pub finding: Finding,
    pub refusal: Refusal,
}

pub fn breaches(sources: &Sources, ledger: &Ledger, past: &Rules, look: &dyn Fn() -> Option<Snapshots>) -> Vec<Breach> {
    let mut hits =
        sources.rulebook().for_stop().inspect_err(|error| tracing::warn!("no rules: {error:#}")).unwrap_or_default();
    hits.retain(|hit| {
        !past.is_lifted(hit.key()) && (hit.rule.action == Sanction::Forbid || past.refusal_of(hit.key(), 0).is_none())
    });
    let Some(root) = sources.workspace(ledger).filter(|_| !hits.is_empty()) else { return Vec::new() };
    let work = sources.work(ledger, look());
    let is_agents_and_new =
        |change: &&Change| change.author == Author::Agent && (change.is_recent || sources.is_branch);
    let edits: Vec<_> = work.changes.iter().filter(is_agents_and_new).map(as_edit).collect();
    let read_ledger = || Some(ledger.clone());
    let changed =
        work.changes.iter().map(|change| change.path.as_str()).chain(work.by_others.iter().map(String::as_str));
    let context = LiveContext::new(sources.project, &root, &read_ledger).with_changed(changed);
    // A branch has no record of what ran.
    let can_be_judged = |hit: &&Hit| !sources.is_branch || hit.rule.unless.ran.is_empty();
    hits.iter()
        .filter(can_be_judged)
        .filter_map(|hit| Some(breach(hit, &hit.rule.holds_stop(&edits, &context)?.path)))
        .collect()
}

/// Whether a standing correction speaks of git, or an instruction file lays something down for it.
pub fn bear_on_git(sources: &Sources, ledger: &Ledger) -> bool {
    let stored = Stored::read(sources.home, sources.settings, sources.project).ok().flatten();
    let corrections = standing::all(stored.as_ref(), sources.settings).unwrap_or_default();
    let files = || match sources.project.folder.is_dir() {
        true => instructions::in_force(sources.host, sources.project, ledger, &Work::default()),
        false => instructions::recorded(ledger),
    };
    corrections.iter().any(|correction| {
        asking::speaks_of_git(&format!("{} {}", correction.text, correction.gloss.as_deref().unwrap_or_default()))
    }) || files().iter().any(|file| file.text.lines().any(asking::rules_on_git))
}

fn as_edit(change: &Change) -> FileEdit {
    let side =
        |mark: char| change.diff.lines().filter_map(|line| line.strip_prefix(mark)).collect::<Vec<_>>().join("\n");
    FileEdit { path: change.path.clone(), old: side('-'), new: side('+'), ..FileEdit::default() }
}

fn breach(hit: &Hit, file: &str) -> Breach {
    let Hit { correction, rule } = hit;
    let severity = if rule.refuses() { Severity::Block } else { Severity::Nudge };
    let date = if correction.at == 0 { String::new() } else { format!(" of {}", clock::date(correction.at)) };
    let demand =
        format!("Keep to {}{date}. Its rule {rule}, and you changed {}.", correction.name(), text::label(file, 200));
    Breach {
        finding: Finding::new(Category::MissedRequirement, severity, demand, &correction.text).cleaned(),
        refusal: Refusal { correction: correction.id, rule: hit.key(), call: 0, attempt: 0 },
    }
}
