//! Cursor's hook payloads. Its transcript has no results, so the steps come from here.

use crate::host::event::{Kind, ToolCall, TurnEnd};
use crate::host::{Event, Host, table::Moment, tools, wire};
use crate::json::{self, loose};
use crate::step::{Action, FileEdit, Status, Step};
use crate::{clock, text};
use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

/// The most that may pass between the end of a call and the start of our hook.
const HOOK_DELAY_MILLIS: i64 = 1000;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    #[serde(deserialize_with = "loose")]
    conversation_id: String,
    #[serde(deserialize_with = "loose")]
    workspace_roots: Vec<String>,
    prompt: Option<String>,
    text: Option<String>,
    status: Option<String>,
    tool_name: Option<String>,
    tool_input: Value,
    #[serde(deserialize_with = "loose")]
    tool_output: String,
    error_message: Option<String>,
    failure_type: Option<String>,
    is_interrupt: Option<bool>,
    command: Option<String>,
    output: Option<String>,
    duration: Value,
}

pub fn event(name: &str, moment: Moment, payload: &[u8]) -> Result<Option<Event>> {
    let raw: Value = json::parse(payload)?;
    let identity = text::fingerprint(&format!("{name}{raw}"));
    let payload = Payload::deserialize(&raw)?;
    let id = identity.to_string();
    let mut steps = match name {
        "afterAgentResponse" => {
            vec![Step::Say { text: payload.text.clone().context("the payload has no text")?, closing: true }]
        }
        "afterFileEdit" => {
            wire::call_and_result(id.clone(), tools::action("edit", &raw), String::new(), Status::Exit(0)).into()
        }
        "afterShellExecution" => {
            let command = payload.command.clone().context("the payload has no command")?;
            // The exit code comes with the tool event that follows.
            let id = payload.shell_id(&command);
            let output = payload.output.clone().unwrap_or_default();
            wire::call_and_result(id, Action::Shell(command), output, Status::Unknown).into()
        }
        "postToolUse" | "postToolUseFailure" => payload.tool_steps(id.clone(), name == "postToolUse").into(),
        _ => Vec::new(),
    };
    payload.date_call(&mut steps);
    let kind = match moment {
        Moment::Start => Kind::Start { after_compaction: false },
        Moment::Compaction => Kind::Compaction,
        Moment::Prompt => wire::prompt(payload.prompt)?,
        Moment::Tools => Kind::Tools,
        Moment::Stop if payload.status.is_none_or(|status| status == "completed") => Kind::Stop(TurnEnd::default()),
        Moment::Call => {
            Kind::Call(ToolCall { tool: payload.tool_name.unwrap_or_default(), input: payload.tool_input, id })
        }
        Moment::Stop | Moment::HelperStart | Moment::HelperStop => return Ok(None),
        Moment::Record => Kind::Record,
    };
    Ok(Some(Event {
        host: Host::Cursor,
        session: payload.conversation_id,
        folder: payload.workspace_roots.into_iter().next().map(local_path).and_then(wire::path),
        transcript: None,
        helper: None,
        steps,
        identity: (moment != Moment::Call).then_some(identity),
        kind,
    }))
}

/// On Windows a root is written `/c:/work`.
fn local_path(root: String) -> String {
    if cfg!(windows) && root.get(2..3) == Some(":") { root[1..].to_owned() } else { root }
}

impl Payload {
    /// The event comes when the call is over, and says how long it took.
    fn date_call(&self, steps: &mut Vec<Step>) {
        if let [Step::Call { .. }, Step::Result { .. }] = steps[..]
            && let Some(duration) = self.duration.as_f64()
        {
            let now = clock::now_in_millis();
            steps.insert(1, Step::Time(now));
            steps.insert(0, Step::Time(now.saturating_sub(duration as i64).saturating_sub(HOOK_DELAY_MILLIS)));
        }
    }

    /// Two events tell of each command, and share no id.
    fn shell_id(&self, command: &str) -> String {
        text::key(&format!("{command}{}", self.duration))
    }

    fn tool_steps(&self, id: String, succeeded: bool) -> [Step; 2] {
        let result: Value = serde_json::from_str(&self.tool_output).unwrap_or_default();
        let printed = result["output"].as_str().or(result["stdout"].as_str()).unwrap_or(&self.tool_output);
        let output = self.error_message.as_deref().unwrap_or(printed).to_owned();
        let code = result["exitCode"].as_i64().and_then(|code| i32::try_from(code).ok());
        let status = match self.failure_type.as_deref() {
            _ if succeeded => Status::Exit(code.unwrap_or(0)),
            Some("permission_denied") => Status::Refused,
            failure if failure == Some("timeout") || self.is_interrupt == Some(true) => Status::Unknown,
            _ => text::number_after(&output, "failed with exit code").map_or(Status::Failed, Status::Exit),
        };
        match tools::action(self.tool_name.as_deref().unwrap_or_default(), &self.tool_input) {
            Action::Shell(command) => {
                wire::call_and_result(self.shell_id(&command), Action::Shell(command), output, status)
            }
            // `afterFileEdit` has the change itself; this event would pass the whole file off as new.
            Action::Edit(edits) => {
                let touched = edits.into_iter().map(|edit| FileEdit {
                    path: edit.path,
                    deleted: edit.deleted,
                    ..FileEdit::default()
                });
                wire::call_and_result(id, Action::Edit(touched.collect()), String::new(), status)
            }
            action => wire::call_and_result(id, action, output, status),
        }
    }
}
