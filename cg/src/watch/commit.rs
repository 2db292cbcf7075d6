//! Saves all that follows from a stop's judgement in one write, before the agent is sent back: a block that is not
//! counted could loop for ever.

use super::history::{self, Entry};
use super::late::Rechecked;
use super::receipt::{self, Receipt, Timing};
use super::stop::{Stop, work_of};
use super::{Watch, breaker, headline, news, runs, unheard};
use crate::clock;
use crate::finding::{self, Severity, Verdict};
use crate::host::StopReply;
use crate::judge::{Case, Extent, Files, Judgement, News, Standing};
use crate::memory::rules::excused;
use crate::session::{
    Activity, Cancellation, Due, Headline, Late, Listener, Passed, Progress, SentBack, State, Status, Tracked,
};
use crate::step::Step;
use crate::store::history::Fate;
use anyhow::Result;

/// How long the same nudge is not repeated.
const NUDGE_COOLDOWN: i64 = 30 * clock::MINUTE;

/// A stop's findings, each with what is done about it.
pub(super) type Fates = Vec<(Tracked, Fate)>;

/// Commits what this process has judged while the host waited.
pub(super) fn held(
    watch: &mut Watch,
    reply: &mut StopReply,
    mut entry: Entry,
    stop: &Stop,
    judgement: &Judgement,
) -> Result<()> {
    let Stop { case, end } = stop;
    let commit = Commit::of(watch, &mut entry, case, judgement, watch.session.progress(&watch.state));
    let (spec, ways_out) = (watch.event.host.spec(), news::ways_out(watch));
    let max_blocks = if end.is_final { 0 } else { watch.settings().max_blocks };
    let (is_sent_back, fates) = watch.update(|state| {
        entry.presence = None;
        stop.note_in(state);
        let is_same_turn = state.turn.prompts == case.prompts;
        let is_sent_back = judgement.blocks() && state.turn.spend_block(max_blocks);
        if is_same_turn && !is_sent_back {
            state.turn.activity = Activity::StoppedAt(commit.progress);
        }
        if !judgement.is_passed_over() {
            state.reviews.cancel(Cancellation::NewerStop);
        }
        let due = if is_same_turn { Due::NextPrompt } else { Due::NextBatch(None) };
        let fates = commit.apply(state, &mut entry, |new| match new.finding.severity {
            _ if is_sent_back => (Status::Delivered, Fate::Delivered),
            Severity::Block if !end.is_final => (Status::Waiting(due.clone()), Fate::Capped),
            _ => (Status::Waiting(due.clone()), Fate::Waiting),
        });
        let lines = news::of_findings(&fates, is_sent_back, max_blocks, spec, &ways_out);
        lines.into_iter().for_each(|line| state.notices.tell(line));
        commit.receipt.tell(state, if is_sent_back { Timing::SentBack } else { Timing::InTime });
        (is_sent_back, fates)
    })?;
    if is_sent_back {
        let sent = fates.iter().filter(|(_, fate)| *fate == Fate::Delivered).map(|(tracked, _)| tracked);
        *reply = send_back(watch, "", sent);
    }
    finish(watch, entry, judgement)
}

/// Commits a worker's judgement, unless it has been cancelled. Its findings wait for whichever hook comes first.
pub(super) fn late(
    watch: &mut Watch,
    mut entry: Entry,
    (case, ticket, progress): (&Case, u64, Progress),
    judgement: &Judgement,
    rechecked: &Rechecked,
) -> Result<()> {
    let commit = Commit::of(watch, &mut entry, case, judgement, progress);
    let (spec, ways_out, max_blocks) = (watch.event.host.spec(), news::ways_out(watch), watch.settings().max_blocks);
    // First, so that a kill cannot leave a block that nobody looks for.
    if judgement.blocks() {
        unheard::expect(watch);
    }
    let is_current = watch.update(|state| {
        let Some(underway) = state.reviews.underway.take_if(|underway| underway.ticket == ticket) else { return false };
        let is_heard = underway.listener != Listener::Nobody;
        let is_awaited = is_heard && state.turn.has_block_left(max_blocks);
        let timing = match underway.listener {
            Listener::StopHook if state.turn.prompts == case.prompts => Timing::InTime,
            Listener::WakeHook if state.turn.activity == Activity::StoppedAt(progress) => Timing::InBackground,
            Listener::WakeHook => Timing::Overtaken,
            Listener::StopHook | Listener::Nobody => Timing::TooLate,
        };
        let was_shown = timing.is_shown_at_once(spec);
        let fates = commit.apply(state, &mut entry, |new| match rechecked.of(new) {
            (Standing::Gone, _) => (Status::Fixed, Fate::Stale),
            (Standing::Unknown, _) => (Status::Waiting(Due::NextStop), Fate::RunAgain),
            (Standing::Holds, late) => {
                let fate = if new.is_block() && is_heard && !is_awaited { Fate::Capped } else { Fate::Waiting };
                (Status::Waiting(Due::Late(Late { is_awaited, was_shown, ..late })), fate)
            }
        });
        for (gone, _) in fates.iter().filter(|(_, fate)| *fate == Fate::Stale) {
            state.doubt_work(gone, rechecked.of(gone).1);
        }
        let lines = news::of_late_findings(&fates, timing, max_blocks, spec, &ways_out);
        lines.into_iter().for_each(|line| state.notices.tell(line));
        let will_send_back = is_awaited && fates.iter().any(|(new, fate)| new.is_block() && *fate == Fate::Waiting);
        commit.receipt.tell(state, if will_send_back { Timing::SentBack } else { timing });
        true
    })?;
    if !is_current {
        entry.cancel(watch.state.reviews.cancelled_by);
        return Ok(());
    }
    finish(watch, entry, judgement)
}

fn finish(watch: &mut Watch, mut entry: Entry, judgement: &Judgement) -> Result<()> {
    entry.flush();
    excused::allow(&watch.home, &watch.state.project, judgement.excused.iter().copied());
    history::amend(&watch.home, &judgement.news);
    breaker::retry_if_due(watch)
}

/// What a commit needs under the state's lock, worked out beforehand.
struct Commit<'a> {
    case: &'a Case,
    judgement: &'a Judgement,
    /// How far the agent had come at the stop.
    progress: Progress,
    receipt: Receipt,
    row: history::Row,
}

impl<'a> Commit<'a> {
    fn of(watch: &mut Watch, entry: &mut Entry, case: &'a Case, judgement: &'a Judgement, progress: Progress) -> Self {
        runs::note(watch, judgement);
        let agents_tokens = judgement.review.reviewer.map_or(0, |_| entry.count_last_reply(watch, &case.ledger));
        let receipt = Receipt::of(watch, case, judgement, entry.elapsed(), agents_tokens);
        Commit { case, judgement, progress, receipt, row: entry.row(watch, judgement) }
    }

    /// Brings the state up to date. `deliver` says what is to be done with a finding that the agent should hear of.
    fn apply(&self, state: &mut State, entry: &mut Entry, deliver: impl Fn(&Tracked) -> (Status, Fate)) -> Fates {
        let Commit { case, judgement, .. } = *self;
        if state.turn.prompts == case.prompts && case.extent == Extent::Whole {
            state.turn.passed = (judgement.verdict() == Verdict::Pass).then(|| work_of(case));
        }
        if !judgement.is_passed_over() {
            let is_pass = judgement.verdict() == Verdict::Pass && case.extent == Extent::Whole;
            state.reviews.passed = is_pass.then_some(Passed { of: self.progress, at: self.row.time() });
        }
        let has_tried = |_: &u64| case.ledger.this_round().is_finished_work();
        judgement
            .review
            .had_opinion
            .filter(has_tried)
            .into_iter()
            .for_each(|ticket| state.opinions.note_reviewed(ticket));
        entry.note_counted(state);
        if let Some(failing) = receipt::failing(case, judgement) {
            state.reviews.failing = failing;
        }
        state.reviews.owed.take_if(|_| !judgement.leaves_review);
        if let Some(unchecked) = judgement.runs.still_due(case) {
            state.unchecked = unchecked;
        }
        judgement.refusals.iter().for_each(|refusal| state.rules.refuse(refusal.clone()));
        breaker::note(state, &judgement.review, false);
        for (id, news) in &judgement.news {
            match news {
                News::Status(status) => state.findings.set_status(status, |tracked| tracked.id == *id),
                News::Fate(_) => state.findings.remove(|tracked| tracked.id == *id),
            };
        }
        let fates = Vec::from_iter(judgement.findings.iter().map(|new| self.file(state, new.clone(), &deliver)));
        self.note_sent_back(state, &fates);
        let has_news = |old: &Headline| !judgement.is_passed_over() || old.came_in != state.turn.prompts;
        if state.reviews.headline.as_ref().is_none_or(has_news) {
            let line = headline::of(state, case, judgement, &fates, &self.receipt);
            state.reviews.set_headline(line, self.progress, state.turn.prompts);
        }
        // Under the lock, so that no hook can log a delivery before the finding is on record.
        entry.put_off(self.row.with(&fates));
        fates
    }

    /// Puts a finding on the session's list.
    fn file(
        &self,
        state: &mut State,
        mut new: Tracked,
        deliver: impl Fn(&Tracked) -> (Status, Fate),
    ) -> (Tracked, Fate) {
        let known = state.findings.all().find(|known| known.id == new.id);
        let nudged_at = known.filter(|known| !known.is_block()).map(|known| known.raised.at);
        let is_recent = nudged_at.is_some_and(|at| clock::within(at, clock::now(), NUDGE_COOLDOWN));
        let was_unheard = self.case.findings.late().any(|earlier| earlier.id == new.id);
        let (status, fate) = match new.status {
            _ if known.is_some_and(|known| !known.is_open()) => return (new, Fate::Overruled),
            _ if is_recent && !new.is_block() => return (new, Fate::Repeat),
            _ if was_unheard && known.is_some_and(|known| known.status == Status::Delivered) => {
                return (new, Fate::Repeat);
            }
            Status::Declined => (Status::Declined, Fate::Declined),
            _ => deliver(&new),
        };
        new.blocked_in = (fate == Fate::Delivered).then_some(self.case.prompts).or(new.blocked_in);
        new.raised.prompts = state.turn.prompts;
        state.findings.put(Tracked { status, ..new.clone() });
        (new, fate)
    }

    /// Notes where the next review of this turn is to begin.
    fn note_sent_back(&self, state: &mut State, fates: &Fates) {
        let Commit { case, judgement, .. } = *self;
        let was_reviewed = judgement.review.reviewer.is_some() && !judgement.review.missed;
        let blocks = fates.iter().any(|(new, fate)| new.is_block() && matches!(fate, Fate::Delivered | Fate::Waiting));
        let has_reviewed_one = state.turn.sent_back.is_some_and(|earlier| earlier.was_reviewed);
        if state.turn.prompts == case.prompts && (was_reviewed || (blocks && !has_reviewed_one)) {
            state.turn.sent_back = match case.files {
                Files::Saved(mark) if blocks => Some(SentBack { mark, was_reviewed }),
                _ => None,
            };
        }
    }
}

/// The block for these findings. `remark` follows its opening words.
pub(super) fn send_back<'a>(watch: &Watch, remark: &str, findings: impl IntoIterator<Item = &'a Tracked>) -> StopReply {
    let reason = format!(
        "Not done yet.{remark}{}\nPut this right, then give your full answer again, since the user may read only \
         your last message. If you cannot, or a finding is wrong, say so plainly with the reason.",
        finding::list_in_full(findings.into_iter().map(|tracked| &tracked.finding))
    );
    let _ = watch.session.record(&watch.event, &[Step::Feedback(String::new())]);
    StopReply::Block(reason)
}
