//! The user's prompt: overrides, recall, waiting nudges, and the start of its reading.

use super::capture::{GARBLED, Said};
use super::misses::LastStop;
use super::recall::Offer;
use super::{
    Watch, breaker, capture, commands, diagnosis, handover, history, late, overrule, prelude, settings, unheard, wake,
    worker,
};
use crate::finding;
use crate::host::Context;
use crate::host::skill::{self, ACTUALLY, OwnCommand};
use crate::host::speaker;
use crate::store::history::Fate;

use crate::redact::excerpt;
use crate::session::{Due, Reading, Status, Tracked, subagent_parent};
use crate::step::{IMAGE_ONLY, Step};

use crate::clock;
use anyhow::Result;

pub(super) fn on_prompt(watch: &mut Watch, context: &mut Context, text: &str) -> Result<()> {
    let was_scheduled = watch.state.scheduled.contains(&crate::text::fingerprint(text.trim()));
    handover::notice_dead_worker(watch)?;
    diagnosis::notice_dead_worker(watch)?;
    if !speaker::is_person(text) || was_scheduled {
        wake::note_at_work(watch)?;
        // The agent wakes all the same, and the user may have edited while it slept.
        return worker::start(watch, worker::Task::Prompt(None));
    }
    note_prompt(watch, text)?;
    let is_garbled = watch.event.may_be_garbled;
    if let Some(command) = OwnCommand::parse(text) {
        wake::note_at_work(watch)?;
        let answered = if is_garbled {
            watch.tell(format!("{GARBLED} Run that command as `cg` in a terminal."));
            Ok(())
        } else {
            commands::answer(watch, context, text, &command)
        };
        // The agent wakes to pass the answer on, and may do more.
        return answered.and(worker::start(watch, worker::Task::Snapshot));
    }

    let holds_settings = settings::revert_at_prompt(watch);
    let (turn, last_stop) = (capture::turn(watch, text), LastStop::of(watch));
    let overruling = skill::invocation(text, ACTUALLY);
    let lifted =
        overruling.map(|words| overrule::run(watch, if is_garbled { "" } else { words }, &turn)).transpose()?;
    let paused = watch.is_paused();
    // A store that cannot be read costs the recall, not the rest.
    let (offer, fault) = match if paused { Ok(Offer::default()) } else { Offer::of(watch, Some(text)) } {
        Ok(offer) => (offer, Ok(())),
        Err(error) => (Offer::default(), Err(error)),
    };
    if !paused {
        late::sift(watch)?;
        unheard::tell(watch);
    }
    begin_turn(watch, context, if paused { "" } else { text }, offer, paused)?;
    // Any other waits for a tool batch. By then it is known whether this prompt is a newer report.
    if !paused && watch.state.opinions.are_awaited() {
        diagnosis::deliver(watch, context)?;
    }
    if let Some(lifted) = lifted {
        watch.update(|state| state.rules = lifted)?;
    }
    if holds_settings {
        watch.update(|state| state.turn.holds_settings = true)?;
    }

    let may_capture = !paused && overruling.is_none() && watch.settings().capture && text != IMAGE_ONLY;
    if may_capture && is_garbled {
        watch.update(|state| state.turn.awaits_true_prompt = true)?;
    }
    let capture = (may_capture && !is_garbled).then_some(Said { turn, last_stop });
    if !paused {
        worker::start(watch, worker::Task::Prompt(capture))?;
    }
    breaker::retry_if_due(watch)?;
    fault
}

fn note_prompt(watch: &Watch, text: &str) -> Result<()> {
    if watch.event.host.spec().hides_parent {
        subagent_parent::expect_none(&watch.home, &watch.event);
    }
    let prompt = Step::Prompt { text: text.to_owned(), at: Some(clock::now()) };
    watch.session.record(&watch.event, &[&watch.event.steps[..], &[prompt]].concat())
}

/// Saves the new turn, and then gives the agent what is due: the prelude, unseen corrections and waiting findings.
fn begin_turn(watch: &mut Watch, context: &mut Context, text: &str, offer: Offer, paused: bool) -> Result<()> {
    let settings = settings::snapshot(watch);
    let may_have_rewound = offer.hangs_on_rewind(&watch.state);
    let rewinds = may_have_rewound.then(|| Some(watch.ledger().ok()?.rewinds)).flatten();
    let (prelude_due, corrections, stale, notes) = watch.update(|state| {
        state.begin_turn(excerpt(text, 1000), settings);
        state.context.due.clear();
        // The same words may have been read otherwise in an earlier turn.
        state.readings.note(state.turn.prompts, text, Reading::default());
        rewinds.into_iter().for_each(|rewinds| state.context.note_rewinds(rewinds));
        let prelude_due = !paused && std::mem::take(&mut state.context.prelude_due);
        // What the monitor left is stale, since the user has spoken.
        let is_waiting = |tracked: &Tracked| match &tracked.status {
            Status::Waiting(Due::Late(_)) => !paused,
            Status::Waiting(due) => *due != Due::NextStop,
            _ => false,
        };
        let is_due = |tracked: &Tracked| {
            matches!(tracked.status, Status::Waiting(Due::NextPrompt | Due::Late(_)))
                || tracked.proved_since().is_some()
        };
        let stale = state.findings.remove(|tracked| is_waiting(tracked) && (paused || !is_due(tracked)));
        (prelude_due, offer.take(state), stale, state.findings.set_status(&Status::Delivered, is_waiting))
    })?;
    if prelude_due {
        context.add(&prelude::text(watch));
    }
    corrections.iter().for_each(|block| context.add(block));
    if !notes.is_empty() {
        let lines = finding::list_in_full(notes.iter().map(|tracked| &tracked.finding));
        context.add(&format!("Notes on your last turn. The user's new message comes first.{lines}"));
    }
    late::tell_of_delivery(watch, notes.iter().filter(|note| note.late().is_some()));
    history::set_fate(&watch.home, &notes, Fate::Delivered);
    history::set_fate(&watch.home, &stale, Fate::Stale);
    if may_have_rewound { worker::start(watch, worker::Task::Rewind(text.to_owned())) } else { Ok(()) }
}
