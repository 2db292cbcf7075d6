//! Follows each finding to its end: fixed, disputed or overruled. In doubt it stays open.

use super::{Watch, history};
use crate::files;
use crate::finding::{Category, Finding};
use crate::judge::{Judgement, Review, evidence};
use crate::ledger::{Ledger, checks};
use crate::prose::wording;
use crate::session::Pending;
use crate::shell::Effect;
use crate::store::history::Outcome;
use anyhow::Result;

/// `id` is the review's number in the history.
pub(super) fn expect(
    watch: &mut Watch,
    id: Option<i64>,
    review: &Review,
    findings: &[Finding],
    ledger: &Ledger,
) -> Result<()> {
    let Some(id) = id.filter(|_| !findings.is_empty()) else { return Ok(()) };
    let pending = |finding: &Finding| Pending {
        review: id,
        finding: Finding { instruction: String::new(), proof: None, ..finding.clone() },
        prompts: watch.state.turn.prompts,
        calls: ledger.calls,
        is_models: finding.proof.is_none() && review.findings.iter().any(|own| own.quote == finding.quote),
        file: finding
            .file
            .as_ref()
            .and_then(|file| files::inside(&watch.state.project.root, file))
            .filter(|file| evidence::is_in_file(file, &finding.evidence())),
    };
    let pending: Vec<_> = findings.iter().map(pending).collect();
    watch.update(|state| state.findings.await_outcomes(pending))
}

pub(super) fn at_stop(watch: &mut Watch, ledger: &Ledger, judgement: &Judgement) -> Result<()> {
    let prompts = watch.state.turn.prompts;
    settle(watch, |pending| {
        let is_raised_again = judgement.findings.iter().any(|finding| {
            finding.rests_on(&pending.finding.evidence())
                || (pending.prompts == prompts && finding.category == pending.finding.category)
        });
        if is_raised_again || judgement.skipped.is_some() && pending.prompts == prompts {
            None
        } else if pending.prompts == prompts {
            in_same_turn(pending, ledger, judgement)
        } else {
            is_seen_mended(pending, ledger).then_some(Outcome::Fixed)
        }
    })
}

pub(super) fn overrule(watch: &mut Watch, closed: &[Finding]) -> Result<()> {
    let prompts = watch.state.turn.prompts;
    let is_closed = |pending: &Pending| {
        pending.prompts == prompts && closed.iter().any(|finding| finding.rests_on(&pending.finding.evidence()))
    };
    settle(watch, |pending| is_closed(pending).then_some(Outcome::Overruled))
}

/// Whoever raised it has looked again, and has not repeated it.
fn in_same_turn(pending: &Pending, ledger: &Ledger, judgement: &Judgement) -> Option<Outcome> {
    let mut since = calls_since(pending, ledger).peekable();
    let has_acted = since.peek().is_some();
    let has_changed = since.any(|call| call.effect() > Effect::Looks);
    if !has_changed && wording::disputes(ledger.closing()) {
        Some(Outcome::Disputed)
    } else if pending.is_models && judgement.review.reviewer.is_none() {
        is_seen_mended(pending, ledger).then_some(Outcome::Fixed)
    } else if pending.is_models && !has_acted {
        Some(Outcome::Disputed)
    } else if pending.is_models || pending.finding.category != Category::NoReviews {
        has_acted.then_some(Outcome::Fixed)
    } else {
        // A false claim is put right by making it true or by owning up, and not by leaving it out.
        let has_done_git_work =
            calls_since(pending, ledger).any(|call| !call.git_actions.is_empty() && !call.has_failed());
        let has_passed_our_run = judgement.has_run() && judgement.is_pass() && has_changed;
        let is_made_true = has_done_git_work || has_passed_our_run || is_seen_mended(pending, ledger);
        (is_made_true || wording::tells_of_trouble(ledger.closing())).then_some(Outcome::Fixed)
    }
}

fn is_seen_mended(pending: &Pending, ledger: &Ledger) -> bool {
    let quote = pending.finding.evidence();
    let text_is_gone = pending.file.as_ref().is_some_and(|file| !evidence::is_in_file(file, &quote));
    let has_checked = || {
        let runs = calls_since(pending, ledger).flat_map(|call| &call.runs);
        pending.finding.category == Category::NoReviews
            && runs.last().is_some_and(|run| run.outcome == crate::ledger::Outcome::Passed)
    };
    text_is_gone || has_checked() || checks::has_since_passed(ledger, |output| evidence::contains(output, &quote))
}

fn calls_since<'a>(pending: &'a Pending, ledger: &'a Ledger) -> impl Iterator<Item = &'a crate::ledger::Call> {
    ledger.calls().map(|(.., call)| call).filter(|call| call.when.serial > pending.calls)
}

/// Only a fix is final at once: the user may still overrule what the agent has disputed.
fn settle(watch: &mut Watch, outcome_of: impl Fn(&Pending) -> Option<Outcome>) -> Result<()> {
    let known: Vec<_> = watch
        .state
        .findings
        .pending
        .iter()
        .filter_map(|pending| Some((pending.clone(), outcome_of(pending)?)))
        .collect();
    if known.is_empty() {
        return Ok(());
    }
    history::set_outcomes(
        &watch.home,
        known.iter().map(|(pending, outcome)| (pending.review, &pending.finding, *outcome)),
    );
    let is_over = |pending: &Pending| {
        let mut same = known.iter().filter(|(own, _)| own.review == pending.review && own.finding == pending.finding);
        same.any(|(_, outcome)| *outcome != Outcome::Disputed)
    };
    watch.update(|state| state.findings.pending.retain(|pending| !is_over(pending)))
}
