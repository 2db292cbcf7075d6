//! Pi's session files: a list in old versions, a tree in new ones.

use crate::host::reader::Branches;
use crate::host::wire::{self, Content};
use crate::step::{Action, Hidden, Status, Step};
use crate::text;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    parent_id: Option<String>,
    cwd: Option<String>,
    timestamp: Option<String>,
    message: Option<Message>,
    content: Content,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    role: String,
    content: Content,
    stop_reason: Option<String>,
    tool_call_id: Option<String>,
    is_error: Option<bool>,
    command: Option<String>,
    output: Option<String>,
    exit_code: Option<i32>,
    exclude_from_context: Option<bool>,
    usage: serde_json::Value,
}

pub fn line(line: &[u8], branches: &mut Branches, steps: &mut Vec<Step>) -> serde_json::Result<()> {
    let entry: Entry = crate::json::parse(line)?;
    let tokens = entry.message.as_ref().and_then(|message| message.usage["totalTokens"].as_u64());
    match (entry.kind.as_str(), entry.message) {
        ("session", _) => steps.push(Step::Opened { id: entry.id.clone(), folder: entry.cwd }),
        ("message", Some(message)) => message.steps(entry.timestamp.as_deref(), steps),
        ("custom_message", _) => steps.push(Step::Feedback(entry.content.text())),
        ("compaction", _) => steps.push(Step::Compaction),
        _ => {}
    }
    wire::date(steps, entry.timestamp.as_deref());
    steps.extend(tokens.and_then(wire::tokens));
    branches.follow(entry.id.as_deref(), entry.parent_id.as_deref(), steps);
    Ok(())
}

impl Message {
    pub fn steps(self, timestamp: Option<&str>, steps: &mut Vec<Step>) {
        match (self.role.as_str(), self.stop_reason.as_deref()) {
            ("user", _) => steps.extend(prompt(self.content.prompt(), timestamp)),
            ("assistant", Some("aborted" | "error")) => steps.push(Step::Abort),
            ("assistant", reason) => self.content.agent_steps(reason != Some("toolUse"), steps),
            ("toolResult", _) => steps.push(self.tool_result()),
            ("bashExecution", _) => self.users_command(timestamp, steps),
            _ => {}
        }
    }

    fn tool_result(self) -> Step {
        let output = self.content.text();
        let last_line = output.lines().next_back().unwrap_or_default();
        let was_cut_short = text::starts_with_any(last_line, &["Command aborted", "Command timed out"]);
        let status = match (self.is_error, text::number_after(last_line, "Command exited with code")) {
            (_, Some(code)) => Status::Exit(code),
            (Some(true), _) if was_cut_short => Status::Unknown,
            (Some(true), _) => Status::Failed,
            _ => Status::Exit(0),
        };
        Step::Result { id: self.tool_call_id.unwrap_or_default(), output, status }
    }

    fn users_command(self, timestamp: Option<&str>, steps: &mut Vec<Step>) {
        // The user has kept a `!!command` from the model. It stays on record as something that may have run tests.
        let (action, output) = if self.exclude_from_context == Some(true) {
            (Action::Hidden(Hidden::Private), String::new())
        } else {
            (Action::Shell(self.command.unwrap_or_default()), self.output.unwrap_or_default())
        };
        let status = self.exit_code.map_or(Status::Unknown, Status::Exit);
        steps.extend(wire::users_command(timestamp.unwrap_or_default().to_owned(), action, output, status));
    }
}

/// Pi stores a skill's whole body where the user typed `/skill:name`.
fn prompt(text: String, timestamp: Option<&str>) -> Vec<Step> {
    let skill = || {
        let (name, rest) = text.strip_prefix("<skill name=\"")?.split_once('"')?;
        let (body, words) = rest.split_once('>')?.1.rsplit_once("</skill>")?;
        let typed = wire::user_step(format!("/skill:{name} {}", words.trim()), timestamp)?;
        Some(vec![typed, Step::Expansion { name: name.to_owned(), text: body.to_owned() }])
    };
    skill().unwrap_or_else(|| Vec::from_iter(wire::user_step(text, timestamp)))
}
