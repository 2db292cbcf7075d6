//! Turns transcript lines into steps, once it has seen whose transcript it is.

use super::{Host, claude, codex, copilot, cursor, pi};
use crate::json;
use crate::step::Step;
use crate::text;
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
            self.format = json::parse::<Signs>(line)?.host().map(Format::Host);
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

    /// For a transcript that is only read for its calls, so that the reader stays small.
    pub fn forget_branches(&mut self) {
        self.branches = Branches::default();
    }

    /// A glance at the start of a line, for skimming a long transcript for what the user said.
    pub fn may_hold_prompt(&self, line: &[u8]) -> bool {
        let start = crate::decode::text(&line[..line.len().min(700)]);
        let has = |needle: &str| start.contains(needle);
        match self.format {
            Some(Format::Host(Host::Claude)) => {
                !has("\"tool_use_id\"")
                    && (has("\"user\"")
                        || has("\"queued_command\"")
                        || has("\"instructions\"")
                        || has("\"nested_memory\""))
                    || has("User has approved")
            }
            Some(Format::Host(Host::Codex)) => has("\"user") || has("\"UserMessage\"") || has("\"session_meta\""),
            Some(Format::Host(Host::Cursor | Host::Pi | Host::Copilot)) => has("\"user"),
            Some(Format::Journal) => has("\"Prompt\""),
            None => true,
        }
    }
}

/// What tells one host's records from another's.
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

impl Signs {
    /// The first host in the table whose record this could be.
    fn host(&self) -> Option<Host> {
        Host::all().find(|host| self.fit(*host))
    }

    fn fit(&self, host: Host) -> bool {
        let kind = self.kind.as_str();
        match host {
            Host::Claude => {
                matches!(kind, "user" | "assistant" | "attachment")
                    && (self.message.is_some() || self.attachment.is_some())
            }
            Host::Codex => match kind {
                "session_meta" | "event_msg" | "response_item" | "turn_context" => self.payload.is_some(),
                // Early rollouts have no envelope.
                "message" => self.role.is_some(),
                "" => self.record_type.is_some(),
                _ => false,
            },
            Host::Cursor => kind.is_empty() && self.role.is_some() && self.message.is_some(),
            Host::Pi => matches!(kind, "session" | "message"),
            Host::Copilot => {
                self.data.is_some()
                    && matches!(kind.split_once('.'), Some(("session" | "user" | "assistant" | "tool", _)))
            }
        }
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
