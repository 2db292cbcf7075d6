//! The second opinion on a fix that has failed. A worker makes it beside the agent, which gets it once.

use super::history::Entry;
use super::watchdog::Watchdog;
use super::{Watch, breaker, judging, worker};
use crate::host::skill::OwnCommand;
use crate::host::table::PLUGIN;
use crate::host::{Audience, Context, StopReply, speaker, table::Waking};
use crate::judge::{Case, Files, Review, Subject};
use crate::ledger::{Ledger, Request};
use crate::model::Reviewer;
use crate::redact::excerpt;
use crate::session::{Activity, Cancellation, Delivery, Opinion, Question, Role};
use crate::step::Step;
use crate::store::history::{Moment, ReviewedBy};
use crate::workspace::snapshot::{Mark, Occasion};
use crate::{clock, config::Wait, pause, process, text};
use anyhow::Result;
use serde::{Deserialize, Serialize};

pub(super) const NO_OPINION: &str = "There is no second opinion";
/// A report from further back is taken for one of another problem.
const RECENT_PROMPTS: usize = 6;

/// All that the worker needs.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    case: Case,
    question: Question,
    chain: Vec<Reviewer>,
}

/// Starts one for prompt number `prompts`, which says that a fix has not worked. `ledger` is from when it was typed.
pub(super) fn after_report(watch: &mut Watch, ledger: Ledger, report: &str, prompts: u64) -> Result<()> {
    if !watch.settings().diagnose || watch.is_paused() {
        return Ok(());
    }
    let is_its = |mark: &Mark| mark.occasion == Occasion::Prompt && mark.prompts == prompts;
    let files = watch.session.marks().iter().position(is_its).map_or(Files::Live, Files::Saved);
    let case = Case { prompts, ..case_of(watch, ledger, report, files) };
    if let Err(cause) = start(watch, case, report, false)? {
        watch.tell_once(NO_OPINION, format!("{NO_OPINION} on the fix that failed: {cause}"));
    }
    Ok(())
}

/// Starts one for the user's command, which is all of `prompt`. Returns what to tell them.
pub(super) fn on_request(watch: &mut Watch, prompt: &str, symptom: &str) -> Result<String> {
    if let Some(pause) = pause::current(&watch.home, &watch.state.project) {
        return Ok(format!("{NO_OPINION}. {}", watch.pause_notice(&pause)));
    }
    let case = case_of(watch, watch.ledger().unwrap_or_default(), prompt, Files::Live);
    let Some(report) =
        Some(symptom.to_owned()).filter(|typed| !typed.is_empty()).or_else(|| last_report(watch, &case.ledger))
    else {
        return Ok(format!("Say what is wrong, as in `{} why the total is off by one`.", watch.skill(PLUGIN)));
    };
    let can_wake = watch.event.host.spec().waking != Waking::Never
        && watch.event.audience == Audience::Person
        && watch.settings().wait == Wait::Auto;
    let how = match can_wake {
        true => "the agent will then pass its answer on".to_owned(),
        false => {
            format!("its answer comes with your first message after that, and is in `{} log`", watch.skill(PLUGIN))
        }
    };
    Ok(match start(watch, case, &report, true)? {
        Ok(()) => format!("A second model is looking for the cause. That may take a few minutes, and {how}."),
        Err(cause) => format!("{NO_OPINION}: {cause}"),
    })
}

/// What the user last found fault with, or else last asked for.
fn last_report(watch: &Watch, ledger: &Ledger) -> Option<String> {
    let said = || ledger.requests.iter().rev().filter(|request| request.is_prompt());
    let fault = |request: &Request| match OwnCommand::parse(request.text.as_str()) {
        Some(OwnCommand::Why(symptom)) if !symptom.is_empty() => Some(symptom.to_owned()),
        _ => watch.state.readings.reaction_to(request).map(|_| request.text.to_string()),
    };
    let task = |request: &Request| OwnCommand::parse(request.text.as_str()).is_none().then(|| request.text.to_string());
    said().take(RECENT_PROMPTS).find_map(fault).or_else(|| said().find_map(task))
}

/// The transcript may not have the prompt yet.
fn case_of(watch: &Watch, mut ledger: Ledger, prompt: &str, files: Files) -> Case {
    if !ledger.is_answering(speaker::own_words(prompt)) {
        ledger.apply(Step::Prompt { text: speaker::own_words(prompt).to_owned(), at: None });
    }
    Case::new(Subject::Symptom, Some(watch.event.host), ledger, files, &watch.state)
}

/// Starts the worker in place of any other. The inner error says why no model can be asked.
fn start(watch: &mut Watch, case: Case, report: &str, is_users: bool) -> Result<Result<(), String>> {
    let began = clock::now_in_millis();
    let question = Question {
        ticket: text::fingerprint(&format!("diagnosis {} {began}", std::process::id())),
        began,
        prompts: case.prompts,
        turn: case.ledger.turn,
        report: text::label(&excerpt(speaker::own_words(report), 2000), 200),
        is_users,
    };
    let chain = match breaker::for_diagnosis(watch, is_users) {
        Ok(chain) => chain,
        Err(cause) => {
            Entry::begin(watch, Moment::Diagnosis).end_diagnosis(watch, &question, None, Review::hindered(&cause));
            return Ok(Err(cause));
        }
    };
    if watch.update(|state| state.opinions.begin(question.clone()))? {
        worker::start(watch, worker::Task::Diagnosis(Box::new(Order { case, question, chain })))?;
    }
    Ok(Ok(()))
}

pub(super) fn in_worker(watch: &mut Watch, Order { case, question, chain }: &Order) -> Result<()> {
    let _presence = watch.session.announce(Role::Worker(question.ticket))?;
    let mut entry = Entry::begin(watch, Moment::Diagnosis);
    entry.longest_wait = Some(std::time::Duration::ZERO);
    entry.prepare_for_kill(watch);
    entry
        .unfinished()
        .iter()
        .zip(chain.first())
        .for_each(|(entry, first)| entry.set_reviewer(ReviewedBy::Model(*first)));
    process::say_ready();
    watch.config.settings.review_timeout = watch.settings().background_review_timeout;
    let watchdog = exit_if_cancelled(watch, &entry, question.ticket);
    let (diagnosis, review) = judging::diagnose(watch, &mut entry, case, chain);
    drop(watchdog);
    let causes = Vec::from_iter(review.errors.iter().map(ToString::to_string)).join(" ");
    let has_user_channel = watch.event.host.spec().has_user_channel();
    let diagnosis = diagnosis.filter(|_| !entry.was_overtaken());
    entry.end_diagnosis(watch, question, diagnosis.clone(), review);
    watch.update(|state| {
        let Some(question) = state.opinions.underway.take_if(|own| own.ticket == question.ticket) else { return };
        let Some(diagnosis) = diagnosis else {
            return state.notices.tell(format!("{NO_OPINION} on \"{}\". {causes}", question.report));
        };
        if question.is_users && has_user_channel {
            state.notices.tell(format!("A second opinion on \"{}\":{diagnosis}", question.report));
        }
        state.opinions.last = Some(Opinion { question, diagnosis, delivery: Delivery::Due });
    })?;
    watch.session.clear_ticket(question.ticket);
    Ok(())
}

fn exit_if_cancelled(watch: &Watch, entry: &Entry, ticket: u64) -> Watchdog {
    let (home, project, unfinished) = (watch.home.clone(), watch.state.project.clone(), entry.unfinished());
    Watchdog::start(watch, move |session| {
        let opinions = session.state_patiently().unwrap_or_default().opinions;
        let cause = match opinions.underway {
            Some(own) if own.ticket == ticket && pause::current(&home, &project).is_none() => return false,
            Some(own) if own.ticket == ticket => {
                let _ = session.update(|state| state.opinions.underway.take_if(|own| own.ticket == ticket));
                Some(Cancellation::Pause)
            }
            // With neither, its words have been forgotten.
            newer => (newer.is_some() || opinions.last.is_some()).then_some(Cancellation::NewerReport),
        };
        unfinished.iter().for_each(|entry| entry.cancel(cause));
        session.clear_ticket(ticket);
        true
    })
}

/// Tells the user if the one that was being made has lost its worker.
pub(super) fn notice_dead_worker(watch: &mut Watch) -> Result<()> {
    // The state names a worker a moment before it is there.
    let has_had_time = |question: &Question| !clock::within(question.began / 1000, clock::now(), 5);
    let is_dead =
        |question: &&Question| has_had_time(question) && !watch.session.has_alive(Role::Worker(question.ticket));
    let Some(ticket) = watch.state.opinions.underway.as_ref().filter(is_dead).map(|dead| dead.ticket) else {
        return Ok(());
    };
    watch.session.clear_ticket(ticket);
    watch.update(|state| {
        if let Some(dead) = state.opinions.underway.take_if(|own| own.ticket == ticket) {
            state.notices.tell(format!("{NO_OPINION} on \"{}\": {}.", dead.report, super::handover::DIED));
        }
    })
}

/// Gives the main agent a diagnosis that it has not had.
pub(super) fn deliver(watch: &mut Watch, context: &mut Context) -> Result<()> {
    if watch.event.subagent.is_some() || watch.state.opinions.undelivered().is_none() {
        return Ok(());
    }
    let Some(opinion) = watch.update(|state| state.opinions.deliver())? else { return Ok(()) };
    let use_of_it = match (opinion.question.is_users, opinion.question.prompts == watch.state.turn.prompts) {
        (true, _) => {
            "The user asked for it, so tell them what it says. Act on it only as far as they have asked for a fix."
        }
        (false, true) => {
            "Test it before you change more, and try your fix against the symptom before you call it fixed."
        }
        (false, false) => {
            "The user has written since, and that comes first. If the symptom is still there, test this cause."
        }
    };
    context.add(&for_agent(&opinion, use_of_it));
    if !opinion.question.is_users && watch.event.host.spec().has_user_channel() {
        watch.tell(format!("Gave the agent a second opinion: {}", text::label(&opinion.diagnosis.cause, 300)));
    }
    Ok(())
}

/// The reply that starts an idle agent again, to pass on a diagnosis for which the user waits.
pub(super) fn for_idle_agent(watch: &mut Watch) -> Result<Option<StopReply>> {
    if watch.state.opinions.undelivered().is_none_or(|opinion| !opinion.question.is_users) {
        return Ok(None);
    }
    let activity = watch.state.turn.activity;
    let opinion = watch.update(|state| {
        let opinion = (state.turn.activity == activity).then(|| state.opinions.deliver())??;
        state.turn.activity = Activity::Working;
        Some(opinion)
    })?;
    let Some(opinion) = opinion else { return Ok(None) };
    watch.session.record(&watch.event, &[Step::Feedback(String::new())])?;
    Ok(Some(StopReply::Block(for_agent(
        &opinion,
        "The user asked for it. Tell them what it says, and do nothing else.",
    ))))
}

fn for_agent(Opinion { question, diagnosis, .. }: &Opinion, use_of_it: &str) -> String {
    let report = text::without_our_tags(&question.report);
    format!(
        "A second opinion on the user's report \"{report}\". It is another model's, and may be wrong. {use_of_it}{diagnosis}"
    )
}
