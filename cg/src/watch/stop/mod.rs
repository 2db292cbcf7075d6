//! The stop check: gathers what there is to judge, has it judged, settles what follows and records it.

mod decision;

use super::history::{self, Entry};
use super::{Watch, answer, batch, breaker, capture, outcomes, receipt, runs, settings, snapshots, waiting};
use crate::finding::{self, Finding};
use crate::host::skill::ACTUALLY;
use crate::host::table::PLUGIN;
use crate::host::{StopReply, TurnEnd};
use crate::judge::{Judgement, Past, Review, Stop};
use crate::ledger::Ledger;
use crate::model::Purpose;
use crate::redact::excerpt;
use crate::session::{Due, Letter, subagent_parent};
use crate::step::Step;
use crate::store::history::{Fate, Moment};
use crate::workspace::snapshot::Snapshots;
use crate::{clock, files, redact, text};
use anyhow::Result;
use decision::{Action, Decision, decide};
use serde::{Deserialize, Serialize};

/// What a stop check starts from.
#[derive(Serialize, Deserialize)]
pub(super) struct Gathered {
    end: TurnEnd,
    ledger: Ledger,
    past: Past,
    prompts: u64,
    /// The same until something is said or done.
    work: u64,
    /// The same until the agent speaks again, even with the same words.
    stop: u64,
    /// The monitor's letters that no batch has collected.
    undelivered: Vec<Letter>,
    stale: Vec<Letter>,
    has_snapshot: bool,
}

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
    if watch.is_paused()? {
        return Ok(());
    }
    let entry = Entry::begin(watch, Moment::Stop);
    let Some(gathered) = gather(watch, end).inspect_err(|error| log_fault(watch, &entry, error))? else {
        return Ok(());
    };
    capture::start_at_stop(watch, &gathered.ledger).unwrap_or_else(|error| tracing::warn!("{error:#}"));
    let mut stop = gathered.stop();
    let may_have_written = gathered.ledger.calls_this_turn().any(|call| !call.only_looks());
    let is_looked_at = stop.wants_model() && (watch.has_reviewer() || watch.state.findings.unmended.since.is_some());
    let snapshots = if may_have_written || is_looked_at { snapshots::at_stop(watch, &gathered.ledger)? } else { None };
    if may_have_written {
        stop.check_rules(&watch.sources(), &|| watch.sources().look(&gathered.ledger));
    }
    let may_be_slow = || stop.wants_model() && (watch.has_reviewer() || runs::are_known(watch, &gathered.ledger));
    if let Some(wait) = watch.settings().wait.filter(|_| may_be_slow()) {
        drop(stop);
        watch.update(|state| state.turn.note_judged(gathered.stop, end.follows_block == Some(true)))?;
        *reply = waiting::hand_over(watch, Gathered { has_snapshot: snapshots.is_some(), ..gathered }, wait)?;
        return Ok(());
    }
    conclude(watch, reply, entry, &gathered, stop, snapshots, None)
}

/// The rest of [`on_stop`], while the hook waits for `ticket` or after it has left.
pub(super) fn in_worker(watch: &mut Watch, gathered: &Gathered, ticket: u64) -> Result<()> {
    let entry = Entry::begin(watch, Moment::Stop);
    let mut reply = StopReply::Pass;
    let concluded = settings::hold(watch, &gathered.ledger).and_then(|()| {
        let open = || {
            gathered.has_snapshot.then(|| Snapshots::open(&watch.session.file("snapshots"), &watch.state.project.root))
        };
        let mut stop = gathered.stop();
        stop.check_rules(&watch.sources(), &open);
        let snapshots = open();
        conclude(watch, &mut reply, entry, gathered, stop, snapshots, Some(ticket))
    });
    waiting::answer(watch, ticket, reply).and(concluded)
}

impl Gathered {
    fn stop(&self) -> Stop<'_> {
        Stop::new(&self.ledger, self.past.clone(), self.end.background_work)
    }
}

fn conclude(
    watch: &mut Watch,
    reply: &mut StopReply,
    mut entry: Entry,
    gathered: &Gathered,
    stop: Stop,
    snapshots: Option<Snapshots>,
    ticket: Option<u64>,
) -> Result<()> {
    let judgement = judge(watch, &entry, &gathered.ledger, stop, snapshots)?;
    entry.has_run = judgement.has_run();
    let is_in_time = ticket.map_or(Ok(true), |ticket| watch.update(|state| waiting::claim(state, ticket)))?;
    entry.waited = watch.settings().wait.filter(|_| !is_in_time);
    let decision = settle(watch, gathered, &judgement, is_in_time)?;
    if decision.action == Action::Block {
        *reply = send_back(watch, &decision.findings);
    }
    if let Some(line) = receipt::line(watch, &gathered.ledger, &judgement, entry.elapsed()).filter(|_| is_in_time) {
        watch.tell(line)?;
    }
    record(watch, &entry, gathered, &judgement, decision)?;
    breaker::retry_if_due(watch)
}

fn log_fault(watch: &Watch, entry: &Entry, error: &anyhow::Error) {
    let hindrance = Some(redact::excerpt(&format!("{error:#}."), 500));
    entry.end(watch, &Review { missed: true, hindrance, ..Review::default() }, None, &[]);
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

/// `None` if this stop has been judged, or nothing is new since a pass.
fn gather(watch: &mut Watch, end: &TurnEnd) -> Result<Option<Gathered>> {
    let mut ledger = watch.ledger()?;
    ledger.is_planning |= end.is_planning;
    settings::hold(watch, &ledger)?;
    tell_if_transcript_is_missing(watch)?;
    if let Some(message) = end.message.as_deref().filter(|message| !message.trim().is_empty()) {
        ledger.close_with(message);
    }
    let prompts = watch.state.turn.prompts;
    let work = text::fingerprint(&format!("{prompts} {} {} {}", ledger.prompts, ledger.calls, ledger.closing()));
    let stop = work.wrapping_add(ledger.messages);
    let is_repeat = end.follows_block.is_some_and(|follows_block| watch.state.turn.has_judged(stop, follows_block));
    if is_repeat || watch.state.turn.passed == Some(work) {
        return Ok(None);
    }
    // A subagent that has finished will never collect its mail.
    let is_uncollected = |letter: &&Letter| match &letter.due {
        Due::NextBatch { subagent, .. } => subagent.is_none() || !end.background_work,
        Due::NextPrompt => false,
    };
    let uncollected = watch.state.mail.letters().filter(is_uncollected).cloned();
    let (stale, undelivered): (_, Vec<_>) = uncollected.partition(|letter| batch::is_stale(letter, prompts, &ledger));
    let past = Past {
        open: watch.state.findings.open.clone(),
        undelivered: undelivered.iter().map(|letter| letter.finding.clone()).collect(),
        overruled: watch.state.findings.overruled.clone(),
        rules: watch.state.rules.clone(),
        owes_review: watch.state.findings.owes_review,
    };
    Ok(Some(Gathered { end: end.clone(), ledger, past, prompts, work, stop, undelivered, stale, has_snapshot: false }))
}

fn tell_if_transcript_is_missing(watch: &mut Watch) -> Result<()> {
    let Some(path) = watch.event.transcript.as_ref().filter(|path| !path.exists()) else { return Ok(()) };
    let notice = format!("The transcript {} is missing, so only what the hooks saw was reviewed.", path.display());
    watch.tell_once("transcript", notice)
}

fn judge(
    watch: &mut Watch,
    entry: &Entry,
    ledger: &Ledger,
    mut stop: Stop,
    snapshots: Option<Snapshots>,
) -> Result<Judgement> {
    let orders = runs::orders(watch, ledger, snapshots.as_ref());
    let is_slow = stop.wants_model() && (orders.has_reviewer || !orders.checks.is_empty());
    let _unfinished = is_slow.then(|| entry.in_case_of_kill(watch));
    if is_slow {
        watch.update(|state| state.findings.owes_review = true)?;
    }
    stop.run(&watch.sources(), orders);
    let available = if stop.wants_model() { breaker::available(watch, Purpose::Stop)? } else { None };
    let judgement =
        stop.judge(&watch.sources(), &available.unwrap_or_default(), snapshots, &|| breaker::pay_again(watch));
    breaker::note(watch, &judgement.review)?;
    runs::note(watch, &judgement)?;
    Ok(judgement)
}

/// Decides and saves in one step, before the agent is sent back: a block that cannot be counted could loop for ever.
fn settle(watch: &mut Watch, gathered: &Gathered, judgement: &Judgement, is_in_time: bool) -> Result<Decision> {
    let end = &gathered.end;
    let spec = watch.event.host.spec();
    let max_blocks = if end.is_final || !is_in_time { 0 } else { watch.settings().max_blocks };
    let reply = excerpt(gathered.ledger.closing(), 1000);
    let ways_out =
        format!("To overrule it, type `{} <why>`; to pause, `{} pause`.", watch.skill(ACTUALLY), watch.skill(PLUGIN));
    watch.update(|state| {
        // A late verdict may find the user in the next turn.
        if state.turn.prompts == gathered.prompts {
            if spec.transcript_marks_user {
                state.turn.follow_transcript(gathered.ledger.prompts);
            }
            state.turn.passed = judgement.is_pass().then_some(gathered.work);
            state.turn.note_judged(gathered.stop, end.follows_block == Some(true));
            state.turn.reply = reply;
        }
        state.findings.owes_review = false;
        // What the monitor has posted during this review stays.
        state.mail.take(|letter| gathered.stale.contains(letter) || gathered.undelivered.contains(letter));
        if !judgement.grounds.is_empty() {
            state.findings.open_grounds.clone_from(&judgement.grounds);
        }
        judgement.refusals.iter().for_each(|refusal| state.rules.refuse(refusal.clone()));
        if let Some(running) = &judgement.running {
            state.findings.unmended = running.unmended(&judgement.review.probes);
            state.findings.relayed_in =
                running.relay.as_ref().map(|_| state.turn.prompts).or(state.findings.relayed_in);
        }
        let decision = decide(state, judgement.findings.clone(), max_blocks, clock::now());

        // With no channel to the user, the notice of a nudge would reach the agent beside the nudge itself.
        let would_repeat = !spec.has_user_channel() && decision.action == Action::Nudge;
        if !would_repeat && let Some(notice) = decision.notice(&ways_out, max_blocks, spec.replies.shows_block) {
            state.notices.tell(notice);
        }
        decision
    })
}

pub(super) fn send_back(watch: &Watch, findings: &[Finding]) -> StopReply {
    let reason = format!(
        "Not done yet.{}\nPut this right, then give your full answer again, since the user may read only \
         your last message. If you cannot, or a finding is wrong, say so plainly with the reason.",
        finding::list_with_proofs(findings)
    );
    let _ = watch.session.record(&watch.event, &[Step::Feedback(String::new())]);
    StopReply::Block(reason)
}

/// Writes the history, and leaves what did not send the agent back for the next prompt.
fn record(
    watch: &mut Watch,
    entry: &Entry,
    gathered: &Gathered,
    judgement: &Judgement,
    decision: Decision,
) -> Result<()> {
    let fate = match decision.action {
        Action::Pass | Action::Block => Fate::Delivered,
        Action::Nudge => Fate::Waiting,
        Action::Capped if entry.waited.is_some() || gathered.end.is_final => Fate::Waiting,
        Action::Capped => Fate::Capped,
    };
    let fates: [(&[Finding], Fate); 3] =
        [(&decision.findings, fate), (&decision.repeats, Fate::Repeat), (&judgement.overruled, Fate::Overruled)];
    let review = entry.end(watch, &judgement.review, judgement.skipped, &fates);
    history::set_fate(&watch.home, &gathered.stale, Fate::Stale);
    history::set_fate(&watch.home, &gathered.undelivered, Fate::HandedOn);
    outcomes::at_stop(watch, &gathered.ledger, judgement)?;
    outcomes::expect(watch, review, &judgement.review, &decision.findings, &gathered.ledger)?;
    if !matches!(decision.action, Action::Nudge | Action::Capped) {
        return Ok(());
    }
    let due = match watch.state.turn.prompts {
        prompts if prompts == gathered.prompts => Due::NextPrompt,
        prompts => Due::NextBatch { subagent: None, prompts, file: None },
    };
    let letters = decision.findings.into_iter().map(|finding| Letter { finding, review, due: due.clone() });
    watch.update(|state| state.mail.post(letters))
}
