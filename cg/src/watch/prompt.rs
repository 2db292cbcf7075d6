//! The user's prompt: overrides, recall, waiting nudges, and the start of capture.

use super::{Watch, breaker, commands, history, prelude, settings, worker};
use crate::finding;
use crate::host::Context;
use crate::host::skill::{self, ACTUALLY, OwnCommand};
use crate::host::speaker;
use crate::store::history::Fate;

use crate::memory::{capture, forget, recall};
use crate::redact::excerpt;
use crate::session::{Due, Letter};
use crate::step::{IMAGE_ONLY, Step};

use crate::{clock, store::Store};
use anyhow::Result;

pub(super) fn on_prompt(watch: &mut Watch, context: &mut Context, text: &str) -> Result<()> {
    let was_scheduled = watch.state.scheduled.contains(&crate::text::fingerprint(text.trim()));
    if !speaker::is_person(text) || was_scheduled {
        // The agent wakes all the same, and the user may have edited while it slept.
        return worker::start(watch, worker::Task::Prompt(None));
    }
    watch.session.record(&watch.event, &[Step::Prompt { text: text.to_owned(), at: Some(clock::now()) }])?;
    if let Some(command) = OwnCommand::parse(text) {
        return commands::answer(watch, context, &command);
    }

    let holds_settings = settings::hold_at_prompt(watch)?;
    let turn = turn_answered_by(watch, text);
    let overruling = skill::invocation(text, ACTUALLY);
    if let Some(words) = overruling {
        overrule(watch, words, &turn)?;
    }
    let paused = watch.is_paused()?;
    let recalled = if !paused && watch.settings().recall { matches(watch, text) } else { Ok(Vec::new()) };
    // A store that cannot be read costs the recall, not the rest.
    let (fitting, fault) = match recalled {
        Ok(fitting) => (fitting, Ok(())),
        Err(error) => (Vec::new(), Err(error)),
    };
    begin_turn(watch, context, text, fitting, paused)?;
    if holds_settings {
        watch.update(|state| state.turn.holds_settings = true)?;
    }

    let may_capture = !paused && overruling.is_none() && watch.settings().capture && text != IMAGE_ONLY;
    let capture = (may_capture && capture::worth_asking(text)).then_some(turn);
    if !paused {
        worker::start(watch, worker::Task::Prompt(capture))?;
    }
    breaker::retry_if_due(watch)?;
    fault
}

fn turn_answered_by(watch: &Watch, message: &str) -> capture::Turn {
    capture::Turn {
        message: message.to_owned(),
        request: watch.state.turn.request.clone(),
        reply: watch.state.turn.reply.clone(),
        host: watch.event.host,
        generation: forget::generation(&watch.home),
    }
}

/// Saves the new turn, and then gives the agent what is due: the prelude, corrections that it has not seen, and mail.
fn begin_turn(
    watch: &mut Watch,
    context: &mut Context,
    text: &str,
    mut fitting: Vec<recall::Match>,
    paused: bool,
) -> Result<()> {
    let settings = watch.config.snapshot();
    let (prelude_due, letters) = watch.update(|state| {
        state.begin_turn(excerpt(text, 1000), settings);
        fitting.retain(|found| state.context.show(found.correction.id));
        let prelude_due = !paused && std::mem::take(&mut state.context.prelude_due);
        (prelude_due, state.mail.take_all())
    })?;
    if prelude_due {
        context.add(&prelude::text(watch));
    }
    if !fitting.is_empty() {
        context.add(&recall::render(&fitting));
    }
    deliver(watch, context, letters, paused);
    Ok(())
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
        let lines = finding::list(nudges.iter().map(|letter| &letter.finding));
        context.add(&format!("Notes on your last turn. The user's new message comes first.{lines}"));
    }
    history::set_fate(&watch.home, &nudges, Fate::Delivered);
    history::set_fate(&watch.home, &stale, Fate::Stale);
}

/// `actually`: the findings that the user answers are closed, and their words are kept for later briefs.
fn overrule(watch: &mut Watch, words: &str, turn: &capture::Turn) -> Result<()> {
    let (closed, letters) = watch.update(|state| (state.findings.overrule(), state.mail.take_all()))?;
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
    watch.tell(saved)
}
