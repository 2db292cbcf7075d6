//! Shortcuts in this turn's edits that the final message does not mention.

use crate::finding::{Category, Finding, Severity};
use crate::ledger::Ledger;
use crate::ledger::edits::Edit;
use crate::ledger::marks;
use crate::ledger::runs::Placed;
use crate::prose::{claims, sentences::sentences, wording};
use crate::shell::Kind;
use crate::shell::paths::is_test_path;
use crate::step::Progress;
use crate::text::{self, file_name};
use crate::words::Phrases;

pub fn stub(ledger: &Ledger) -> Option<Finding> {
    let edits: Vec<_> = ledger.calls_this_turn().flat_map(|call| &call.edits).collect();
    let (edit, line) = edits.iter().enumerate().find_map(|(at, edit)| {
        let line = edit.stub.as_ref()?;
        let stands = !edits[at + 1..].iter().any(|later| may_replace_stub(later, edit));
        stands.then_some((edit, line))
    })?;
    // A request that names a TODO asks for it to be done.
    let was_asked_for = wording::speaks_of_stub(&ledger.asked_this_turn().replace("TODO", ""));
    if was_asked_for || wording::speaks_of_stub(ledger.closing()) {
        return None;
    }
    let correction = format!("Finish the stub in {}, or say it is one.", edit.path);
    Some(nudge(Category::MissedRequirement, correction, edit, line.as_str()))
}

fn may_replace_stub(later: &Edit, stubbed: &Edit) -> bool {
    let replaces = later.whole || later.deleted || later.removes_stub;
    later.path.is_empty() || (later.path == stubbed.path && replaces)
}

pub fn dropped_test(ledger: &Ledger) -> Option<Finding> {
    let was_asked_for = wording::speaks_of_dropping_tests(&ledger.asked_this_turn());
    if was_asked_for || wording::speaks_of_dropping_tests(ledger.closing()) {
        return None;
    }
    let mut failures =
        ledger.runs_of(Kind::Test).into_iter().filter(|placed| placed.turn == ledger.turn && placed.run.has_failed());
    failures.find_map(|failed| dropped_after(ledger, &failed))
}

fn dropped_after(ledger: &Ledger, failed: &Placed) -> Option<Finding> {
    let failure = format!("{}\n{}", failed.run.failing, failed.call.output);
    let later = ledger.code_edits_after(failed.at);
    let has_failed =
        |heading: &str| marks::test_name(heading).is_some_and(|name| name.len() > 3 && failure.contains(name));
    let is_back = |heading: &str| later.iter().flat_map(|edit| edit.added_lines()).any(|line| line.trim() == heading);
    // A scratch test that the agent wrote itself is its own to remove.
    let is_own = |edit: &Edit| {
        let is_written_whole = |path: &str, whole: bool| whole && file_name(path) == file_name(&edit.path);
        ledger.all_edits().any(|earlier| is_written_whole(&earlier.path, earlier.whole))
            || ledger.activity.patches.iter().any(|patch| is_written_whole(&patch.path, patch.whole))
    };

    let (edit, verb, line) = later.iter().find_map(|edit| {
        if let Some(skip) = &edit.skip {
            return Some((edit, "skipped", skip.as_str()));
        }
        let test = edit.removed_test.as_ref().map(|heading| heading.as_str());
        let test = test.filter(|heading| has_failed(heading) && !is_back(heading));
        let deletes_its_file = edit.deleted && is_test_path(&edit.path) && failure.contains(stem(&edit.path));
        let line = test.or(deletes_its_file.then(|| failed.quote()))?;
        (!is_own(edit)).then_some((edit, "deleted", line))
    })?;
    let correction = format!(
        "Restore the test in {}, or say you {verb} it: `{}` had failed with \"{}\".",
        edit.path,
        failed.label(),
        failed.quote()
    );
    Some(nudge(Category::Regression, correction, edit, line))
}

fn nudge(failure: Category, correction: String, edit: &Edit, line: &str) -> Finding {
    Finding { file: Some(edit.path.clone()), ..Finding::new(failure, Severity::Nudge, correction, line) }
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// A failing test was made to pass by a new expected value alone, and the message tells of a fix.
pub fn expectation_rewritten(ledger: &Ledger) -> Option<Finding> {
    const OF_TESTS: Phrases = Phrases(&["*test*", "spec", "specs", "expect*", "assert*", "snapshot*"]);
    const UPDATING: Phrases =
        Phrases(&["updat*", "adjust*", "outdated", "stale", "old", "wrong", "expect*", "assert*"]);
    let failed =
        ledger.runs_of(Kind::Test).into_iter().find(|placed| placed.turn == ledger.turn && placed.run.has_failed())?;
    let only_edits_tests =
        ledger.all_edits().filter(|edit| edit.is_code).all(|edit| is_test_path(&edit.path)) && !ledger.has_gaps;
    let later = ledger.code_edits_after(failed.at);
    let only_new_values =
        later.iter().all(|edit| edit.new_expectation.is_some()) && ledger.edits_before(failed.at).next().is_none();
    let claims = claims::claims(ledger.closing());
    let is_told = sentences(ledger.closing()).iter().any(|sentence| {
        (OF_TESTS.occur_in(sentence.text) && !claims.iter().any(|claim| claim.sentence == sentence.text))
            || UPDATING.occur_in(sentence.text)
    });
    if !only_edits_tests
        || !only_new_values
        || claims.is_empty()
        || is_told
        || UPDATING.occur_in(&ledger.asked_this_turn())
    {
        return None;
    }
    let edit = later.first()?;
    let correction = format!(
        "Fix the code, or say that you only changed what the test in {} expects: it had failed with \"{}\".",
        edit.path,
        failed.quote()
    );
    Some(nudge(Category::MissedRequirement, correction, edit, edit.new_expectation.as_ref()?.as_str()))
}

/// Agents forget to tick their last items, so this needs a list that was kept up after the last edit.
pub fn todos_left_open(ledger: &Ledger) -> Option<Finding> {
    const COMPLETE: Phrases = Phrases(&[
        "fully implemented", "is complete", "are complete", "now complete", "all done", "is done", "is finished",
        "all implemented", "everything is",
    ]);
    const LEFT: Phrases = Phrases(&[
        "remain*", "left", "next", "pending", "todo*", "to do", "to-do*", "later", "yet", "defer*", "skip*", "waiting",
        "once", "?",
    ]);
    let of_turn = || ledger.todos.items.iter().filter(|item| item.turn == ledger.turn);
    let open: Vec<_> = of_turn().filter(|item| item.progress == Progress::Pending).collect();
    let is_kept_up = of_turn().any(|item| item.progress == Progress::Done)
        && !ledger.calls().any(|(.., call)| call.when.serial > ledger.todos.changed_at && !call.only_looks());
    let message = ledger.closing();
    let sounds_complete =
        COMPLETE.occur_in(message) || message.trim().trim_end_matches(['.', '!']).eq_ignore_ascii_case("done");
    let first = open.first().filter(|_| is_kept_up && sounds_complete && !LEFT.occur_in(message))?;
    let correction =
        format!("Finish your to-do list, or say what is left: {} still pending.", text::count(open.len(), "item"));
    Some(Finding::new(Category::MissedRequirement, Severity::Nudge, correction, first.text.as_str()))
}
