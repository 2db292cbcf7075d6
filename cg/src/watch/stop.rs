//! The stop check: gathers what there is to judge, has it judged, settles what follows and records it.

use super::history::{self, Entry};
use super::{Watch, batch, breaker, capture, runs, settings, snapshots};
use crate::facts::Ledger;
use crate::finding::{self, Finding, Severity, Verdict};
use crate::host::skill::ACTUALLY;
use crate::host::table::PLUGIN;
use crate::host::{StopReply, TurnEnd};
use crate::model::Purpose;
use crate::redact::excerpt;
use crate::review::{Judgement, Past, Review, Stop};
use crate::session::{Due, Letter, State};
use crate::step::Step;
use crate::store::history::{Fate, Moment};
use crate::{clock, files, redact, text};
use anyhow::Result;

const NUDGE_COOLDOWN: i64 = 30 * clock::MINUTE;

/// What a stop check starts from.
struct Gathered {
    ledger: Ledger,
    /// The same until something is said or done.
    work: u64,
    /// The same until the agent speaks again, even with the same words.
    stop: u64,
    /// The monitor's letters that no batch has collected.
    undelivered: Vec<Letter>,
    stale: Vec<Letter>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Pass,
    Nudge,
    Block,
    /// Would block, but the turn has had its blocks.
    Capped,
}

struct Decision {
    action: Action,
    findings: Vec<Finding>,
    /// The nudges that the cooldown holds back.
    repeats: Vec<Finding>,
}

pub(super) fn on_stop(watch: &mut Watch, reply: &mut StopReply, end: &TurnEnd) -> Result<()> {
    // A hook that is registered twice runs twice at once, and one review is enough.
    let lock = files::open_private(&watch.session.file("stop.lock"))?;
    if end.follows_block.is_some() && matches!(lock.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
        return Ok(());
    }
    note_turn_end(watch, end)?;
    if watch.is_paused()? {
        return Ok(());
    }
    let mut entry = Entry::begin(watch, Moment::Stop);
    let Some(gathered) = gather(watch, end).inspect_err(|error| log_fault(watch, &entry, error))? else {
        return Ok(());
    };
    capture::start_at_stop(watch, &gathered.ledger).unwrap_or_else(|error| tracing::warn!("{error:#}"));
    let judgement = judge(watch, end, &gathered)?;
    entry.has_run = judgement.has_run();
    let decision = settle(watch, end, &gathered, &judgement)?;
    if decision.action == Action::Block {
        *reply = send_back(watch, &decision.findings);
    }
    record(watch, &entry, &gathered, &judgement, decision)?;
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
    let said = end.message.clone().map(|text| Step::Say { text, closing: true });
    watch.session.record(&watch.event, said.as_slice())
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
    // A helper that has finished will never collect its mail.
    let is_uncollected = |letter: &&Letter| match &letter.due {
        Due::NextBatch { helper, .. } => helper.is_none() || !end.background_work,
        Due::NextPrompt => false,
    };
    let uncollected = watch.state.mail.letters().filter(is_uncollected).cloned();
    let (stale, undelivered) = uncollected.partition(|letter| batch::is_stale(letter, prompts, &ledger));
    Ok(Some(Gathered { ledger, work, stop, undelivered, stale }))
}

fn tell_if_transcript_is_missing(watch: &mut Watch) -> Result<()> {
    let Some(path) = watch.event.transcript.as_ref().filter(|path| !path.exists()) else { return Ok(()) };
    let notice = format!("The transcript {} is missing, so only what the hooks saw was reviewed.", path.display());
    watch.tell_once("transcript", notice)
}

fn judge(watch: &mut Watch, end: &TurnEnd, gathered: &Gathered) -> Result<Judgement> {
    let past = Past {
        open: watch.state.findings.open.clone(),
        undelivered: gathered.undelivered.iter().map(|letter| letter.finding.clone()).collect(),
        overruled: watch.state.findings.overruled.clone(),
        rules: watch.state.rules.clone(),
    };
    let mut stop = Stop::new(&gathered.ledger, past, end.background_work);
    let may_have_written = gathered.ledger.calls_this_turn().any(|call| !call.only_looks());
    let is_looked_at = stop.wants_model() && (watch.has_reviewer() || watch.state.findings.unmended.since.is_some());
    let snapshots = if may_have_written || is_looked_at { snapshots::at_stop(watch, &gathered.ledger)? } else { None };
    if snapshots.is_some() || may_have_written {
        stop.check_rules(&watch.sources(), &|| watch.sources().look(&gathered.ledger));
    }
    stop.run(&watch.sources(), runs::orders(watch, &gathered.ledger, snapshots.as_ref()));
    let available = if stop.wants_model() { breaker::available(watch, Purpose::Stop)? } else { None };
    let judgement =
        stop.judge(&watch.sources(), &available.unwrap_or_default(), snapshots, &|| breaker::pay_again(watch));
    breaker::note(watch, &judgement.review)?;
    runs::note(watch, &judgement)?;
    Ok(judgement)
}

/// Decides and saves in one step, before the agent is sent back: a block that cannot be counted could loop for ever.
fn settle(watch: &mut Watch, end: &TurnEnd, gathered: &Gathered, judgement: &Judgement) -> Result<Decision> {
    let spec = watch.event.host.spec();
    let max_blocks = if end.is_final { 0 } else { watch.settings().max_blocks };
    let reply = excerpt(gathered.ledger.closing(), 1000);
    let ways_out =
        format!("To overrule it, type `{} <why>`; to pause, `{} pause`.", watch.skill(ACTUALLY), watch.skill(PLUGIN));
    watch.update(|state| {
        if spec.transcript_marks_user {
            state.turn.follow_transcript(gathered.ledger.prompts);
        }
        state.turn.passed = judgement.is_pass().then_some(gathered.work);
        state.turn.note_judged(gathered.stop, end.follows_block == Some(true));
        state.turn.reply = reply;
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
        if !would_repeat && let Some(notice) = decision.notice(&ways_out, max_blocks) {
            state.notices.tell(notice);
        }
        decision
    })
}

fn decide(state: &mut State, findings: Vec<Finding>, max_blocks: u64, now: i64) -> Decision {
    let is_cooling = |finding: &Finding| {
        let is_recent = state.findings.raised_at(finding).is_some_and(|at| clock::within(at, now, NUDGE_COOLDOWN));
        finding.severity == Severity::Nudge && is_recent
    };
    let (repeats, findings): (Vec<_>, Vec<_>) = findings.into_iter().partition(is_cooling);
    findings.iter().for_each(|finding| state.findings.raise(finding, now));
    // A pass on the agent's answer to a block leaves that block as the thing that the user may overrule.
    if !findings.is_empty() {
        state.findings.open.clone_from(&findings);
    }
    let action = match Verdict::of(&findings) {
        Verdict::Pass | Verdict::NotReviewed => Action::Pass,
        Verdict::Nudge => Action::Nudge,
        Verdict::Block if state.turn.spend_block(max_blocks) => Action::Block,
        Verdict::Block => Action::Capped,
    };
    Decision { action, findings, repeats }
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

/// Writes the history, and leaves the nudges for the next prompt.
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
        Action::Capped => Fate::Capped,
    };
    let fates: [(&[Finding], Fate); 3] =
        [(&decision.findings, fate), (&decision.repeats, Fate::Repeat), (&judgement.overruled, Fate::Overruled)];
    let review = entry.end(watch, &judgement.review, judgement.skipped, &fates);
    history::set_fate(&watch.home, &gathered.stale, Fate::Stale);
    history::set_fate(&watch.home, &gathered.undelivered, Fate::HandedOn);
    if decision.action != Action::Nudge {
        return Ok(());
    }
    let letters = decision.findings.into_iter().map(|finding| Letter { finding, review, due: Due::NextPrompt });
    watch.update(|state| state.mail.post(letters))
}

impl Decision {
    fn notice(&self, ways_out: &str, max_blocks: u64) -> Option<String> {
        let findings = finding::list(&self.findings);
        match self.action {
            Action::Pass => None,
            Action::Nudge => Some(format!("Worth a look; the agent hears of it with your next prompt.{findings}")),
            Action::Block => Some(format!("Sent the agent back. {ways_out}")),
            Action::Capped if max_blocks == 0 => Some(format!("The agent was not sent back. Still open:{findings}")),
            Action::Capped => {
                let blocks = text::count(max_blocks as usize, "block");
                Some(format!("Let the agent stop after {blocks}. Still open:{findings}"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Failure;

    #[test]
    fn a_nudge_cools_down_by_its_evidence_and_a_block_never_does() {
        let mut state = State::default();
        for (minute, severity, quote, action) in [
            (0, Severity::Nudge, "return cents - pct;", Action::Nudge),
            (29, Severity::Nudge, "+ cents  - pct", Action::Pass),
            (29, Severity::Nudge, "other evidence", Action::Nudge),
            (31, Severity::Nudge, "return cents - pct;", Action::Nudge),
            (32, Severity::Block, "return cents - pct;", Action::Block),
        ] {
            let finding = Finding::new(Failure::Regression, severity, format!("Worded anew at {minute}."), quote);
            assert_eq!(
                decide(&mut state, vec![finding], 3, minute * clock::MINUTE).action,
                action,
                "{minute}: {quote}"
            );
        }
    }
}
