//! What the user is told at a stop: what was found, what was not checked, and the line that ends a pass.

use super::Watch;
use crate::finding::{self, Verdict};
use crate::host::table::Spec;
use crate::judge::{Case, Judgement};
use crate::ledger::{Outcome, Run};
use crate::runs::TrialResult;
use crate::session::{State, Tracked};
use crate::shell::Kind;
use crate::store::history::Fate;
use crate::{redact, text};
use std::time::Duration;
use strum::VariantArray;

const MOST_RUNS: usize = 3;

/// The line on a stop that found nothing.
pub(super) enum Receipt {
    None,
    /// What passed and who reviewed it, and whether anything that ran did not pass.
    Pass {
        parts: Vec<String>,
        is_clean: bool,
    },
    /// What was due and gave no result. Where the agent has to pass it on, it is told once.
    Unchecked {
        line: String,
        is_told_once: bool,
    },
}

impl Receipt {
    pub fn of(watch: &Watch, case: &Case, judgement: &Judgement, waited: Duration) -> Receipt {
        let has_user_channel = watch.event.host.spec().has_user_channel();
        let unchecked = judgement.runs.unchecked();
        let has_waited = judgement.review.reviewer.is_some() || judgement.has_run();
        match judgement.verdict() {
            _ if judgement.blocks() => Receipt::None,
            verdict if !unchecked.is_empty() => {
                let opening = if verdict == Verdict::Incomplete { "This stop is incomplete" } else { "Not checked" };
                Receipt::Unchecked {
                    line: format!("{opening}: {}.", unchecked.join("; ")),
                    is_told_once: !has_user_channel,
                }
            }
            Verdict::Pass if has_waited && watch.settings().receipt.unwrap_or(has_user_channel) => {
                pass(case, judgement, waited)
            }
            _ => Receipt::None,
        }
    }

    /// Queues the line. `is_in_time` is whether the agent is still held, since a late pass is not worth one.
    pub fn tell(self, state: &mut State, is_in_time: bool) {
        match self {
            Receipt::Unchecked { line, is_told_once: true } => state.notices.tell_once(&line.clone(), line),
            Receipt::Unchecked { line, .. } => state.notices.tell(line),
            Receipt::Pass { mut parts, is_clean } if is_in_time => {
                let broken = state.findings.proved().count();
                parts.extend(
                    (broken > 0).then(|| format!("{} from before still open", text::count(broken, "proved fault"))),
                );
                state.notices.tell(format!(
                    "{} {}",
                    if is_clean && broken == 0 { '✓' } else { '·' },
                    parts.join(" · ")
                ));
            }
            Receipt::Pass { .. } | Receipt::None => {}
        }
    }
}

fn pass(case: &Case, judgement: &Judgement, waited: Duration) -> Receipt {
    let trials = &judgement.runs.trials;
    let ours = trials.iter().map(|trial| match trial.result {
        TrialResult::Passed => (passed(&trial.check.command, trial.run.as_ref()), true),
        _ => (format!("{} {}", named(&trial.check.command), trial.result), false),
    });
    // Of each kind that `cg` has not run, the agent's last run in this turn counts, unless it passed on older code.
    let ledger = &case.ledger;
    let untried = Kind::VARIANTS.iter().filter(|kind| trials.iter().all(|trial| trial.kind() != Some(**kind)));
    let agents = untried.filter_map(|kind| ledger.runs_of(*kind).pop()).filter(|last| last.turn == ledger.turn);
    let agents = agents.filter_map(|last| {
        match last.call.runs.iter().find(|run| run.kind == last.run.kind && run.outcome != Outcome::Passed) {
            Some(run) => Some((format!("{} not seen to pass", named(run.command.as_str())), false)),
            None => ledger
                .code_edits_after(last.at)
                .is_empty()
                .then(|| (passed(last.run.command.as_str(), Some(last.run)), true)),
        }
    });
    let mut runs: Vec<_> = ours.chain(agents).collect();
    runs.sort_by_key(|(_, has_passed)| *has_passed);
    let is_clean = runs.iter().all(|(_, has_passed)| *has_passed)
        && judgement.overruled.iter().all(|old| old.finding.proof.is_none());
    let mut parts: Vec<_> = runs.into_iter().take(MOST_RUNS).map(|(part, _)| part).collect();
    parts.extend((parts.is_empty() && judgement.has_run()).then(|| "probes ran".into()));
    parts.extend(judgement.review.reviewer.map(|reviewer| format!("reviewed by {reviewer}")));
    parts.push(format!("{:.0} s", waited.as_secs_f64().max(1.0)));
    Receipt::Pass { parts, is_clean }
}

fn passed(command: &str, run: Option<&Run>) -> String {
    let count = run.and_then(|run| run.passed).map(|count| format!(" {count}")).unwrap_or_default();
    format!("{}{count} passed", named(command))
}

/// A command without its flags.
fn named(command: &str) -> String {
    let words: Vec<_> = command.split_whitespace().take_while(|word| *word == "-m" || !word.starts_with('-')).collect();
    text::label(&redact::redact(&words.join(" ")), 40)
}

/// The lines on a stop's findings. `max_blocks` is 0 if the agent could not have been sent back.
pub(super) fn of_findings(
    fates: &[(Tracked, Fate)],
    is_sent_back: bool,
    max_blocks: u64,
    host: &Spec,
    ways_out: &str,
) -> Vec<String> {
    let with = |wanted: &'static [Fate]| {
        fates.iter().filter(move |(_, fate)| wanted.contains(fate)).map(|(tracked, _)| &tracked.finding)
    };
    let told = || with(&[Fate::Delivered, Fate::Waiting, Fate::Capped]);
    let list = finding::list(told());
    let news = match told().map(|finding| finding.severity).min() {
        None => None,
        Some(_) if is_sent_back && host.replies.shows_block => Some(format!("Sent the agent back. {ways_out}")),
        Some(_) if is_sent_back => Some(format!("Sent the agent back.{list}\n{ways_out}")),
        Some(finding::Severity::Block) if max_blocks == 0 => {
            Some(format!("The agent was not sent back, and hears of it with your next prompt. Still open:{list}"))
        }
        Some(finding::Severity::Block) => {
            Some(format!("Let the agent stop after {}. Still open:{list}", text::count(max_blocks as usize, "block")))
        }
        // With no channel to the user, the notice of a nudge would reach the agent beside the nudge itself.
        Some(_) => {
            host.has_user_channel().then(|| format!("Worth a look; the agent hears of it with your next prompt.{list}"))
        }
    };
    let declined = with(&[Fate::Declined]).filter(|_| !is_sent_back).map(|finding| {
        let what = match &finding.proof {
            Some(proof) if finding.category == finding::Category::Regression && finding.file.is_none() => {
                format!(
                    "`{}` passed before its work, and now fails with «{}».",
                    text::label(&proof.command, 80),
                    text::label(&finding.quote, 200)
                )
            }
            _ => finding.to_string(),
        };
        format!("✗ The agent was told of this and has left it broken: {what} {ways_out}")
    });
    news.into_iter().chain(declined).collect()
}
