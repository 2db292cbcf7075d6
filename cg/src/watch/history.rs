//! Writes each review, and what became of its findings, to the store. A fault here never costs a verdict.

use super::Watch;
use crate::finding;
use crate::finding::Finding;
use crate::memory::forget;
use crate::review::Review;
use crate::session::Letter;
use crate::store::{Store, history};
use crate::{clock, paths::Home, text};
use std::time::Instant;

pub const DELIVERED: &str = "delivered";
pub const WAITING: &str = "waiting";
pub const REPEAT: &str = "held back: already raised";
pub const CAPPED: &str = "held back: block limit";
pub const STALE: &str = "held back: stale";
pub const OVERRULED: &str = "held back: overruled";
pub const HANDED_ON: &str = "handed to the stop check";
const UNFOUNDED: &str = "evidence not found";

pub(super) struct Entry {
    moment: &'static str,
    began: Instant,
    generation: String,
}

impl Entry {
    pub fn begin(watch: &Watch, moment: &'static str) -> Entry {
        Entry { moment, began: Instant::now(), generation: forget::generation(&watch.home) }
    }

    /// Whether the user has had words forgotten since the review began. It may quote them.
    pub fn was_overtaken(&self, watch: &Watch) -> bool {
        forget::generation(&watch.home) != self.generation
    }

    pub fn end(&self, watch: &Watch, review: &Review, fates: &[(&Vec<Finding>, &str)]) -> Option<i64> {
        let founded: Vec<_> = fates
            .iter()
            .filter(|(_, fate)| *fate != OVERRULED)
            .flat_map(|(findings, _)| findings.iter().cloned())
            .collect();
        let all = fates.iter().copied().chain([(&review.unfounded, UNFOUNDED)]);
        let findings = all.flat_map(|(findings, fate)| findings.iter().map(move |finding| logged(finding, fate)));
        let row = history::Review {
            at: clock::now(),
            project: watch.state.project.key.clone(),
            host: watch.event.host.name().into(),
            session: watch.session.name(),
            moment: self.moment.into(),
            reviewer: review.reviewer.map_or("facts", Into::into).into(),
            model: review.model.clone(),
            millis: u64::try_from(self.began.elapsed().as_millis()).unwrap_or(u64::MAX),
            tokens: review.tokens,
            verdict: if founded.is_empty() && review.missed { "not reviewed" } else { finding::verdict(&founded) }
                .into(),
            note: review
                .failures
                .iter()
                .map(ToString::to_string)
                .chain(review.refusal.clone())
                .reduce(|all, next| format!("{all} {next}")),
            findings: if self.was_overtaken(watch) { Vec::new() } else { findings.collect() },
        };
        Store::open(&watch.home)
            .and_then(|store| store.record(&row))
            .inspect_err(|error| tracing::warn!("no history: {error:#}"))
            .ok()
    }
}

fn logged(finding: &Finding, fate: &str) -> history::Logged {
    history::Logged {
        failure: finding.failure.name().into(),
        severity: finding.severity.name().into(),
        correction: finding.correction.clone(),
        quote: finding.quote.clone(),
        file: finding.file.clone(),
        evidence: text::key(&finding.evidence()),
        fate: fate.into(),
    }
}

pub(super) fn set_fate(home: &Home, letters: &[Letter], fate: &str) {
    let write = || -> anyhow::Result<()> {
        let store = Store::open(home)?;
        letters.iter().try_for_each(|letter| {
            letter.review.map_or(Ok(()), |id| store.set_fate(id, &text::key(&letter.finding.evidence()), fate))
        })
    };
    if !letters.is_empty()
        && let Err(error) = write()
    {
        tracing::warn!("no history: {error:#}");
    }
}
