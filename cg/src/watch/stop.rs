//! The stop check: facts first, then the reviewer, then what to do about the findings.

use super::history::{self, Entry};
use super::{Watch, batch, breaker, prompt};
use crate::facts::{self, checks};
use crate::finding;
use crate::finding::{Finding, Severity};
use crate::host::{
    ToAgent,
    table::{PLUGIN, SENDER},
};
use crate::model::{self, Purpose};
use crate::redact::excerpt;
use crate::review::Review;
use crate::session::{Due, Letter, State};
use crate::step::Step;
use crate::{clock, text};
use anyhow::Result;

const NUDGE_COOLDOWN: i64 = 30 * clock::MINUTE;

pub(super) fn on_stop(watch: &mut Watch, message: Option<&str>, background_work: bool, is_final: bool) -> Result<()> {
    let said = message.map(|text| Step::Say { text: text.to_owned(), closing: true });
    watch.session.record(&watch.event, said.as_slice())?;
    if watch.is_paused()? {
        return Ok(());
    }
    let entry = Entry::begin(watch, "stop");
    let mut ledger = watch.ledger()?;
    watch.hold_settings(&ledger)?;
    if let Some(path) = watch.event.transcript.clone().filter(|path| !path.exists()) {
        let notice =
            || format!("The transcript {} is missing, so only what the hooks saw was reviewed.", path.display());
        watch.update(|state| state.tell_once("transcript", notice))?;
    }
    if let Some(message) = message.filter(|message| !message.trim().is_empty()) {
        ledger.close_with(message);
    }
    let work =
        text::fingerprint(&format!("{} {} {} {}", watch.state.prompts, ledger.prompts, ledger.calls, ledger.closing()));
    if watch.state.passed == Some(work) {
        return Ok(());
    }
    let (grounds, mut leads): (Vec<_>, Vec<_>) = checks::at_stop(&ledger)
        .into_iter()
        .map(|lead| (checks::grounds(&ledger, &lead), lead))
        .filter(|(grounds, _)| !watch.state.settled_grounds.contains(grounds))
        .unzip();
    // A helper that has finished will never collect its mail.
    let is_for_agent =
        |letter: &Letter| matches!(&letter.due, Due::NextBatch { helper, .. } if helper.is_none() || !background_work);
    let (stale, undelivered): (Vec<_>, Vec<_>) = watch
        .state
        .mail
        .iter()
        .filter(|letter| is_for_agent(letter))
        .cloned()
        .partition(|letter| batch::is_stale(letter, watch.state.prompts, &ledger));
    let mut review = Review::default();
    let only_relays = ledger.calls_this_turn().next().is_none() && prompt::is_command(&ledger.asked_this_turn());
    let wants_model =
        finding::verdict(&leads) != "block" && !only_relays && facts::is_worth_review(&ledger, background_work);
    if wants_model && let Some(chain) = breaker::available(watch, Purpose::Stop)? {
        let mut case = watch.case(&ledger);
        case.earlier =
            watch.state.open.iter().chain(undelivered.iter().map(|letter| &letter.finding)).cloned().collect();
        case.leads.clone_from(&leads);
        review = case.review(&watch.home, &watch.config, &chain);
        breaker::note(watch, &review)?;
    }
    if review.reviewer.is_none() {
        review.missed = wants_model && !model::chain(&watch.config, Some(watch.event.host), Purpose::Stop).is_empty();
        // No second look has confirmed the monitor's word, so it cannot block.
        leads.extend(undelivered.iter().map(|letter| Finding { severity: Severity::Nudge, ..letter.finding.clone() }));
    }
    let (overruled, standing): (Vec<_>, Vec<_>) =
        review.findings.iter().cloned().partition(|finding| watch.state.is_settled(finding));
    let findings = finding::merge(standing, leads);
    // A review that could not happen is not a pass.
    let passed = (findings.is_empty() && !review.missed).then_some(work);
    let max_blocks = if is_final { 0 } else { watch.config.number("max_blocks") };
    let reply = excerpt(ledger.closing(), 1000);
    let ways_out =
        format!("To overrule it, type `{} <why>`; to pause, `{} pause`.", watch.skill("actually"), watch.skill(PLUGIN));
    let shows = watch.event.host.spec().user_channel;
    let marks_user = watch.event.host.spec().transcript_marks_user;
    // The count is saved before the agent is sent back: a block that cannot be counted could loop for ever.
    let (verdict, held) = watch.update(|state| {
        if state.blocks_since != ledger.prompts && marks_user {
            (state.blocks, state.blocks_since) = (0, ledger.prompts);
        }
        (state.passed, state.last_reply) = (passed, reply);
        // What the monitor has posted during this review stays.
        state.mail.retain(|letter| {
            !stale.iter().chain(&undelivered).any(|read| read.finding == letter.finding && read.due == letter.due)
        });
        if !grounds.is_empty() {
            state.open_grounds = grounds;
        }
        let (verdict, held) = decide(state, findings, max_blocks, clock::now());
        state.stopped_at = (!matches!(verdict, Verdict::Block(_)) && !background_work).then(std::time::SystemTime::now);
        state
            .notices
            .extend(verdict.notice(&ways_out, max_blocks).filter(|_| shows || !matches!(verdict, Verdict::Nudge(_))));
        (verdict, held)
    })?;
    if let Verdict::Block(findings) = &verdict {
        let reason = format!(
            "{SENDER} Not done yet.{}\nPut this right, then give your full answer again, since the user may read only your last message. \
             If you cannot, or a finding is wrong, say so plainly with the reason.",
            list(findings)
        );
        let _ = watch.session.record(&watch.event, &[Step::Feedback(String::new())]);
        watch.to_agent = Some(ToAgent::Block(reason));
    }
    let (findings, fate) = match &verdict {
        Verdict::Pass => (&Vec::new(), history::DELIVERED),
        Verdict::Nudge(findings) => (findings, history::WAITING),
        Verdict::Block(findings) => (findings, history::DELIVERED),
        Verdict::Capped(findings) => (findings, history::CAPPED),
    };
    let id = entry.end(watch, &review, &[(findings, fate), (&held, history::REPEAT), (&overruled, history::OVERRULED)]);
    history::set_fate(&watch.home, &stale, history::STALE);
    history::set_fate(&watch.home, &undelivered, history::HANDED_ON);
    if let Verdict::Nudge(findings) = verdict {
        watch.update(|state| {
            state.mail.extend(findings.into_iter().map(|finding| Letter { finding, review: id, due: Due::NextPrompt }))
        })?;
    }
    breaker::retry_if_due(watch)
}

#[derive(Debug, PartialEq)]
enum Verdict {
    Pass,
    Nudge(Vec<Finding>),
    Block(Vec<Finding>),
    /// Would block, but the turn has had its blocks.
    Capped(Vec<Finding>),
}

/// The verdict, and the nudges that the cooldown holds back.
fn decide(state: &mut State, findings: Vec<Finding>, max_blocks: u64, now: i64) -> (Verdict, Vec<Finding>) {
    let cooling = |finding: &Finding| {
        finding.severity == Severity::Nudge
            && state.raised_at(finding).is_some_and(|at| clock::within(at, now, NUDGE_COOLDOWN))
    };
    let (held, findings): (Vec<_>, Vec<_>) = findings.into_iter().partition(cooling);
    findings.iter().for_each(|finding| state.raise(finding, now));
    // A pass on the agent's answer to a block leaves that block as the thing that the user may overrule.
    if !findings.is_empty() {
        state.open.clone_from(&findings);
    }
    let verdict = match findings.iter().map(|finding| finding.severity).min() {
        None => Verdict::Pass,
        Some(Severity::Nudge) => Verdict::Nudge(findings),
        Some(Severity::Block) if state.blocks >= max_blocks => Verdict::Capped(findings),
        Some(Severity::Block) => {
            state.blocks += 1;
            Verdict::Block(findings)
        }
    };
    (verdict, held)
}

impl Verdict {
    fn notice(&self, ways_out: &str, max_blocks: u64) -> Option<String> {
        match self {
            Verdict::Pass => None,
            Verdict::Nudge(findings) => {
                Some(format!("Worth a look; the agent hears of it with your next prompt.{}", list(findings)))
            }
            Verdict::Block(_) => Some(format!("Sent the agent back. {ways_out}")),
            Verdict::Capped(findings) if max_blocks == 0 => {
                Some(format!("The agent was not sent back. Still open:{}", list(findings)))
            }
            Verdict::Capped(findings) => Some(format!(
                "Let the agent stop after {}. Still open:{}",
                text::count(max_blocks as usize, "block"),
                list(findings)
            )),
        }
    }
}

fn list(findings: &[Finding]) -> String {
    findings.iter().map(|finding| format!("\n- {finding}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Failure;

    fn finding(severity: Severity, correction: &str, quote: &str) -> Vec<Finding> {
        vec![Finding::new(Failure::Regression, severity, correction.into(), quote)]
    }

    #[test]
    fn a_nudge_cools_down_by_its_evidence_and_a_block_never_does() {
        let mut state = State::default();
        let mut at = |minute: i64, findings| decide(&mut state, findings, 3, minute * clock::MINUTE).0;
        assert!(matches!(at(0, finding(Severity::Nudge, "Restore it.", "return cents - pct;")), Verdict::Nudge(_)));
        assert_eq!(at(29, finding(Severity::Nudge, "Put it back!", "+ cents  - pct")), Verdict::Pass);
        assert!(matches!(at(29, finding(Severity::Nudge, "Restore it.", "other evidence")), Verdict::Nudge(_)));
        assert!(matches!(at(31, finding(Severity::Nudge, "Restore it.", "return cents - pct;")), Verdict::Nudge(_)));
        assert!(matches!(at(32, finding(Severity::Block, "Restore it.", "return cents - pct;")), Verdict::Block(_)));
    }
}
