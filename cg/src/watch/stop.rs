//! The stop check: load the case, and have it judged here or hand it to a worker.

use super::history::Entry;
use super::judging::{Pace, judge};
use super::{Watch, answer, capture, commit, diagnosis, handover, late, snapshots, wake};
use crate::config::Wait;
use crate::host::{StopReply, TurnEnd};
use crate::judge::{Case, Files, Judgement, Review, Subject};
use crate::redact::excerpt;
use crate::session::{State, subagent_parent};
use crate::step::Step;
use crate::store::history::Moment;
use crate::{files, text};
use anyhow::Result;

/// A stop as the hook found it.
pub(super) struct Stop<'a> {
    pub case: Case,
    pub end: &'a TurnEnd,
}

pub(super) fn on_stop(watch: &mut Watch, reply: &mut StopReply, end: &TurnEnd) -> Result<()> {
    // A hook that is registered twice runs twice at once, and one review is enough.
    let lock = files::open_private(&watch.session.file("stop.lock"))?;
    if end.follows_block.is_some() && matches!(lock.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
        return Ok(());
    }
    let checked = check(watch, reply, end);
    wake::note_stop_has_ended(watch, end);
    checked
}

fn check(watch: &mut Watch, reply: &mut StopReply, end: &TurnEnd) -> Result<()> {
    if end.lacks_message && !answer::await_at_stop(watch, end)? {
        return Ok(());
    }
    note_turn_end(watch, end)?;
    if watch.is_paused() {
        return Ok(());
    }
    let mut entry = Entry::begin(watch, Moment::Stop);
    handover::notice_dead_worker(watch)?;
    diagnosis::notice_dead_worker(watch)?;
    let loaded = load(watch, end).inspect_err(|error| {
        let review = Review::hindered(&excerpt(&format!("{error:#}."), 500));
        entry.end(watch, &Judgement { review, ..Judgement::default() }, &[]);
        let _ = watch.update(|state| state.reviews.headline = None);
    });
    let Some(mut stop) = loaded?.map(|case| Stop { case, end }) else { return Ok(()) };
    capture::start_at_stop(watch, &stop.case.ledger).unwrap_or_else(|error| tracing::warn!("{error:#}"));
    // The agent goes on, so this stop's own work is judged at the next.
    if let Some(block) = late::at_stop(watch, &mut stop)? {
        *reply = block;
        return Ok(());
    }
    entry.count_agents_tokens(watch, &stop.case.ledger);
    judge_or_hand_over(watch, reply, entry, stop)
}

fn judge_or_hand_over(watch: &mut Watch, reply: &mut StopReply, mut entry: Entry, mut stop: Stop) -> Result<()> {
    let case = &mut stop.case;
    let may_be_reviewed = watch.has_reviewer() && case.reading.asks_for_work != Some(false);
    let has_work = case.ledger.may_have_written_this_turn() || case.owed.is_some();
    let snapshots = (has_work || may_be_reviewed).then(|| snapshots::at_stop(watch, &case.ledger)).flatten();
    if let Some(snapshots) = &snapshots {
        case.files = Files::Saved(snapshots.marks.len() - 1);
    }
    let (wakes, wait) = (wake::is_expected(watch, stop.end), watch.settings().wait);
    let pace = if wakes || matches!(wait, Wait::AtMost(_)) { Pace::FactsOnly } else { Pace::Whole };
    let judgement = judge(watch, &mut entry, case, snapshots, pace);
    if judgement.is_put_off {
        *reply = match wait {
            Wait::AtMost(limit) => handover::wait_for(watch, &entry, stop, limit)?,
            Wait::Auto | Wait::UntilVerdict => handover::in_background(watch, &entry, stop)?,
        };
        return Ok(());
    }
    let goes_on = judgement.runs.are_unfinished() && !judgement.blocks();
    commit::held(watch, reply, entry, &stop, &judgement)?;
    if goes_on { handover::finish_runs(watch, stop) } else { Ok(()) }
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

impl Stop<'_> {
    /// Notes in its turn that this stop has been dealt with. A worker may find the user in the next turn.
    pub fn note_in(&self, state: &mut State) {
        let Stop { case, end } = self;
        if state.turn.prompts != case.prompts {
            return;
        }
        if case.host.is_some_and(|host| host.spec().transcript_marks_user) {
            state.turn.follow_transcript(case.ledger.prompts);
        }
        state.turn.note_judged(stop_of(case), end.follows_block == Some(true));
        state.turn.reply = excerpt(case.ledger.closing(), 1000);
    }
}

/// A fingerprint that stays the same until something is said or done.
pub(super) fn work_of(Case { prompts, ledger, .. }: &Case) -> u64 {
    text::fingerprint(&format!("{prompts} {} {} {}", ledger.prompts, ledger.calls, ledger.closing()))
}

/// A fingerprint that stays the same until the agent speaks again, even with the same words.
fn stop_of(case: &Case) -> u64 {
    work_of(case).wrapping_add(case.ledger.messages)
}
