//! A session's diagnoses: the one that is being made, and the last that was.

use crate::diagnosis::Diagnosis;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Opinions {
    /// There is one at most. A worker that no longer finds its own here has been cancelled.
    pub underway: Option<Inquest>,
    pub last: Option<Opinion>,
}

/// A diagnosis that has been asked for.
#[derive(Clone, Serialize, Deserialize)]
pub struct Inquest {
    pub ticket: u64,
    /// In milliseconds.
    pub began: i64,
    /// The count of prompts when the symptom was reported.
    pub prompts: u64,
    /// The start of that report, redacted.
    pub report: String,
    /// The user has typed the command for it, and waits to hear it.
    pub is_users: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Opinion {
    pub inquest: Inquest,
    pub diagnosis: Diagnosis,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Delivery {
    Due,
    /// The agent stopped first, and that stop's reviewer has weighed it. The agent gets it only if it goes on in that turn.
    Reviewed,
    /// With the count of prompts at the time.
    Done(u64),
}

impl Opinions {
    /// Whether the user waits for one that the agent has not had.
    pub fn are_awaited(&self) -> bool {
        self.underway.as_ref().or(self.undelivered().map(|last| &last.inquest)).is_some_and(|inquest| inquest.is_users)
    }

    pub fn undelivered(&self) -> Option<&Opinion> {
        self.last.as_ref().filter(|last| !matches!(last.delivery, Delivery::Done(_)))
    }

    /// Gives the last one out, once.
    pub fn deliver(&mut self, prompts: u64) -> Option<Opinion> {
        self.undelivered()?;
        self.last.as_mut().map(|last| {
            last.delivery = Delivery::Done(prompts);
            last.clone()
        })
    }

    pub fn note_reviewed(&mut self, ticket: u64) {
        let is_it = |last: &&mut Opinion| last.inquest.ticket == ticket && !last.inquest.is_users;
        if let Some(last) = self.last.as_mut().filter(is_it).filter(|last| last.delivery == Delivery::Due) {
            last.delivery = Delivery::Reviewed;
        }
    }

    /// Closes one that a reviewer has had in the agent's place.
    pub(super) fn begin_turn(&mut self) {
        if let Some(last) = self.last.as_mut().filter(|last| last.delivery == Delivery::Reviewed) {
            last.delivery = Delivery::Done(last.inquest.prompts);
        }
    }
}
