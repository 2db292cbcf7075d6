//! What `cg` itself runs at one stop: the probes that are open, and then the checks that are due.

mod hindrance;
mod results;

use super::{Case, Means, Review};
use crate::config::table::Runs as Mode;
use crate::runs::{self, Check, Due, KnownBreak, Origin, Showing, Stages, Trial, TrialResult};
use crate::sandbox::{NoSandbox, Sandbox};
use crate::session::{Raised, Source, Status, Tracked};
use crate::workspace::snapshot::Snapshots;
use hindrance::Hindrance;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// How long the review waits for the checks before it starts beside them.
const HEAD_START: Duration = Duration::from_secs(10);
/// The time for a run that has been stopped at the deadline to be cleared away.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Runs {
    /// One for each check that was due, whether or not it could be run.
    pub trials: Vec<Trial>,
    /// The fingerprint of the code that the checks ran on.
    pub code: Option<u64>,
    pub no_sandbox: Option<NoSandbox>,
    /// The checks that only the agent may run here, and has not.
    pub left_to_agent: Vec<Check>,
    pub(super) stages: Option<Arc<Stages>>,
    /// The snapshot that stands for "before".
    pub(super) since: usize,
    /// The keys of the checks that `cg` or the agent has seen to pass on this code.
    pub(super) passed: Vec<u64>,
    /// The open probes that still fail, those that now pass, and those that have done neither.
    pub(super) failing_probes: Vec<Tracked>,
    pub(super) closed_probes: Vec<Tracked>,
    unclear_probes: Vec<Tracked>,
    /// Whether it has been worked out which checks are due, as it is not at a skipped stop.
    has_looked: bool,
    /// The places in `trials` of the checks that `cg` set out to run.
    staged: Vec<usize>,
    /// The checks that passed on this code at an earlier stop.
    passed_earlier: Vec<Check>,
    /// Asks the agent to run what `cg` cannot.
    relay: Option<Tracked>,
    /// Brings each result, with its place in `trials`.
    pending: Option<mpsc::Receiver<(usize, Trial)>>,
    /// A fingerprint of everyone's changes, which tells whether the files have changed since the stop.
    files: Option<u64>,
    now: Raised,
}

impl Runs {
    /// Returns once something is broken, all has run, or the checks have had their head start.
    pub(super) fn start(
        case: &Case,
        means: &dyn Means,
        checks: Vec<Check>,
        snapshots: Option<&Snapshots>,
        now: Raised,
        deadline: Instant,
    ) -> Runs {
        let settings = means.settings();
        let since = snapshots.map_or(0, |all| before_the_work(case, all));
        let mut runs =
            Runs { since, files: snapshots.map(Snapshots::fingerprint), now, has_looked: true, ..Runs::default() };
        let due = Due::new(&case.ledger, &case.project, snapshots, runs.since);
        let root = case.workspace().unwrap_or_default();
        let (passed, mut checks): (Vec<_>, Vec<_>) = checks.into_iter().partition(|check| due.has_passed(check));
        // Nobody has asked for a learned check, so one that cannot be had is not missed.
        let is_lost = |check: &Check| check.has_lost_its_files(&root) || !means.rulebook(case).allows(check);
        let is_owed = |check: &Check| {
            case.unchecked.keys.contains(&check.key()) || known_break(case, check).is_some_and(Tracked::is_open)
        };
        checks.retain(|check| {
            (due.has_changes || is_owed(check)) && !(check.origin == Origin::Learned && is_lost(check))
        });
        runs.code = due.code;
        runs.passed = passed.iter().map(Check::key).collect();
        runs.passed_earlier = passed.into_iter().filter(|check| check.has_passed_on(due.code)).collect();
        let is_due = |open: &&Tracked| open.raised.prompts == case.prompts || open.raised.files != now.files;
        let probes: Vec<_> = case.findings.proved().filter(is_due).filter(|_| settings.probes).collect();
        if !probes.is_empty() || !checks.is_empty() || (settings.probes && means.has_reviewer(case)) {
            runs.set_up(case, means, snapshots, deadline);
        }
        probes.into_iter().for_each(|open| runs.run_probe(open));
        let mut to_run = Vec::new();
        for check in checks {
            let hindrance = runs.hindrance(case, means, &due, &check);
            match hindrance {
                None => to_run.push((runs.trials.len(), check.clone(), runs.known_failures(case, &check))),
                Some(Hindrance::OnlyAgentMay) => runs.left_to_agent.push(check.clone()),
                Some(_) => {}
            }
            let cause =
                hindrance.map_or("was not reached before this stop was decided".into(), |cause| cause.to_string());
            runs.trials.push(Trial::not_run(check, cause));
        }
        let has_relayed =
            |known: &Tracked| matches!(known.source, Source::Relay(_)) && known.raised.prompts == case.prompts;
        let may_relay = case.has_agent && due.has_changes && !case.findings.all().any(has_relayed);
        let relay = runs::relay(&runs.left_to_agent, case.reading.waives_checks.is_none()).filter(|_| may_relay);
        runs.relay = relay.map(|(check, finding)| Tracked::new(finding, Source::Relay(check)));
        runs.staged = to_run.iter().map(|(place, ..)| *place).collect();
        if !super::blocks(&runs.findings(case)) {
            runs.run_checks(to_run, settings.run_timeout);
        }
        runs.wait_until(Instant::now() + HEAD_START, case, means);
        runs
    }

    fn set_up(&mut self, case: &Case, means: &dyn Means, snapshots: Option<&Snapshots>, deadline: Instant) {
        let root = &case.workspace().unwrap_or_default();
        let sandbox = match means.settings().runs {
            Mode::Agent | Mode::None => return,
            _ if case.project.holds_home() => Err(NoSandbox {
                cause: "the home folder and those above it are never staged".into(),
                cure: "Start the agent in the project's own folder.",
            }),
            Mode::Auto => Sandbox::find(root, means.home().root()),
            Mode::Unconfined => Ok(Sandbox::unconfined(root, means.home().root())),
        };
        let (before, limit) = (snapshots.map(|all| (all, self.since)), means.settings().run_timeout);
        match sandbox {
            Ok(sandbox) => self.stages = Some(Arc::new(Stages::new(sandbox, root, before, limit, deadline))),
            Err(cause) => self.no_sandbox = Some(cause),
        }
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

    /// Starts a thread, which ends with the first new break.
    fn run_checks(&mut self, checks: Vec<(usize, Check, Option<KnownBreak>)>, limit: Duration) {
        let Some(stages) = self.stages.clone().filter(|_| !checks.is_empty()) else { return };
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            for (place, check, known) in checks {
                let trial = Trial::run(check, &stages, limit, known.as_ref());
                let is_broken = trial.result == TrialResult::Broken;
                if sender.send((place, trial)).is_err() || is_broken {
                    break;
                }
            }
        });
        self.pending = Some(receiver);
    }

    /// Waits for the checks that have run beside the review, and holds the review against the probes.
    pub(super) fn finish(&mut self, case: &Case, means: &dyn Means, review: &mut Review) {
        if let Some(stages) = self.stages.as_ref().filter(|_| self.pending.is_some()) {
            self.wait_until(Instant::now() + stages.time_left() + GRACE, case, means);
        }
        if review.findings.iter().any(|tracked| tracked.finding.proof.is_some()) && self.is_disturbed(case, means) {
            review
                .findings
                .iter_mut()
                .for_each(|tracked| (tracked.finding.proof, tracked.source) = (None, Source::Reviewer));
        }
        // A finding that its probe has closed is not raised again on a quote alone.
        let is_closed = |new: &mut Tracked| {
            let is_it = |closed: &Tracked| closed.finding.category == new.finding.category && new.is_same_as(closed);
            new.finding.proof.is_none() && self.closed_probes.iter().any(is_it)
        };
        review.disproved.extend(review.findings.extract_if(.., is_closed).map(|tracked| tracked.finding));
    }

    fn wait_until(&mut self, end: Instant, case: &Case, means: &dyn Means) {
        while let Some(pending) = &self.pending {
            match pending.recv_timeout(end.saturating_duration_since(Instant::now())) {
                Ok((place, trial)) => self.trials[place] = trial,
                Err(mpsc::RecvTimeoutError::Timeout) => break,
                Err(mpsc::RecvTimeoutError::Disconnected) => self.pending = None,
            }
        }
        let has_failed = |trial: &Trial| trial.has_run() && trial.result != TrialResult::Passed;
        if (!self.failing_probes.is_empty() || self.trials.iter().any(has_failed)) && self.is_disturbed(case, means) {
            self.failing_probes.clear();
            for trial in self.trials.iter_mut().filter(|trial| has_failed(trial)) {
                trial.result = TrialResult::NotRun("failed, but a file changed during the run".into());
            }
        }
        let passes = self.trials.iter().filter(|trial| trial.result == TrialResult::Passed);
        self.passed.extend(passes.map(|trial| trial.check.key()));
    }

    /// Whether someone has changed a file since the stop. A stage shows the live files, so a failure then says nothing.
    fn is_disturbed(&self, case: &Case, means: &dyn Means) -> bool {
        self.files.is_some_and(|files| means.context(case).look().is_some_and(|now| now.fingerprint() != files))
    }

    fn known_failures(&self, case: &Case, check: &Check) -> Option<KnownBreak> {
        let Source::Break { failures, since, .. } = &known_break(case, check)?.source else { return None };
        Some(KnownBreak { failures: failures.clone(), is_compared: self.since <= *since })
    }

    pub fn has_run(&self) -> bool {
        self.trials.iter().any(Trial::has_run)
            || !self.failing_probes.is_empty()
            || !self.closed_probes.is_empty()
            || !self.unclear_probes.is_empty()
    }

    /// Whether the commands ran in a sandbox, and not in a plain copy.
    pub fn is_confined(&self) -> bool {
        self.stages.as_ref().is_some_and(|stages| stages.sandbox.is_confined())
    }
}

/// The open or overruled finding that this check is broken.
fn known_break<'a>(case: &'a Case, check: &Check) -> Option<&'a Tracked> {
    let is_of_it = |known: &&Tracked| matches!(known.source, Source::Break { check: key, .. } if key == check.key());
    case.findings.all().rfind(is_of_it).filter(|known| known.status != Status::Fixed)
}

/// The snapshot that stands for "before": that of the oldest work with an open question, if it can still be laid out.
fn before_the_work(case: &Case, snapshots: &Snapshots) -> usize {
    let turn = snapshots.start_of_turn();
    let oldest = case.findings.proved().filter_map(Tracked::proved_since).chain(case.unchecked.since).min();
    oldest.filter(|oldest| *oldest < turn && snapshots.lay_out(*oldest).is_ok()).unwrap_or(turn)
}
