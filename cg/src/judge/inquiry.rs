//! A reviewer's answer put to the test: its experiments are run for it, and its blocks are proved or sent back.

use super::answer::Offer;
use super::case::{Case, Review};
use super::layout::{Item, Standing};
use crate::finding::{Category, Finding, OpenProbe, Probe, Severity};
use crate::model::Reviewer;
use crate::runs::{Probed, Showing, Stages};

const MOST_EXPERIMENTS: usize = 4;

pub(super) struct Inquiry<'a, 'c> {
    pub case: Case<'c>,
    pub stages: &'a Stages,
    /// Counts one more model call against the budget, if there is room.
    pub pay: &'a dyn Fn() -> bool,
    pub probed: Vec<(Probe, Category, Probed)>,
}

impl Inquiry<'_, '_> {
    pub fn run(mut self, chain: &[Reviewer], mut rounds: u64) -> Review {
        let offer = |rounds| if rounds > 0 { Offer::Experiments } else { Offer::Probes };
        self.case.offer = offer(rounds);
        let mut review = self.case.review(chain);
        while rounds > 0 && !review.experiments.is_empty() {
            rounds -= 1;
            for script in std::mem::take(&mut review.experiments).iter().take(MOST_EXPERIMENTS) {
                self.case
                    .runs
                    .push(Item::new("your experiment:", &self.stages.experiment(script)).with(Standing::Seen));
            }
            self.case.offer = offer(rounds);
            self.ask_again(&mut review);
        }
        self.case.offer = Offer::Probes;
        if self.run_probes(&review) && !self.stages.time_left().is_zero() {
            self.ask_again(&mut review);
            self.run_probes(&review);
        }
        self.settle(review)
    }

    /// Runs those that are new, and says whether any has not proved its block.
    fn run_probes(&mut self, review: &Review) -> bool {
        let mut has_miss = false;
        for OpenProbe { finding, probe } in &review.probes {
            if self.showing(probe, finding).is_some() {
                continue;
            }
            let probed = probe.run(self.stages, finding.category == Category::Regression);
            has_miss |= !matches!(probed.showing, Showing::Proved(_));
            let label = format!("your probe, which {}:", probed.showing);
            self.case
                .runs
                .push(Item::new(&label, &format!("for {finding}\n{}", probed.report)).with(Standing::Hearsay));
            self.probed.push((probe.clone(), finding.category, probed));
        }
        has_miss
    }

    fn showing(&self, probe: &Probe, finding: &Finding) -> Option<&Showing> {
        self.probed
            .iter()
            .find(|(run, failure, _)| run == probe && *failure == finding.category)
            .map(|(.., probed)| &probed.showing)
    }

    /// If no second answer can be had, the first stands. So does a finding that has been proved.
    fn ask_again(&self, review: &mut Review) {
        let Some(reviewer) = review.reviewer.filter(|_| (self.pay)()) else { return };
        let mut next = self.case.review(&[reviewer]);
        if next.missed {
            return;
        }
        let is_proved =
            |open: &&OpenProbe| matches!(self.showing(&open.probe, &open.finding), Some(Showing::Proved(_)));
        for proved in review.probes.iter().filter(is_proved) {
            let evidence = proved.finding.evidence();
            next.findings.retain(|finding| !finding.rests_on(&evidence));
            next.probes.retain(|open| !open.finding.rests_on(&evidence));
            next.findings.push(proved.finding.clone());
            next.probes.push(proved.clone());
        }
        *review =
            Review { tokens: review.tokens + next.tokens, failures: std::mem::take(&mut review.failures), ..next };
    }

    /// Leaves in `probes` only those that have proved their findings.
    fn settle(&self, mut review: Review) -> Review {
        for OpenProbe { finding, probe } in std::mem::take(&mut review.probes) {
            let Some(at) = review.findings.iter().position(|other| *other == finding) else { continue };
            match self.showing(&probe, &finding) {
                Some(Showing::Proved(proof)) => {
                    review.findings[at].proof = Some(proof.clone());
                    review.probes.push(OpenProbe { finding: review.findings[at].clone(), probe });
                }
                Some(Showing::Passes) => review.disproved.push(review.findings.remove(at)),
                Some(Showing::FailsBefore) => review.findings[at].severity = Severity::Nudge,
                Some(Showing::Nothing) | None => {}
            }
        }
        review.has_run_scripts = !self.probed.is_empty();
        review
    }
}
