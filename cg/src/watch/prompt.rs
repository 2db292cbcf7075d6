//! The user's prompt: our own commands, recall, waiting nudges, and the start of capture.

use super::{Watch, breaker, history, pause, prelude, worker};
use crate::host::Context;
use crate::host::skill::{self, ACTUALLY, OwnCommand};
use crate::host::speaker;
use crate::store::history::Fate;

use crate::memory::{capture, forget, recall};
use crate::redact::excerpt;
use crate::session::{Due, Letter, keep_last};
use crate::step::Step;
use crate::workspace::start::Start;
use crate::{clock, store::Store};
use anyhow::Result;

pub(super) fn on_prompt(watch: &mut Watch, context: &mut Context, text: &str) -> Result<()> {
    if !speaker::is_person(text) || watch.state.scheduled.contains(&crate::text::fingerprint(text.trim())) {
        return Ok(());
    }
    watch.session.record(&watch.event, &[Step::Prompt { text: text.to_owned(), at: Some(clock::now()) }])?;
    if let Some(command) = OwnCommand::parse(text) {
        let result = carry_out(watch, &command)?;
        context.add(&format!("The user's command has been carried out. Tell them this and do nothing else: {result}"));
        let shows = watch.event.host.spec().has_user_channel();
        return watch.update(|state| shows.then(|| state.tell(result))).map(drop);
    }
    let turn = capture::Turn {
        message: text.to_owned(),
        request: watch.state.last_request.clone(),
        reply: watch.state.last_reply.clone(),
        host: watch.event.host,
        generation: forget::generation(&watch.home),
    };
    let overruling = skill::invocation(text, ACTUALLY);
    if let Some(words) = overruling {
        overrule(watch, words, &turn)?;
    }
    let paused = watch.is_paused()?;
    // A store that cannot be read costs the recall, not the rest.
    let recalled = if paused || !watch.settings().recall { Ok(Vec::new()) } else { matches(watch, text) };
    let (mut fitting, fault) = recalled.map_or_else(|error| (Vec::new(), Err(error)), |found| (found, Ok(())));
    let settings = watch.config.snapshot();
    let (prelude_due, letters) = watch.update(|state| {
        state.prompts += 1;
        (state.blocks, state.routed, state.last_request, state.last_reply) =
            (0, false, excerpt(text, 1000), String::new());
        (state.open, state.open_grounds, state.settings) = (Vec::new(), Vec::new(), settings);
        state.idle.extend(state.stopped_at.take().map(|stop| stop..std::time::SystemTime::now()));
        keep_last(&mut state.idle, 20);
        fitting.retain(|found| !state.shown.contains(&found.correction.id));
        state.shown.extend(fitting.iter().map(|found| found.correction.id));
        keep_last(&mut state.shown, 600);
        (!paused && std::mem::take(&mut state.prelude_due), std::mem::take(&mut state.mail))
    })?;
    if prelude_due {
        context.add(&prelude::text(watch));
    }
    if !fitting.is_empty() {
        context.add(&recall::render(&fitting));
    }
    deliver(watch, context, letters, paused);
    let capture =
        (!paused && overruling.is_none() && watch.settings().capture && capture::worth_asking(text)).then_some(turn);
    if capture.is_some() || Start::may_be_outdated(&watch.session.start_file(), &watch.state.project) {
        worker::start(watch, worker::Task::Prompt(capture))?;
    }
    breaker::retry_if_due(watch)?;
    fault
}

fn matches(watch: &Watch, text: &str) -> Result<Vec<recall::Match>> {
    Store::read(&watch.home)?
        .map_or(Ok(Vec::new()), |store| recall::for_prompt(&store, watch.settings(), &watch.state.project, text))
}

/// The nudges of the last stop reach the agent now. What the monitor left is stale, since the user has spoken.
fn deliver(watch: &Watch, context: &mut Context, letters: Vec<Letter>, paused: bool) {
    let (nudges, stale): (Vec<_>, Vec<_>) =
        letters.into_iter().partition(|letter| letter.due == Due::NextPrompt && !paused);
    if !nudges.is_empty() {
        let lines: String = nudges.iter().map(|letter| format!("\n- {}", letter.finding)).collect();
        context.add(&format!("Notes on your last turn. The user's new message comes first.{lines}"));
    }
    history::set_fate(&watch.home, &nudges, Fate::Delivered);
    history::set_fate(&watch.home, &stale, Fate::Stale);
}

/// Returns what to tell the user.
fn carry_out(watch: &mut Watch, command: &OwnCommand) -> Result<String> {
    match command {
        OwnCommand::Pause(length) => begin_pause(watch, *length),
        OwnCommand::Resume => Ok(pause::end(&watch.home, &watch.state.project)?.to_owned()),
        OwnCommand::Status => status(watch),
    }
}

fn begin_pause(watch: &mut Watch, length: Option<&str>) -> Result<String> {
    let seconds = match length.map(clock::duration).transpose() {
        Ok(seconds) => seconds,
        Err(error) => return Ok(format!("Not paused: {error}.")),
    };
    let pause = pause::begin(&watch.home, &watch.state.project, seconds, false)?;
    watch.update(|state| state.mark_told(&pause.topic()))?;
    Ok(watch.pause_notice(&pause))
}

fn status(watch: &Watch) -> Result<String> {
    let project = &watch.state.project;
    let paused = pause::current(&watch.home, project).map_or("Watching.".into(), |pause| pause.to_string());
    let reviewer = prelude::reviewer_notice(watch);
    let outages: String = watch.state.outages.iter().map(|outage| format!(" Down: {}", outage.failure)).collect();
    let counts = match Store::read(&watch.home)? {
        Some(store) => store.counts(project)?.to_string(),
        None => "none saved".into(),
    };
    Ok(format!("{paused} {reviewer}{outages} Corrections: {counts}. More: `{} status`.", crate::paths::program()))
}

/// `actually`: the findings that the user answers are closed, and their words are kept for later briefs.
fn overrule(watch: &mut Watch, words: &str, turn: &capture::Turn) -> Result<()> {
    let (closed, letters) = watch.update(|state| {
        let closed = std::mem::take(&mut state.open);
        state.overruled.add(&closed, std::mem::take(&mut state.open_grounds));
        (closed, std::mem::take(&mut state.mail))
    })?;
    history::set_fate(&watch.home, &letters, Fate::Overruled);
    if words.is_empty() {
        return Ok(());
    }
    let request = closed
        .iter()
        .map(|finding| finding.correction.as_str())
        .chain([turn.request.as_str()])
        .collect::<Vec<_>>()
        .join("\n");
    let turn = capture::Turn {
        message: words.to_owned(),
        request,
        reply: String::new(),
        host: turn.host,
        generation: turn.generation.clone(),
    };
    let saved = capture::save_override(&watch.home, &watch.state.project, &turn)?;
    watch.update(|state| state.tell(saved))
}
