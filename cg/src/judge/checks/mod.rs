//! What `cg` itself runs at one stop: the probes that are open, and then the checks that are due.

mod hindrance;
mod plan;
mod results;

pub use plan::Plan;

use super::{Case, Extent, Means, Review};
use crate::config::table::Runs as Mode;
use crate::runs::compare::KnownBreak;
use crate::runs::{Check, Conditions, Series, Showing, Stages, Staging, Trial, TrialResult};
use crate::sandbox::NoSandbox;
use crate::session::{Due, Raised, Source, Status, Tracked};
use crate::workspace::snapshot::{Checkout, Snapshots};
use hindrance::{Foreknowledge, Hindrance};
use plan::DueIn;
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// How long the review waits for the checks before it starts beside them.
const HEAD_START: Duration = Duration::from_secs(10);
/// The time for a run that has been stopped at the deadline to be cleared away.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Runs {
    /// One for each check that was due and that the agent has not proved, whether or not it could be run.
    pub trials: Vec<Trial>,
    /// For each checkout, what the results there hold for.
    pub conditions: HashMap<PathBuf, Conditions>,
    pub no_sandbox: Option<NoSandbox>,
    /// The checks that only the agent may run here, and has not.
    pub left_to_agent: Vec<Check>,
    /// Those of the checkout that the agent stands in, where probes run.
    pub(super) stages: Option<Arc<Stages>>,
    /// The snapshot that stands for "before", if there is one.
    pub(super) since: Option<usize>,
    /// The open probes that still fail, those that now pass, and those that have done neither.
    pub(super) failing_probes: Vec<Tracked>,
    pub(super) closed_probes: Vec<Tracked>,
    unclear_probes: Vec<Tracked>,
    /// The keys of the checks that the agent has seen to pass on this code.
    passed_for_agent: Vec<u64>,
    /// The keys of those that have passed for it at any time.
    once_passed_for_agent: Vec<u64>,
    /// The keys of those that the agent is to run if they again cannot start.
    agents_if_unfit: Vec<u64>,
    /// The keys of those that `cg` set out to run.
    staged: Vec<u64>,
    builds: Vec<Check>,
    /// Whether it has been worked out which checks are due, as it is not at a skipped stop.
    has_looked: bool,
    has_changes: bool,
    mode: Mode,
    /// For one run, and for all of them.
    limit: Duration,
    deadline: Option<Instant>,
    /// Brings each result.
    pending: Option<mpsc::Receiver<Trial>>,
    now: Raised,
}

impl Runs {
    /// Returns once something is broken, all has run, or the checks have had their head start.
    pub(super) fn start(
        case: &Case,
        means: &dyn Means,
        plan: Plan,
        snapshots: Option<&Arc<Snapshots>>,
        now: Raised,
        deadline: Option<Instant>,
    ) -> Runs {
        let (settings, since) = (means.settings(), plan.since);
        let mut runs = Runs {
            since,
            has_looked: true,
            has_changes: plan.checkouts.iter().any(|due| due.has_changes),
            mode: settings.runs,
            limit: settings.run_timeout,
            deadline,
            now,
            ..Runs::default()
        };
        let is_due = |open: &&Tracked| {
            let is_unheard = open.status == Status::Waiting(Due::NextStop);
            is_unheard || open.raised.prompts == case.prompts || open.raised.files != now.files
        };
        let probes: Vec<_> = case.findings.proved().filter(is_due).collect();
        let has_probes = probes.iter().any(|open| matches!(open.source, Source::Probe { .. }));
        let is_for_scripts = match case.extent {
            Extent::Whole => has_probes || means.has_reviewer(case),
            Extent::Proofs => has_probes,
            Extent::UnfinishedRuns => false,
        };
        if settings.probes && is_for_scripts {
            runs.set_up_for_scripts(case, means, snapshots);
            probes.into_iter().for_each(|open| runs.run_probe(open));
        }
        let all_series: Vec<_> = plan.checkouts.into_iter().filter_map(|due| runs.sort_out(due, case, means)).collect();
        if case.extent == Extent::Proofs || !super::blocks(&runs.findings(case)) {
            runs.run_checks(all_series);
        }
        runs.wait_until(Some(Instant::now() + HEAD_START));
        runs
    }

    /// With only the stages for a reviewer's scripts, and nothing run.
    pub(super) fn for_scripts(case: &Case, means: &dyn Means, snapshots: Option<&Arc<Snapshots>>) -> Runs {
        let since = snapshots.filter(|all| all.marks.len() > 1).map(|all| all.start_of_turn());
        let mut runs = Runs { since, mode: means.settings().runs, ..Runs::default() };
        runs.set_up_for_scripts(case, means, snapshots);
        runs
    }

    fn set_up_for_scripts(&mut self, case: &Case, means: &dyn Means, snapshots: Option<&Arc<Snapshots>>) {
        let root = case.workspace().unwrap_or_default();
        let checkouts = snapshots.filter(|_| self.since.is_some()).map(|all| all.checkouts(&case.project));
        let checkout = checkouts.into_iter().flatten().find(|checkout| checkout.root == root);
        self.stages = self.set_up(case, means, &root, checkout);
    }

    /// Settles those of a checkout's checks that need no run or can have none, and returns the rest.
    fn sort_out(&mut self, due: DueIn, case: &Case, means: &dyn Means) -> Option<Series> {
        let known = Foreknowledge::of(&due, self.since, case, means);
        self.conditions.extend(known.conditions.map(|conditions| (due.root.clone(), conditions)));
        self.trials.extend(due.lost);
        let mut builds = due.builds;
        builds.retain(|build| known.hindrance(build, true).is_none());
        let (mut stages, mut checks) = (None, Vec::new());
        for check in due.checks {
            let needed: Vec<_> = builds.iter().filter(|build| build.builds_for(&check)).collect();
            let has_seen_pass = known.agent.has_seen_pass(&check, &needed);
            self.passed_for_agent.extend(has_seen_pass.then(|| check.key()));
            self.once_passed_for_agent.extend(known.agent.has_ever_seen_pass(&check).then(|| check.key()));
            if known.agent.has_proved(&check, &needed) {
                continue;
            }
            let aside = known.aside(&check).filter(|_| !known.agent.has_run(&check));
            self.agents_if_unfit.extend(aside.map(|aside| aside.key));
            if let Some(trial) =
                known.remembered(&check).filter(|trial| !matches!(trial.result(), TrialResult::TooSlow(_)))
            {
                self.take(trial);
                continue;
            }
            let stages = stages.get_or_insert_with(|| self.set_up(case, means, &due.root, due.checkout.clone()));
            match known.hindrance(&check, stages.is_some()) {
                None => {
                    self.staged.push(check.key());
                    self.trials.push(Trial::not_run(check.clone(), TrialResult::NotReached));
                    checks.push((check.clone(), self.known_failures(case, &check)));
                }
                Some(_) if has_seen_pass => {}
                Some(hindrance) => {
                    let is_agents = matches!(hindrance, Hindrance::OnlyAgentMay)
                        || (aside.is_some() && matches!(hindrance, Hindrance::SetAside(_)));
                    self.left_to_agent.extend(is_agents.then(|| check.clone()));
                    self.trials.push(Trial::not_run(check, TrialResult::NotRun(hindrance.to_string())));
                }
            }
        }
        self.builds.extend(builds.iter().cloned());
        Some(Series { stages: stages.flatten().filter(|_| !checks.is_empty())?, builds, checks })
    }

    /// The stages of the checkout `root`. With no `checkout` they have no "before".
    fn set_up(
        &mut self,
        case: &Case,
        means: &dyn Means,
        root: &Path,
        checkout: Option<Checkout>,
    ) -> Option<Arc<Stages>> {
        let at_hand = self.stages.clone().filter(|stages| stages.root() == root);
        if at_hand.is_some() || self.no_sandbox.is_some() || matches!(self.mode, Mode::Agent | Mode::None) {
            return at_hand;
        }
        let staging = Staging {
            project: &case.project,
            since: self.since.filter(|_| checkout.is_some()),
            settings: means.settings(),
            own_folder: means.home().root(),
            deadline: self.deadline,
        };
        Stages::set_up(root, checkout, &staging).map(Arc::new).map_err(|lack| self.no_sandbox = Some(lack)).ok()
    }

    fn run_probe(&mut self, open: &Tracked) {
        let (Some(stages), Source::Probe { probe, .. }) = (&self.stages, &open.source) else { return };
        let mut again = open.clone();
        match probe.run_again(stages, open.finding.proof.as_ref().and_then(|proof| proof.before)) {
            Showing::Proved(proof) => {
                again.finding.proof = Some(proof);
                self.failing_probes.push(Tracked { status: self.status_of(open), ..again });
            }
            Showing::Passes => self.closed_probes.push(again),
            Showing::FailsBefore | Showing::Nothing => self.unclear_probes.push(again),
        }
    }

    /// Starts a thread, which ends with the first new break that the agent's own run does not overrule.
    fn run_checks(&mut self, all_series: Vec<Series>) {
        if all_series.is_empty() {
            return;
        }
        let ((sender, receiver), overruled) = (mpsc::channel(), self.passed_for_agent.clone());
        std::thread::spawn(move || {
            let mut report = |trial: Trial| {
                let is_broken = *trial.result() == TrialResult::Broken && !overruled.contains(&trial.check.key());
                if sender.send(trial).is_err() || is_broken {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            };
            let _ = all_series.into_iter().try_for_each(|series| series.run(&mut report));
        });
        self.pending = Some(receiver);
    }

    /// Waits for the checks that have run beside the review, and holds the review against the probes.
    pub(super) fn finish(&mut self, review: &mut Review) {
        self.wait_until(self.deadline.map(|deadline| deadline + GRACE));
        if self.pending.take().is_some() {
            let waiting = self.trials.iter_mut().filter(|trial| *trial.result() == TrialResult::NotReached);
            waiting.for_each(|trial| trial.account.result = TrialResult::Unfinished);
        }
        // A finding that its probe has closed is not raised again on a quote alone.
        let is_closed = |new: &mut Tracked| {
            let is_it = |closed: &Tracked| closed.finding.category == new.finding.category && new.is_same_as(closed);
            new.finding.proof.is_none() && self.closed_probes.iter().any(is_it)
        };
        review.disproved.extend(review.findings.extract_if(.., is_closed).map(|tracked| tracked.finding));
    }

    fn wait_until(&mut self, end: Option<Instant>) {
        while let Some(pending) = &self.pending {
            match pending.recv_timeout(end.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()))) {
                Ok(trial) => self.take(trial),
                Err(mpsc::RecvTimeoutError::Timeout) => break,
                Err(mpsc::RecvTimeoutError::Disconnected) => self.pending = None,
            }
        }
    }

    fn take(&mut self, mut trial: Trial) {
        let key = trial.check.key();
        if self.passed_for_agent.contains(&key) && !trial.has_passed() && *trial.result() != TrialResult::NoTests {
            trial.account.result = TrialResult::PassedForAgent;
        } else if *trial.result() == TrialResult::OldFailure && self.once_passed_for_agent.contains(&key) {
            trial.account.result = TrialResult::OnlyOnStage;
        } else if *trial.result() == TrialResult::CannotStart && self.agents_if_unfit.contains(&key) {
            self.left_to_agent.push(trial.check.clone());
        }
        match self.trials.iter_mut().find(|waiting| waiting.check.key() == key) {
            Some(waiting) => *waiting = trial,
            None => self.trials.push(trial),
        }
    }

    fn known_failures(&self, case: &Case, check: &Check) -> Option<KnownBreak> {
        let Source::Break { failures, new, since, .. } = &known_break(case, check)?.source else { return None };
        Some(KnownBreak {
            failures: failures.clone(),
            new: new.clone(),
            is_compared: self.since.is_some_and(|own| own <= *since),
        })
    }

    pub fn has_run(&self) -> bool {
        self.trials.iter().any(|trial| trial.is_fresh)
            || !self.failing_probes.is_empty()
            || !self.closed_probes.is_empty()
            || !self.unclear_probes.is_empty()
    }

    /// Whether what was run ran in a sandbox, and not in a plain copy.
    pub fn is_confined(&self) -> bool {
        self.mode == Mode::Auto
    }
}

/// The open or overruled finding that this check is broken.
fn known_break<'a>(case: &'a Case, check: &Check) -> Option<&'a Tracked> {
    let is_of_it = |known: &&Tracked| matches!(known.source, Source::Break { check: key, .. } if key == check.key());
    case.findings.all().rfind(is_of_it).filter(|known| known.status != Status::Fixed)
}
