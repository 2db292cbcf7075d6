//! Whether a model may be asked: the session's breaker, and the hourly budget.

use super::{Watch, worker};
use crate::model::{self, Ask, Purpose, Reviewer};
use crate::review::Review;
use crate::session::{Outage, State};
use crate::{clock, files, store::Store};
use anyhow::Result;
use serde_json::{Value, json};

const FIRST_WAIT: i64 = 5 * clock::MINUTE;
const LONGEST_WAIT: i64 = clock::HOUR;
/// The monitor gives way to the stop check and to capture.
const MONITOR_PERCENT: u64 = 60;
const TOPIC: &str = "breaker";

/// The reviewers to ask now, with the call counted against the budget.
pub(super) fn available(watch: &mut Watch, purpose: Purpose) -> Result<Option<Vec<Reviewer>>> {
    let mut chain = model::chain(watch.settings(), Some(watch.event.host), purpose);
    chain.retain(|name| !watch.state.outages.iter().any(|outage| outage.failure.reviewer == *name));
    if chain.is_empty() {
        return Ok(None);
    }
    let limit = watch.settings().max_calls_per_hour;
    let allowed = if purpose == Purpose::Stop { limit } else { limit * MONITOR_PERCENT / 100 };
    let (topic, notice) = match Store::open(&watch.home).and_then(|store| store.spend(allowed)) {
        Ok(true) => return Ok(Some(chain)),
        Ok(false) if purpose != Purpose::Stop => return Ok(None),
        Ok(false) => (
            "budget",
            format!(
                "the budget of {limit} model calls an hour is used up. Wait, or raise `max_calls_per_hour` in {}.",
                watch.home.config_file().display()
            ),
        ),
        // Calls that cannot be counted are not made.
        Err(error) => ("store", format!("{error:#}. See `{} doctor`.", crate::paths::program())),
    };
    watch.update(|state| {
        state.tell_once(topic, || {
            format!("The work was not reviewed by a model: {notice} Claims are still checked against what ran.")
        })
    })?;
    Ok(None)
}

/// Sets the reviewers that failed aside, and tells the user once.
pub(super) fn note(watch: &mut Watch, review: &Review) -> Result<()> {
    if let Some(refusal) = &review.refusal {
        watch.update(|state| state.tell_once("refusal", || refusal.clone()))?;
    }
    if review.failures.is_empty() {
        return Ok(());
    }
    let causes = review.failures.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    // What fails on a subagent's brief need not fail on its parent's.
    let opens = watch.event.helper.is_none();
    watch.update(|state| {
        match review.reviewer {
            Some(other) => state.tell_once(&format!("fallback {other}"), || format!("{causes} {other} reviewed instead.")),
            None if opens => state.tell_once(TOPIC, || format!("The work was not reviewed by a model. {causes} Claims are still checked against what ran, and the reviewer is tried again in the background.")),
            None => state.tell_once("helper", || format!("A helper's work was not reviewed. {causes}")),
        }
        state.outages.extend(review.failures.iter().filter(|_| opens).map(|failure| outage(failure.clone(), FIRST_WAIT)));
    })
}

fn outage(failure: model::Failure, wait: i64) -> Outage {
    let at = clock::now();
    Outage { wait: failure.retry_at.map_or(wait, |reset| (reset - at).max(FIRST_WAIT)), failure, at }
}

pub(super) fn close(state: &mut State) {
    state.outages.clear();
    state.forget_telling(TOPIC);
}

fn is_due(outage: &Outage) -> bool {
    !clock::within(outage.at, clock::now(), outage.wait)
}

pub(super) fn retry_if_due(watch: &mut Watch) -> Result<()> {
    if watch.state.outages.iter().any(is_due) { worker::start(watch, worker::Task::Retry) } else { Ok(()) }
}

/// Asks each reviewer whose wait is over the smallest question there is.
pub(super) fn retry(watch: &mut Watch) -> Result<()> {
    let Some(_lock) = files::try_lock(&watch.session.file("retry.lock")) else { return Ok(()) };
    let host = Some(watch.event.host);
    for old in watch.session.state().unwrap_or_default().outages.into_iter().filter(is_due) {
        let mut chain = model::chain(watch.settings(), host, Purpose::Stop);
        chain.retain(|name| *name == old.failure.reviewer);
        if !chain.is_empty() && !Store::open(&watch.home)?.spend(watch.settings().max_calls_per_hour)? {
            return Ok(());
        }
        let schema = crate::review::answer::schema();
        let prompt = |_| format!("Connection check. Answer with this JSON only: {}", json!({"findings": []}));
        let ask = Ask { purpose: Purpose::Stop, host, workspace: None, schema: &schema, budget: 1000, prompt: &prompt };
        let mut outcome = model::ask::<Value>(&watch.home, watch.settings(), &chain, &ask);
        watch.update(|state| {
            state.outages.retain(|outage| outage.failure.reviewer != old.failure.reviewer);
            state.outages.extend(
                outcome.failures.pop().map(|failure| outage(failure, (old.wait * 2).clamp(FIRST_WAIT, LONGEST_WAIT))),
            );
            if outcome.answer.is_some() {
                state.forget_telling(TOPIC);
                state.tell(format!("{} answers again, so reviews go on.", old.failure.reviewer));
            }
        })?;
    }
    Ok(())
}
