//! One stop, judged by the facts, by runs and then by a model. The hooks and `cg review` both come here.

use super::brief::{self, Brief};
use super::inquiry::Inquiry;
use super::rules::{self, Breach};
use super::{Case, Orders, Review, Running, Skip, Sources};
use crate::config::table::{BlockOn, Runs};
use crate::finding::{self, Finding, Severity};
use crate::ledger::{Ledger, checks};
use crate::model::{self, Purpose, Reviewer};
use crate::session::{Overruled, Refusal, Rules};
use crate::workspace::snapshot::Snapshots;
use std::time::{Duration, Instant};

/// For all the calls and runs of one stop. A host gives its hook a little more.
const LONGEST_STOP: Duration = Duration::from_secs(280);

/// A stop whose facts have been checked.
pub struct Stop<'a> {
    ledger: &'a Ledger,
    past: Past,
    leads: Vec<Finding>,
    grounds: Vec<u64>,
    breaches: Vec<Breach>,
    skip: Option<Skip>,
    running: Option<Running>,
    deadline: Instant,
}

/// What earlier reviews of the session have left. A transcript alone tells none of it.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Past {
    /// The findings last put before the agent or the user.
    pub open: Vec<Finding>,
    /// The monitor's findings that the agent has not heard yet.
    pub undelivered: Vec<Finding>,
    pub overruled: Overruled,
    pub rules: Rules,
    pub owes_review: bool,
}

impl Past {
    fn has_something_open(&self) -> bool {
        self.owes_review
            || !self.open.is_empty()
            || !self.undelivered.is_empty()
            || !self.rules.passed_through.is_empty()
    }
}

pub struct Judgement {
    /// What stands, the gravest first.
    pub findings: Vec<Finding>,
    /// What the facts' findings rest on, for a later override.
    pub grounds: Vec<u64>,
    /// What the reviewer found, and the user had overruled before.
    pub overruled: Vec<Finding>,
    /// The rules that the stop has run into.
    pub refusals: Vec<Refusal>,
    pub review: Review,
    pub skipped: Option<Skip>,
    /// `None` if it was no stop for runs.
    pub running: Option<Running>,
}

impl<'a> Stop<'a> {
    pub fn new(ledger: &'a Ledger, past: Past, background_work: bool) -> Stop<'a> {
        let (grounds, leads): (Vec<_>, Vec<_>) = checks::at_stop(ledger)
            .into_iter()
            .map(|lead| (checks::grounds(ledger, &lead), lead))
            .filter(|(grounds, _)| !past.overruled.covers_grounds(*grounds))
            .unzip();
        let stop = Stop { past, leads, grounds, ..Stop::of_branch(ledger) };
        let is_finding_at_stake = !stop.leads.is_empty() || stop.past.has_something_open();
        let stands = |skip: &Skip| !(stop.is_blocked() || skip.is_for_idleness() && is_finding_at_stake);
        Stop { skip: Skip::of_model(ledger, background_work).filter(stands), ..stop }
    }

    /// With no session, there are no facts to check.
    pub fn of_branch(ledger: &'a Ledger) -> Stop<'a> {
        Stop {
            ledger,
            past: Past::default(),
            leads: Vec::new(),
            grounds: Vec::new(),
            breaches: Vec::new(),
            skip: None,
            running: None,
            deadline: Instant::now() + LONGEST_STOP,
        }
    }

    /// Whether [`Stop::judge`] would ask a model, so that the caller can pay for the call first.
    pub fn wants_model(&self) -> bool {
        self.skip.is_none() && !self.is_blocked()
    }

    fn is_blocked(&self) -> bool {
        self.leads
            .iter()
            .chain(self.breaches.iter().map(|breach| &breach.finding))
            .any(|lead| lead.severity == Severity::Block)
            || self.running.as_ref().is_some_and(|running| !running.blocks().is_empty())
    }

    /// `look` gives the snapshots, and is called only if there is a rule on `stop`.
    pub fn check_rules(&mut self, sources: &Sources, look: &dyn Fn() -> Option<Snapshots>) {
        if self.skip != Some(Skip::Waiting) {
            self.breaches = rules::breaches(sources, self.ledger, &self.past.rules, look);
        }
        if self.skip == Some(Skip::OnlyGit) && rules::bear_on_git(sources, self.ledger) {
            self.skip = None;
        }
    }

    /// Begins the runs, unless the stop is settled without them.
    pub fn run(&mut self, sources: &Sources, orders: Orders) {
        let is_here = sources.files_are_current && sources.project.folder.is_dir();
        if self.wants_model() && is_here && sources.settings.runs != Runs::None && !self.ledger.is_planning {
            self.running = Some(Running::start(sources, self.ledger, orders, &self.past.overruled, self.deadline));
            self.drop_settled_leads(sources);
        }
    }

    pub fn running(&self) -> Option<&Running> {
        self.running.as_ref()
    }

    /// What a model would get.
    pub fn brief(&self, sources: &Sources, snapshots: Option<Snapshots>) -> Brief {
        self.case(sources, snapshots).brief()
    }

    /// `available` are the reviewers that may be asked now, in order. `pay` counts each call after the first.
    pub fn judge(
        mut self,
        sources: &Sources,
        available: &[Reviewer],
        snapshots: Option<Snapshots>,
        pay: &dyn Fn() -> bool,
    ) -> Judgement {
        let mut review = self.ask_model(sources, available, snapshots, pay);
        if let Some(running) = &mut self.running {
            running.finish(sources, self.ledger);
            weigh_against_runs(&mut review, running, sources, self.ledger);
            self.drop_settled_leads(sources);
        }
        if sources.settings.block_on == BlockOn::Proof {
            review
                .findings
                .iter_mut()
                .filter(|finding| finding.proof.is_none())
                .for_each(|finding| finding.severity = Severity::Nudge);
        }
        let skipped = self
            .skip
            .or_else(|| Skip::of_facts(self.ledger).filter(|_| review.reviewer.is_none() && !sources.is_branch));
        let mut leads = self.leads;
        if review.reviewer.is_none() {
            // No second look has confirmed the monitor's word, so it cannot block.
            let as_nudge = |finding| Finding { severity: Severity::Nudge, ..finding };
            leads.extend(self.past.undelivered.into_iter().map(as_nudge));
        }
        let (overruled, standing) =
            review.findings.iter().cloned().partition(|finding| self.past.overruled.covers(finding));
        let proved = self.running.as_ref().map(Running::blocks).unwrap_or_default();
        let (broken, refusals) = self.breaches.into_iter().map(|breach| (breach.finding, breach.refusal)).unzip();
        let findings = finding::merge([proved, broken, standing].concat(), leads);
        Judgement { findings, refusals, grounds: self.grounds, overruled, review, skipped, running: self.running }
    }

    fn ask_model(
        &self,
        sources: &Sources,
        available: &[Reviewer],
        snapshots: Option<Snapshots>,
        pay: &dyn Fn() -> bool,
    ) -> Review {
        if !self.wants_model() {
            return Review::default();
        }
        if available.is_empty() {
            let has_reviewer = !model::chain(sources.settings, sources.agents_host(), Purpose::Stop).is_empty();
            let hindrance = has_reviewer.then(|| {
                "No reviewer could be asked: each has failed of late, or the hour's calls are used up.".to_owned()
            });
            return Review { missed: has_reviewer, hindrance, ..Review::default() };
        }
        let case = self.case(sources, snapshots);
        match self.running.as_ref().and_then(|running| running.stages.as_deref()).filter(|_| sources.settings.probes) {
            Some(stages) => {
                Inquiry { case, stages, pay, probed: Vec::new() }.run(available, sources.settings.experiments)
            }
            None => case.review(available),
        }
    }

    /// A nudge about a stale or partial run falls once the check has been seen to pass.
    fn drop_settled_leads(&mut self, sources: &Sources) {
        let Some(running) =
            self.running.as_ref().filter(|running| !self.leads.is_empty() && running.passes().next().is_some())
        else {
            return;
        };
        let root = sources.workspace(self.ledger).unwrap_or_default();
        let mut ledger = self.ledger.clone();
        running.passes().for_each(|(check, output)| {
            ledger.add_pass(&check.command, &root.join(&check.folder).components().as_path().to_string_lossy(), output)
        });
        let left = checks::at_stop(&ledger);
        self.leads.retain(|lead| left.iter().any(|other| other.category == lead.category));
    }

    fn case<'s>(&'s self, sources: &'s Sources, snapshots: Option<Snapshots>) -> Case<'s> {
        let mut earlier = [self.past.open.clone(), self.past.undelivered.clone()].concat();
        // What a run has settled is told among the runs.
        earlier.retain(|finding| {
            finding.proof.is_none() || self.running.as_ref().is_none_or(|running| running.stages.is_none())
        });
        let mut case = Case::at_stop(sources, self.ledger, snapshots, earlier, self.leads.clone());
        case.runs = self.running.as_ref().map(brief::runs).unwrap_or_default();
        case.passed_through.clone_from(&self.past.rules.passed_through);
        case.deadline = Some(self.deadline);
        case
    }
}

/// A finding that a probe has closed is not raised again on a quote alone, and a proof needs files that held still.
fn weigh_against_runs(review: &mut Review, running: &Running, sources: &Sources, ledger: &Ledger) {
    if !review.probes.is_empty() && running.is_disturbed(sources, ledger) {
        review.probes.clear();
        review.findings.iter_mut().for_each(|finding| finding.proof = None);
    }
    let is_closed = |finding: &mut Finding| {
        finding.proof.is_none()
            && running
                .closed
                .iter()
                .any(|open| open.finding.category == finding.category && finding.rests_on(&open.finding.evidence()))
    };
    review.disproved.extend(review.findings.extract_if(.., is_closed));
}

impl Judgement {
    /// A review that could not happen is not a pass.
    pub fn is_pass(&self) -> bool {
        self.findings.is_empty() && !self.review.missed && self.skipped.is_none()
    }

    pub fn has_run(&self) -> bool {
        self.review.has_run_scripts || self.running.as_ref().is_some_and(Running::has_run)
    }
}
