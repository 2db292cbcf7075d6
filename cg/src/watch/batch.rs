//! A tool batch, the commonest event: count it, hand over the mail, and now and then start the monitor.

use super::{Watch, capture, history, monitor, recall, worker};
use crate::finding;
use crate::host::Context;
use crate::judge::evidence;
use crate::ledger::{Ledger, checks};
use crate::session::{Due, Letter};
use crate::store::history::Fate;
use crate::{clock, files};
use anyhow::Result;

pub(super) fn on_batch(watch: &mut Watch, context: &mut Context) -> Result<()> {
    watch.session.record(&watch.event, &watch.event.steps)?;
    if watch.is_paused()? {
        return Ok(());
    }
    let count = watch.session.count(watch.event.subagent.as_deref())?;
    // On a host whose subagents have no start of their own, this is the first that we hear of one.
    let is_unannounced =
        count == 1 && !watch.state.started && watch.state.turn.prompts == 0 && watch.event.subagent.is_none();
    let is_adopted = count == 1 && watch.event.subagent.is_some() && watch.event.host.spec().hides_parent;
    if is_unannounced || is_adopted {
        recall::for_subagent(watch, context)?;
    }
    if !watch.state.context.due.is_empty() && watch.event.subagent.is_none() {
        watch.update(|state| std::mem::take(&mut state.context.due))?.iter().for_each(|text| context.add(text));
    }
    deliver(watch, context)?;
    capture::start_at_batch(watch)?;
    let batches = watch.settings().monitor_every_batches;
    // In real sessions a batch holds about 1.1 calls.
    let every = if watch.event.host.spec().batches { batches } else { batches + batches / 10 };
    let is_time = every > 0 && count.is_multiple_of(every);
    let monitor_is_free = || files::try_lock(&watch.session.file(monitor::LOCK)).is_some();
    if is_time && monitor_is_free() {
        worker::start(watch, worker::Task::Monitor { prompts: watch.state.turn.prompts })?;
    }
    Ok(())
}

fn deliver(watch: &mut Watch, context: &mut Context) -> Result<()> {
    let agent = watch.event.subagent.clone();
    let is_due = |letter: &Letter| matches!(&letter.due, Due::NextBatch { subagent, .. } if *subagent == agent);
    if !watch.state.mail.letters().any(is_due) {
        return Ok(());
    }
    let ledger = watch.ledger()?;
    let shows = watch.event.host.spec().has_user_channel();
    let (stale, fresh) = watch.update(|state| {
        let letters = state.mail.take(is_due);
        let (stale, fresh): (Vec<_>, Vec<_>) =
            letters.into_iter().partition(|letter| is_stale(letter, state.turn.prompts, &ledger));
        for Letter { finding, .. } in &fresh {
            state.findings.raise_mid_run(finding, clock::now());
            if shows {
                state.notices.tell(format!("Told the agent: {finding}"));
            }
        }

        (stale, fresh)
    })?;
    if !fresh.is_empty() {
        let lines = finding::list(fresh.iter().map(|letter| &letter.finding));
        context.add(&format!("Mid-run review. Put this right as you go, or say why it is wrong.{lines}"));
    }
    history::set_fate(&watch.home, &fresh, Fate::Delivered);
    history::set_fate(&watch.home, &stale, Fate::Stale);
    Ok(())
}

/// Whether what a letter of the monitor says no longer holds.
pub(super) fn is_stale(letter: &Letter, prompts_now: u64, ledger: &Ledger) -> bool {
    let Due::NextBatch { prompts, file, .. } = &letter.due else { return false };
    let quote = letter.finding.evidence();
    let user_has_spoken = *prompts != prompts_now;
    let text_is_gone = || file.as_ref().is_some_and(|file| !evidence::is_in_file(file, &quote));
    let run_has_passed = || checks::has_since_passed(ledger, |output| evidence::contains(output, &quote));
    user_has_spoken || text_is_gone() || run_has_passed()
}
