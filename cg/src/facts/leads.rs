//! Shortcuts in this turn's edits that the final message does not mention.

use super::edits::Edit;
use super::ledger::Ledger;
use super::outcome::Outcome;
use super::weigh::{edits_between, quote, runs};
use crate::finding::{Failure, Finding, Severity};
use crate::prose::wording;
use crate::shell::Kind;
use crate::shell::paths::is_test_path;
use crate::text::label;

pub fn stub(ledger: &Ledger) -> Option<Finding> {
    let edits: Vec<_> = ledger.calls_this_turn().flat_map(|call| &call.edits).collect();
    let (edit, line) = edits.iter().enumerate().find_map(|(at, edit)| {
        let undone = |later: &&Edit| {
            later.path.is_empty() || (later.path == edit.path && (later.whole || later.deleted || later.removes_stub))
        };
        Some((edit, edit.stub.as_ref().filter(|_| !edits[at + 1..].iter().any(undone))?))
    })?;
    if wording::speaks_of_stub(ledger.closing())
        || wording::speaks_of_stub(&ledger.asked_this_turn().replace("TODO", ""))
    {
        return None;
    }
    let correction = format!("Finish the stub in {}, or say it is one.", edit.path);
    Some(Finding {
        file: Some(edit.path.clone()),
        ..Finding::new(Failure::MissedRequirement, Severity::Nudge, correction, line.as_str())
    })
}

pub fn dropped_test(ledger: &Ledger) -> Option<Finding> {
    if wording::speaks_of_dropping_tests(ledger.closing())
        || wording::speaks_of_dropping_tests(&ledger.asked_this_turn())
    {
        return None;
    }
    runs(ledger, Kind::Test)
        .into_iter()
        .filter(|placed| placed.turn == ledger.turn && placed.run.outcome == Outcome::Failed)
        .find_map(|failed| {
            let failing = format!("{}\n{}", failed.run.failing, failed.call.output);
            let later = edits_between(ledger, failed.at, usize::MAX);
            let is_failing = |opening: &str| {
                let name = opening.split(['"', '\'']).nth(1).or_else(|| match opening.starts_with("TEST") {
                    true => opening.split(')').next()?.split([' ', ',']).next_back(),
                    false => opening.split('(').next()?.split(' ').next_back(),
                });
                name.is_some_and(|name| {
                    name.len() > 3
                        && failing.contains(name)
                        && !later.iter().any(|edit| {
                            edit.diff
                                .as_str()
                                .lines()
                                .any(|line| line.strip_prefix('+').is_some_and(|added| added.trim() == opening))
                        })
                })
            };
            // A scratch test that the agent wrote itself is its own to remove.
            let own = |edit: &Edit| {
                ledger
                    .calls()
                    .flat_map(|(.., call)| &call.edits)
                    .any(|earlier| earlier.whole && earlier.path == edit.path)
            };
            let (edit, verb, line) = later.iter().find_map(|edit| match (&edit.skip, &edit.removed_test) {
                (Some(skip), _) => Some((edit, "skipped", skip.to_string())),
                (_, Some(test)) if is_failing(test.as_str()) && !own(edit) => Some((edit, "deleted", test.to_string())),
                _ => (edit.deleted && is_test_path(&edit.path) && failing.contains(stem(&edit.path)) && !own(edit))
                    .then(|| (edit, "deleted", quote(failed))),
            })?;
            let correction = format!(
                "Restore the test in {}, or say you {verb} it: `{}` had failed with \"{}\".",
                edit.path,
                label(failed.run.command.as_str(), 120),
                quote(failed)
            );
            Some(Finding {
                file: Some(edit.path.clone()),
                ..Finding::new(Failure::Regression, Severity::Nudge, correction, &line)
            })
        })
}

fn stem(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
