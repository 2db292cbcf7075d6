//! Gemini CLI's chats: one document in old versions, and in new ones a line for each change to a message.

use super::planning::{self, Planning};
use super::results;
use crate::host::wire::{self, Content};
use crate::host::{speaker, tools};
use crate::json::{self, loose};
use crate::step::{Action, Status, Step};
use crate::text;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::VecDeque;

const REMEMBERED: usize = 512;

/// A message is written again, whole, on each change, so what has been read of it is kept.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    read: VecDeque<u64>,
    /// The ids of the latest prompts that stand.
    prompts: VecDeque<u64>,
    planning: Planning,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    session_id: Option<String>,
    messages: Vec<Record>,
    id: String,
    #[serde(rename = "type")]
    kind: String,
    timestamp: Option<String>,
    content: Content,
    /// What the user typed, where `content` has more.
    display_content: Content,
    tool_calls: Vec<ToolCall>,
    tokens: Value,
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ToolCall {
    id: String,
    name: String,
    args: Value,
    status: String,
    timestamp: Option<String>,
    #[serde(deserialize_with = "loose")]
    result: Vec<Value>,
    agent_id: Option<String>,
}

/// A prompt without what the host, a hook or our own command has put around it.
pub fn typed(prompt: &str) -> &str {
    let words = speaker::own_words(prompt);
    words.split("--- Content from referenced files ---").next().unwrap_or(words).trim_end()
}

impl State {
    pub fn record(&mut self, record: &[u8], steps: &mut Vec<Step>) -> serde_json::Result<()> {
        let mut record: Record = json::parse(record)?;
        steps.extend(record.session_id.take().map(|id| Step::Opened { id: Some(id), folder: None }));
        steps.extend(record.rewind_to.take().and_then(|id| self.rewind(&id)));
        for message in std::mem::take(&mut record.messages).into_iter().chain([record]) {
            self.message(message, steps);
        }
        Ok(())
    }

    fn message(&mut self, message: Record, steps: &mut Vec<Step>) {
        let text = message.content.text();
        let mut own = Vec::new();
        match message.kind.as_str() {
            "user" if self.is_new("said", &message.id) => own = self.user(&message, text),
            "gemini" if !text.trim().is_empty() && self.is_new("said", &message.id) => {
                own.push(Step::Say { text, closing: true });
            }
            "error" => own.push(Step::Abort),
            "info" if text.starts_with(planning::BEGUN) => own.push(Step::Planning(true)),
            "info" if text.starts_with("Request cancelled") => own.push(Step::Abort),
            _ => {}
        }
        for call in message.tool_calls.iter().filter(|call| self.is_new("called", &call.id)) {
            own.push(Step::Call { id: call.id.clone(), action: tools::action_in_folder(&call.name, &call.args) });
        }
        wire::date(&mut own, message.timestamp.as_deref());
        steps.extend(own);
        let tokens = message.tokens["total"].as_u64().and_then(wire::tokens);
        steps.extend(tokens.filter(|_| self.is_new("counted", &message.id)));
        for call in message.tool_calls {
            if call.has_ended() && self.is_new("ended", &call.id) {
                call.end(&mut self.planning, steps);
            }
        }
    }

    fn user(&mut self, message: &Record, whole: String) -> Vec<Step> {
        if let Some((command, output)) = users_command(&whole) {
            return wire::users_command(message.id.clone(), Action::Shell(command), output, Status::Unknown).into();
        }
        let sent = typed(&whole);
        let shown = message.display_content.text();
        let command = speaker::command(typed(&shown)).filter(|_| typed(&shown) != sent && !sent.starts_with('/'));
        let words = if command.is_some() { typed(&shown) } else { sent };
        let mut steps = Vec::from_iter(wire::user_step(words.to_owned(), message.timestamp.as_deref()));
        if matches!(steps[..], [Step::Prompt { .. }]) {
            remember(&mut self.prompts, text::fingerprint(&message.id));
        }
        steps.extend(command.map(|(name, _)| Step::Expansion { name: name.to_owned(), text: sent.to_owned() }));
        steps
    }

    fn rewind(&mut self, id: &str) -> Option<Step> {
        let first_dropped = self.prompts.iter().rposition(|prompt| *prompt == text::fingerprint(id))?;
        Some(Step::Rewind(self.prompts.split_off(first_dropped).len() as u64))
    }

    fn is_new(&mut self, what: &str, id: &str) -> bool {
        let print = text::fingerprint(&format!("{what} {id}"));
        let is_new = id.is_empty() || !self.read.contains(&print);
        if is_new {
            remember(&mut self.read, print);
        }
        is_new
    }
}

/// What the host tells the model after the user has typed `!command`.
fn users_command(text: &str) -> Option<(String, String)> {
    let rest = text.strip_prefix("I ran the following shell command:\n```sh\n")?;
    let (command, output) = rest.split_once("\n```\n\nThis produced the following result:\n```\n")?;
    Some((command.to_owned(), output.trim_end_matches('`').to_owned()))
}

fn remember(prints: &mut VecDeque<u64>, print: u64) {
    if prints.len() == REMEMBERED {
        prints.pop_front();
    }
    prints.push_back(print);
}

impl ToolCall {
    fn has_ended(&self) -> bool {
        matches!(self.status.as_str(), "success" | "error" | "cancelled")
    }

    /// A subagent is named first, so that its steps come before the time of its report.
    fn end(self, planning: &mut Planning, steps: &mut Vec<Step>) {
        steps.extend(self.agent_id.map(|subagent| Step::Spawned { call: self.id.clone(), subagent }));
        let response = self.result.first().map_or(&Value::Null, |part| &part["functionResponse"]["response"]);
        let told = tools::field(response, &["output", "error"]);
        let action = tools::action(&self.name, &self.args);
        let (output, status) = match (self.status.as_str(), &action) {
            ("success", action) => results::read(action, &told),
            ("cancelled", _) if told.contains("User denied") => (told, Status::Refused),
            // It may have been cut short, or never have started.
            (_, Action::Shell(_)) => (told, Status::Unknown),
            _ => (told, Status::Failed),
        };
        let mut own = if self.status == "success" { planning.after(&self.name, &action, &output) } else { Vec::new() };
        if self.name == "ask_user" {
            let given: Value = serde_json::from_str(&output).unwrap_or_default();
            let by_place = (0..).map(|place: usize| Vec::from_iter(given["answers"][place.to_string()].as_str()));
            own.extend(wire::answers(&self.args, by_place));
        }
        own.insert(0, Step::Result { id: self.id, output, status });
        wire::date(&mut own, self.timestamp.as_deref());
        steps.extend(own);
    }
}
