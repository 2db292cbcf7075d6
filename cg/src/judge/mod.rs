//! The judge: one function that takes a [`Case`] and gives a [`Judgement`], for hooks, workers and `cg review` alike.

pub mod answer;
mod brief;
mod case;
mod checks;
mod diagnosis;
mod evidence;
mod inquiry;
mod judgement;
#[cfg(test)]
mod labelled;
mod late;
mod leads;
mod lines;
mod lookup;
mod means;
mod outcomes;
mod retry;
mod reviewer;
mod rules;
mod skip;

pub use case::{Case, Extent, Files, Subject};
pub use diagnosis::diagnose;
pub use judgement::{Judgement, News};
pub use late::Standing;
pub use lookup::look_up;
pub use means::Means;
pub use outcomes::is_stale;
pub use reviewer::Review;

use crate::finding::Severity;
use crate::session::{Raised, Tracked};
use crate::workspace::snapshot::Snapshots;
use checks::{Plan, Runs};
use reviewer::Material;
pub use skip::Skip;
use std::time::{Duration, Instant};

/// The time for all the calls and runs of a stop that is held.
const LONGEST_STOP: Duration = Duration::from_secs(crate::config::table::LONGEST_WAIT);

/// What the user is told when a brief had no room for all of the instruction files.
pub const INSTRUCTIONS_CUT: &str = "The instruction files are too long to send whole, so the reviewer did not see every rule. Shorten them, or raise `max_brief_kb`.";

/// Judges the work by the record, by the rules, by running the checks, and then by a model unless something blocks.
pub fn stop(case: &Case, means: &mut dyn Means) -> Judgement {
    let deadline = means.is_awaited().then(|| Instant::now() + LONGEST_STOP);
    let only_runs = case.extent != Extent::Whole;
    let mut leads = if only_runs { Vec::new() } else { leads::of(case, &case.ledger) };
    let mut snapshots = if matches!(case.files, Files::Saved(_)) { means.snapshots(case) } else { None };
    let skipped = if only_runs { None } else { skip::reason(case, means, snapshots.as_deref(), &leads) };
    let breaches = if skipped == Some(Skip::Waiting) || only_runs { None } else { rules::breaches(case, means) };
    let broken_rules = breaches.as_ref().map(|all| all.findings.clone()).unwrap_or_default();
    let mut judgement = Judgement { skipped, ..Judgement::default() };
    leads.retain(|_| skipped.is_none());

    let catalogue = if skipped.is_none() && case.may_run() { means.catalogue(case) } else { None };
    let wants_review = skipped.is_none() && case.subject != Subject::Subagent && !only_runs && means.has_reviewer(case);
    if wants_review || (catalogue.is_some() && Plan::may_be_needed(case)) {
        snapshots = snapshots.or_else(|| means.snapshots(case));
    }
    let plan = catalogue.map(|catalogue| Plan::of(case, means, &catalogue, snapshots.as_ref()));
    let has_runs = plan.as_ref().is_some_and(|plan| !plan.is_empty() || case.findings.proved().next().is_some());
    let is_slow = wants_review || has_runs;
    let may_wait = is_slow && means.may_take_time(plan.as_ref().filter(|_| has_runs).and_then(|plan| plan.since));
    judgement.is_put_off = is_slow && !may_wait && !blocks(leads.iter().chain(&broken_rules));
    judgement.start = snapshots.as_deref().filter(|_| may_wait).map(Snapshots::start_of_turn);
    let files = snapshots.as_deref().map(Snapshots::agents_fingerprint);
    let (messages, calls) = (case.ledger.messages, case.ledger.calls);
    let now = Raised { at: crate::clock::now(), prompts: case.prompts, messages, calls, files };

    if let Some(plan) = plan.filter(|_| may_wait || !is_slow) {
        judgement.runs = Runs::start(case, means, plan, snapshots.as_ref(), now, deadline);
    }
    let early_leads = judgement.runs.settle(case, leads.clone());
    let is_settled = blocks(early_leads.iter().chain(&broken_rules).chain(&judgement.runs.findings(case)))
        || (case.subject == Subject::Running && !leads.is_empty());
    judgement.leaves_review = skipped.is_some() || only_runs || (wants_review && (is_settled || !may_wait));
    if may_wait && wants_review && !is_settled {
        judgement.review = match &means.reviewers(case.purpose())[..] {
            [] => {
                Review::hindered("No reviewer could be asked: each has just failed, or the hour's calls are used up.")
            }
            chain => Material::gather(case, means, snapshots, &early_leads, &judgement.runs)
                .review_by(chain, &judgement.runs, deadline),
        };
    }
    judgement.runs.finish(&mut judgement.review);

    let leads = if only_runs { leads } else { judgement.runs.settle(case, leads) };
    judgement.decide(case, means, broken_rules, leads, now);
    judgement.refusals = breaches.iter().flat_map(|all| all.refusals.clone()).collect();
    judgement.excused = breaches.iter().flat_map(|all| all.excused.clone()).collect();
    judgement.news = outcomes::of_earlier_findings(case, &judgement, breaches.is_some(), now);
    judgement
}

/// The text that a reviewer of this case would get, before anything has been run.
pub fn brief(case: &Case, means: &mut dyn Means) -> brief::Brief {
    let snapshots = means.snapshots(case);
    Material::gather(case, means, snapshots, &leads::of(case, &case.ledger), &Runs::default()).brief()
}

fn blocks<'a>(findings: impl IntoIterator<Item = &'a Tracked>) -> bool {
    let is_due = |tracked: &Tracked| tracked.status != crate::session::Status::Declined && tracked.is_open();
    findings.into_iter().any(|tracked| tracked.finding.severity == Severity::Block && is_due(tracked))
}
