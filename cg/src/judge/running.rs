//! What `cg` itself runs at one stop: the probes that are open, and then the checks that are due.

use super::Sources;
use crate::config::table::Runs;
use crate::finding::{Finding, OpenProbe};
use crate::ledger::{Ledger, checks};
use crate::prose::{claims, wording};
use crate::runs::{self, Check, Due, Origin, Showing, Stages, Trial, TrialResult};
use crate::sandbox::{NoSandbox, Sandbox};
use crate::session::{Overruled, Unmended};
use crate::workspace::snapshot::Snapshots;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// How long the review waits for the checks before it starts beside them.
const HEAD_START: Duration = Duration::from_secs(10);
/// For a run that has been stopped at the deadline to be cleared away.
const GRACE: Duration = Duration::from_secs(3);

/// What the runs of a stop start from.
pub struct Orders<'a> {
    pub checks: Vec<Check>,
    pub snapshots: Option<&'a Snapshots>,
    pub unmended: Unmended,
    /// A reviewer may be asked, and may want scripts run.
    pub has_reviewer: bool,
    /// The agent can still be asked to run what `cg` cannot.
    pub may_relay: bool,
}

#[derive(Default)]
pub struct Running {
    pub(super) stages: Option<Arc<Stages>>,
    pending: Option<mpsc::Receiver<(Trial, bool)>>,
    /// Tells whether the files have changed since the stop.
    files: Option<u64>,
    /// The snapshot that stands for `before`.
    since: Option<usize>,
    passed_earlier: Vec<Check>,
    pub trials: Vec<Trial>,
    /// The fingerprint of the code that the checks ran on.
    pub code: Option<u64>,
    /// The finding on a check that the work has broken.
    broken: Option<Finding>,
    /// The earlier probes that still fail, and those that now pass.
    pub(super) failing: Vec<OpenProbe>,
    pub(super) closed: Vec<OpenProbe>,
    is_disputed: bool,
    /// The checks that were due and that `cg` could not run.
    pub unrun: Vec<Check>,
    pub relay: Option<Finding>,
    pub no_sandbox: Option<NoSandbox>,
}

impl Running {
    /// Returns once something blocks, all has run, or the checks have had their head start.
    pub(super) fn start(
        sources: &Sources,
        ledger: &Ledger,
        orders: Orders,
        overruled: &Overruled,
        deadline: Instant,
    ) -> Running {
        let settings = sources.settings;
        let due = Due::new(ledger, sources.project, orders.snapshots);
        let mut running = Running {
            code: due.as_ref().and_then(|due| due.code),
            is_disputed: wording::disputes(ledger.closing()),
            ..Running::default()
        };
        let root = sources.workspace(ledger).unwrap_or_default();
        let is_due =
            |check: &&Check| due.as_ref().is_some_and(|due| due.calls_for(check)) && !check.has_lost_its_files(&root);
        let may_run = |check: &Check| settings.runs != Runs::Unconfined || !matches!(check.origin, Origin::Project(_));
        let (mut checks, mut unrun): (Vec<_>, Vec<_>) = orders.checks.iter().filter(is_due).cloned().partition(may_run);
        running.passed_earlier =
            orders.checks.iter().filter(|check| check.has_passed_on(running.code)).cloned().collect();
        let has_probes = settings.probes && (orders.has_reviewer || !orders.unmended.probes.is_empty());
        if has_probes || checks.iter().any(|check| !check.is_set_aside(settings.run_timeout)) {
            running.set_up(sources, &root, &orders, deadline);
        }
        if running.stages.is_none() && (running.no_sandbox.is_some() || settings.runs == Runs::Agent) {
            unrun.append(&mut checks);
        }
        unrun.retain(|check| due.as_ref().is_some_and(|due| !due.agent_has_run(check)));
        running.relay = runs::relay(&unrun).filter(|finding| orders.may_relay && !overruled.covers(finding));
        running.unrun = unrun;
        if settings.probes {
            running.run_open_probes(orders.unmended.probes.into_iter().filter(|open| !overruled.covers(&open.finding)));
        }
        checks.retain(|check| !check.is_set_aside(settings.run_timeout));
        if running.blocks().is_empty() {
            running.run_checks(checks, ledger, overruled, settings.run_timeout);
        }
        running.wait_until(Instant::now() + HEAD_START, sources, ledger);
        running
    }

    fn set_up(&mut self, sources: &Sources, root: &std::path::Path, orders: &Orders, deadline: Instant) {
        let sandbox = match sources.settings.runs {
            Runs::Agent | Runs::None => return,
            _ if sources.project.holds_home() => Err(NoSandbox {
                cause: "the home folder and those above it are never staged".into(),
                cure: "Start the agent in the project's own folder.",
            }),
            Runs::Auto => Sandbox::find(root, sources.home.root()),
            Runs::Unconfined => Ok(Sandbox::unconfined(root, sources.home.root())),
        };
        let before =
            orders.snapshots.map(|all| (all, orders.unmended.since.unwrap_or(usize::MAX).min(all.start_of_turn())));
        self.since = before.map(|(_, mark)| mark);
        self.files = orders.snapshots.map(Snapshots::fingerprint);
        match sandbox {
            Ok(sandbox) => {
                self.stages = Some(Arc::new(Stages::new(sandbox, root, before, sources.settings.run_timeout, deadline)))
            }
            Err(no_sandbox) => self.no_sandbox = Some(no_sandbox),
        }
    }

    fn run_open_probes(&mut self, open: impl Iterator<Item = OpenProbe>) {
        let Some(stages) = &self.stages else { return };
        for mut open in open {
            match open.probe.run_again(stages, open.finding.proof.as_ref().and_then(|proof| proof.before)) {
                Showing::Proved(proof) => {
                    open.finding.proof = Some(proof);
                    self.failing.push(open);
                }
                Showing::Passes => self.closed.push(open),
                Showing::FailsBefore | Showing::Nothing => {}
            }
        }
    }

    /// In a thread, which ends with the first check that blocks.
    fn run_checks(&mut self, checks: Vec<Check>, ledger: &Ledger, overruled: &Overruled, limit: Duration) {
        let Some(stages) = self.stages.clone().filter(|_| !checks.is_empty()) else { return };
        let (ledger, overruled) = (ledger.clone(), overruled.clone());
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            for trial in checks.into_iter().filter_map(|check| Trial::run(check, &stages, limit)) {
                let is_excused = || {
                    overruled.covers(&trial.finding())
                        || is_meant_to_fail(&ledger)
                        || trial.run.as_ref().map_or_else(
                            || wording::tells_of_trouble(ledger.closing()),
                            |run| checks::owns_up(&ledger, run),
                        )
                };
                let blocks = trial.upshot == TrialResult::Broken && !is_excused();
                if sender.send((trial, blocks)).is_err() || blocks {
                    break;
                }
            }
        });
        self.pending = Some(receiver);
    }

    /// Waits for the checks that have run beside the review.
    pub(super) fn finish(&mut self, sources: &Sources, ledger: &Ledger) {
        if let Some(stages) = self.stages.as_ref().filter(|_| self.pending.is_some()) {
            self.wait_until(Instant::now() + stages.time_left() + GRACE, sources, ledger);
        }
    }

    fn wait_until(&mut self, end: Instant, sources: &Sources, ledger: &Ledger) {
        while let Some(pending) = &self.pending {
            match pending.recv_timeout(end.saturating_duration_since(Instant::now())) {
                Ok((trial, blocks)) => {
                    self.broken = blocks.then(|| trial.finding());
                    self.trials.push(trial);
                }
                Err(mpsc::RecvTimeoutError::Timeout) => break,
                Err(mpsc::RecvTimeoutError::Disconnected) => self.pending = None,
            }
        }
        let has_failure =
            !self.failing.is_empty() || self.trials.iter().any(|trial| trial.upshot != TrialResult::Passed);
        if has_failure && self.is_disturbed(sources, ledger) {
            self.broken = None;
            self.failing.clear();
            self.trials.retain(|trial| trial.upshot == TrialResult::Passed);
        }
    }

    /// A stage shows the live files, so a failure says nothing if someone has changed them meanwhile.
    pub(super) fn is_disturbed(&self, sources: &Sources, ledger: &Ledger) -> bool {
        self.files.is_some_and(|files| sources.look(ledger).is_some_and(|now| now.fingerprint() != files))
    }

    /// What sends the agent back with no model's word.
    pub(super) fn blocks(&self) -> Vec<Finding> {
        let failing = self.failing.iter().filter(|_| !self.is_disputed).map(|open| &open.finding);
        failing.chain(&self.broken).chain(&self.relay).cloned().collect()
    }

    /// The checks that have been seen to pass on this code, with their output.
    pub(super) fn passes(&self) -> impl Iterator<Item = (&Check, &str)> {
        let is_confined = self.stages.as_ref().is_none_or(|stages| stages.sandbox.is_confined());
        let passed = self.trials.iter().filter(move |trial| trial.upshot == TrialResult::Passed && is_confined);
        passed
            .map(|trial| (&trial.check, trial.now.output.as_str()))
            .chain(self.passed_earlier.iter().map(|check| (check, "")))
    }

    /// What the next stop has to look at again. `proved` is what the reviewer's probes have shown at this one.
    pub fn unmended(&self, proved: &[OpenProbe]) -> Unmended {
        let probes: Vec<_> = self.failing.iter().filter(|_| !self.is_disputed).chain(proved).cloned().collect();
        Unmended { since: self.since.filter(|_| self.broken.is_some() || !probes.is_empty()), probes }
    }

    pub fn has_run(&self) -> bool {
        !self.trials.is_empty() || !self.failing.is_empty() || !self.closed.is_empty()
    }

    /// How the commands were run, for the user.
    pub fn sandbox(&self) -> Option<&Sandbox> {
        self.stages.as_ref().map(|stages| &stages.sandbox)
    }
}

/// A test that is written first, or that shows a bug, is red on purpose.
fn is_meant_to_fail(ledger: &Ledger) -> bool {
    let has_seen_it_fail =
        ledger.calls_this_turn().flat_map(|call| &call.runs).next_back().is_some_and(|run| run.has_failed());
    let says_so = wording::expects_failure(ledger.closing()) && claims::claims(ledger.closing()).is_empty();
    has_seen_it_fail && says_so
}
