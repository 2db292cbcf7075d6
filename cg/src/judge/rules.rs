//! The rules on `stop`, held against the files that the agent has changed in this turn.

use super::{Case, Means, Subject};
use crate::finding::{Category, Finding, Severity};
use crate::memory::rules::{Hit, LiveContext};
use crate::memory::{Stored, standing};
use crate::rule::Sanction;
use crate::session::{Refusal, Source, Tracked};
use crate::step::FileEdit;
use crate::workspace::{Change, Work, author::Author};
use crate::{clock, text};

/// A rule that the work breaks.
pub struct Breach {
    /// `None` if the rule has had its say in this turn.
    pub finding: Option<Tracked>,
    pub refusal: Refusal,
}

/// The rules that the work breaks. `None` if there is no work to hold the rules against.
pub fn breaches(case: &Case, means: &mut dyn Means) -> Option<Vec<Breach>> {
    let is_branch = case.subject == Subject::Branch;
    let may_have_written = case.subject == Subject::Turn && case.ledger.may_have_written_this_turn();
    let root = (is_branch || may_have_written).then(|| case.workspace())??;
    let mut hits = means.rulebook(case).for_stop().inspect_err(|error| tracing::warn!("no rules: {error:#}")).ok()?;
    // A branch has no record of what ran.
    hits.retain(|hit| !case.rules.is_lifted(hit.key()) && (!is_branch || hit.rule.unless.ran.is_empty()));
    if hits.is_empty() {
        return Some(Vec::new());
    }
    // The rules have been held against every earlier stop, and may have been lifted for it.
    let snapshots = means.snapshots_of_turn(case).map(std::sync::Arc::new);
    let work = means.work(case, snapshots);
    let is_agents_and_new = |change: &&Change| change.author == Author::Agent && (change.is_recent || is_branch);
    let edits: Vec<_> = work.changes.iter().filter(is_agents_and_new).map(as_edit).collect();
    let read_ledger = || Some(case.ledger.clone());
    let changed =
        work.changes.iter().map(|change| change.path.as_str()).chain(work.by_others.iter().map(String::as_str));
    let context = LiveContext::new(&case.project, &root, &read_ledger).with_changed(changed);
    Some(hits.iter().filter_map(|hit| Some(breach(case, hit, &hit.rule.holds_stop(&edits, &context)?.path))).collect())
}

/// Whether a standing correction or an instruction file names a git command of this turn, as "commit" or "push".
pub fn bear_on_git(case: &Case, means: &dyn Means) -> bool {
    let stored = Stored::read(means.home(), means.settings(), &case.project).ok().flatten();
    let corrections = standing::all(stored.as_ref(), means.settings()).unwrap_or_default();
    let files = super::reviewer::instructions(case, &Work::default()).into_iter().map(|file| file.text);
    let rules =
        corrections.iter().map(|correction| correction.searchable()).chain(files).collect::<String>().to_lowercase();
    let mut commands = case.ledger.calls_this_turn().flat_map(|call| call.title.as_str().split("git ").skip(1));
    commands.any(|command| command.split(' ').next().is_some_and(|name| name.len() > 3 && rules.contains(name)))
}

fn as_edit(change: &Change) -> FileEdit {
    let side =
        |mark: char| change.diff.lines().filter_map(|line| line.strip_prefix(mark)).collect::<Vec<_>>().join("\n");
    FileEdit { old: side('-'), new: side('+'), ..FileEdit::at(&change.path) }
}

fn breach(case: &Case, hit: &Hit, file: &str) -> Breach {
    let Hit { correction, rule } = hit;
    let severity = if rule.refuses() { Severity::Block } else { Severity::Nudge };
    let date = if correction.at == 0 { String::new() } else { format!(" of {}", clock::date(correction.at)) };
    let demand =
        format!("Keep to {}{date}. Its rule {rule}, and you changed {}.", correction.name(), text::label(file, 200));
    let finding = Finding::new(Category::MissedRequirement, severity, demand, &correction.text).cleaned();
    let is_due = rule.action == Sanction::Forbid || case.rules.refusal_of(hit.key(), 0).is_none();
    Breach {
        finding: is_due.then(|| Tracked::new(finding, Source::Rule(hit.key()))),
        refusal: Refusal { correction: correction.id, rule: hit.key(), call: 0, attempt: 0 },
    }
}
