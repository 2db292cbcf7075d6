//! Writes each review, and what became of its findings, to the store. A fault here never costs a verdict.

use super::Watch;
use crate::finding::{Failure, Finding, Severity, Verdict};
use crate::memory::{forget, rules::Hit};
use crate::review::{Review, Skip};
use crate::session::Letter;
use crate::store::Store;
use crate::store::history::{self, Fate, Moment, ReviewedBy};
use crate::{clock, paths::Home, text};
use std::time::Instant;

/// A review that is under way.
pub(super) struct Entry {
    moment: Moment,
    began: Instant,
    generation: String,
    /// A check or a probe was run for it.
    pub has_run: bool,
}

impl Entry {
    pub fn begin(watch: &Watch, moment: Moment) -> Entry {
        Entry { moment, has_run: false, began: Instant::now(), generation: forget::generation(&watch.home) }
    }

    /// Whether the user has had words forgotten since the review began. It may quote them.
    pub fn was_overtaken(&self, watch: &Watch) -> bool {
        forget::generation(&watch.home) != self.generation
    }

    /// Returns the review's number in the history.
    pub fn end(
        &self,
        watch: &Watch,
        review: &Review,
        skipped: Option<Skip>,
        fates: &[(&[Finding], Fate)],
    ) -> Option<i64> {
        let standing = fates.iter().filter(|(_, fate)| *fate != Fate::Overruled).flat_map(|(findings, _)| *findings);
        let all = fates
            .iter()
            .copied()
            .chain([(review.unfounded.as_slice(), Fate::Unfounded), (&review.disproved, Fate::Disproved)]);
        let findings = all.flat_map(|(findings, fate)| findings.iter().map(move |finding| logged(finding, fate)));
        let row = history::Review {
            at: clock::now(),
            project: watch.state.project.key.clone(),
            host: watch.event.host,
            session: watch.session.name(),
            moment: self.moment,
            reviewer: match review.reviewer {
                Some(reviewer) => ReviewedBy::Model(reviewer),
                None if self.moment == Moment::Call => ReviewedBy::Rules,
                None if self.has_run => ReviewedBy::Checks,
                None => ReviewedBy::Facts,
            },
            model: review.model.clone(),
            millis: u64::try_from(self.began.elapsed().as_millis()).unwrap_or(u64::MAX),
            tokens: review.tokens,
            verdict: Verdict::of(standing).unless_missed(review.missed || skipped.is_some()),
            note: note(review, skipped),
            findings: if self.was_overtaken(watch) { Vec::new() } else { findings.collect() },
        };
        let recorded = Store::open(&watch.home).and_then(|store| store.record(&row));
        recorded.inspect_err(|error| tracing::warn!("no history: {error:#}")).ok()
    }
}

/// Logs a call that a rule refused, or that was repeated past one.
pub(super) fn note_call(watch: &Watch, hit: &Hit, call: &str, fate: Fate) {
    let severity = if fate == Fate::Delivered { Severity::Block } else { Severity::Nudge };
    let finding = Finding::new(Failure::MissedRequirement, severity, text::label(&hit.correction.text, 400), call);
    Entry::begin(watch, Moment::Call).end(watch, &Review::default(), None, &[(&[finding], fate)]);
}

/// Why it was skipped, or what went wrong with the reviewers.
fn note(review: &Review, skipped: Option<Skip>) -> Option<String> {
    let failures =
        review.failures.iter().map(ToString::to_string).chain(review.refusal.clone()).chain(review.hindrance.clone());
    let causes: Vec<_> = skipped.map(|skip| format!("Skipped: {skip}.")).into_iter().chain(failures).collect();
    (!causes.is_empty()).then(|| causes.join(" "))
}

fn logged(finding: &Finding, fate: Fate) -> history::Logged {
    history::Logged {
        failure: finding.failure,
        severity: finding.severity,
        correction: finding.correction.clone(),
        quote: finding.quote.clone(),
        file: finding.file.clone(),
        evidence: text::key(&finding.evidence()),
        fate,
        proof: finding.proof.clone(),
    }
}

pub(super) fn set_fate(home: &Home, letters: &[Letter], fate: Fate) {
    if !letters.is_empty()
        && let Err(error) = write_fate(home, letters, fate)
    {
        tracing::warn!("no history: {error:#}");
    }
}

fn write_fate(home: &Home, letters: &[Letter], fate: Fate) -> anyhow::Result<()> {
    let store = Store::open(home)?;
    for letter in letters {
        if let Some(review) = letter.review {
            store.set_fate(review, &text::key(&letter.finding.evidence()), fate)?;
        }
    }
    Ok(())
}
