//! The findings that are open, those that have been raised, and those that the user has overruled.

use super::keep_last;
use crate::finding::Finding;
use crate::finding::OpenProbe;
use crate::text;
use serde::{Deserialize, Serialize};

const MOST_OPEN: usize = 10;
const MOST_REMEMBERED: usize = 60;
/// Evidence that shares this many characters in a row with a text may quote it.
const SHARED_RUN: usize = 10;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    /// Those last put before the agent or the user.
    pub open: Vec<Finding>,
    /// What the open findings of the facts rest on.
    pub open_grounds: Vec<u64>,
    /// Evidence that has been delivered, and when.
    raised: Vec<(String, i64)>,
    #[serde(flatten)]
    pub overruled: Overruled,
    #[serde(skip_serializing_if = "Unmended::is_empty")]
    pub unmended: Unmended,
    /// The turn in which the agent was last sent to run the checks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relayed_in: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<Pending>,
    /// A review has begun and not ended. If it was cut short, the next stop makes up for it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub owes_review: bool,
}

/// A finding whose outcome is not known yet.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pending {
    /// Its review in the history.
    pub review: i64,
    /// Cut short, and with no proof.
    pub finding: Finding,
    /// The counts of prompts and of calls when it was raised.
    pub prompts: u64,
    pub calls: u64,
    pub is_models: bool,
    /// The file whose text it quotes.
    pub file: Option<std::path::PathBuf>,
}

/// What runs have proved, and the next stop looks at again.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Unmended {
    pub probes: Vec<OpenProbe>,
    /// The snapshot from before the work that is at fault.
    pub since: Option<usize>,
}

impl Unmended {
    fn is_empty(&self) -> bool {
        self.probes.is_empty() && self.since.is_none()
    }
}

impl Findings {
    /// When a finding with this evidence was last delivered.
    pub fn raised_at(&self, finding: &Finding) -> Option<i64> {
        self.raised.iter().rfind(|(evidence, _)| finding.rests_on(evidence)).map(|(_, at)| *at)
    }

    pub fn raise(&mut self, finding: &Finding, now: i64) {
        self.raised.push((text::head(&finding.evidence(), 300).to_owned(), now));
        keep_last(&mut self.raised, MOST_REMEMBERED);
    }

    /// Raises a finding beside those that are open.
    pub fn raise_mid_run(&mut self, finding: &Finding, now: i64) {
        self.raise(finding, now);
        self.open.push(finding.clone());
        keep_last(&mut self.open, MOST_OPEN);
    }

    pub fn await_outcomes(&mut self, pending: impl IntoIterator<Item = Pending>) {
        self.pending.extend(pending);
        keep_last(&mut self.pending, MOST_OPEN);
    }

    /// Closes the open findings for good, and returns them.
    pub fn overrule(&mut self) -> Vec<Finding> {
        let closed = std::mem::take(&mut self.open);
        self.unmended = Unmended::default();
        self.overruled.add(&closed, std::mem::take(&mut self.open_grounds));
        closed
    }

    pub(super) fn drop_open(&mut self) {
        self.open.clear();
        self.open_grounds.clear();
    }

    pub(super) fn forget_words(&mut self, texts: &[String]) {
        self.open.clear();
        self.raised.clear();
        self.pending.clear();
        self.unmended.probes.clear();
        // What the user has overruled must not block again for the sake of other words.
        self.overruled.evidence.retain(|evidence| !texts.iter().any(|text| overlap(evidence, text)));
    }
}

/// What the user has answered with `actually`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Overruled {
    #[serde(rename = "settled")]
    evidence: Vec<String>,
    #[serde(rename = "settled_grounds")]
    grounds: Vec<u64>,
}

impl Overruled {
    fn add(&mut self, findings: &[Finding], grounds: Vec<u64>) {
        self.evidence.extend(findings.iter().map(Finding::evidence));
        keep_last(&mut self.evidence, MOST_REMEMBERED);
        self.grounds.extend(grounds);
        keep_last(&mut self.grounds, MOST_REMEMBERED);
    }

    /// For a model's finding, which is known by its quote.
    pub fn covers(&self, finding: &Finding) -> bool {
        self.evidence.iter().any(|evidence| finding.rests_on(evidence))
    }

    /// For a finding of the facts, whose quote may read the same for another failure.
    pub fn covers_grounds(&self, grounds: u64) -> bool {
        self.grounds.contains(&grounds)
    }
}

/// A finding's evidence has no white space.
fn overlap(evidence: &str, text: &str) -> bool {
    let text: Vec<_> = text.chars().filter(|c| !c.is_whitespace()).collect();
    text.windows(text.len().clamp(1, SHARED_RUN)).any(|run| evidence.contains(&String::from_iter(run)))
}
