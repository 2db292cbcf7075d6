//! A subagent's stop. Its claims are held against what it ran, with no model, before its parent believes them.

use super::history::Entry;
use super::{Watch, commit, judging};
use crate::host::{StopReply, TurnEnd};
use crate::judge::Subject;
use crate::store::history::{Fate, Moment};
use crate::{finding, text};
use anyhow::Result;

pub(super) fn on_stop(watch: &mut Watch, reply: &mut StopReply, end: &TurnEnd) -> Result<()> {
    watch.session.record(&watch.event, &watch.event.steps)?;
    if watch.is_paused() || end.follows_block == Some(true) || watch.settings().max_blocks == 0 {
        return Ok(());
    }
    let mut entry = Entry::begin(watch, Moment::Subagent);
    let case = watch.case(Subject::Subagent, end.message.as_deref())?;
    let judgement = judging::judge(watch, &mut entry, &case, None, judging::Pace::FactsOnly);
    let subagent = text::fingerprint(watch.event.subagent.as_deref().unwrap_or_default());
    if judgement.blocks() && watch.update(|state| state.turn.spend_subagent_block(subagent))? {
        *reply = commit::send_back(watch, "", &judgement.findings);
        entry.end(
            watch,
            &judgement,
            &Vec::from_iter(judgement.findings.iter().map(|sent| (sent.clone(), Fate::Delivered))),
        );
        watch.tell(format!(
            "Sent a subagent back, and told it:{}",
            finding::list(judgement.findings.iter().map(|sent| &sent.finding))
        ));
    }
    Ok(())
}
