//! What the user is told at a stop: what was found, what was not checked, and the line that ends a pass.

use super::Watch;
use crate::finding::{self, Verdict};
use crate::host::table::Spec;
use crate::judge::{Case, Judgement};
use crate::ledger::{Outcome, Run};
use crate::runs::{Trial, TrialResult};
use crate::session::{State, Tracked};
use crate::store::history::Fate;
use crate::{files, redact, text};
use std::time::Duration;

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
        /// The checks only wait for a break to be mended.
        is_for_next_stop: bool,
    },
}

impl Receipt {
    pub fn of(watch: &Watch, case: &Case, judgement: &Judgement, waited: Duration) -> Receipt {
        let has_user_channel = watch.event.host.spec().has_user_channel();
        let unchecked = judgement.runs.unchecked();
        let has_waited = judgement.review.reviewer.is_some() || judgement.has_run();
        match judgement.verdict() {
            verdict if !unchecked.is_empty() => {
                let opening = if verdict == Verdict::Incomplete { "This stop is incomplete" } else { "Not checked" };
                Receipt::Unchecked {
                    line: format!("{opening}: {}.", unchecked.join("; ")),
                    is_told_once: !has_user_channel,
                    is_for_next_stop: !judgement.runs.left_to_agent.is_empty()
                        || judgement
                            .runs
                            .trials
                            .iter()
                            .all(|trial| trial.has_result() || *trial.result() == TrialResult::NotReached),
                }
            }
            Verdict::Pass if has_waited && watch.settings().receipt.unwrap_or(has_user_channel) => {
                pass(case, judgement, waited)
            }
            _ => Receipt::None,
        }
    }

    /// Queues the line. `is_in_time` is whether the agent is still held, since a late pass is not worth one.
    pub fn tell(self, state: &mut State, is_in_time: bool, is_sent_back: bool) {
        match self {
            Receipt::Unchecked { is_for_next_stop: true, .. } if is_sent_back => {}
            Receipt::Unchecked { line, is_told_once: true, .. } => state.notices.tell_once(&line.clone(), line),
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
    let ours = trials.iter().map(|trial| {
        let name = named(&trial.check.command) + &trial.check.place();
        if trial.has_passed() {
            (passed(&name, trial.account.run.as_ref()), true)
        } else {
            (format!("{name} {}", trial.result()), false)
        }
    });
    let agents = agents_runs(case, trials);
    let mut runs: Vec<_> = ours.chain(agents).collect();
    runs.sort_by_key(|(_, has_passed)| *has_passed);
    let is_clean = runs.iter().all(|(_, has_passed)| *has_passed)
        && judgement.review.withheld.is_empty()
        && judgement.overruled.iter().all(|old| old.finding.proof.is_none());
    let more = runs.len().saturating_sub(MOST_RUNS);
    let mut parts: Vec<_> = runs.into_iter().take(MOST_RUNS).map(|(part, _)| part).collect();
    parts.extend((more > 0).then(|| format!("{more} more")));
    parts.extend((parts.is_empty() && judgement.has_run()).then(|| "probes ran".into()));
    let sight = judgement.review.short_sight().map(|sight| format!(" {sight}")).unwrap_or_default();
    parts.extend(judgement.review.reviewer.map(|reviewer| format!("reviewed by {reviewer}{sight}")));
    parts.extend(judgement.review.withholding());
    parts.push(format!("{:.0} s", waited.as_secs_f64().max(1.0)));
    Receipt::Pass { parts, is_clean }
}

/// For each kind and folder that `cg` has no trial of, the agent's last run in this turn and whether it passed. One
/// that passed on older code is left out.
fn agents_runs(case: &Case, trials: &[Trial]) -> Vec<(String, bool)> {
    let (ledger, workspace) = (&case.ledger, case.workspace().unwrap_or_default());
    let mut seen: Vec<_> =
        trials.iter().map(|trial| (trial.kind(), trial.check.root.join(&trial.check.folder))).collect();
    let mut told = Vec::new();
    for (at, _, call) in ledger.calls().rev().take_while(|(_, turn, _)| *turn == ledger.turn) {
        let mut runs: Vec<_> = call.runs.iter().filter(|run| !run.baseline).collect();
        runs.sort_by_key(|run| run.outcome == Outcome::Passed);
        for run in runs {
            let folder = files::real(&case.project.folder.join(run.folder.as_str()));
            let place = folder.strip_prefix(&workspace).unwrap_or(&folder);
            let place = if place.as_os_str().is_empty() {
                String::new()
            } else {
                format!(" in {}", text::label(&place.to_string_lossy(), 60))
            };
            let (name, key) = (named(run.command.as_str()) + &place, (Some(run.kind), folder));
            match run.outcome {
                _ if seen.contains(&key) => continue,
                Outcome::Passed => {
                    told.extend(ledger.code_edits_after(at).is_empty().then(|| (passed(&name, Some(run)), true)))
                }
                _ => told.push((format!("{name} not seen to pass"), false)),
            }
            seen.push(key);
        }
    }
    told.reverse();
    told
}

fn passed(name: &str, run: Option<&Run>) -> String {
    let count = run.and_then(|run| run.passed).map(|count| format!(" {count}")).unwrap_or_default();
    format!("{name}{count} passed")
}

/// A command without its flags, or the path of a virtualenv's interpreter.
fn named(command: &str) -> String {
    let words: Vec<_> = command.split_whitespace().take_while(|word| *word == "-m" || !word.starts_with('-')).collect();
    let is_by_interpreter = matches!(words[..], [path, "-m", _, ..] if path.contains('/'));
    let words = &words[if is_by_interpreter { 2 } else { 0 }..];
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
