//! The rules on `stop`, and those on the text that is written, held against what the agent has changed in this turn.

use super::lines::{self, Diffs, has_run_git};
use super::{Case, Means, Subject};
use crate::finding::{Category, Finding, Severity};
use crate::memory::rules::{Hit, LiveContext};
use crate::memory::{Stored, standing};
use crate::rule::lines::{BadLine, LinePrint};
use crate::rule::{On, RuleContext, Sanction};
use crate::session::{Refusal, Source, Status, Tracked};
use crate::shell::Imports;
use crate::step::FileEdit;
use crate::workspace::{Change, Work, author::Author, snapshot::Snapshots};
use crate::{clock, redact, text};
use std::cell::LazyCell;
use std::path::Path;

/// How many lines a finding names.
const MOST_NAMED: usize = 5;

/// What the rules make of the work.
#[derive(Default)]
pub struct Breaches {
    pub findings: Vec<Tracked>,
    pub refusals: Vec<Refusal>,
    /// See [`super::Judgement::excused`].
    pub excused: Vec<(u64, LinePrint)>,
}

/// `None` if there is no work to hold the rules against.
pub fn breaches(case: &Case, means: &mut dyn Means) -> Option<Breaches> {
    let is_branch = case.subject == Subject::Branch;
    let may_have_written = case.subject == Subject::Turn && case.ledger.may_have_written_this_turn();
    let root = (is_branch || may_have_written).then(|| case.workspace())??;
    let mut hits = means.rulebook(case).for_stop().inspect_err(|error| tracing::warn!("no rules: {error:#}")).ok()?;
    // A branch has no record of what ran.
    hits.retain(|hit| !is_branch || hit.rule.unless.ran.is_empty());
    let mut breaches = Breaches::default();
    if hits.is_empty() {
        return Some(breaches);
    }
    // The rules have been held against every earlier stop, and may have been lifted for it.
    let snapshots = means.snapshots_of_turn(case).filter(|all| all.marks.len() > 1).map(std::sync::Arc::new);
    let means = &*means;
    let work = LazyCell::new(|| means.work(case, snapshots.clone()));
    let is_agents_and_new = |change: &&Change| change.author == Author::Agent && (change.is_recent || is_branch);
    let edits = LazyCell::new(|| Vec::from_iter(work.changes.iter().filter(is_agents_and_new).map(as_edit)));
    let read_ledger = || Some(case.ledger.clone());
    let mut context = LiveContext::new(&case.project, &root, &read_ledger);
    if hits.iter().any(|hit| !hit.rule.unless.changed.is_empty()) {
        let changed = work.changes.iter().map(|change| &change.path).chain(&work.by_others);
        context = context.with_changed(changed.map(String::as_str));
    }
    let (of_stop, of_lines): (Vec<_>, Vec<_>) = hits.iter().partition(|hit| hit.rule.on == On::Stop);
    for hit in of_stop.into_iter().filter(|hit| !case.rules.is_lifted(hit.key())) {
        if let Some(edit) = hit.rule.with_twins(&hit.correction.text).holds_stop(&edits, &context) {
            let demand =
                format!("{}. Its rule {}, and you changed {}.", keep_to(hit), hit.rule, text::label(&edit.path, 200));
            breaches.add(case, hit, tracked(hit, demand, &hit.correction.text), Vec::new());
        }
    }
    let diffs = LazyCell::new(|| match &snapshots {
        Some(snapshots) => Diffs::of_turn(case, means.home(), snapshots, &root, Author::Agent),
        // A recorded edit has been held to the rules as a call, and does not show what its file held before.
        None => {
            let compared = work.changes.iter().filter(is_agents_and_new).filter(|change| !change.is_recorded());
            Diffs::of_edits(case, means.home(), &Vec::from_iter(compared.map(as_edit)), &root)
        }
    });
    let doubtful = LazyCell::new(|| doubtful_diffs(case, means, snapshots.as_deref(), &root, &|| &*work));
    for hit in of_lines.into_iter().filter(|hit| !hit.rule.is_excused(&context)) {
        let lines::Weighed { bad, excused } = diffs.against(hit, &context);
        breaches.excused.extend(excused.into_iter().map(|line| (hit.key(), line)));
        let unproved = || doubtful.iter().flat_map(|diffs| diffs.against(hit, &context).bad).collect();
        let (bad, is_agents) = if bad.is_empty() { (unproved(), false) } else { (bad, true) };
        if !bad.is_empty() {
            breaches.add(
                case,
                hit,
                of_bad_lines(hit, &bad, is_agents, &context),
                bad.iter().map(|line| line.print).collect(),
            );
        }
    }
    Some(breaches)
}

/// The lines that may be the agent's, though its own git commands have hidden that: those that came back with a stash
/// or a squash, and those of its commits on a branch that it has left.
fn doubtful_diffs<'a, 'w>(
    case: &'a Case,
    means: &dyn Means,
    snapshots: Option<&'a Snapshots>,
    root: &Path,
    work: &dyn Fn() -> &'w Work,
) -> Vec<Diffs<'a>> {
    let Some(snapshots) = snapshots else { return Vec::new() };
    let ledger = &case.ledger;
    let mut commands = ledger.activity.stretches.iter().filter(|command| command.when.turn == ledger.turn);
    let blurred = commands
        .any(|command| command.imports > Imports::Nothing)
        .then(|| Diffs::of_turn(case, means.home(), snapshots, root, Author::Unknown));
    let elsewhere = (has_run_git(case, &["commit"]) && has_run_git(case, &["checkout", "switch"])).then(|| {
        let edits: Vec<_> = work().changes.iter().filter(|change| change.is_elsewhere()).map(as_edit).collect();
        Diffs::of_edits(case, means.home(), &edits, root)
    });
    blurred.into_iter().chain(elsewhere).collect()
}

impl Breaches {
    /// A `deny` sends the agent back once for the same breach. If it stops again, the user is told what it has left.
    fn add(&mut self, case: &Case, hit: &Hit, mut finding: Tracked, lines: Vec<LinePrint>) {
        let was_told = case.rules.refusal_of(hit.key(), 0).is_some_and(|earlier| earlier.lines == lines);
        let is_block = finding.is_block();
        if was_told && is_block && hit.rule.action == Sanction::Deny {
            finding.status = Status::Declined;
        }
        self.findings.extend((!was_told || is_block).then_some(finding));
        self.refusals.push(Refusal { lines, ..hit.refusal() });
    }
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

fn of_bad_lines(hit: &Hit, bad: &[BadLine], is_agents: bool, context: &LiveContext) -> Tracked {
    let place = |line: &BadLine| {
        text::label(line.path, 120) + &if is_agents { format!(":{}", line.number) } else { String::new() }
    };
    let mut places: Vec<_> = bad.iter().map(place).collect();
    places.dedup();
    let places = text::some_of(&places, MOST_NAMED);
    let charge = match is_agents {
        true => format!("your work adds that at {places}"),
        false => format!("your git commands have brought or committed that in {places}. If you wrote it, take it out"),
    };
    let demand = format!(
        "{}: \"{}\". Its rule {}, and {charge}.",
        keep_to(hit),
        text::label(&hit.correction.text, 200),
        hit.rule
    );
    let mut tracked = tracked(hit, demand, text::head(&redact::excerpt(bad[0].text.trim(), 4000), 200));
    tracked.finding.file = Some(redact::redact(bad[0].path));
    if is_agents {
        Tracked { file: Some(context.resolve(&[], bad[0].path)), ..tracked }
    } else {
        Tracked { finding: tracked.finding.as_nudge(), ..tracked }
    }
}

fn keep_to(Hit { correction, .. }: &Hit) -> String {
    let date = if correction.at == 0 { String::new() } else { format!(" of {}", clock::date(correction.at)) };
    format!("Keep to {}{date}", correction.name())
}

fn tracked(hit: &Hit, demand: String, quote: &str) -> Tracked {
    let severity = if hit.rule.refuses() { Severity::Block } else { Severity::Nudge };
    Tracked::new(Finding::new(Category::MissedRequirement, severity, demand, quote).cleaned(), Source::Rule(hit.key()))
}
