//! Turns transcript lines into steps, once it has seen whose transcript it is.

use super::{Host, claude, codex, copilot, cursor, pi};
use crate::step::Step;
use crate::{json, text};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Format {
    Host(Host),
    /// Our own record of hook payloads: a step on each line.
    Journal,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reader {
    format: Option<Format>,
    branches: Branches,
    claude: claude::transcript::State,
    codex: codex::transcript::State,
}

impl Reader {
    pub fn journal() -> Reader {
        Reader { format: Some(Format::Journal), ..Reader::default() }
    }

    pub fn host(&self) -> Option<Host> {
        match self.format? {
            Format::Host(host) => Some(host),
            Format::Journal => None,
        }
    }

    /// A line that cannot be read changes nothing.
    pub fn line(&mut self, line: &[u8]) -> serde_json::Result<Vec<Step>> {
        if self.format.is_none() {
            self.format = detect(&json::parse(line)?).map(Format::Host);
        }
        let mut steps = Vec::new();
        match self.format {
            Some(Format::Host(Host::Claude)) => self.claude.line(line, &mut self.branches, &mut steps)?,
            Some(Format::Host(Host::Codex)) => self.codex.line(line, &mut steps)?,
            Some(Format::Host(Host::Pi)) => pi::transcript::line(line, &mut self.branches, &mut steps)?,
            Some(Format::Host(Host::Cursor)) => cursor::transcript::line(line, &mut steps)?,
            Some(Format::Host(Host::Copilot)) => copilot::transcript::line(line, &mut steps)?,
            Some(Format::Journal) => steps.push(json::parse(line)?),
            None => {}
        }
        Ok(steps)
    }

    /// A glance at the start of a line, for skimming a long transcript for what the user said.
    pub fn may_hold_prompt(&self, line: &[u8]) -> bool {
        let has = |needle: &str| memchr::memmem::find(&line[..line.len().min(700)], needle.as_bytes()).is_some();
        match self.format {
            Some(Format::Host(Host::Claude)) => {
                !has("\"tool_use_id\"") && (has("\"user\"") || has("\"queued_command\""))
            }
            Some(Format::Host(Host::Codex)) => has("\"user") || has("\"UserMessage\"") || has("\"session_meta\""),
            Some(Format::Host(_)) => has("\"user"),
            Some(Format::Journal) => has("\"Prompt\""),
            None => true,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Signs {
    #[serde(rename = "type")]
    kind: String,
    role: Option<IgnoredAny>,
    message: Option<IgnoredAny>,
    payload: Option<IgnoredAny>,
    data: Option<IgnoredAny>,
    attachment: Option<IgnoredAny>,
    record_type: Option<IgnoredAny>,
}

fn detect(signs: &Signs) -> Option<Host> {
    match signs.kind.as_str() {
        "user" | "assistant" | "attachment" if signs.message.is_some() || signs.attachment.is_some() => {
            Some(Host::Claude)
        }
        "session_meta" | "event_msg" | "response_item" | "turn_context" if signs.payload.is_some() => Some(Host::Codex),
        "message" if signs.role.is_some() => Some(Host::Codex),
        "session" | "message" => Some(Host::Pi),
        "" if signs.record_type.is_some() => Some(Host::Codex),
        "" if signs.role.is_some() && signs.message.is_some() => Some(Host::Cursor),
        kind if signs.data.is_some() && text::opens_with(kind, "session.|user.|assistant.|tool.") => {
            Some(Host::Copilot)
        }
        _ => None,
    }
}

/// Notices when a transcript that is a tree goes back to an earlier record.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Branches {
    /// Recent records, each with the number of prompts that stood after it.
    records: VecDeque<(u64, u64)>,
    prompts: u64,
}

impl Branches {
    const REMEMBERED: usize = 1024;

    /// Call with the steps of one record. Only a prompt starts a branch; tool results name odd parents.
    pub fn follow(&mut self, id: Option<&str>, parent: Option<&str>, steps: &mut Vec<Step>) {
        if let Some(at) = steps.iter().position(|step| matches!(step, Step::Prompt { .. })) {
            let parent = parent.map(text::fingerprint);
            let then = self.records.iter().rev().find(|(id, _)| Some(*id) == parent).map(|(_, prompts)| *prompts);
            if let Some(then) = then.filter(|then| *then < self.prompts) {
                steps.insert(at, Step::Rewind(self.prompts - then));
                self.prompts = then;
            }
            self.prompts += 1;
        }
        self.records.extend(id.map(|id| (text::fingerprint(id), self.prompts)));
        if self.records.len() > Self::REMEMBERED {
            self.records.pop_front();
        }
    }
}
