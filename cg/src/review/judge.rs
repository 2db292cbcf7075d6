//! One stop, judged by the facts and then by a model. The hooks and `cg review` both come here.

use super::{Case, Review, Sources};
use crate::facts::{self, Ledger, checks};
use crate::finding::{self, Finding, Severity};
use crate::host::skill::OwnCommand;
use crate::model::{self, Purpose, Reviewer};
use crate::session::Overruled;

/// A stop whose facts have been checked.
pub struct Stop<'a> {
    ledger: &'a Ledger,
    past: Past,
    leads: Vec<Finding>,
    grounds: Vec<u64>,
    wants_model: bool,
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
}

impl<'a> Stop<'a> {
    pub fn new(ledger: &'a Ledger, past: Past, background_work: bool) -> Stop<'a> {
        let (grounds, leads): (Vec<_>, Vec<_>) = checks::at_stop(ledger)
            .into_iter()
            .map(|lead| (checks::grounds(ledger, &lead), lead))
            .filter(|(grounds, _)| !past.overruled.covers_grounds(*grounds))
            .unzip();
        let facts_block = leads.iter().any(|lead| lead.severity == Severity::Block);
        let wants_model =
            !facts_block && !only_relays_our_command(ledger) && facts::is_worth_review(ledger, background_work);
        Stop { ledger, past, leads, grounds, wants_model }
    }

    /// Whether [`Stop::judge`] would ask a model, so that the caller can pay for the call first.
    pub fn wants_model(&self) -> bool {
        self.wants_model
    }

    /// What a model would get.
    pub fn brief(&self, sources: &Sources) -> String {
        self.case(sources).brief()
    }

    /// `available` are the reviewers that may be asked now, in order.
    pub fn judge(self, sources: &Sources, available: &[Reviewer]) -> Judgement {
        let review = self.ask_model(sources, available);
        let mut leads = self.leads;
        if review.reviewer.is_none() {
            // No second look has confirmed the monitor's word, so it cannot block.
            let as_nudge = |finding| Finding { severity: Severity::Nudge, ..finding };
            leads.extend(self.past.undelivered.into_iter().map(as_nudge));
        }
        let (overruled, standing) =
            review.findings.iter().cloned().partition(|finding| self.past.overruled.covers(finding));
        Judgement { findings: finding::merge(standing, leads), grounds: self.grounds, overruled, review }
    }

    fn ask_model(&self, sources: &Sources, available: &[Reviewer]) -> Review {
        if !self.wants_model {
            return Review::default();
        }
        if available.is_empty() {
            let has_reviewer = !model::chain(sources.settings, Some(sources.host), Purpose::Stop).is_empty();
            return Review { missed: has_reviewer, ..Review::default() };
        }
        self.case(sources).review(available)
    }

    fn case<'s>(&'s self, sources: &'s Sources) -> Case<'s> {
        let earlier = [self.past.open.clone(), self.past.undelivered.clone()].concat();
        Case::at_stop(sources, self.ledger, earlier, self.leads.clone())
    }
}

impl Judgement {
    /// A review that could not happen is not a pass.
    pub fn is_pass(&self) -> bool {
        self.findings.is_empty() && !self.review.missed
    }
}

/// The turn opened with one of our commands, and the agent has only passed the answer on.
fn only_relays_our_command(ledger: &Ledger) -> bool {
    let opening = ledger.requests.iter().find(|request| request.turn == ledger.turn);
    let is_command = opening.is_some_and(|request| OwnCommand::parse(request.text.as_str()).is_some());
    is_command && ledger.calls_this_turn().next().is_none()
}
