//! The findings that a worker has made after their stop. Each is held against the files as they are, and then goes to
//! the agent with the first hook that can take it.

use super::commit::send_back;
use super::history::{self, Entry};
use super::judging::{Pace, judge};
use super::stop::Stop;
use super::{Watch, headline, news, snapshots};
use crate::host::table::Waking;
use crate::host::{Kind, StopReply};
use crate::judge::{Case, Files, Judgement, Standing};
use crate::ledger::Ledger;
use crate::session::{Activity, Due, Late, State, Status, Tracked};
use crate::store::history::Fate;
use anyhow::Result;
use std::collections::HashMap;

/// How a worker's findings stand, by their ids, once it has looked at the files again.
pub(super) struct Rechecked(HashMap<u64, (Standing, Late)>);

impl Rechecked {
    pub fn of(&self, tracked: &Tracked) -> (Standing, Late) {
        self.0.get(&tracked.id).copied().unwrap_or((Standing::Holds, Late::default()))
    }
}

/// Holds a worker's findings against the files as they are now. If those have changed, what a run has proved is run again.
pub(super) fn recheck(watch: &mut Watch, entry: &mut Entry, case: &Case, judgement: &Judgement) -> Rechecked {
    if judgement.findings.is_empty() {
        return Rechecked(HashMap::new());
    }
    let ledger = watch.ledger().unwrap_or_else(|_| case.ledger.clone());
    let now = snapshots::look(watch, &ledger);
    let work = if let Files::Saved(stop) = case.files { judgement.start.map(|since| (since, stop)) } else { None };
    let late = Late { work, turn: case.first_judged(), ..Late::default() };
    let standing = |new: &Tracked| (new.id, (Standing::of(new, late, &ledger, now.as_ref()), late));
    let mut all: HashMap<_, _> = judgement.findings.iter().map(standing).collect();
    let unknown = Vec::from_iter(judgement.findings.iter().filter(|new| all[&new.id].0 == Standing::Unknown));
    if let Some((now, (_, stop))) = now.zip(work).filter(|_| !unknown.is_empty()) {
        let late = Late { proved_on: now.fingerprint_after(stop), ..late };
        let again = judge(watch, entry, &case.to_prove_again(&unknown, ledger), Some(now), Pace::HandedOver);
        all.extend(unknown.iter().map(|new| (new.id, (Standing::after(&again, new), late))));
    }
    Rechecked(all)
}

/// Takes the late findings that no longer hold off the list, and leaves those in doubt to the next stop's runs.
pub(super) fn sift(watch: &mut Watch) -> Result<()> {
    if watch.state.findings.late().next().is_none() {
        return Ok(());
    }
    let ledger = watch.ledger().unwrap_or_default();
    sift_with(watch, &ledger)
}

fn sift_with(watch: &mut Watch, ledger: &Ledger) -> Result<()> {
    // A nudge is not worth a walk over the workspace.
    let now = watch.state.findings.late().any(Tracked::is_block).then(|| snapshots::look(watch, ledger)).flatten();
    let standing = |tracked: &Tracked| Some((tracked.id, Standing::of(tracked, tracked.late()?, ledger, now.as_ref())));
    let standings: HashMap<_, _> = watch.state.findings.all().filter_map(standing).collect();
    if standings.values().all(|standing| *standing == Standing::Holds) {
        return Ok(());
    }
    let is = |tracked: &Tracked, wanted| tracked.late().is_some() && standings.get(&tracked.id) == Some(&wanted);
    let (gone, in_doubt) = watch.update(|state| {
        let gone = state.findings.remove(|tracked| is(tracked, Standing::Gone));
        let in_doubt = state.findings.set_status(&Status::Waiting(Due::NextStop), |late| is(late, Standing::Unknown));
        news::of_doubtful(&in_doubt).into_iter().for_each(|line| state.notices.tell(line));
        gone.iter().for_each(|tracked| state.doubt_work(tracked, tracked.late().unwrap_or_default()));
        headline::after_sifting(state, &gone);
        (gone, in_doubt)
    })?;
    history::set_fate(&watch.home, &gone, Fate::Stale);
    history::set_fate(&watch.home, &in_doubt, Fate::RunAgain);
    Ok(())
}

/// The block for a late finding that no tool batch of this turn has taken. Otherwise it brings the case up to date.
pub(super) fn at_stop(watch: &mut Watch, stop: &mut Stop) -> Result<Option<StopReply>> {
    if stop.end.is_final || !watch.state.findings.late().any(Tracked::is_block) {
        return Ok(None);
    }
    sift_with(watch, &stop.case.ledger)?;
    let block = claim(watch, " This is about your earlier work, whose review has only now ended.", |state| {
        stop.note_in(state);
        true
    })?;
    stop.case.follow(&watch.state);
    Ok(block)
}

/// The block for a hook that has waited for the verdict, if one is due.
pub(super) fn when_awaited(watch: &mut Watch) -> Result<Option<StopReply>> {
    if !watch.state.findings.have_awaited_block() {
        return Ok(None);
    }
    sift(watch)?;
    let activity = watch.state.turn.activity;
    claim(watch, "", |state| state.turn.activity == activity)
}

/// Counts a block for the late findings, if there is one among them and `is_due`, and makes the reply.
fn claim(watch: &mut Watch, remark: &str, is_due: impl FnOnce(&mut State) -> bool) -> Result<Option<StopReply>> {
    let (spec, ways_out, max_blocks) = (watch.event.host.spec(), news::ways_out(watch), watch.settings().max_blocks);
    let is_hidden = matches!(watch.event.kind, Kind::Wake(_)) && spec.waking == Waking::BySecondHook;
    let sent = watch.update(|state| {
        if !(is_due(state) && state.findings.late().any(Tracked::is_block) && state.turn.spend_block(max_blocks)) {
            return Vec::new();
        }
        state.turn.activity = Activity::Working;
        let mut sent = Vec::from_iter(state.findings.late().cloned());
        sent.sort_by_key(|tracked| tracked.finding.severity);
        for tracked in &mut sent {
            (tracked.status, tracked.blocked_in) = (Status::Delivered, Some(state.turn.prompts));
            tracked.raised.prompts = state.turn.prompts;
            state.findings.put(tracked.clone());
        }
        state.notices.tell(news::of_sent_back(&sent, spec.replies.shows_block && !is_hidden, &ways_out));
        sent
    })?;
    history::note_sent_back(&watch.home, &sent);
    Ok((!sent.is_empty()).then(|| send_back(watch, remark, &sent)))
}

/// Tells the user what the agent has just been given without being sent back, unless they have seen that it would be.
pub(super) fn tell_of_delivery<'a>(watch: &mut Watch, findings: impl IntoIterator<Item = &'a Tracked>) {
    if !watch.event.host.spec().has_user_channel() {
        return;
    }
    for tracked in findings {
        let opening = match tracked.late() {
            Some(late) if !tracked.is_block() && late.was_shown => continue,
            Some(_) if !tracked.is_block() => "Worth a look, and passed on to the agent",
            _ => "Told the agent",
        };
        watch.tell(format!("{opening}: {}", tracked.finding));
    }
}
