//! What the hooks of one session tell each other, grouped by how long it lives. It is small, since every hook reads it.

mod breaker;
mod context;
mod findings;

mod handover;
mod mail;
mod notices;
mod rules;
mod turn;

pub use breaker::{Breaker, Outage};
pub use findings::{Overruled, Pending, Unmended};
pub use handover::Handover;
pub use mail::{Due, Letter};
pub use rules::{Refusal, Rules};
pub use turn::Answer;

use crate::config::Snapshot;
use crate::project::Project;
use serde::{Deserialize, Serialize};

const MOST_HEARD: usize = 60;

/// The groups are flattened, so the stored file is one object whatever the grouping.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// Fixed by the first event, since the agent can `cd` anywhere.
    pub project: Project,
    /// For the other sessions in the folder, which must tell this one's edits from their own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<std::path::PathBuf>,
    /// Whether the hooks have seen the session from its start.
    pub started: bool,
    /// Fingerprints of the prompts that the agent has scheduled, which arrive as if a person had typed them.
    pub scheduled: Vec<u64>,
    /// Fingerprints of the user's answers that capture has had.
    #[serde(skip_serializing_if = "is_default")]
    pub heard: Vec<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub rules: Rules,
    #[serde(skip_serializing_if = "is_default")]
    pub handover: Option<Handover>,
    /// The generation of the last stop, if its answer has not come.
    #[serde(skip_serializing_if = "is_default")]
    pub unanswered: Option<u64>,
    #[serde(flatten)]
    pub turn: turn::Turn,
    #[serde(flatten)]
    pub context: context::Context,
    #[serde(flatten)]
    pub findings: findings::Findings,
    #[serde(flatten)]
    pub mail: mail::Mail,
    #[serde(flatten)]
    pub notices: notices::Notices,
    #[serde(flatten)]
    pub breaker: Breaker,
}

impl State {
    /// The user has spoken. `request` is redacted, and `settings` are those in force from now on.
    pub fn begin_turn(&mut self, request: String, settings: Snapshot) {
        self.turn.begin(request, settings);
        self.findings.drop_open();
        self.rules = Rules::default();
    }

    pub fn has_heard(&self, answer: &str) -> bool {
        self.heard.contains(&crate::text::fingerprint(answer))
    }

    /// Returns whether the answer is new.
    pub fn hear(&mut self, answer: &str) -> bool {
        let is_new = !self.has_heard(answer);
        self.heard.extend(is_new.then(|| crate::text::fingerprint(answer)));
        keep_last(&mut self.heard, MOST_HEARD);
        is_new
    }

    /// After a start or a compaction, every reviewer gets a new chance.
    pub fn close_breaker(&mut self) {
        self.breaker.close();
        self.notices.allow_again(Breaker::TOPIC);
    }

    /// Drops all that holds a person's words, since a cut or a quote may hold only a part of `texts`.
    pub fn forget_words(&mut self, texts: &[String]) {
        self.turn.forget_words();
        self.findings.forget_words(texts);
        self.mail.take_all();
        self.handover = None;
        self.context.due.clear();
        self.rules.passed_through.clear();
        self.notices.take();
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn keep_last<T>(items: &mut Vec<T>, count: usize) {
    items.drain(..items.len().saturating_sub(count));
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::Value;

    #[test]
    fn a_state_from_release_1_opens_whole() {
        let mut stored: Value = serde_json::from_str(include_str!("release-1.json")).unwrap();
        let state: State = serde_json::from_value(stored.clone()).unwrap();
        // The snapshots now tell when the agent was idle.
        stored.as_object_mut().unwrap().retain(|key, _| key != "idle" && key != "stopped_at");
        assert_eq!(serde_json::to_value(&state).unwrap(), stored);
    }
}
