//! A tool batch, the commonest event: count it, hand over the mail, and now and then start the monitor.

use super::{Watch, history, monitor, worker};
use crate::facts::{Ledger, checks};
use crate::host::Context;
use crate::review::evidence;
use crate::session::{Due, Letter};
use crate::store::history::Fate;
use crate::{clock, files};
use anyhow::Result;

pub(super) fn on_batch(watch: &mut Watch, context: &mut Context) -> Result<()> {
    watch.session.record(&watch.event, &watch.event.steps)?;
    if watch.is_paused()? {
        return Ok(());
    }
    let count = watch.session.count(watch.event.helper.as_deref())?;
    deliver(watch, context)?;
    let batches = watch.settings().monitor_every_batches;
    // In real sessions a batch holds about 1.1 calls.
    let every = if watch.event.host.spec().batches { batches } else { batches + batches / 10 };
    if every > 0 && count.is_multiple_of(every) && files::try_lock(&watch.session.file(monitor::LOCK)).is_some() {
        worker::start(watch, worker::Task::Monitor { prompts: watch.state.prompts })?;
    }
    Ok(())
}

fn deliver(watch: &mut Watch, context: &mut Context) -> Result<()> {
    let agent = watch.event.helper.clone();
    let is_due = |letter: &Letter| matches!(&letter.due, Due::NextBatch { helper, .. } if *helper == agent);
    if !watch.state.mail.iter().any(is_due) {
        return Ok(());
    }
    let ledger = watch.ledger()?;
    let shows = watch.event.host.spec().has_user_channel();
    let (stale, fresh): (Vec<_>, Vec<_>) = watch.update(|state| {
        let letters: Vec<_> = state.mail.extract_if(.., |letter| is_due(letter)).collect();
        let (stale, fresh): (Vec<_>, Vec<_>) =
            letters.into_iter().partition(|letter| is_stale(letter, state.prompts, &ledger));
        for Letter { finding, .. } in &fresh {
            state.raise(finding, clock::now());
            state.open.push(finding.clone());
            if shows {
                state.tell(format!("Told the agent: {finding}"));
            }
        }
        crate::session::keep_last(&mut state.open, 10);
        (stale, fresh)
    })?;
    if !fresh.is_empty() {
        let lines: String = fresh.iter().map(|letter| format!("\n- {}", letter.finding)).collect();
        context.add(&format!("Mid-run review. Put this right as you go, or say why it is wrong.{lines}"));
    }
    history::set_fate(&watch.home, &fresh, Fate::Delivered);
    history::set_fate(&watch.home, &stale, Fate::Stale);
    Ok(())
}

/// The user has spoken since, the file text that it quotes is gone, or the run that it quotes has since passed.
pub(super) fn is_stale(letter: &Letter, prompts_now: u64, ledger: &Ledger) -> bool {
    let Due::NextBatch { prompts, file, .. } = &letter.due else { return false };
    let quote = letter.finding.evidence();
    *prompts != prompts_now
        || file.as_ref().is_some_and(|file| !evidence::is_in_file(file, &quote))
        || checks::has_since_passed(ledger, |output| evidence::contains(output, &quote))
}
