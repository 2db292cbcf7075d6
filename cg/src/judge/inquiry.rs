//! A reviewer's answer put to the test: its blocks are proved or sent back.

use super::answer::Offer;
use super::brief::layout::{Item, Standing};
use super::reviewer::{Material, Review};
use crate::finding::{Category, Probe, Severity};
use crate::model::Reviewer;
use crate::runs::{Showing, Stages};
use crate::session::{Source, Tracked};
use std::time::Instant;

pub(super) struct Inquiry<'a> {
    pub material: Material<'a>,
    pub stages: &'a Stages,
    pub deadline: Option<Instant>,
    /// What each probe has shown. A regression's is run on both stages, so the category counts too.
    pub probed: Vec<(Probe, Category, Showing)>,
}

impl Inquiry<'_> {
    pub fn run(mut self, chain: &[Reviewer]) -> Review {
        self.material.offer = Offer::Probes;
        let mut review = self.material.ask(chain, self.deadline);
        if self.run_probes(&review) && !self.stages.time_left().is_zero() {
            self.ask_again(&mut review);
            self.run_probes(&review);
        }
        self.settle(review)
    }

    /// Runs the probes that are new, and says whether any has not proved its block.
    fn run_probes(&mut self, review: &Review) -> bool {
        let mut has_miss = false;
        for tracked in &review.findings {
            let (Source::Probe { probe, .. }, None) = (&tracked.source, self.showing(tracked)) else { continue };
            let (showing, report) = probe.run(self.stages, tracked.finding.category == Category::Regression);
            has_miss |= !matches!(showing, Showing::Proved(_));
            let finding = tracked.finding.for_reviewer();
            let result = Item::new(&format!("your probe, which {showing}:"), &format!("for {finding}\n{report}"));
            self.material.runs.push(result.with(Standing::Hearsay));
            self.probed.push((probe.clone(), tracked.finding.category, showing));
        }
        has_miss
    }

    fn showing(&self, tracked: &Tracked) -> Option<&Showing> {
        let Source::Probe { probe, .. } = &tracked.source else { return None };
        let is_its =
            |(run, category, _): &&(Probe, Category, Showing)| run == probe && *category == tracked.finding.category;
        self.probed.iter().find(is_its).map(|(.., showing)| showing)
    }

    /// Asks for a second answer. If none can be had, the first stands, and so does a finding that has been proved.
    fn ask_again(&mut self, review: &mut Review) {
        let Some(reviewer) = review.reviewer.filter(|_| self.material.means.pay()) else { return };
        self.material.lookups -= review.lookups.unwrap_or(0);
        let mut next = self.material.ask(&[reviewer], self.deadline);
        if next.missed {
            return;
        }
        for proved in review.findings.iter().filter(|tracked| matches!(self.showing(tracked), Some(Showing::Proved(_))))
        {
            next.findings.retain(|again| !again.is_same_as(proved));
            next.findings.push(proved.clone());
        }
        *review = Review {
            tokens: review.tokens + next.tokens,
            lookups: review.lookups.map(|made| made + next.lookups.unwrap_or(0)),
            errors: std::mem::take(&mut review.errors),
            ..next
        };
    }

    /// Leaves a finding its probe only if that has proved it.
    fn settle(&self, mut review: Review) -> Review {
        for mut tracked in std::mem::take(&mut review.findings) {
            match self.showing(&tracked) {
                Some(Showing::Proved(proof)) => tracked.finding.proof = Some(proof.clone()),
                Some(Showing::Passes) => {
                    review.disproved.push(tracked.finding);
                    continue;
                }
                Some(Showing::FailsBefore) => {
                    (tracked.finding.severity, tracked.source) = (Severity::Nudge, Source::Reviewer)
                }
                Some(Showing::Nothing) | None => tracked.source = Source::Reviewer,
            }
            review.findings.push(tracked);
        }
        Review { has_run_scripts: review.has_run_scripts || !self.probed.is_empty(), ..review }
    }
}
