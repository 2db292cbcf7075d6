//! Findings that wait for a later hook to deliver them.

use super::keep_last;
use crate::finding::Finding;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

const MOST_LETTERS: usize = 12;
const MOST_AGENTS: usize = 50;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Mail {
    #[serde(rename = "mail")]
    letters: Vec<Letter>,
    /// For each agent, how many calls it had made at the monitor's last look.
    monitored: BTreeMap<String, u64>,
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
        subagent: Option<String>,
        /// The count of prompts when the monitor looked.
        prompts: u64,
        /// The file whose text it quotes.
        file: Option<PathBuf>,
    },
}

impl Mail {
    pub fn letters(&self) -> impl Iterator<Item = &Letter> {
        self.letters.iter()
    }

    pub fn post(&mut self, letters: impl IntoIterator<Item = Letter>) {
        self.letters.extend(letters);
    }

    /// The monitor can post without end in one turn, so the oldest letters give way to its new ones.
    pub fn post_mid_run(&mut self, letters: impl IntoIterator<Item = Letter>) {
        self.post(letters);
        keep_last(&mut self.letters, MOST_LETTERS);
    }

    pub fn take(&mut self, wanted: impl Fn(&Letter) -> bool) -> Vec<Letter> {
        self.letters.extract_if(.., |letter| wanted(letter)).collect()
    }

    pub fn take_all(&mut self) -> Vec<Letter> {
        std::mem::take(&mut self.letters)
    }

    /// Notes a look of the monitor, and returns whether the agent has made a call since the last.
    pub fn note_look(&mut self, subagent: Option<&str>, calls: u64) -> bool {
        if self.monitored.len() > MOST_AGENTS {
            self.monitored.pop_last();
        }
        self.monitored.insert(subagent.unwrap_or_default().to_owned(), calls) != Some(calls)
    }
}
