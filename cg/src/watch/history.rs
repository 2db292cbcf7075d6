//! Writes each review, and what became of its findings, to the store. A fault here never costs a verdict.

use super::Watch;
use crate::finding::{Category, Finding, Severity, Verdict};
use crate::judge::{Review, Skip};
use crate::memory::{forget, rules::Hit};
use crate::session::Letter;
use crate::store::history::{self, Amendment, Fate, Moment, Outcome, ReviewedBy};
use crate::store::spool::{self, InCaseOfKill, Item};
use crate::store::{self, Store};
use crate::{clock, paths::Home, text};
use std::time::{Duration, Instant};

/// A review that is under way.
pub(super) struct Entry {
    moment: Moment,
    began: Instant,
    generation: String,
    /// A check or a probe was run for it.
    pub has_run: bool,
    /// How long the agent was held, if it did not wait for the end.
    pub waited: Option<Duration>,
}

impl Entry {
    pub fn begin(watch: &Watch, moment: Moment) -> Entry {
        Entry {
            moment,
            has_run: false,
            waited: None,
            began: Instant::now(),
            generation: forget::generation(&watch.home),
        }
    }

    /// Whether the user has had words forgotten since the review began. It may quote them.
    pub fn was_overtaken(&self, watch: &Watch) -> bool {
        forget::generation(&watch.home) != self.generation
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// While the result is held, Esc or a kill leaves an entry that says so.
    pub fn in_case_of_kill(&self, watch: &Watch) -> Option<InCaseOfKill> {
        let hindrance = Some("It was cut short, by Esc or a kill.".into());
        let row = self.row(watch, &Review { missed: true, hindrance, ..Review::default() }, None, &[]);
        InCaseOfKill::put(&watch.home, &Item::Review(row)).ok()
    }

    /// Returns the review's number in the history.
    pub fn end(
        &self,
        watch: &Watch,
        review: &Review,
        skipped: Option<Skip>,
        fates: &[(&[Finding], Fate)],
    ) -> Option<i64> {
        let row = self.row(watch, review, skipped, fates);
        // Nothing will refer to it, and to open the store is a third of what such a stop costs.
        let is_plain = row.findings.is_empty() && row.reviewer == ReviewedBy::Facts;
        if is_plain && spool::put(&watch.home, &Item::Review(row.clone())).is_ok() {
            return None;
        }
        let recorded = write(&watch.home, |store| store.record(&row));
        recorded.inspect_err(|error| put_off(&watch.home, error, &Item::Review(row))).ok()
    }

    fn row(
        &self,
        watch: &Watch,
        review: &Review,
        skipped: Option<Skip>,
        fates: &[(&[Finding], Fate)],
    ) -> history::Review {
        let standing = fates.iter().filter(|(_, fate)| *fate != Fate::Overruled).flat_map(|(findings, _)| *findings);
        let all = fates
            .iter()
            .copied()
            .chain([(review.unfounded.as_slice(), Fate::Unfounded), (&review.disproved, Fate::Disproved)]);
        let findings = all.flat_map(|(findings, fate)| findings.iter().map(move |finding| logged(finding, fate)));
        let verdict = Verdict::of(standing).unless_missed(review.missed || skipped.is_some());
        let is_delivered = fates.iter().any(|(findings, fate)| *fate == Fate::Delivered && !findings.is_empty());
        history::Review {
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
            millis: self.began.elapsed().as_millis() as u64,
            waited_millis: self.waited.map(|waited| waited.as_millis() as u64),
            tokens: review.tokens,
            verdict,
            let_go: self.moment == Moment::Stop && verdict == Verdict::Block && !is_delivered,
            note: note(review, skipped),
            findings: if self.was_overtaken(watch) { Vec::new() } else { findings.collect() },
        }
    }
}

/// Logs a call that a rule refused, or that was repeated past one.
pub(super) fn note_call(watch: &Watch, hit: &Hit, call: &str, fate: Fate) {
    let severity = if fate == Fate::Delivered { Severity::Block } else { Severity::Nudge };
    let finding = Finding::new(Category::MissedRequirement, severity, text::label(&hit.correction.text, 400), call);
    Entry::begin(watch, Moment::Call).end(watch, &Review::default(), None, &[(&[finding], fate)]);
}

/// Why it was skipped, or what went wrong with the reviewers.
fn note(review: &Review, skipped: Option<Skip>) -> Option<String> {
    let failures =
        review.failures.iter().map(ToString::to_string).chain(review.shortfall.clone()).chain(review.hindrance.clone());
    let causes: Vec<_> = skipped.map(|skip| format!("Skipped: {skip}.")).into_iter().chain(failures).collect();
    (!causes.is_empty()).then(|| causes.join(" "))
}

fn logged(finding: &Finding, fate: Fate) -> history::Logged {
    history::Logged {
        id: 0,
        outcome: None,
        why: None,
        failure: finding.category,
        severity: finding.severity,
        correction: finding.instruction.clone(),
        quote: finding.quote.clone(),
        file: finding.file.clone(),
        evidence: text::key(&finding.evidence()),
        fate,
        proof: finding.proof.clone(),
    }
}

pub(super) fn set_fate(home: &Home, letters: &[Letter], fate: Fate) {
    let stored = letters.iter().filter_map(|letter| Some((letter.review?, &letter.finding)));
    amend(home, stored.map(|(review, finding)| Amendment { fate: Some(fate), ..amendment(review, finding) }).collect());
}

pub(super) fn set_outcomes<'a>(home: &Home, outcomes: impl Iterator<Item = (i64, &'a Finding, Outcome)>) {
    amend(
        home,
        outcomes
            .map(|(review, finding, outcome)| Amendment { outcome: Some(outcome), ..amendment(review, finding) })
            .collect(),
    );
}

fn amendment(review: i64, finding: &Finding) -> Amendment {
    Amendment { review, evidence: text::key(&finding.evidence()), fate: None, outcome: None }
}

fn amend(home: &Home, amendments: Vec<Amendment>) {
    if !amendments.is_empty()
        && let Err(error) = write(home, |store| store.amend(&amendments))
    {
        put_off(home, &error, &Item::Amendments(amendments));
    }
}

/// What has been put off comes first, which keeps the order.
fn write<T>(home: &Home, work: impl FnOnce(&Store) -> anyhow::Result<T>) -> anyhow::Result<T> {
    let store = Store::open(home)?;
    store.take_spool(home)?;
    work(&store)
}

fn put_off(home: &Home, error: &anyhow::Error, item: &Item) {
    if !(store::is_busy(error) && spool::put(home, item).is_ok()) {
        tracing::warn!("no history: {error:#}");
    }
}
