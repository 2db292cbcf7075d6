//! What the hooks of one session tell each other. It is small, since every hook reads it.

use crate::config::Snapshot;
use crate::finding::Finding;
use crate::{model, project::Project, text};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::time::SystemTime;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// Fixed by the first event, since the agent can `cd` anywhere.
    pub project: Project,
    /// The person's prompts that the hooks have seen.
    pub prompts: u64,
    /// Fingerprints of the prompts that the agent has scheduled, which arrive as if a person had typed them.
    pub scheduled: Vec<u64>,
    pub last_request: String,
    pub last_reply: String,
    /// The corrections that the agent has seen since the last compaction.
    pub shown: Vec<i64>,
    pub prelude_due: bool,
    /// Whether a helper call has been sent back in this turn.
    pub routed: bool,
    pub blocks: u64,
    /// How many prompts the transcript had when `blocks` began to count.
    pub blocks_since: u64,
    /// The findings last put before the agent or the user.
    pub open: Vec<Finding>,
    /// Evidence that has been delivered, and when.
    pub raised: Vec<(String, i64)>,
    #[serde(flatten)]
    pub overruled: Overruled,
    /// What the open findings of the facts rest on.
    pub open_grounds: Vec<u64>,

    /// The fingerprint of the work at the last pass.
    pub passed: Option<u64>,
    /// For each agent, how many calls it had made at the monitor's last look.
    pub monitored: BTreeMap<String, u64>,
    pub mail: Vec<Letter>,
    /// Lines that wait for a hook to show them to the user.
    pub notices: Vec<String>,
    told: Vec<u64>,
    /// The breaker: reviewers that have failed, and are not asked again for now.
    pub outages: Vec<Outage>,
    /// The settings as they were when the user last spoke.
    pub settings: Snapshot,
    /// Whether the hooks have seen the session from its start.
    pub started: bool,
    pub stopped_at: Option<SystemTime>,
    /// From each stop to the next prompt.
    pub idle: Vec<Range<SystemTime>>,
    /// This turn's events, on a host that can send one twice.
    pub seen_events: Vec<u64>,
}

/// What the user has answered with `actually`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Overruled {
    #[serde(rename = "settled")]
    pub(super) evidence: Vec<String>,
    #[serde(rename = "settled_grounds")]
    grounds: Vec<u64>,
}

impl Overruled {
    pub fn add(&mut self, findings: &[Finding], grounds: Vec<u64>) {
        self.evidence.extend(findings.iter().map(Finding::evidence));
        keep_last(&mut self.evidence, 60);
        self.grounds.extend(grounds);
        keep_last(&mut self.grounds, 60);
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

/// A finding on its way to an agent.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    pub finding: Finding,
    /// Its review in the history.
    pub review: Option<i64>,
    pub due: Due,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Due {
    NextPrompt,
    NextBatch {
        helper: Option<String>,
        /// [`State::prompts`] when the monitor looked.
        prompts: u64,
        /// The file whose text it quotes.
        file: Option<PathBuf>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Outage {
    pub failure: model::Failure,
    pub at: i64,
    /// Seconds after `at` before a retry in the background.
    pub wait: i64,
}

impl State {
    pub fn tell(&mut self, notice: String) {
        self.notices.push(notice);
        keep_last(&mut self.notices, 12);
    }

    /// Tells the user, unless this session has told of `topic` before.
    pub fn tell_once(&mut self, topic: &str, notice: impl FnOnce() -> String) {
        if !self.has_told(topic) {
            self.mark_told(topic);
            self.tell(notice());
        }
    }

    pub fn mark_told(&mut self, topic: &str) {
        self.told.push(text::fingerprint(topic));
        keep_last(&mut self.told, 200);
    }

    pub fn has_told(&self, topic: &str) -> bool {
        self.told.contains(&text::fingerprint(topic))
    }

    /// Lets `topic` be told again.
    pub fn forget_telling(&mut self, topic: &str) {
        self.told.retain(|told| *told != text::fingerprint(topic));
    }

    /// When a finding with this evidence was last delivered.
    pub fn raised_at(&self, finding: &Finding) -> Option<i64> {
        self.raised.iter().rfind(|(evidence, _)| finding.rests_on(evidence)).map(|(_, at)| *at)
    }

    pub fn raise(&mut self, finding: &Finding, now: i64) {
        self.raised.push((text::head(&finding.evidence(), 300).to_owned(), now));
        keep_last(&mut self.raised, 60);
    }
}

pub fn keep_last<T>(items: &mut Vec<T>, count: usize) {
    items.drain(..items.len().saturating_sub(count));
}
