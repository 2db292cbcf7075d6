//! A subagent's stop. Its claims are held against what it ran, with no model, before its parent believes them.

use super::history::Entry;
use super::{Watch, stop};
use crate::finding::{self, Severity};
use crate::host::{StopReply, TurnEnd};
use crate::judge::Review;
use crate::ledger::checks;
use crate::store::history::{Fate, Moment};
use crate::text;
use anyhow::Result;

pub(super) fn on_stop(watch: &mut Watch, reply: &mut StopReply, end: &TurnEnd) -> Result<()> {
    watch.session.record(&watch.event, &watch.event.steps)?;
    if watch.is_paused()? || end.follows_block == Some(true) {
        return Ok(());
    }
    let entry = Entry::begin(watch, Moment::Subagent);
    let mut ledger = watch.ledger()?;
    super::settings::hold(watch, &ledger)?;
    if let Some(message) = end.message.as_deref() {
        ledger.close_with(message);
    }
    // A nudge would have nobody to go to. The parent's stop sees the same steps.
    let mut findings = checks::at_stop(&ledger);
    findings.retain(|finding| {
        finding.severity == Severity::Block
            && !watch.state.findings.overruled.covers_grounds(checks::grounds(&ledger, finding))
    });
    if findings.is_empty() || watch.settings().max_blocks == 0 {
        return Ok(());
    }
    let subagent = text::fingerprint(watch.event.subagent.as_deref().unwrap_or_default());
    if watch.update(|state| state.turn.spend_subagent_block(subagent))? {
        *reply = stop::send_back(watch, &findings);
        entry.end(watch, &Review::default(), None, &[(&findings, Fate::Delivered)]);
        watch.tell(format!("Sent a subagent back.{}", finding::list(&findings)))?;
    }
    Ok(())
}
