//! The calls that came before something the user said, in full. The ledger keeps too little of each to try a rule on it.

use super::{Session, of_agent};
use crate::host::{Event, Reader};
use crate::step::{Action, Step};
use crate::{lines, text};
use anyhow::Result;

const BYTES_READ: u64 = 16 * 1024 * 1024;

#[derive(Clone)]
pub struct PastCall {
    pub action: Action,
    /// No prompt stands between it and what the user said.
    pub is_in_last_turn: bool,
}

impl PastCall {
    pub fn tool(&self) -> &str {
        match &self.action {
            Action::Shell(_) => "Bash",
            Action::Edit(_) => "Edit",
            Action::Read(_) => "Read",
            Action::Subagent { .. } => "Agent",
            Action::Tool { summary, .. } => summary.split(' ').next().unwrap_or_default(),
            _ => "",
        }
    }

    pub fn input(&self) -> &str {
        match &self.action {
            Action::Shell(text) | Action::Read(text) | Action::Subagent { task: text, .. } => text,
            Action::Tool { summary, .. } => summary.split_once(' ').map_or("", |(_, input)| input),
            _ => "",
        }
    }
}

impl Session {
    /// The calls before `message`, the oldest first. It may not be on record yet.
    pub fn calls_before(&self, event: &Event, message: &str) -> Result<Vec<PastCall>> {
        let (path, reader) = match event.transcript.clone().filter(|path| path.exists()) {
            Some(transcript) => (transcript, Reader::default()),
            None => (self.file(&of_agent("journal", None)), Reader::journal()),
        };
        let mut sieve = self.pauses.sieve(Some(&path), None, crate::host::skill::is_switch);
        sieve.enter(|| event.folder.as_ref());
        let steps = sieve.pass_all(reader.steps(&path, lines::start_of_last(&path, 0..u64::MAX, BYTES_READ)?)?);
        let is_message = |text: &str| text::head(text.trim(), 200) == text::head(message.trim(), 200);
        let mut actions = Vec::new();
        let mut turn_start = 0;
        let mut last_turn = None;
        for step in steps {
            match step? {
                Step::Call { action, .. } => actions.push(action),
                Step::Prompt { text, .. } | Step::Answer { text, .. } if is_message(&text) => {
                    last_turn = Some(turn_start..actions.len())
                }
                Step::Prompt { .. } => turn_start = actions.len(),
                _ => {}
            }
        }
        let last_turn = last_turn.unwrap_or(turn_start..actions.len());
        let calls = actions.into_iter().take(last_turn.end).enumerate();
        Ok(calls.map(|(at, action)| PastCall { action, is_in_last_turn: last_turn.contains(&at) }).collect())
    }
}
