//! What the judge makes of a case.

use super::checks::Runs;
use super::skip::Skip;
use super::{Case, Means, Review, Subject, outcomes};
use crate::config::table::BlockOn;
use crate::finding::{Severity, Verdict};
use crate::rule::lines::LinePrint;
use crate::session::{Raised, Refusal, Source, Status, Tracked};
use crate::store::history::Fate;

#[derive(Default)]
pub struct Judgement {
    /// What stands, the gravest first. One that was raised before has its old id.
    pub findings: Vec<Tracked>,
    /// What was found again, though the user has overruled it.
    pub overruled: Vec<Tracked>,
    /// What has become of earlier findings, by their ids.
    pub news: Vec<(u64, News)>,
    /// The rules that the work breaks.
    pub refusals: Vec<Refusal>,
    /// The lines that break a rule and have the user's leave, as they now stand, each with the rule's key.
    pub excused: Vec<(u64, LinePrint)>,
    pub runs: Runs,
    pub review: Review,
    pub skipped: Option<Skip>,
    /// The snapshot from before the work that was judged.
    pub start: Option<usize>,
    /// Runs or a review are due, and the caller had no time for them. Nothing else here counts.
    pub is_put_off: bool,
    /// It has not come as far as a model's review, so one that is owed stays owed.
    pub leaves_review: bool,
}

pub enum News {
    Status(Status),
    /// It no longer waits to be delivered.
    Fate(Fate),
}

impl Judgement {
    /// The one word for the log, the screen and the JSON. A pass means that all that was due was done.
    pub fn verdict(&self) -> Verdict {
        match self.findings.iter().map(|tracked| tracked.finding.severity).min() {
            Some(Severity::Block) => Verdict::Block,
            Some(Severity::Nudge) => Verdict::Nudge,
            None if self.review.missed || self.skipped.is_some() => Verdict::NotReviewed,
            None if !self.runs.unchecked().is_empty() => Verdict::Incomplete,
            None => Verdict::Pass,
        }
    }

    /// Whether the agent is to be sent back, if the turn has a block left.
    pub fn blocks(&self) -> bool {
        super::blocks(&self.findings)
    }

    /// Whether the stop was found to need no judgement at all.
    pub fn is_passed_over(&self) -> bool {
        self.skipped.is_some_and(|skip| !matches!(skip, Skip::UnreadLine | Skip::NoMessage))
    }

    pub fn has_run(&self) -> bool {
        self.review.has_run_scripts || self.runs.has_run()
    }

    /// Draws up the findings. Leads stand only where they are plain, or no reviewer has weighed them.
    pub(super) fn decide(
        &mut self,
        case: &Case,
        means: &dyn Means,
        rules: Vec<Tracked>,
        mut leads: Vec<Tracked>,
        now: Raised,
    ) {
        let mut reviewed = self.review.findings.clone();
        if means.settings().block_on == BlockOn::Proof {
            let unproved = reviewed.iter_mut().filter(|tracked| tracked.finding.proof.is_none());
            unproved.for_each(|tracked| tracked.finding.severity = Severity::Nudge);
        }
        if self.review.reviewer.is_some() {
            leads.retain(|lead| lead.finding.severity == Severity::Block);
        } else if case.subject == Subject::Turn {
            self.skipped = self.skipped.or(Skip::of_record(&case.ledger));
            // No second look has confirmed the monitor's word, so it cannot block.
            let taken = case
                .findings
                .open()
                .filter(|open| case.takes_over(open) && !outcomes::is_stale(open, case.prompts, &case.ledger));
            leads.extend(taken.map(|open| Tracked {
                file: open.file.clone(),
                ..Tracked::new(open.finding.as_nudge(), Source::Reviewer)
            }));
        }
        let mut proved = self.runs.findings(case);
        // A reviewer that has heard the agent's argument, and still blocks, upholds its probe.
        for probe in proved.iter_mut().filter(|proved| matches!(proved.source, Source::Probe { .. })) {
            if reviewed.iter().any(|again| again.is_same_as(probe) && again.finding.severity == Severity::Block) {
                probe.status = Status::Delivered;
            }
        }
        let mut all = [proved, rules, reviewed, leads].concat();
        all.sort_by_key(|tracked| tracked.finding.severity);
        all.into_iter().for_each(|tracked| self.add(case, Tracked { raised: now, ..tracked }));
    }

    /// Adds a finding under the id that it has had, unless it repeats one that stands.
    fn add(&mut self, case: &Case, mut new: Tracked) {
        if self.findings.iter().any(|kept| new.is_same_as(kept)) {
            return;
        }
        let is_decided = matches!(new.source, Source::Break { .. } | Source::Rule(_));
        let known = case.findings.repeated_by(&new).filter(|known| !case.takes_over(known));
        if let Some(known) = known.filter(|known| known.is_open() || !is_decided) {
            // An open probe stays one, though a reviewer repeats it without its script.
            let source = if new.proved_since().is_none() && known.proved_since().is_some() {
                &known.source
            } else {
                &new.source
            };
            let status = if known.is_open() { new.status } else { Status::Overruled };
            new = Tracked { id: known.id, blocked_in: known.blocked_in, source: source.clone(), status, ..new };
        }
        if new.is_open() { &mut self.findings } else { &mut self.overruled }.push(new);
    }
}
