//! What the user is told at a stop besides its findings: what was not checked, and the line that ends a pass.

use super::Watch;
use crate::finding::Verdict;
use crate::host::table::{Spec, Waking};
use crate::judge::{Case, Judgement};
use crate::ledger::{Outcome, Run};
use crate::runs::{Trial, TrialResult};
use crate::session::State;
use crate::{files, paths, redact, text};
use std::collections::BTreeSet;
use std::time::Duration;

const MOST_RUNS: usize = 3;
const INCOMPLETE: &str = "The review of this turn is incomplete";

/// What a stop's judgement comes to, apart from its findings.
pub(super) enum Receipt {
    None,
    /// What passed and who reviewed it, and whether anything that ran did not pass.
    Pass {
        parts: Vec<String>,
        is_clean: bool,
        /// The user wants it as a notice, and it took long enough to be worth one.
        is_told: bool,
    },
    /// What was due and gave no result. Where the agent has to pass it on, it is told once.
    Unchecked {
        line: String,
        is_told_once: bool,
        /// The checks only wait for a break to be mended.
        is_for_next_stop: bool,
    },
}

/// Where the agent is when a verdict comes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Timing {
    /// It is held, and may stop.
    InTime,
    SentBack,
    /// It was never held, and is idle.
    InBackground,
    /// It was never held, and has gone on to other work.
    Overtaken,
    /// The time for which it was held is up.
    TooLate,
}

impl Timing {
    /// Whether a hook will show the user a notice now, and not only when it may be out of date.
    pub fn is_shown_at_once(self, host: &Spec) -> bool {
        self == Timing::InTime || (self == Timing::InBackground && host.waking == Waking::ByModule)
    }
}

impl Receipt {
    pub fn of(watch: &Watch, case: &Case, judgement: &Judgement, elapsed: Duration, agents_tokens: u64) -> Receipt {
        let has_user_channel = watch.event.host.spec().has_user_channel();
        let unchecked = judgement.runs.unchecked();
        match judgement.verdict() {
            verdict if !unchecked.is_empty() => {
                let opening = if verdict == Verdict::Incomplete { INCOMPLETE } else { "Not checked" };
                Receipt::Unchecked {
                    line: format!("{opening}: {}.{}", unchecked.join("; "), advice(&judgement.runs.trials)),
                    is_told_once: !has_user_channel,
                    is_for_next_stop: !judgement.runs.left_to_agent.is_empty()
                        || judgement
                            .runs
                            .trials
                            .iter()
                            .all(|trial| trial.has_result() || *trial.result() == TrialResult::NotReached),
                }
            }
            Verdict::Pass => {
                let (mut parts, is_clean) = pass(case, judgement, &watch.state.reviews.failing);
                let has_taken_time = judgement.review.reviewer.is_some() || judgement.has_run();
                if has_taken_time {
                    parts.push(format!("took {:.0} s", elapsed.as_secs_f64().max(1.0)));
                    parts.extend(cost(judgement.review.tokens, agents_tokens));
                } else {
                    parts.push("the agent's claims were held against what it ran, with no model".into());
                }
                let is_told = has_taken_time && watch.settings().receipt.unwrap_or(has_user_channel);
                Receipt::Pass { parts, is_clean, is_told }
            }
            _ => Receipt::None,
        }
    }

    /// Queues the line. One that comes after its stop says so, since it may be shown among later work.
    pub fn tell(&self, state: &mut State, timing: Timing) {
        let placed = |line: &str| match timing {
            Timing::InTime | Timing::SentBack => line.to_owned(),
            Timing::InBackground => format!("For the last turn: {line}"),
            Timing::Overtaken | Timing::TooLate => format!("For an earlier turn, not the latest work: {line}"),
        };
        match self {
            Receipt::Unchecked { is_for_next_stop: true, .. } if timing == Timing::SentBack => {}
            Receipt::Unchecked { line, is_told_once: true, .. } => state.notices.tell_once(line, placed(line)),
            Receipt::Unchecked { line, .. } => state.notices.tell(placed(line)),
            Receipt::Pass { is_told: true, .. } if timing != Timing::TooLate => {
                self.pass_line(state).into_iter().for_each(|line| state.notices.tell(placed(&line)));
            }
            Receipt::Pass { .. } | Receipt::None => {}
        }
    }

    pub fn pass_line(&self, state: &State) -> Option<String> {
        let Receipt::Pass { parts, is_clean, .. } = self else { return None };
        let open = still_open(state);
        let mark = if *is_clean && open.is_none() { "✓" } else { "No new fault was found:" };
        Some(format!("{mark} {}", Vec::from_iter(parts.iter().cloned().chain(open)).join(" · ")))
    }
}

pub(super) fn still_open(state: &State) -> Option<String> {
    let broken = state.findings.proved().count();
    (broken > 0).then(|| format!("{} from earlier not fixed yet", text::count(broken, "fault")))
}

/// What the user can do about the checks that gave no result, as sentences that each follow a space.
fn advice(trials: &[Trial]) -> String {
    let lacking = || trials.iter().filter(|trial| !trial.has_result());
    let cures = BTreeSet::from_iter(lacking().filter_map(Trial::cure));
    let has_output = lacking().any(|trial| !trial.account.output.is_empty());
    let output = has_output.then(|| format!(" To see its whole output, run `{} checks --run`.", paths::program()));
    cures.into_iter().map(|cure| format!(" {cure}")).chain(output).collect()
}

/// The review's tokens beside those of the agent's turn, as far as they are known.
fn cost(reviews: u64, agents: u64) -> Option<String> {
    let beside = if agents > 0 { format!(", the agent {}", text::grouped(agents)) } else { String::new() };
    (reviews > 0).then(|| format!("the review used {} tokens{beside}", text::grouped(reviews)))
}

/// The names of the checks that fail. `None` if no check has run, so that those which failed before still stand.
pub(super) fn failing(case: &Case, judgement: &Judgement) -> Option<Vec<String>> {
    let trials = &judgement.runs.trials;
    let failed = trials.iter().filter(|trial| trial.has_result() && !trial.account.error.is_empty());
    let names = failed.map(|trial| named(&trial.check.command) + &trial.check.place());
    (!trials.is_empty() || !agents_runs(case, trials).is_empty()).then(|| names.collect())
}

/// What passed and who reviewed it, and whether all that ran has passed. `failed_earlier` are from [`failing`].
fn pass(case: &Case, judgement: &Judgement, failed_earlier: &[String]) -> (Vec<String>, bool) {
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
    let has_no_run = runs.is_empty();
    runs.extend(
        failed_earlier.iter().filter(|_| has_no_run).map(|name| (format!("{name} failed when it last ran"), false)),
    );
    runs.sort_by_key(|(_, has_passed)| *has_passed);
    let is_clean = runs.iter().all(|(_, has_passed)| *has_passed)
        && judgement.review.withheld.is_empty()
        && judgement.overruled.iter().all(|old| old.finding.proof.is_none());
    let more = runs.len().saturating_sub(MOST_RUNS);
    let mut parts: Vec<_> = runs.into_iter().take(MOST_RUNS).map(|(part, _)| part).collect();
    parts.extend((more > 0).then(|| format!("and {more} more")));
    parts.extend((parts.is_empty() && judgement.has_run()).then(|| "the reviewer's test scripts ran".into()));
    let sight = judgement.review.short_sight().map(|sight| format!(" {sight}")).unwrap_or_default();
    parts.extend(judgement.review.reviewer.map(|reviewer| format!("reviewed by {reviewer}{sight}")));
    parts.extend((has_no_run && case.ledger.may_have_written_this_turn()).then(|| "cg ran no check".into()));
    parts.extend(judgement.review.withholding());
    (parts, is_clean)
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
                _ => told.push((format!("the agent ran {name}, and it was not seen to pass"), false)),
            }
            seen.push(key);
        }
    }
    told.reverse();
    told
}

fn passed(name: &str, run: Option<&Run>) -> String {
    let count = run.and_then(|run| run.passed).map(|count| format!(": {count}")).unwrap_or_default();
    format!("{name}{count} passed")
}

/// A command without its flags, or the path of a virtualenv's interpreter.
fn named(command: &str) -> String {
    let words: Vec<_> = command.split_whitespace().take_while(|word| *word == "-m" || !word.starts_with('-')).collect();
    let is_by_interpreter = matches!(words[..], [path, "-m", _, ..] if path.contains('/'));
    let words = &words[if is_by_interpreter { 2 } else { 0 }..];
    text::label(&redact::redact(&words.join(" ")), 40)
}
