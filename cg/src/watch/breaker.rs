//! Whether a model may be asked: the session's breaker, and the hourly budget.

use super::{Watch, worker};
use crate::config::table::Key;
use crate::judge::Review;
use crate::model::{self, Ask, Purpose, Reviewer};
use crate::session::{Breaker, Outage};
use crate::{files, store::Store};
use anyhow::Result;
use serde_json::{Value, json};

/// The monitor gives way to the stop check and to capture.
const MONITOR_PERCENT: u64 = 60;
const STILL_CHECKED: &str = "Claims are still checked against what ran";

/// The reviewers to ask now, with the call counted against the budget.
pub(super) fn available(watch: &mut Watch, purpose: Purpose) -> Result<Option<Vec<Reviewer>>> {
    let mut chain = model::chain(watch.settings(), Some(watch.event.host), purpose);
    chain.retain(|reviewer| watch.state.breaker.outage_of(*reviewer).is_none());
    if chain.is_empty() {
        return Ok(None);
    }
    let limit = watch.settings().max_calls_per_hour;
    let allowed = if purpose == Purpose::Stop { limit } else { limit * MONITOR_PERCENT / 100 };
    let (topic, cause) = match Store::open_and_spend(&watch.home, allowed) {
        Ok(true) if watch.state.notices.has_told("budget") => {
            return watch.update(|state| state.notices.allow_again("budget")).map(|()| Some(chain));
        }
        Ok(true) => return Ok(Some(chain)),
        Ok(false) if purpose != Purpose::Stop => return Ok(None),
        Ok(false) => ("budget", budget_is_used_up(watch, limit)),
        // Calls that cannot be counted are not made.
        Err(error) => ("store", format!("{error:#}. See `{} doctor`.", crate::paths::program())),
    };
    watch.tell_once(topic, format!("The work was not reviewed by a model: {cause} {STILL_CHECKED}."))?;
    Ok(None)
}

/// For a reviewer that is asked again, with the results of its scripts.
pub(super) fn pay_again(watch: &Watch) -> bool {
    Store::open_and_spend(&watch.home, watch.settings().max_calls_per_hour).unwrap_or(false)
}

fn budget_is_used_up(watch: &Watch, limit: u64) -> String {
    let file = watch.config.place_to_change(Key::MaxCallsPerHour, &watch.home);
    format!("the budget of {limit} model calls an hour is used up. Wait, or raise `max_calls_per_hour` in {file}.")
}

/// Sets the reviewers that failed aside, and tells the user once.
pub(super) fn note(watch: &mut Watch, review: &Review) -> Result<()> {
    if let Some(shortfall) = &review.shortfall {
        watch.tell_once("shortfall", shortfall.clone())?;
    }
    if review.cuts_instructions {
        watch.tell_once("instructions cut", crate::judge::INSTRUCTIONS_CUT.to_owned())?;
    }
    if review.failures.is_empty() {
        return Ok(());
    }
    let causes = review.failures.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    let of_subagent = watch.event.subagent.is_some();
    let (topic, notice) = match review.reviewer {
        Some(other) => (format!("fallback {other}"), format!("{causes} {other} reviewed instead.")),
        None if of_subagent => ("helper".to_owned(), format!("A helper's work was not reviewed. {causes}")),
        None => {
            let outlook = format!("{STILL_CHECKED}, and the reviewer is tried again in the background.");
            (Breaker::TOPIC.to_owned(), format!("The work was not reviewed by a model. {causes} {outlook}"))
        }
    };
    watch.update(|state| {
        state.notices.tell_once(&topic, notice);
        // What fails on a subagent's brief need not fail on its parent's.
        if !of_subagent {
            review.failures.iter().for_each(|failure| state.breaker.set_aside(failure.clone()));
        }
    })
}

pub(super) fn retry_if_due(watch: &mut Watch) -> Result<()> {
    let is_due = watch.state.breaker.outages().iter().any(Outage::is_due);
    if is_due { worker::start(watch, worker::Task::Retry) } else { Ok(()) }
}

/// Tries each reviewer whose wait is over.
pub(super) fn retry(watch: &mut Watch) -> Result<()> {
    let Some(_lock) = files::try_lock(&watch.session.file("retry.lock")) else { return Ok(()) };
    let breaker = watch.session.state().unwrap_or_default().breaker;
    for old in breaker.outages().iter().filter(|outage| outage.is_due()) {
        let reviewer = old.failure.reviewer;
        let mut chain = model::chain(watch.settings(), Some(watch.event.host), Purpose::Stop);
        chain.retain(|listed| *listed == reviewer);
        let is_still_listed = !chain.is_empty();
        if is_still_listed && !Store::open(&watch.home)?.spend(watch.settings().max_calls_per_hour)? {
            return Ok(());
        }
        let mut outcome = ask_smallest_question(watch, &chain);
        watch.update(|state| {
            state.breaker.note_retry(old, outcome.failures.pop());
            if outcome.answer.is_some() {
                state.notices.allow_again(Breaker::TOPIC);
                state.notices.tell(format!("{reviewer} answers again, so reviews go on."));
            }
        })?;
    }
    Ok(())
}

fn ask_smallest_question(watch: &Watch, chain: &[Reviewer]) -> model::Outcome<Value> {
    let schema = crate::judge::answer::schema(Default::default());
    let prompt = |_| format!("Connection check. Answer with this JSON only: {}", json!({"findings": []}));
    let host = Some(watch.event.host);
    let ask = Ask {
        purpose: Purpose::Stop,
        host,
        workspace: None,
        schema: &schema,
        budget: 1000,
        deadline: None,
        prompt: &prompt,
    };
    model::ask(&watch.home, watch.settings(), chain, &ask)
}
