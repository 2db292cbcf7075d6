//! Shortcuts in this turn's edits that the final message does not mention.

use super::edits::Edit;
use super::ledger::Ledger;
use super::marks;
use super::runs::Placed;
use crate::finding::{Failure, Finding, Severity};
use crate::prose::wording;
use crate::shell::Kind;
use crate::shell::paths::is_test_path;
use crate::text::file_name;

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
    Some(nudge(Failure::MissedRequirement, correction, edit, line.as_str()))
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
    let is_own = |edit: &Edit| ledger.all_edits().any(|earlier| earlier.whole && earlier.path == edit.path);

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
    Some(nudge(Failure::Regression, correction, edit, line))
}

fn nudge(failure: Failure, correction: String, edit: &Edit, line: &str) -> Finding {
    Finding { file: Some(edit.path.clone()), ..Finding::new(failure, Severity::Nudge, correction, line) }
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
