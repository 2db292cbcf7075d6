//! The look at a running session. It happens in a worker, and its findings wait for a later tool batch.

use super::history::Entry;
use super::{Watch, breaker, outcomes};
use crate::files;
use crate::finding::{self, Finding};
use crate::judge::{Case, Review};
use crate::ledger::{Ledger, checks};
use crate::model::Purpose;
use crate::session::{Due, Letter, State};
use crate::store::history::{Fate, Moment};
use anyhow::Result;
use std::collections::HashMap;
use std::path::PathBuf;

pub(super) const LOCK: &str = "monitor.lock";

/// What one look has found.
#[derive(Default)]
struct Seen {
    review: Review,
    /// What the facts found, in which case no model was asked.
    looping: Option<Finding>,
    /// For each quote of the reviewer's that is a file's text, that file.
    files: HashMap<String, PathBuf>,
}

pub(super) fn look(watch: &mut Watch, prompts: u64) -> Result<()> {
    let Some(_lock) = files::try_lock(&watch.session.file(LOCK)) else { return Ok(()) };
    let entry = Entry::begin(watch, Moment::Monitor);
    let ledger = watch.ledger()?;
    super::settings::hold(watch, &ledger)?;
    let subagent = watch.event.subagent.clone();
    let has_new_calls = watch.update(|state| state.mail.note_look(subagent.as_deref(), ledger.calls))?;
    if !has_new_calls {
        return Ok(());
    }
    let Some(seen) = examine(watch, &ledger)? else { return breaker::retry_if_due(watch) };

    let findings = finding::merge(seen.review.findings.clone(), Vec::from_iter(seen.looping));
    let (news, repeats): (Vec<_>, Vec<_>) = findings.into_iter().partition(|finding| is_news(&watch.state, finding));
    let review = entry.end(watch, &seen.review, None, &[(&news, Fate::Waiting), (&repeats, Fate::Repeat)]);
    if entry.was_overtaken(watch) {
        return Ok(());
    }
    outcomes::expect(watch, review, &seen.review, &news, &ledger)?;
    let letters = news.into_iter().map(|finding| {
        let file = seen.files.get(&finding.evidence()).cloned();
        Letter { finding, review, due: Due::NextBatch { subagent: subagent.clone(), prompts, file } }
    });
    watch.update(|state| state.mail.post_mid_run(letters))
}

/// `None` if the facts have found nothing and no model may be asked.
fn examine(watch: &mut Watch, ledger: &Ledger) -> Result<Option<Seen>> {
    let looping = checks::mid_run(ledger).filter(|finding| watch.state.findings.raised_at(finding).is_none());
    if looping.is_some() {
        return Ok(Some(Seen { looping, ..Seen::default() }));
    }
    let Some(chain) = breaker::available(watch, Purpose::Monitor)? else { return Ok(None) };
    let sources = watch.sources();
    let case = Case::mid_run(&sources, ledger, watch.state.findings.open.clone());
    let review = case.review(&chain);
    let quoted_file = |finding: &Finding| Some((finding.evidence(), case.file_quoted_by(finding)?));
    let files = review.findings.iter().filter_map(quoted_file).collect();
    breaker::note(watch, &review)?;
    Ok(Some(Seen { review, looping: None, files }))
}

fn is_news(state: &State, finding: &Finding) -> bool {
    let was_raised = state.findings.raised_at(finding).is_some();
    let is_waiting = state.mail.letters().any(|letter| letter.finding.rests_on(&finding.evidence()));
    !was_raised && !is_waiting && !state.findings.overruled.covers(finding)
}
