//! The look at a running session. It happens in a worker, and its findings wait for a later tool batch.

use super::history::Entry;
use super::{Watch, breaker};
use crate::facts::checks;
use crate::files;
use crate::finding;
use crate::model::Purpose;
use crate::review::{Case, Review};
use crate::session::{Due, Letter, keep_last};
use crate::store::history::{Fate, Moment};
use anyhow::Result;

pub(super) const LOCK: &str = "monitor.lock";

pub(super) fn look(watch: &mut Watch, prompts: u64) -> Result<()> {
    let Some(_lock) = files::try_lock(&watch.session.file(LOCK)) else { return Ok(()) };
    let entry = Entry::begin(watch, Moment::Monitor);
    let ledger = watch.ledger()?;
    watch.hold_settings(&ledger)?;
    let helper = watch.event.helper.clone();
    let is_new = watch.update(|state| {
        if state.monitored.len() > 50 {
            state.monitored.pop_last();
        }
        state.monitored.insert(helper.clone().unwrap_or_default(), ledger.calls) != Some(ledger.calls)
    })?;
    if !is_new {
        return Ok(());
    }
    let looping = Vec::from_iter(checks::mid_run(&ledger).filter(|finding| watch.state.raised_at(finding).is_none()));
    let (mut review, mut files) = (Review::default(), Vec::new());
    if looping.is_empty() {
        let Some(chain) = breaker::available(watch, Purpose::Monitor)? else { return breaker::retry_if_due(watch) };
        let sources = watch.sources();
        let case = Case::mid_run(&sources, &ledger, watch.state.open.clone());
        review = case.review(&chain);

        files = review.findings.iter().map(|finding| (finding.evidence(), case.file_quoted_by(finding))).collect();
        breaker::note(watch, &review)?;
    }
    let is_news = |finding: &finding::Finding| {
        let state = &watch.state;
        state.raised_at(finding).is_none()
            && !state.overruled.covers(finding)
            && !state.mail.iter().any(|letter| letter.finding.rests_on(&finding.evidence()))
    };
    let (news, repeats): (Vec<_>, Vec<_>) =
        finding::merge(review.findings.clone(), looping).into_iter().partition(is_news);
    let id = entry.end(watch, &review, &[(&news, Fate::Waiting), (&repeats, Fate::Repeat)]);
    if entry.was_overtaken(watch) {
        return Ok(());
    }
    watch.update(|state| {
        for finding in news {
            let file =
                files.iter().find(|(evidence, _)| *evidence == finding.evidence()).and_then(|(_, file)| file.clone());
            state.mail.push(Letter {
                finding,
                review: id,
                due: Due::NextBatch { helper: helper.clone(), prompts, file },
            });
        }
        keep_last(&mut state.mail, 12);
    })
}
