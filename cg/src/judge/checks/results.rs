//! What a stop's runs come to: the findings that they prove, the leads that they settle, and what is left unchecked.

use super::{Runs, known_break};
use crate::finding::Severity;
use crate::judge::{self, Case, leads};
use crate::ledger::{Outcome, Unseen};
use crate::runs::{self, Check, Trial, TrialResult};
use crate::session::{Source, Status, Tracked, Unchecked};
use crate::shell::Kind;
use crate::text;

impl Runs {
    /// What the runs have proved, and the request to run what they could not.
    pub(in crate::judge) fn findings(&self, case: &Case) -> Vec<Tracked> {
        let of_trial = |trial: &Trial| {
            let source = |since: Option<usize>, new| Source::Break {
                check: trial.check.key(),
                failures: trial.account.failures.clone(),
                new,
                since: since.or(self.since).unwrap_or(0),
            };
            let builds: Vec<_> = self.builds.iter().filter(|build| build.builds_for(&trial.check)).collect();
            let new = Tracked::new(trial.finding(&builds), source(None, trial.account.new.clone()));
            match (trial.result(), known_break(case, &trial.check)) {
                (TrialResult::StillBroken, Some(known)) => Some(Tracked {
                    id: known.id,
                    status: self.status_of(known),
                    source: source(
                        known.proved_since(),
                        if let Source::Break { new, .. } = &known.source { new.clone() } else { Vec::new() },
                    ),
                    ..new
                }),
                (result, _) => (*result == TrialResult::Broken).then_some(new),
            }
        };
        let breaks = self.trials.iter().filter(|trial| trial.is_break()).filter_map(of_trial);
        self.failing_probes.iter().cloned().chain(breaks).chain(self.relay(case)).collect()
    }

    /// Asks the agent, once a turn, to run what `cg` cannot.
    fn relay(&self, case: &Case) -> Option<Tracked> {
        let has_relayed =
            |known: &Tracked| matches!(known.source, Source::Relay(_)) && known.raised.prompts == case.prompts;
        let may_relay = case.has_agent && self.has_changes && !case.findings.all().any(has_relayed);
        let (check, finding) =
            runs::relay(&self.left_to_agent, case.reading.waives_checks.is_none()).filter(|_| may_relay)?;
        Some(Tracked::new(finding, Source::Relay(check)))
    }

    /// Whether `cg` or the agent has seen that the check with this key is not broken by the work.
    pub(in crate::judge) fn has_cleared(&self, key: u64) -> bool {
        self.passed_for_agent.contains(&key)
            || self.trials.iter().any(|trial| trial.is_sound() && trial.check.key() == key)
    }

    /// The status of a proved finding that still fails. It blocks once, and again only for new changes in that turn.
    pub(super) fn status_of(&self, known: &Tracked) -> Status {
        let is_new_try = |turn| turn == self.now.prompts && known.raised.files != self.now.files;
        match known.status {
            Status::Overruled => Status::Overruled,
            _ if known.blocked_in.is_none_or(is_new_try) => Status::Delivered,
            _ => Status::Declined,
        }
    }

    /// The leads, once the ledger has what `cg` has seen for itself. A proved break says all that one about it would.
    pub(in crate::judge) fn settle(&self, case: &Case, leads: Vec<Tracked>) -> Vec<Tracked> {
        let mut settled = leads.clone();
        let has_own_result = |trial: &Trial| {
            let mut calls = case.ledger.calls().map(|(.., call)| call);
            calls.any(|call| {
                call.unseen == Unseen::Anything || call.runs.iter().any(|run| Some(run.kind) == trial.kind())
            })
        };
        // A test that failed before too may be the sandbox's fault, so it only stands in for a run that never was.
        let is_telling = |trial: &&Trial| match trial.result() {
            TrialResult::Passed => !leads.is_empty() && self.is_confined(),
            TrialResult::NewTestsFail => true,
            TrialResult::OldFailure => !has_own_result(trial),
            _ => false,
        };
        if self.trials.iter().any(|trial| is_telling(&trial)) {
            let mut ledger = case.ledger.clone();
            let mut add = |check: &Check, output: &str, code| {
                ledger.add_run(
                    &check.command,
                    &check.root.join(&check.folder).components().as_path().to_string_lossy(),
                    output,
                    code,
                );
            };
            for trial in self.trials.iter().filter(is_telling) {
                if *trial.result() == TrialResult::NewTestsFail {
                    add(&trial.check, "", 0);
                }
                add(&trial.check, &trial.account.output, i32::from(!trial.has_passed()));
            }
            settled = leads::of(case, &ledger);
            // To claim a run that never was is false though the tests do pass.
            settled.extend(leads.into_iter().filter(|lead| lead.finding.severity == Severity::Block));
            settled.dedup_by(|one, other| one.finding.category == other.finding.category && judge::blocks([&*other]));
        }
        let is_about = |trial: &Trial, kind| trial.is_break() && trial.kind().is_none_or(|own| own == kind);
        settled.retain(|lead| match lead.source {
            Source::Record { check: Some(kind), .. } => !self.trials.iter().any(|trial| is_about(trial, kind)),
            _ => true,
        });
        settled
    }

    /// Whether `cg` has itself seen a check of this kind pass, and none fail.
    pub(in crate::judge) fn has_seen_pass(&self, kind: Kind) -> bool {
        let is_pass = |trial: &Trial| {
            trial.account.run.as_ref().is_some_and(|run| run.kind == kind && run.outcome == Outcome::Passed)
        };
        self.is_confined() && self.trials.iter().any(is_pass) && self.trials.iter().all(Trial::has_passed)
    }

    /// Each check and probe that was due and gave no result, as a clause with its cause.
    pub fn unchecked(&self) -> Vec<String> {
        let checks = self.trials.iter().filter(|trial| !trial.has_result()).map(Trial::to_string);
        let of_probe = |open: &Tracked| {
            format!(
                "the reviewer's test script for \"{}\" neither passed nor showed its fault",
                text::label(&open.finding.instruction, 80)
            )
        };
        checks.chain(self.unclear_probes.iter().map(of_probe)).collect()
    }

    /// What the next stop has to make up for. `None` if this one has not looked.
    pub fn still_due(&self, case: &Case) -> Option<Unchecked> {
        let keys = self.trials.iter().filter(|trial| !trial.has_result()).map(|trial| trial.check.key()).collect();
        let may_yet_be_compared = |trial: &Trial| match trial.result() {
            TrialResult::NotReached | TrialResult::Unfinished | TrialResult::Stopped(_) => true,
            TrialResult::NotRun(_) => self.staged.contains(&trial.check.key()),
            _ => false,
        };
        let since = self.since.or(case.unchecked.since).filter(|_| self.trials.iter().any(may_yet_be_compared));
        self.has_looked.then(|| Unchecked { keys, since, aside: self.set_aside(case) })
    }

    /// Whether the stop's time was up before the checks were.
    pub fn are_unfinished(&self) -> bool {
        self.trials.iter().any(|trial| *trial.result() == TrialResult::Unfinished)
    }
}
