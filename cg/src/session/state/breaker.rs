//! The reviewers that have failed, and are not asked again for now.

use crate::clock;
use crate::model::{self, Reviewer};
use serde::{Deserialize, Serialize};

const FIRST_WAIT: i64 = 5 * clock::MINUTE;
const LONGEST_WAIT: i64 = clock::HOUR;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Breaker {
    outages: Vec<Outage>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Outage {
    pub failure: model::ReviewerError,
    pub at: i64,
    /// Seconds after `at` before a retry in the background.
    pub wait: i64,
}

impl Breaker {
    /// The topic of the notice that no reviewer answers.
    pub const TOPIC: &str = "breaker";

    pub fn outages(&self) -> &[Outage] {
        &self.outages
    }

    pub fn outage_of(&self, reviewer: Reviewer) -> Option<&Outage> {
        self.outages.iter().find(|outage| outage.failure.reviewer == reviewer)
    }

    pub fn set_aside(&mut self, failure: model::ReviewerError) {
        self.outages.push(Outage::new(failure, FIRST_WAIT));
    }

    /// Ends an outage, or doubles its wait if the retry failed too.
    pub fn note_retry(&mut self, old: &Outage, failure: Option<model::ReviewerError>) {
        self.outages.retain(|outage| outage.failure.reviewer != old.failure.reviewer);
        let wait = (old.wait * 2).clamp(FIRST_WAIT, LONGEST_WAIT);
        self.outages.extend(failure.map(|failure| Outage::new(failure, wait)));
    }

    pub(super) fn close(&mut self) {
        self.outages.clear();
    }
}

impl Outage {
    /// An outage that begins now. A reset time that the reviewer has named comes before `usual_wait`.
    fn new(failure: model::ReviewerError, usual_wait: i64) -> Outage {
        let at = clock::now();
        let wait = failure.retry_at.map_or(usual_wait, |reset| (reset - at).max(FIRST_WAIT));
        Outage { failure, at, wait }
    }

    pub fn retry_at(&self) -> i64 {
        self.at + self.wait
    }

    pub fn is_due(&self) -> bool {
        !clock::within(self.at, clock::now(), self.wait)
    }
}
