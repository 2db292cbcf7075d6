//! An entry of the history. It is stored, and printed by `cg log --json`, under these names, so they never change.

use crate::config::table::Reviewer;
use crate::diagnosis::Diagnosis;
use crate::finding::{self, Category, Proof, Severity, Verdict};
use crate::host::Host;
use crate::store::misses::Miss;
use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Review {
    pub at: i64,
    /// The project's key.
    pub project: String,
    pub host: Host,
    pub session: String,
    /// The start of the user's last prompt, redacted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    /// The one that was checked out where the agent stood.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The checks that were due.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<LoggedRun>,
    pub moment: Moment,
    pub reviewer: ReviewedBy,
    pub model: Option<String>,
    pub millis: u64,
    /// How long the agent was held, where that is less.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waited_millis: Option<u64>,
    /// Its verdict is a block, but the agent was not sent back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub let_go: bool,
    pub tokens: u64,
    /// The agent's own since the stop before, where its host records them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_tokens: Option<u64>,
    /// The calls of tools that the reviewer made, if it was offered any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lookups: Option<usize>,
    pub verdict: Verdict,
    pub note: Option<String>,
    pub findings: Vec<Logged>,
    /// The start of the report that a diagnosis answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub miss: Option<Miss>,
}

/// A check, and how it came out. It is displayed as a clause.
#[derive(Clone, Debug, Serialize, Deserialize, derive_more::Display)]
#[display("`{command}`{} {result}", finding::place(Some(folder.as_str()).filter(|folder| !folder.is_empty())))]
pub struct LoggedRun {
    pub command: String,
    /// From the root of the agent's own checkout, or else whole.
    pub folder: String,
    pub result: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Logged {
    /// The number that the user sees, or 0 until it is stored. A finding that is raised again keeps it.
    #[serde(default)]
    pub id: i64,
    pub failure: Category,
    pub severity: Severity,
    pub correction: String,
    pub quote: String,
    pub file: Option<String>,
    /// The same for each entry of one finding, and what later news finds it by.
    #[serde(rename = "evidence")]
    pub key: String,
    pub fate: Fate,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// Only a finding's first entry has one, and none that never reached anyone or is of a call.
    #[serde(default)]
    pub outcome: Option<Outcome>,
    /// The reviewer's account of it or, once the user has called it wrong, their reason for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

/// What came of a finding in the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Fixed,
    /// The agent changed nothing, and the reviewer, having heard it, let the finding go.
    Disputed,
    Overruled,
    /// By `cg wrong`.
    Wrong,
    Open,
}

/// News of a stored finding.
#[derive(Serialize, Deserialize)]
pub struct Amendment {
    pub key: String,
    pub fate: Option<Fate>,
    pub outcome: Option<Outcome>,
    /// The agent was sent back for it after all.
    #[serde(default)]
    pub has_sent_back: bool,
}

impl Review {
    pub fn waited(&self) -> u64 {
        if matches!(self.moment, Moment::Monitor | Moment::Diagnosis) {
            0
        } else {
            self.waited_millis.unwrap_or(u64::MAX).min(self.millis)
        }
    }
}

impl Logged {
    pub fn place(&self) -> String {
        finding::place(self.file.as_deref())
    }
}

impl Fate {
    pub fn first_outcome(self) -> Option<Outcome> {
        match self {
            Fate::Delivered | Fate::Waiting | Fate::Capped | Fate::Declined | Fate::RunAgain | Fate::SessionEnded => {
                Some(Outcome::Open)
            }
            Fate::Overruled => Some(Outcome::Overruled),
            Fate::Repeat | Fate::Stale | Fate::HandedOn | Fate::Unfounded | Fate::Disproved | Fate::Repeated => None,
        }
    }
}

/// When a review takes place.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Moment {
    Stop,
    /// While the agent works.
    Monitor,
    /// A subagent's stop.
    Subagent,
    /// Before a tool runs.
    Call,
    /// Beside the agent, after a report that a fix has failed.
    Diagnosis,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ReviewedBy {
    /// The checks that need no model.
    Facts,
    /// What `cg` itself has run.
    Checks,
    /// The rules of corrections.
    Rules,
    #[serde(untagged)]
    #[strum(transparent)]
    Model(Reviewer),
}

/// What became of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Delivered,
    /// For the next tool batch or prompt.
    Waiting,
    #[serde(rename = "held back: already raised")]
    Repeat,
    #[serde(rename = "held back: block limit")]
    Capped,
    /// A proved finding that the agent has heard, and has left as it is.
    #[serde(rename = "held back: declined")]
    Declined,
    #[serde(rename = "held back: stale")]
    Stale,
    #[serde(rename = "held back: overruled")]
    Overruled,
    #[serde(rename = "held back: the files changed, so the next stop runs it again")]
    RunAgain,
    /// The user was told of it at a later start.
    #[serde(rename = "held back: the session had ended")]
    SessionEnded,
    #[serde(rename = "handed to the stop check")]
    HandedOn,
    #[serde(rename = "evidence not found")]
    Unfounded,
    Disproved,
    /// A call that was refused once.
    #[serde(rename = "repeated, and let through")]
    Repeated,
}
