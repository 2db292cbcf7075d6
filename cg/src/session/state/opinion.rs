//! A session's diagnoses: the one that is being made, and the last that was.

use crate::diagnosis::Diagnosis;
use serde::{Deserialize, Serialize};

/// One that no tool batch has taken after so many more prompts is out of date.
const MOST_PROMPTS: u64 = 3;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Opinions {
    /// There is one at most. A worker that no longer finds its own here has been cancelled.
    pub underway: Option<Question>,
    pub last: Option<Opinion>,
}

/// A diagnosis that has been asked for.
#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    pub ticket: u64,
    /// In milliseconds.
    pub began: i64,
    /// The hooks' count of prompts, and the ledger's of turns, when the symptom was reported.
    pub prompts: u64,
    pub turn: u32,
    /// The start of that report, redacted.
    pub report: String,
    /// The user has typed the command for it, and waits to hear it.
    pub is_users: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Opinion {
    pub question: Question,
    pub diagnosis: Diagnosis,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Delivery {
    Due,
    /// The agent stopped first, and that stop's reviewer has weighed it. The agent gets it only if it goes on in that turn.
    Reviewed,
    Given,
    /// The work has gone on without it.
    Dropped,
}

impl Opinions {
    /// Whether the user waits for one that the agent has not had.
    pub fn are_awaited(&self) -> bool {
        self.underway
            .as_ref()
            .or(self.undelivered().map(|last| &last.question))
            .is_some_and(|question| question.is_users)
    }

    pub fn undelivered(&self) -> Option<&Opinion> {
        self.last.as_ref().filter(|last| matches!(last.delivery, Delivery::Due | Delivery::Reviewed))
    }

    /// Gives the last one out, once.
    pub fn deliver(&mut self) -> Option<Opinion> {
        self.undelivered()?;
        self.last.as_mut().map(|last| {
            last.delivery = Delivery::Given;
            last.clone()
        })
    }

    pub fn note_reviewed(&mut self, ticket: u64) {
        let is_it = |last: &&mut Opinion| last.question.ticket == ticket && !last.question.is_users;
        if let Some(last) = self.last.as_mut().filter(is_it).filter(|last| last.delivery == Delivery::Due) {
            last.delivery = Delivery::Reviewed;
        }
    }

    /// Notes that one is being made, in place of any other. Returns false if a newer report has had one already, since two
    /// prompts may be read out of order.
    pub fn begin(&mut self, question: Question) -> bool {
        let mut known = self.underway.iter().chain(self.last.iter().map(|last| &last.question));
        let is_latest = known.all(|other| other.prompts <= question.prompts);
        if is_latest {
            self.underway = Some(question);
            self.drop_last_if(|_| true);
        }
        is_latest
    }

    pub(super) fn begin_turn(&mut self, prompts: u64) {
        self.drop_last_if(|last| last.delivery == Delivery::Reviewed || last.question.prompts + MOST_PROMPTS < prompts);
    }

    fn drop_last_if(&mut self, is_stale: impl Fn(&Opinion) -> bool) {
        if let Some(last) = self
            .last
            .as_mut()
            .filter(|last| last.delivery != Delivery::Given && !last.question.is_users && is_stale(last))
        {
            last.delivery = Delivery::Dropped;
        }
    }
}
