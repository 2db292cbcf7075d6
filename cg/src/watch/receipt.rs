//! The one line that ends a pass for which the agent was held.

use super::Watch;
use crate::judge::Judgement;
use crate::ledger::{Ledger, Outcome, Run};
use crate::runs::TrialResult;
use crate::{redact, text};
use std::time::Duration;

const MOST_RUNS: usize = 3;

pub(super) fn line(watch: &Watch, ledger: &Ledger, judgement: &Judgement, waited: Duration) -> Option<String> {
    let is_wanted = watch.settings().receipt.unwrap_or(watch.event.host.spec().has_user_channel());
    let has_waited = judgement.review.reviewer.is_some() || judgement.has_run();
    if !is_wanted || !has_waited || !judgement.is_pass() {
        return None;
    }
    let trials = judgement.running.as_ref().map_or(&[][..], |running| &running.trials);
    let ran = trials.iter().map(|trial| match trial.upshot {
        TrialResult::Passed => passed(&trial.check.command, trial.run.as_ref()),
        _ => format!("{} {}", named(&trial.check.command), trial.result()),
    });
    let agents = agents_last_run(ledger).filter(|_| trials.is_empty());
    let by_agent = agents.map(|run| match run.outcome {
        Outcome::Passed => passed(run.command.as_str(), Some(run)),
        _ => format!("{} not seen to pass", named(run.command.as_str())),
    });
    let mut parts: Vec<_> = ran.take(MOST_RUNS).chain(by_agent).collect();
    parts.extend(parts.is_empty().then(|| "probes ran".into()).filter(|_| judgement.has_run()));
    parts.extend(judgement.review.reviewer.map(|reviewer| format!("reviewed by {reviewer}")));
    parts.push(format!("{:.0} s", waited.as_secs_f64().max(1.0)));
    // Nothing blocks, but a tick would say more than that.
    let all_passed = trials.iter().all(|trial| trial.upshot == TrialResult::Passed);
    let mark = if all_passed && agents.is_none_or(|run| run.outcome == Outcome::Passed) { '✓' } else { '·' };
    Some(format!("{mark} {}", parts.join(" · ")))
}

/// Its last run in this turn, if no edit has followed. Of several on a line, one that did not pass counts.
fn agents_last_run(ledger: &Ledger) -> Option<&Run> {
    let last = ledger.calls_this_turn().rfind(|call| call.edits_code() || !call.runs.is_empty())?;
    last.runs.iter().filter(|run| !run.baseline).max_by_key(|run| (run.outcome != Outcome::Passed, run.passed))
}

fn passed(command: &str, run: Option<&Run>) -> String {
    let count = run.and_then(|run| run.passed).map(|count| format!(" {count}")).unwrap_or_default();
    format!("{}{count} passed", named(command))
}

fn named(command: &str) -> String {
    let words: Vec<_> = command
        .split_whitespace()
        .take_while(|word| !word.starts_with("--") && (*word == "-m" || !word.starts_with('-')))
        .collect();
    text::label(&redact::redact(&words.join(" ")), 40)
}
