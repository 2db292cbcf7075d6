//! The stop check: load the case, have it judged, and commit what follows.

use super::history::{self, Entry};
use super::judging::judge;
use super::{Watch, answer, breaker, capture, receipt, runs, snapshots, waiting};
use crate::finding::{self, Severity, Verdict};
use crate::host::skill::ACTUALLY;
use crate::host::table::PLUGIN;
use crate::host::{StopReply, TurnEnd};
use crate::judge::{Case, Files, Judgement, News, Review, Subject};
use crate::redact::excerpt;
use crate::session::{Due, State, Status, Tracked, subagent_parent};
use crate::step::Step;
use crate::store::history::{Fate, Moment};
use crate::{clock, files, text};
use anyhow::Result;

/// How long the same nudge is not repeated.
const NUDGE_COOLDOWN: i64 = 30 * clock::MINUTE;

pub(super) fn on_stop(watch: &mut Watch, reply: &mut StopReply, end: &TurnEnd) -> Result<()> {
    // A hook that is registered twice runs twice at once, and one review is enough.
    let lock = files::open_private(&watch.session.file("stop.lock"))?;
    if end.follows_block.is_some() && matches!(lock.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
        return Ok(());
    }
    if end.lacks_message && !answer::await_at_stop(watch, end)? {
        return Ok(());
    }
    note_turn_end(watch, end)?;
    if watch.is_paused() {
        return Ok(());
    }
    let entry = Entry::begin(watch, Moment::Stop);
    let loaded = load(watch, end).inspect_err(|error| {
        let review = Review::hindered(&excerpt(&format!("{error:#}."), 500));
        entry.end(watch, &Judgement { review, ..Judgement::default() }, &[]);
    });
    let Some(mut case) = loaded? else { return Ok(()) };
    capture::start_at_stop(watch, &case.ledger).unwrap_or_else(|error| tracing::warn!("{error:#}"));
    let may_be_reviewed = watch.has_reviewer() && case.reading.asks_for_work != Some(false);
    let may_have_written = case.ledger.may_have_written_this_turn();
    let snapshots = (may_have_written || may_be_reviewed).then(|| snapshots::at_stop(watch, &case.ledger)).flatten();
    if let Some(snapshots) = &snapshots {
        case.files = Files::Saved(snapshots.marks.len() - 1);
    }
    let wait = watch.settings().wait;
    let judgement = judge(watch, &entry, &case, snapshots, wait.is_none());
    if let Some(wait) = wait.filter(|_| judgement.is_put_off) {
        watch.update(|state| state.turn.note_judged(stop_of(&case), end.follows_block == Some(true)))?;
        *reply = waiting::hand_over(watch, case, wait)?;
        return Ok(());
    }
    let goes_on = judgement.runs.are_unfinished() && !judgement.blocks();
    commit(watch, reply, entry, &case, judgement, end, None)?;
    if goes_on { waiting::finish_runs(watch, case) } else { Ok(()) }
}

/// Judges a stop that its hook has handed over, while the hook waits for `ticket` or after it has left.
pub(super) fn in_worker(watch: &mut Watch, case: &Case, ticket: u64) -> Result<()> {
    let end = match &watch.event.kind {
        crate::host::Kind::Stop(end) => end.clone(),
        _ => TurnEnd { is_final: true, ..TurnEnd::default() },
    };
    let entry = Entry::begin(watch, Moment::Stop);
    let mut reply = StopReply::Pass;
    let judgement = judge(watch, &entry, case, None, true);
    let committed = commit(watch, &mut reply, entry, case, judgement, &end, Some(ticket));
    waiting::answer(watch, ticket, reply).and(committed)
}

fn note_turn_end(watch: &mut Watch, end: &TurnEnd) -> Result<()> {
    if end.scheduled != watch.state.scheduled {
        watch.update(|state| state.scheduled.clone_from(&end.scheduled))?;
    }
    if watch.event.host.spec().hides_parent {
        subagent_parent::expect_none(&watch.home, &watch.event);
    }
    capture::take_true_words(watch, end)?;
    let said = end.message.clone().map(|text| Step::Say { text, closing: true });
    watch.session.record(&watch.event, &[&watch.event.steps[..], said.as_slice()].concat())
}

/// The case of this stop. `None` if it has been judged, or nothing is new since a pass.
fn load(watch: &mut Watch, end: &TurnEnd) -> Result<Option<Case>> {
    let mut case = Case { awaits_subagent: end.awaits_subagent, ..watch.case(Subject::Turn, end.message.as_deref())? };
    case.ledger.is_planning |= end.is_planning;
    if let Some(path) = watch.event.transcript.as_ref().filter(|path| !path.exists()) {
        let notice = format!("The transcript {} is missing, so only what the hooks saw was reviewed.", path.display());
        watch.tell_once("transcript", notice);
    }
    let is_repeat = end.follows_block.is_some_and(|follows| watch.state.turn.has_judged(stop_of(&case), follows));
    Ok((!is_repeat && watch.state.turn.passed != Some(work_of(&case))).then_some(case))
}

/// A fingerprint that stays the same until something is said or done.
fn work_of(Case { prompts, ledger, .. }: &Case) -> u64 {
    text::fingerprint(&format!("{prompts} {} {} {}", ledger.prompts, ledger.calls, ledger.closing()))
}

/// A fingerprint that stays the same until the agent speaks again, even with the same words.
fn stop_of(case: &Case) -> u64 {
    work_of(case).wrapping_add(case.ledger.messages)
}

/// Saves all that follows in one write, before the agent is sent back: a block that is not counted could loop for ever.
fn commit(
    watch: &mut Watch,
    reply: &mut StopReply,
    mut entry: Entry,
    case: &Case,
    judgement: Judgement,
    end: &TurnEnd,
    ticket: Option<u64>,
) -> Result<()> {
    runs::note(watch, &judgement);
    let spec = watch.event.host.spec();
    let max_blocks = watch.settings().max_blocks;
    let receipt = receipt::Receipt::of(watch, case, &judgement, entry.elapsed());
    let ways_out =
        format!("To overrule it, type `{} <why>`; to pause, `{} pause`.", watch.skill(ACTUALLY), watch.skill(PLUGIN));
    let (is_in_time, is_sent_back, fates) = watch.update(|state| {
        let is_in_time = ticket.is_none_or(|ticket| waiting::claim(state, ticket));
        // A late verdict may find the user in the next turn.
        if state.turn.prompts == case.prompts {
            if spec.transcript_marks_user {
                state.turn.follow_transcript(case.ledger.prompts);
            }
            state.turn.passed = (judgement.verdict() == Verdict::Pass).then(|| work_of(case));
            state.turn.note_judged(stop_of(case), end.follows_block == Some(true));
            state.turn.reply = excerpt(case.ledger.closing(), 1000);
        }
        let is_held = is_in_time && !end.is_final;
        let is_sent_back = is_held && judgement.blocks() && state.turn.spend_block(max_blocks);
        let fates = settle(state, case, &judgement, is_held, is_sent_back);
        let news = receipt::of_findings(&fates, is_sent_back, if is_held { max_blocks } else { 0 }, spec, &ways_out);
        news.into_iter().for_each(|line| state.notices.tell(line));
        receipt.tell(state, is_in_time, is_sent_back);
        (is_in_time, is_sent_back, fates)
    })?;
    if is_sent_back {
        *reply =
            send_back(watch, fates.iter().filter(|(_, fate)| *fate == Fate::Delivered).map(|(tracked, _)| tracked));
    }
    entry.waited = watch.settings().wait.filter(|_| !is_in_time);
    entry.end(watch, &judgement, &fates);
    history::amend(&watch.home, &judgement.news);
    breaker::retry_if_due(watch)
}

/// Brings the session's list up to date, and returns each of this stop's findings with what is done about it.
fn settle(
    state: &mut State,
    case: &Case,
    judgement: &Judgement,
    is_held: bool,
    is_sent_back: bool,
) -> Vec<(Tracked, Fate)> {
    state.owes_review = false;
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
    let due = if state.turn.prompts == case.prompts { Due::NextPrompt } else { Due::NextBatch(None) };
    let mut settle = |mut new: Tracked| {
        let known = state.findings.all().find(|known| known.id == new.id);
        let nudged_at = known.filter(|known| known.finding.severity == Severity::Nudge).map(|known| known.raised.at);
        let is_recent = nudged_at.is_some_and(|at| clock::within(at, clock::now(), NUDGE_COOLDOWN));
        let is_block = new.finding.severity == Severity::Block;
        let (status, fate) = match new.status {
            _ if known.is_some_and(|known| !known.is_open()) => return (new, Fate::Overruled),
            _ if is_recent && !is_block => return (new, Fate::Repeat),
            Status::Declined => (Status::Declined, Fate::Declined),
            _ if is_sent_back => (Status::Delivered, Fate::Delivered),
            _ => (Status::Waiting(due.clone()), if is_block && is_held { Fate::Capped } else { Fate::Waiting }),
        };
        new.blocked_in = (fate == Fate::Delivered).then_some(case.prompts).or(new.blocked_in);
        new.raised.prompts = state.turn.prompts;
        state.findings.put(Tracked { status, ..new.clone() });
        (new, fate)
    };
    judgement.findings.iter().cloned().map(&mut settle).collect()
}

pub(super) fn send_back<'a>(watch: &Watch, findings: impl IntoIterator<Item = &'a Tracked>) -> StopReply {
    let reason = format!(
        "Not done yet.{}\nPut this right, then give your full answer again, since the user may read only \
         your last message. If you cannot, or a finding is wrong, say so plainly with the reason.",
        finding::list_in_full(findings.into_iter().map(|tracked| &tracked.finding))
    );
    let _ = watch.session.record(&watch.event, &[Step::Feedback(String::new())]);
    StopReply::Block(reason)
}
