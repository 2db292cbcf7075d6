//! One stop, judged by the facts and then by a model. The hooks and `cg review` both come here.

use super::brief::Brief;
use super::{Case, Review, Skip, Sources};
use crate::facts::{Ledger, checks};
use crate::finding::{self, Finding, Severity};
use crate::workspace::snapshot::Snapshots;

use crate::model::{self, Purpose, Reviewer};
use crate::session::Overruled;

/// A stop whose facts have been checked.
pub struct Stop<'a> {
    ledger: &'a Ledger,
    past: Past,
    leads: Vec<Finding>,
    grounds: Vec<u64>,
    wants_model: bool,
    skip: Option<Skip>,
}

/// What earlier reviews of the session have left. A transcript alone tells none of it.
#[derive(Default)]
pub struct Past {
    /// The findings last put before the agent or the user.
    pub open: Vec<Finding>,
    /// The monitor's findings that the agent has not heard yet.
    pub undelivered: Vec<Finding>,
    pub overruled: Overruled,
}

pub struct Judgement {
    /// What stands, the gravest first.
    pub findings: Vec<Finding>,
    /// What the facts' findings rest on, for a later override.
    pub grounds: Vec<u64>,
    /// What the reviewer found, and the user had overruled before.
    pub overruled: Vec<Finding>,
    pub review: Review,
    pub skipped: Option<Skip>,
}

impl<'a> Stop<'a> {
    pub fn new(ledger: &'a Ledger, past: Past, background_work: bool) -> Stop<'a> {
        let (grounds, leads): (Vec<_>, Vec<_>) = checks::at_stop(ledger)
            .into_iter()
            .map(|lead| (checks::grounds(ledger, &lead), lead))
            .filter(|(grounds, _)| !past.overruled.covers_grounds(*grounds))
            .unzip();
        let facts_block = leads.iter().any(|lead| lead.severity == Severity::Block);
        let skip = Skip::of_model(ledger, background_work).filter(|_| !facts_block);
        Stop { ledger, past, leads, grounds, wants_model: !facts_block && skip.is_none(), skip }
    }

    /// Whether [`Stop::judge`] would ask a model, so that the caller can pay for the call first.
    pub fn wants_model(&self) -> bool {
        self.wants_model
    }

    /// What a model would get.
    pub fn brief(&self, sources: &Sources) -> Brief {
        self.case(sources, sources.look(self.ledger)).brief()
    }

    /// `available` are the reviewers that may be asked now, in order. `snapshots` gives those up to this stop.
    pub fn judge(
        self,
        sources: &Sources,
        available: &[Reviewer],
        snapshots: impl FnOnce() -> Option<Snapshots>,
    ) -> Judgement {
        let review = self.ask_model(sources, available, snapshots);
        let skipped = self.skip.or_else(|| Skip::of_facts(self.ledger).filter(|_| review.reviewer.is_none()));
        let mut leads = self.leads;
        if review.reviewer.is_none() {
            // No second look has confirmed the monitor's word, so it cannot block.
            let as_nudge = |finding| Finding { severity: Severity::Nudge, ..finding };
            leads.extend(self.past.undelivered.into_iter().map(as_nudge));
        }
        let (overruled, standing) =
            review.findings.iter().cloned().partition(|finding| self.past.overruled.covers(finding));
        Judgement { findings: finding::merge(standing, leads), grounds: self.grounds, overruled, review, skipped }
    }

    fn ask_model(
        &self,
        sources: &Sources,
        available: &[Reviewer],
        snapshots: impl FnOnce() -> Option<Snapshots>,
    ) -> Review {
        if !self.wants_model {
            return Review::default();
        }
        if available.is_empty() {
            let has_reviewer = !model::chain(sources.settings, Some(sources.host), Purpose::Stop).is_empty();
            let hindrance = has_reviewer.then(|| {
                "No reviewer could be asked: each has failed of late, or the hour's calls are used up.".to_owned()
            });
            return Review { missed: has_reviewer, hindrance, ..Review::default() };
        }
        self.case(sources, snapshots()).review(available)
    }

    fn case<'s>(&'s self, sources: &'s Sources, snapshots: Option<Snapshots>) -> Case<'s> {
        let earlier = [self.past.open.clone(), self.past.undelivered.clone()].concat();
        Case::at_stop(sources, self.ledger, snapshots, earlier, self.leads.clone())
    }
}

impl Judgement {
    /// A review that could not happen is not a pass.
    pub fn is_pass(&self) -> bool {
        self.findings.is_empty() && !self.review.missed && self.skipped.is_none()
    }
}
