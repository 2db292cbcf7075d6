//! OpenCode's messages. Version 1 has `info` and `parts` where version 2 has the fields themselves and `content`.

use crate::host::tools;
use crate::host::wire::{self, Content};
use crate::json::{self, loose};
use crate::step::{Action, IMAGE_ONLY, Status, Step};
use crate::text;
use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Export {
    info: Value,
    messages: Vec<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    info: Option<Box<Message>>,
    #[serde(rename = "type", alias = "role")]
    kind: String,
    time: Times,
    text: String,
    name: String,
    agent: Option<String>,
    finish: Option<String>,
    outcome: Option<String>,
    error: Value,
    /// True for the message that sums a compaction up.
    summary: Value,
    metadata: Value,
    files: Vec<Value>,
    #[serde(alias = "parts")]
    content: Vec<Part>,
    #[serde(rename = "shellID")]
    shell_id: String,
    command: String,
    #[serde(deserialize_with = "loose")]
    exit: Option<i32>,
    output: Value,
    location: Value,
    /// Of our module's own `undo`: how many prompts the user has taken back.
    prompts: u64,
    /// Of our module's own `usage`: the tokens of the replies that have ended.
    used: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Times {
    #[serde(alias = "start")]
    created: Option<i64>,
    #[serde(alias = "end")]
    completed: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    #[serde(rename = "type")]
    kind: String,
    id: String,
    #[serde(alias = "tool")]
    name: String,
    text: String,
    synthetic: bool,
    time: Times,
    state: ToolState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolState {
    status: String,
    input: Value,
    #[serde(alias = "output")]
    content: Content,
    error: Value,
    metadata: Value,
    time: Times,
}

/// A whole session as `opencode session export` prints it, or its messages alone.
pub fn export(document: &[u8], steps: &mut Vec<Step>) -> serde_json::Result<()> {
    let Export { info, messages } = match document {
        [b'[', ..] => Export { messages: json::parse(document)?, ..Export::default() },
        _ => json::parse(document)?,
    };
    let folder = info["location"]["directory"].as_str().or(info["directory"].as_str());
    steps.push(Step::Opened { id: info["id"].as_str().map(str::to_owned), folder: folder.map(str::to_owned) });
    messages.into_iter().for_each(|message| message.steps(steps));
    Ok(())
}

/// `opencode run` puts quotes around an argument that has a space, and escapes those inside.
pub fn typed(prompt: String) -> String {
    let inside = prompt.trim_end().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let is_one_argument = |inside: &&str| inside.contains(' ') && !inside.replace("\\\"", "").contains('"');
    inside.filter(is_one_argument).map(|inside| inside.replace("\\\"", "\"")).unwrap_or(prompt)
}

impl Message {
    pub fn steps(mut self, steps: &mut Vec<Step>) {
        if let Some(info) = self.info.take() {
            return Message { content: self.content, ..*info }.steps(steps);
        }
        steps.extend(self.time.created.map(Step::Time));
        match self.kind.as_str() {
            "user" => steps.extend(self.prompt()),
            "assistant" if self.summary == true => steps.push(Step::Compaction),
            "assistant" => self.answer(steps),
            "synthetic" => steps.extend(self.synthetic()),
            "skill" => steps.push(Step::Expansion { name: self.name, text: self.text }),
            "shell" => {
                let status = self.exit.map_or(Status::Unknown, Status::Exit);
                let output = tools::field(&self.output, &["output"]);
                steps.extend(wire::users_command(self.shell_id, Action::Shell(self.command), output, status));
            }
            "location-switched" => steps.extend(self.location["directory"].as_str().map(|to| Step::Moved(to.into()))),
            "undo" => steps.push(Step::Rewind(self.prompts)),
            "usage" => steps.extend(wire::tokens(self.used)),
            "compaction" => steps.push(Step::Compaction),
            "idle" if self.outcome.as_deref() == Some("succeeded") => steps.push(Step::Stop),
            "idle" => steps.push(Step::Abort),
            _ => {}
        }
    }

    fn prompt(&self) -> Option<Step> {
        let typed_parts = self.content.iter().filter(|part| part.kind == "text" && !part.synthetic);
        let text = typed(self.text.clone() + &Vec::from_iter(typed_parts.map(|part| part.text.as_str())).join("\n"));
        let text = if text.trim().is_empty() && !self.files.is_empty() { IMAGE_ONLY.to_owned() } else { text };
        Some(match wire::user_step(text, None)? {
            Step::Prompt { text, .. } => self.dated_prompt(text),
            feedback => feedback,
        })
    }

    fn dated_prompt(&self, text: String) -> Step {
        Step::Prompt { text, at: self.time.created.map(|millis| millis / 1000) }
    }

    fn answer(self, steps: &mut Vec<Step>) {
        steps.extend(self.agent.map(|agent| Step::Planning(agent == "plan")));
        let closing = self.finish.is_some_and(|finish| finish != "tool-calls");
        for part in self.content {
            match part.kind.as_str() {
                "text" if !part.text.trim().is_empty() => steps.push(Step::Say { text: part.text, closing }),
                "tool" => part.call(steps),
                _ => {}
            }
        }
        steps.extend((!self.error.is_null()).then_some(Step::Abort));
    }

    /// Our own block, a goal that the user has set, or the end of a command that was left running. Any other is no step.
    fn synthetic(self) -> Option<Step> {
        if self.metadata["correctionguy"] == true {
            return Some(Step::Feedback(self.text));
        }
        if self.metadata["source"] == "goal" && self.text.starts_with("A goal is now active") {
            let objective = text::between(&self.text, "<untrusted_objective>", "</untrusted_objective>")?;
            return Some(self.dated_prompt(objective.trim().to_owned()));
        }
        let id = self.metadata["shellID"].as_str()?.to_owned();
        let printed = self.text.split_once(">\n").map_or("", |(_, rest)| rest.trim_end_matches("</shell>"));
        Some(Step::Result { id, output: printed.to_owned(), status: exit_status(&self.metadata) })
    }
}

impl Part {
    fn call(self, steps: &mut Vec<Step>) {
        let Part { id, state, .. } = self;
        let action = tools::action_in_folder(&self.name, &state.input);
        let result = state.result(&action);
        let subagent = state.metadata["sessionID"].as_str().filter(|_| tools::starts_subagent(&self.name));
        steps.extend(self.time.created.or(state.time.created).map(Step::Time));
        steps.push(Step::Call { id: id.clone(), action });
        steps.extend(subagent.map(|subagent| Step::Spawned { call: id.clone(), subagent: subagent.to_owned() }));
        steps.extend(self.time.completed.or(state.time.completed).map(Step::Time));
        steps.extend(result.map(|(output, status)| Step::Result { id, output, status }));
        steps.extend(state.answers());
    }
}

impl ToolState {
    /// A command that fails has still `completed`.
    fn result(&self, action: &Action) -> Option<(String, Status)> {
        let is_command = matches!(action, Action::Shell(_));
        match self.status.as_str() {
            "completed" if is_command => Some((self.content.text(), exit_status(&self.metadata))),
            "completed" => Some((self.content.text(), Status::Exit(0))),
            "error" => {
                let message = self.error["message"].as_str().or(self.error.as_str()).unwrap_or_default();
                let was_refused = text::contains_any(message, &["Permission denied: ", "rejected permission"]);
                // A command may have been cut short, or never have started.
                let status = if is_command { Status::Unknown } else { Status::Failed };
                Some((message.to_owned(), if was_refused { Status::Refused } else { status }))
            }
            _ => None,
        }
    }

    /// What the user said to the `question` tool.
    fn answers(&self) -> Vec<Step> {
        let answers = json::items(&self.metadata["answers"]).iter();
        wire::answers(&self.input, answers.map(|given| json::items(given).iter().filter_map(Value::as_str).collect()))
    }
}

fn exit_status(metadata: &Value) -> Status {
    let code = metadata["exit"].as_i64().and_then(|code| i32::try_from(code).ok());
    match (code, metadata["shellID"].as_str()) {
        (Some(code), _) => Status::Exit(code),
        (None, Some(shell)) if metadata["status"] == "running" => Status::Running(shell.to_owned()),
        (None, _) => Status::Unknown,
    }
}
