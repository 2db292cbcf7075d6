//! The parts of a brief that say what the agent did. They state nothing that is not known.

use super::layout::{Item, Rank, Standing};
use super::private::{LEFT_OUT, Privacy};
use crate::judge::reviewer::Material;
use crate::ledger::{Call, CallKind, Ledger, Outcome, Runner, Unseen, What};
use crate::project::Project;
use crate::shell::{Kind, Scope};
use crate::step::Status;
use crate::text;
use crate::workspace::author::Author;
use crate::workspace::{Change, Coverage, name};
use std::collections::BTreeSet;
use strum::VariantArray;

/// Steps from before this turn are shown only to make up so many.
const FEWEST_STEPS: usize = 16;
/// The bytes of a reviewed diff that a second look gets again without asking.
const LONGEST_REPEATED: usize = 2000;
const MOST_NAMES: usize = 12;

pub fn facts(material: &Material) -> Vec<Item> {
    let ledger = &material.case.ledger;
    let public = ledger.calls().filter(|(.., call)| !material.privacy.hides_call(call));
    let mut items: Vec<_> = public.flat_map(|(_, turn, call)| runs(call, turn == ledger.turn)).collect();
    let summary =
        [about_runs(ledger, &material.privacy), about_workspace(material), material.case.rules.passed_through.clone()]
            .concat();
    items.push(Item::new("in sum:", &summary.join("\n")));
    items
}

fn runs(call: &Call, is_recent: bool) -> impl Iterator<Item = Item> {
    call.runs.iter().map(move |run| {
        let outcome = match run.outcome {
            Outcome::Passed => "passed",
            Outcome::Failed => "FAILED",
            Outcome::NoTests => "found no tests",
            Outcome::Unknown => "outcome unknown",
        };
        let part = if run.scope == Scope::Whole { "" } else { " (a part)" };
        let baseline = if run.baseline { ", without the work" } else { "" };
        let when = if is_recent { "" } else { ", in an earlier turn" };
        let body = format!("{}\n{}\n{}", run.command, run.evidence, text::ends(run.failing.as_str(), 300));
        let label = format!("{}{part}{baseline}{}{when}: {outcome}", run.kind, by(call));
        Item::new(&label, &body).with(Standing::Seen).in_background_unless(is_recent)
    })
}

fn about_runs(ledger: &Ledger, privacy: &Privacy) -> Vec<String> {
    let last_run = ledger.calls().rfind(|(.., call)| call.runs.iter().any(|run| !run.baseline)).map(|(at, ..)| at);
    let since = || ledger.calls().filter(|(at, ..)| Some(*at) > last_run).map(|(.., call)| call);
    let edited: BTreeSet<_> = since()
        .flat_map(|call| &call.edits)
        .filter(|edit| edit.is_code && !edit.path.is_empty())
        .map(|edit| &edit.path)
        .collect();
    let unread: Vec<_> = since()
        .filter(|call| call.unseen > Unseen::Nothing)
        .map(|call| {
            if privacy.hides_call(call) {
                LEFT_OUT.into()
            } else {
                format!("`{}`", text::label(call.title.as_str(), 60))
            }
        })
        .collect();
    let mut lines = vec![match (last_run, edited.is_empty()) {
        (None, _) if ledger.has_gaps || !unread.is_empty() => {
            "It is unknown whether a test, build, lint or type check ran.".to_owned()
        }
        (None, _) => "No test, build, lint or type check ran in this session.".to_owned(),
        (Some(_), false) => format!("Edited after the last run: {}", names(edited)),
        (Some(_), true) if since().any(|call| call.writes_widely) => {
            "A command after the last run may have changed code.".to_owned()
        }
        (Some(_), true) => "No code was edited after the last run.".to_owned(),
    }];
    lines.extend(not_rerun(ledger));
    lines.extend(
        (!unread.is_empty()).then(|| format!("Calls that may have run checks unseen: {}", names(unread.iter().rev()))),
    );
    lines.extend(ledger.has_gaps.then(|| "Some steps are not on record, so runs may be missing here.".to_owned()));
    lines
}

/// The kinds of check that the session has used, and not since its last edit of code.
fn not_rerun(ledger: &Ledger) -> Option<String> {
    let last_edit = ledger.calls().rfind(|(.., call)| call.edits_code())?.0;
    let last_run = |kind: &Kind| {
        ledger.calls().rfind(|(.., call)| call.runs.iter().any(|run| run.kind == *kind)).map(|(at, ..)| at)
    };
    let stale: Vec<_> = Kind::VARIANTS.iter().filter(|kind| last_run(kind).is_some_and(|at| at < last_edit)).collect();
    (!stale.is_empty()).then(|| format!("Not seen to run since the last edit of code: {}", names(stale)))
}

fn about_workspace(material: &Material) -> Vec<String> {
    let work = &material.work;
    let planning = material
        .case
        .ledger
        .is_planning
        .then(|| "The agent is in plan mode: it cannot edit, and a proposal is its whole job.".to_owned());
    let dropped = (!work.dropped_commits.is_empty())
        .then(|| format!("A reset by the agent took these commits off the branch: {}", names(&work.dropped_commits)));
    let others = (!work.by_others.is_empty()).then(|| {
        format!(
            "Others, or a pull or a checkout, changed {}. The diff leaves that out.",
            text::count(work.by_others.len(), "file")
        )
    });
    let private = (!material.privacy.touched().is_empty()).then(|| {
        "The agent also worked in a folder that no model may see. That work is left out, and is no omission.".to_owned()
    });
    let Project { folder, root, .. } = &material.case.project;
    let subfolder = (folder != root).then(|| {
        let folder = name::of(folder, root);
        format!(
            "The steps' paths start in {folder}, where the session began. The diff's and your own start at the root."
        )
    });
    [planning, subfolder, dropped, others, private].into_iter().flatten().chain(work.damage.iter().cloned()).collect()
}

fn names(all: impl IntoIterator<Item = impl ToString>) -> String {
    let all: Vec<_> = all.into_iter().map(|name| name.to_string()).collect();
    text::some_of(&all, MOST_NAMES)
}

/// For a second look, the files of a long diff that has been reviewed are only named.
pub fn diff(material: &Material, can_fetch: bool) -> Vec<Item> {
    let work = &material.work;
    let is_long = work.changes.iter().map(|change| change.diff.len()).sum::<usize>() > LONGEST_REPEATED;
    let is_named = |of: &Change| material.is_second_look && can_fetch && is_long && work.watches(of);
    let item = |of: &Change| if is_named(of) { change(of).ranked(Rank::Named) } else { change(of) };
    work.changes.iter().map(item).chain(limit_of_diff(material)).collect()
}

/// What the diff cannot show, or that there is none.
pub fn limit_of_diff(Material { work, privacy, .. }: &Material) -> Option<Item> {
    let limit = match (work.coverage, work.changes.is_empty() && privacy.touched().is_empty()) {
        (Coverage::Whole, true) => Some("The agent has changed no file that is not ignored."),
        (Coverage::Whole, false) => None,
        (Coverage::Uncommitted, _) => Some(
            "There is no snapshot from before the work. What the agent's commands changed and committed is unknown.",
        ),
        (Coverage::RecordedEdits, _) => {
            Some("Only edits that calls recorded can be shown. What commands changed is unknown.")
        }
    };
    limit.map(|limit| Item::new("in sum:", limit))
}

pub fn since_block(changes: &[Change]) -> Vec<Item> {
    let none = "The agent has changed no file that is not ignored since it was sent back.";
    let changes = Vec::from_iter(changes.iter().map(|later| change(later).with(Standing::Seen)));
    if changes.is_empty() { vec![Item::new("in sum:", none).with(Standing::Hearsay)] } else { changes }
}

pub fn change(change: &Change) -> Item {
    change_under("", change, !change.is_recent)
}

/// `heading` stands before the file's name.
pub fn change_under(heading: &str, change: &Change, is_earlier: bool) -> Item {
    let is_agents = change.author == Author::Agent;
    let remarks = [
        (!is_agents, "; author unknown"),
        (change.is_shared, "; others' edits to it left out"),
        (is_earlier, "; earlier turn"),
    ];
    let remarks: String = remarks.iter().filter(|(holds, _)| *holds).map(|(_, words)| *words).collect();
    let standing = if is_agents { Standing::AgentsDiff } else { Standing::Unexplained };
    Item::new(&format!("{heading}{} ({}{remarks}):", change.path, change.note), &change.diff)
        .with(standing)
        .in_background_unless(is_agents && !is_earlier)
}

pub fn steps(material: &Material, has_closing: bool) -> Vec<Item> {
    let (ledger, privacy) = (&material.case.ledger, &material.privacy);
    let judged = ledger.entries.iter().filter(|entry| entry.turn >= material.case.first_turn()).count();
    let sent_back =
        ledger.entries.iter().position(|entry| entry.turn == ledger.turn && matches!(entry.what, What::Feedback));
    let older = sent_back.filter(|_| material.is_second_look);
    let older = older.unwrap_or(ledger.entries.len().saturating_sub(judged.max(FEWEST_STEPS)));
    let mut entries: Vec<_> = ledger.entries.iter().skip(older).map(|entry| &entry.what).collect();
    if has_closing && matches!(entries.last(), Some(What::Said(_))) {
        entries.pop();
    }
    let item = |what: &What| match what {
        What::Request(number) => Item::new(&format!("(request {number})"), ""),
        What::Feedback => Item::new("(a hook sent the agent back)", ""),
        What::Said(text) => Item::new("agent:", &privacy.agents_words(text.as_str())),
        What::Call(call) if privacy.hides_call(call) => Item::new(LEFT_OUT, ""),
        What::Call(call) => step(call, privacy),
    };
    entries.into_iter().map(item).collect()
}

fn step(call: &Call, privacy: &Privacy) -> Item {
    let ending = match &call.status {
        Some(Status::Exit(0)) => String::new(),
        Some(Status::Exit(code)) => format!(", exit {code}"),
        Some(Status::Failed) => ", failed".into(),
        Some(Status::Refused) => ", refused".into(),
        Some(Status::Running(_)) => ", still running".into(),
        Some(Status::Unknown) | None => ", end unknown".into(),
    };
    // Files can be opened, and the diff shows the edits.
    let is_plain = matches!(call.kind, CallKind::Read | CallKind::Edit) && ending.is_empty();
    let output = match call.output.as_str().trim() {
        _ if is_plain => "",
        output if !output.is_empty() && privacy.hides_outputs() => "(output left out, for privacy)",
        output => output,
    };
    let (label, prompt) = if call.is_shell() { ("shell", "$ ") } else { ("tool", "") };
    Item::new(&format!("{label}{}{ending}:", by(call)), &format!("{prompt}{}\n{output}", call.title))
        .with(Standing::Seen)
}

fn by(call: &Call) -> &'static str {
    match call.runner {
        Runner::Agent => "",
        Runner::Subagent => ", by a subagent",
        Runner::User => ", by the user",
        Runner::Sandbox => ", in a sandbox",
    }
}
