//! Whether a model may be asked: the session's breaker, and the hourly budget.

use super::{Watch, worker};
use crate::config::table::{Key, Tier};
use crate::judge::Review;
use crate::model::{self, Ask, Prompt, Purpose, Reviewer};
use crate::session::{Breaker, Outage, State};
use crate::{files, store::Store};
use anyhow::Result;
use serde_json::{Value, json};

/// The share of the budget that the monitor may use. It gives way to the stop check and to capture.
const MONITOR_PERCENT: u64 = 60;
/// That of a diagnosis for which the user has not asked.
const DIAGNOSIS_PERCENT: u64 = 90;
/// The topic of the notice that the budget is used up.
const BUDGET: &str = "budget";
const STILL_CHECKED: &str = "The agent's claims are still checked against what it ran";

/// The reviewers to ask now, with the call counted against the budget.
pub(super) fn available(watch: &mut Watch, purpose: Purpose) -> Vec<Reviewer> {
    let mut chain = model::chain(watch.settings(), Some(watch.event.host), purpose);
    chain.retain(|reviewer| watch.state.breaker.outage_of(*reviewer).is_none());
    let limit = watch.settings().max_calls_per_hour;
    let allowed = if purpose == Purpose::Stop { limit } else { limit * MONITOR_PERCENT / 100 };
    let (topic, cause) = match (!chain.is_empty()).then(|| Store::open_and_spend(&watch.home, allowed)) {
        None | Some(Ok(true)) => return chain,
        Some(Ok(false)) if purpose != Purpose::Stop => return Vec::new(),
        Some(Ok(false)) => (BUDGET, budget_is_used_up(watch, limit)),
        // Calls that cannot be counted are not made.
        Some(Err(error)) => ("store", format!("{error:#}. See `{} doctor`.", crate::paths::program())),
    };
    watch.tell_once(topic, format!("The work was not reviewed by a model: {cause} {STILL_CHECKED}."));
    Vec::new()
}

/// The same for a diagnosis, or why there is none to ask.
pub(super) fn for_diagnosis(watch: &Watch, is_users: bool) -> Result<Vec<Reviewer>, String> {
    let mut chain = model::chain(watch.settings(), Some(watch.event.host), Purpose::Stop);
    let doctor = format!("See `{} doctor`.", crate::paths::program());
    if chain.is_empty() {
        return Err(format!("no reviewer is in use in this folder. {doctor}"));
    }
    // The user may know that it works again.
    chain.retain(|reviewer| is_users || watch.state.breaker.outage_of(*reviewer).is_none());
    if chain.is_empty() {
        return Err(format!("each reviewer has just failed. {doctor}"));
    }
    let limit = watch.settings().max_calls_per_hour;
    match Store::open_and_spend(&watch.home, if is_users { limit } else { (limit * DIAGNOSIS_PERCENT).div_ceil(100) }) {
        Ok(true) => Ok(chain),
        Ok(false) if is_users => Err(budget_is_used_up(watch, limit)),
        Ok(false) => Err(format!("what is left of the budget of {limit} model calls an hour is kept for the reviews.")),
        Err(error) => Err(format!("{error:#}. {doctor}")),
    }
}

fn budget_is_used_up(watch: &Watch, limit: u64) -> String {
    let file = watch.config.place_to_change(Key::MaxCallsPerHour, &watch.home);
    format!("the budget of {limit} model calls an hour is used up. Wait, or raise `max_calls_per_hour` in {file}.")
}

/// Sets the reviewers that failed aside, and tells the user once.
pub(super) fn note(state: &mut State, review: &Review, of_subagent: bool) {
    review.shortfalls.iter().for_each(|shortfall| state.notices.tell_once(shortfall.topic, shortfall.words.clone()));
    if review.cuts_instructions {
        state.notices.tell_once("instructions cut", crate::judge::INSTRUCTIONS_CUT.to_owned());
    }
    let causes = review.errors.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    let (topic, notice) = match review.reviewer {
        Some(_) if causes.is_empty() => return state.notices.allow_again(BUDGET),
        None if causes.is_empty() => return,
        Some(other) => (format!("fallback {other}"), format!("{causes} {other} reviewed instead.")),
        None if of_subagent => ("subagent".to_owned(), format!("A subagent's work was not reviewed. {causes}")),
        None => {
            let outlook = format!("{STILL_CHECKED}, and the reviewer is tried again in the background.");
            (Breaker::TOPIC.to_owned(), format!("The work was not reviewed by a model. {causes} {outlook}"))
        }
    };
    state.notices.tell_once(&topic, notice);
    // What fails on a subagent's brief need not fail on its parent's.
    review.errors.iter().filter(|_| !of_subagent).for_each(|error| state.breaker.set_aside(error.clone()));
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
    let case = format!("Connection check. Answer with this JSON only: {}", json!({"findings": []}));
    let prompt = |_| Prompt { case: case.clone(), ..Prompt::default() };
    let ask = Ask { tier: Tier::Middle, ..Ask::plain(Some(watch.event.host), &schema, 1000, &prompt) };
    model::ask(&watch.home, watch.settings(), chain, &ask)
}
