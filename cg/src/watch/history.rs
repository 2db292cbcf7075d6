//! Writes each judgement, and what became of its findings, to the store. A fault here never costs a verdict.

use super::Watch;
use crate::finding::{Category, Finding, Severity, Verdict};
use crate::judge::{Judgement, News, Review};
use crate::memory::{forget, rules::Hit};
use crate::session::{Source, Status, Tracked};
use crate::store::history::{self, Amendment, Fate, Logged, Moment, Outcome, ReviewedBy};
use crate::store::spool::{self, InCaseOfKill, Item};
use crate::store::{self, Store};
use crate::{clock, paths::Home, text};
use std::time::{Duration, Instant};

/// A review that is under way.
pub(super) struct Entry {
    moment: Moment,
    began: Instant,
    generation: String,
    /// How long the agent was held, if it did not wait for the end.
    pub waited: Option<Duration>,
}

impl Entry {
    pub fn begin(watch: &Watch, moment: Moment) -> Entry {
        Entry { moment, waited: None, began: Instant::now(), generation: forget::generation(&watch.home) }
    }

    /// Whether the user has had words forgotten since the review began. It may quote them.
    pub fn was_overtaken(&self, watch: &Watch) -> bool {
        forget::generation(&watch.home) != self.generation
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// A guard that, while it is held, makes Esc or a kill leave an entry that says so.
    pub fn in_case_of_kill(&self, watch: &Watch) -> Option<InCaseOfKill> {
        let cut_short =
            Judgement { review: Review::hindered("It was cut short, by Esc or a kill."), ..Judgement::default() };
        InCaseOfKill::put(&watch.home, &Item::Review(self.row(watch, &cut_short, &[]))).ok()
    }

    /// Logs the judgement. `fates` has its findings, each with what was done about it.
    pub fn end(&self, watch: &Watch, judgement: &Judgement, fates: &[(Tracked, Fate)]) {
        let row = self.row(watch, judgement, fates);
        // To open the store is a third of what such a stop costs.
        let is_plain = row.findings.is_empty() && row.reviewer == ReviewedBy::Facts;
        let item = Item::Review(row);
        if !(is_plain && spool::put(&watch.home, &item).is_ok()) {
            write(&watch.home, &item);
        }
    }

    fn row(&self, watch: &Watch, judgement: &Judgement, fates: &[(Tracked, Fate)]) -> history::Review {
        let review = &judgement.review;
        let dropped = [(&review.unfounded, Fate::Unfounded), (&review.disproved, Fate::Disproved)].into_iter();
        let dropped = dropped.flat_map(|(findings, fate)| {
            findings.iter().map(move |finding| (Tracked::new(finding.clone(), Source::Reviewer), fate))
        });
        let overruled = judgement.overruled.iter().map(|tracked| (tracked.clone(), Fate::Overruled));
        let findings = fates.iter().cloned().chain(overruled).chain(dropped).map(logged);
        let verdict = judgement.verdict();
        history::Review {
            at: clock::now(),
            project: watch.state.project.key.clone(),
            host: watch.event.host,
            session: watch.session.name(),
            moment: self.moment,
            reviewer: match review.reviewer {
                Some(reviewer) => ReviewedBy::Model(reviewer),
                None if self.moment == Moment::Call => ReviewedBy::Rules,
                None if judgement.has_run() => ReviewedBy::Checks,
                None => ReviewedBy::Facts,
            },
            model: review.model.clone(),
            millis: self.began.elapsed().as_millis() as u64,
            waited_millis: self.waited.map(|waited| waited.as_millis() as u64),
            tokens: review.tokens,
            lookups: review.lookups,
            verdict,
            let_go: self.moment == Moment::Stop
                && verdict == Verdict::Block
                && fates.iter().all(|(_, fate)| *fate != Fate::Delivered),
            note: note(judgement),
            findings: findings.filter(|_| !self.was_overtaken(watch)).collect(),
        }
    }
}

/// Logs a call that a rule refused, or that was repeated past one.
pub(super) fn note_call(watch: &Watch, hit: &Hit, call: &str, fate: Fate) {
    let severity = if fate == Fate::Delivered { Severity::Block } else { Severity::Nudge };
    let finding = Finding::new(Category::MissedRequirement, severity, text::label(&hit.correction.text, 400), call);
    let tracked = Tracked::new(finding, Source::Rule(hit.key()));
    let judgement = Judgement { findings: vec![tracked.clone()], ..Judgement::default() };
    Entry::begin(watch, Moment::Call).end(watch, &judgement, &[(tracked, fate)]);
}

/// Whatever was due and not done, with its cause.
fn note(Judgement { skipped, review, runs, .. }: &Judgement) -> Option<String> {
    let shortfalls = review.shortfalls.iter().map(|shortfall| shortfall.words.clone());
    let sight = review.short_sight().map(|sight| format!("It was reviewed {sight}."));
    let sight = sight.into_iter().chain(review.withholding().map(|what| format!("Not reviewed: {what}.")));
    let of_review =
        review.errors.iter().map(ToString::to_string).chain(shortfalls).chain(sight).chain(review.hindrance.clone());
    let of_runs = runs.unchecked().into_iter().map(|trial| format!("Not checked: {trial}."));
    let causes: Vec<_> =
        skipped.map(|skip| format!("Skipped: {skip}.")).into_iter().chain(of_runs).chain(of_review).collect();
    (!causes.is_empty()).then(|| causes.join(" "))
}

fn logged((Tracked { id, finding, .. }, fate): (Tracked, Fate)) -> Logged {
    let Finding { category: failure, severity, instruction: correction, why, quote, file, proof } = finding;
    Logged { id: 0, outcome: None, why, failure, severity, correction, quote, file, key: key(id), fate, proof }
}

fn key(id: u64) -> String {
    format!("{id:016x}")
}

/// Logs that these findings, which were waiting, have met this fate.
pub(super) fn set_fate(home: &Home, findings: &[Tracked], fate: Fate) {
    amend(home, &Vec::from_iter(findings.iter().map(|tracked| (tracked.id, News::Fate(fate)))));
}

/// Logs what has become of earlier findings.
pub(super) fn amend(home: &Home, news: &[(u64, News)]) {
    let amendment = |(id, news): &(u64, News)| {
        let (fate, outcome) = match news {
            News::Fate(fate) => (Some(*fate), None),
            News::Status(Status::Fixed) => (None, Some(Outcome::Fixed)),
            News::Status(Status::Overruled) => (None, Some(Outcome::Overruled)),
            News::Status(_) => (None, Some(Outcome::Disputed)),
        };
        Amendment { key: key(*id), fate, outcome }
    };
    if !news.is_empty() {
        write(home, &Item::Amendments(news.iter().map(amendment).collect()));
    }
}

/// Writes the item after all that has been put off, or puts it off too if another process holds the store.
fn write(home: &Home, item: &Item) {
    let written = Store::open(home).and_then(|store| store.take_spool(home).and_then(|()| store.take(item)));
    if let Err(error) = written
        && !(store::is_busy(&error) && spool::put(home, item).is_ok())
    {
        tracing::warn!("no history: {error:#}");
    }
}
