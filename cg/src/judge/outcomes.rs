//! What has become of earlier findings. One that is merely not raised again stays open.

use super::judgement::News;
use super::{Case, Judgement, evidence};
use crate::finding::Category;
use crate::ledger::{Ledger, Outcome};
use crate::session::{Raised, Source, Status, Tracked};
use crate::store::history::Fate;

/// The news of each open finding. `has_tried_rules` is whether the rules were held against the work at this stop.
pub fn of_earlier_findings(case: &Case, judgement: &Judgement, has_tried_rules: bool, now: Raised) -> Vec<(u64, News)> {
    let news = |open: &Tracked| {
        if case.takes_over(open) {
            return Some(News::Fate(if is_stale(open, case.prompts, &case.ledger) {
                Fate::Stale
            } else {
                Fate::HandedOn
            }));
        }
        let calls_since = || case.ledger.calls_since(open.raised.calls);
        let have_files_changed = match open.raised.files.zip(now.files) {
            Some((then, now)) => then != now,
            None => calls_since().any(|call| !call.edits.is_empty()),
        };
        let is_withdrawn = judgement.review.was_shown.contains(&open.id);
        let is_fixed = match open.source {
            Source::Break { check, .. } | Source::Relay(check) => judgement.runs.has_cleared(check),
            Source::Probe { .. } => judgement.runs.closed_probes.iter().any(|closed| closed.id == open.id),
            Source::Rule(rule) => {
                let is_kept_now =
                    open.raised.prompts == case.prompts && judgement.refusals.iter().all(|other| other.rule != rule);
                (has_tried_rules && is_kept_now) || is_mended(open, &case.ledger)
            }
            Source::Record { check: Some(kind), .. } => {
                let last = case.ledger.runs_of(kind).pop().filter(|last| last.call.when.serial > open.raised.calls);
                last.is_some_and(|last| last.run.outcome == Outcome::Passed) || judgement.runs.has_seen_pass(kind)
            }
            Source::Record { .. } if open.finding.category == Category::NoReviews => calls_since()
                .any(|call| call.git_actions.iter().any(|action| action.failure.is_none() && !action.skips_hooks)),
            _ => is_mended(open, &case.ledger) || (open.file.is_none() && is_withdrawn && have_files_changed),
        };
        if open.is_unheard() {
            return is_fixed.then_some(News::Fate(Fate::Stale));
        }
        let is_disputed = matches!(open.source, Source::Reviewer) && open.raised.prompts == case.prompts;
        let status = is_fixed.then_some(Status::Fixed);
        status.or((is_disputed && is_withdrawn && !have_files_changed).then_some(Status::Declined)).map(News::Status)
    };
    let is_settled = |open: &&Tracked| case.is_final() && judgement.findings.iter().all(|again| again.id != open.id);
    case.findings.open().filter(is_settled).filter_map(|open| Some((open.id, news(open)?))).collect()
}

/// Whether a finding that waits for a tool batch is no longer worth sending. `prompts` numbers the present turn.
pub fn is_stale(waiting: &Tracked, prompts: u64, ledger: &Ledger) -> bool {
    waiting.proved_since().is_none() && (waiting.raised.prompts != prompts || is_mended(waiting, ledger))
}

/// Whether the text that a finding quotes is gone from its file or back in it, or the run that it quotes has passed.
pub(super) fn is_mended(tracked: &Tracked, ledger: &Ledger) -> bool {
    let quote = tracked.finding.evidence();
    tracked.file.as_ref().is_some_and(|file| !evidence::is_in_file(file, &quote))
        || tracked.removed_from.as_ref().is_some_and(|file| evidence::is_in_file(file, &quote))
        || has_since_passed(tracked, ledger)
}

pub(super) fn has_since_passed(tracked: &Tracked, ledger: &Ledger) -> bool {
    let quote = tracked.finding.evidence();
    ledger.has_since_passed(|output| evidence::contains(output, &quote))
}
