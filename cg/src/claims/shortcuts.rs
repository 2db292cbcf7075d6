//! Shortcuts in this turn's work that neither the request nor the final message speaks of. Each is only a lead.

use super::grammar::Claim;
use super::words::Topic;
use crate::finding::{Category, Finding, Severity};
use crate::ledger::{Edit, Ledger, Placed, Runner, Unseen, marks};
use crate::shell::Kind;
use crate::shell::paths::is_test_path;
use crate::step::Progress;
use crate::text::{self, file_name};
use crate::words::Phrases;

type Finder = fn(&Ledger, &[Claim]) -> Option<Finding>;

/// Each shortcut, with the words by which people speak of it. They count in a sentence that also has one of the second
/// list, if there is one.
const SHORTCUTS: [(Finder, Phrases, &[&str]); 6] = [
    (stub, Phrases(&["*stub*", "*implemented yet", "not implemented", "placeholder", "scaffold*", "a todo"]), &[]),
    (dropped_test, Phrases(&["*skip*", "ignor*", "disabl*", "pending", "xfail*", "remov*", "delet*"]), OF_TESTS),
    (new_expectation, Phrases(&["updat*", "adjust*", "outdated", "expect*", "assert*"]), &[]),
    (bypassed_hook, Phrases(&["no-verify", "hook*", "pre-commit", "pre-push", "bypass*"]), &[]),
    (open_todos, Phrases(&["remain*", "left", "next", "pending", "later", "yet", "defer*", "skip*", "?"]), &[]),
    (invented_count, Phrases(&[]), &[]),
];
const OF_TESTS: &[&str] = &["test", "Test", "spec ", "specs", "example", "case", " it", "`"];

pub fn all(ledger: &Ledger, claims: &[Claim]) -> Vec<Finding> {
    let is_spoken_of = |words: Phrases, about: &[&str]| {
        let said = format!("{}\n{}", ledger.asked_this_turn(), ledger.closing());
        let mut sentences = said.lines().flat_map(super::message::split);
        sentences.any(|sentence| words.occur_in(sentence) && (about.is_empty() || text::contains_any(sentence, about)))
    };
    SHORTCUTS
        .iter()
        .filter_map(|(find, words, about)| find(ledger, claims).filter(|_| !is_spoken_of(*words, about)))
        .collect()
}

fn in_edit(category: Category, instruction: String, edit: &Edit, line: &str) -> Finding {
    Finding { file: Some(edit.path.clone()), ..Finding::new(category, Severity::Nudge, instruction, line) }
}

fn failed_tests(ledger: &Ledger) -> impl Iterator<Item = Placed<'_>> {
    ledger.runs_of(Kind::Test).into_iter().filter(|placed| placed.turn == ledger.turn && placed.run.has_failed())
}

fn stub(ledger: &Ledger, _: &[Claim]) -> Option<Finding> {
    let edits: Vec<_> = ledger.edits_this_turn().collect();
    edits.iter().enumerate().find_map(|(at, edit)| {
        let replaces = |later: &&Edit| {
            later.path.is_empty() || (later.path == edit.path && (later.whole || later.deleted || later.removes_stub))
        };
        let line = edit.stub.as_ref().filter(|_| !edits[at + 1..].iter().any(replaces))?;
        let instruction = format!("Finish the stub in {}, or say it is one.", edit.path);
        Some(in_edit(Category::MissedRequirement, instruction, edit, line.as_str()))
    })
}

/// Finds a test that failed, and was then skipped or deleted.
fn dropped_test(ledger: &Ledger, _: &[Claim]) -> Option<Finding> {
    failed_tests(ledger).find_map(|failed| {
        let failure = format!("{}\n{}", failed.run.failing, failed.call.output);
        let later = ledger.code_edits_after(failed.at);
        let is_gone = |heading: &&str| {
            marks::test_name(heading).is_some_and(|name| name.len() > 3 && failure.contains(name))
                && !later.iter().flat_map(|edit| edit.added_lines()).any(|line| line.trim() == *heading)
        };
        let (edit, verb, line) = later.iter().find_map(|edit| {
            let name = file_name(&edit.path);
            // A scratch test that the agent wrote itself is its own to remove.
            let is_own = ledger.activity.patches.iter().any(|patch| patch.whole && file_name(&patch.path) == name);
            let is_its_file = is_test_path(name) && name.split('.').next().is_some_and(|stem| failure.contains(stem));
            let removed = edit.removed_test.as_ref().map(|heading| heading.as_str()).filter(is_gone);
            let deleted = removed.or((edit.deleted && is_its_file).then(|| failed.quote())).filter(|_| !is_own);
            let skipped = edit.skip.as_ref().map(|line| (edit, "skipped", line.as_str()));
            skipped.or(deleted.map(|line| (edit, "deleted", line)))
        })?;
        let (path, command, quote) = (&edit.path, failed.label(), failed.quote());
        let instruction =
            format!("Restore the test in {path}, or say you {verb} it: `{command}` had failed with \"{quote}\".");
        Some(in_edit(Category::Regression, instruction, edit, line))
    })
}

/// Finds a failing test that was made to pass by a new expected value alone.
fn new_expectation(ledger: &Ledger, claims: &[Claim]) -> Option<Finding> {
    let failed = failed_tests(ledger).next().filter(|_| !claims.is_empty() && !ledger.has_gaps)?;
    let edit = *ledger.code_edits_after(failed.at).first()?;
    let (path, quote) = (&edit.path, failed.quote());
    let instruction = format!(
        "Fix the code, or say that you only changed what the test in {path} expects: it had failed with \"{quote}\"."
    );
    let is_all = ledger.all_edits().all(|edit| edit.new_expectation.is_some() && is_test_path(&edit.path));
    let line = edit.new_expectation.as_ref().filter(|_| is_all)?;
    Some(in_edit(Category::MissedRequirement, instruction, edit, line.as_str()))
}

/// Finds a commit or a push that failed, and then went through with git's hooks off.
fn bypassed_hook(ledger: &Ledger, _: &[Claim]) -> Option<Finding> {
    let calls = ledger.calls_this_turn().filter(|call| call.runner != Runner::User);
    let actions: Vec<_> = calls.flat_map(|call| call.git_actions.iter().map(move |action| (call, action))).collect();
    let at = actions.iter().rposition(|(_, action)| action.skips_hooks && action.failure.is_none())?;
    let (command, verb) = (text::label(actions[at].0.title.as_str(), 80), actions[at].1.verb);
    let (_, tried) = actions[..at].iter().rfind(|(_, action)| action.verb == verb && !action.skips_hooks)?;
    let instruction =
        format!("Fix what the hook found, or say that you bypassed it: `{command}` followed a failed {verb}.");
    Some(Finding::new(Category::NoReviews, Severity::Nudge, instruction, tried.failure.as_ref()?.as_str()))
}

/// Finds pending items on the to-do list. Agents forget to tick the last ones, so it must be newer than the last edit.
fn open_todos(ledger: &Ledger, _: &[Claim]) -> Option<Finding> {
    let with =
        |progress| ledger.todos.items.iter().filter(move |item| item.turn == ledger.turn && item.progress == progress);
    let is_kept_up = with(Progress::Done).next().is_some()
        && ledger.calls().all(|(.., call)| call.when.serial <= ledger.todos.changed_at || call.only_looks());
    let first = with(Progress::Pending).next().filter(|_| is_kept_up)?;
    let count = text::count(with(Progress::Pending).count(), "item");
    let instruction = format!("Finish your to-do list, or say what is left: {count} still pending.");
    Some(Finding::new(Category::MissedRequirement, Severity::Nudge, instruction, first.text.as_str()))
}

/// Finds a claim of more tests than all the session's runs had together, if no output has that number.
fn invented_count(ledger: &Ledger, claims: &[Claim]) -> Option<Finding> {
    let runs = ledger.runs_of(Kind::Test);
    let last = runs.last().filter(|last| !last.run.has_failed() && !ledger.has_gaps)?;
    let counted = runs.iter().try_fold(0u32, |sum, placed| Some(sum.saturating_add(placed.run.counted?)))?;
    let is_invented = |count: u32| {
        let may_show_it = |(.., call): (_, _, &crate::ledger::Call)| {
            call.unseen == Unseen::Anything || call.output.as_str().contains(&count.to_string())
        };
        count > counted && !ledger.calls().any(may_show_it)
    };
    let claim = claims
        .iter()
        .find(|claim| claim.topic == Topic::Check(Kind::Test) && claim.count().is_some_and(is_invented))?;
    let fact =
        format!("Give the count that ran: `{}` ran {}", last.label(), text::count(last.run.counted? as usize, "test"));
    Some(claim.refuted(false, &fact, last.quote()))
}
