//! Cursor's hook payloads. Its transcript has no results, so the steps come from here.

use super::garbled;
use crate::host::event::{Kind, ToolCall, TurnEnd};
use crate::host::{Audience, Event, Host, table::Moment, tools, wire};
use crate::json::{self, loose};
use crate::step::{Action, FileEdit, Status, Step};
use crate::{clock, text};
use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

/// The most that may pass between the end of a call and the start of our hook.
const HOOK_DELAY_MILLIS: i64 = 1000;

#[serde_with::apply(String => #[serde(deserialize_with = "loose")])]
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    conversation_id: String,
    #[serde(deserialize_with = "loose")]
    workspace_roots: Vec<String>,
    transcript_path: String,
    tool_use_id: String,
    #[serde(deserialize_with = "loose")]
    generation_id: Option<String>,
    prompt: Option<String>,
    text: Option<String>,
    status: Option<String>,
    tool_name: Option<String>,
    tool_input: Value,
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
    let steps = payload.steps(name, &id, &raw)?;
    let may_be_garbled = garbled::may_be(payload.prompt.as_deref().unwrap_or_default(), payload.is_from_windows());
    let kind = match moment {
        Moment::Start => Kind::Start { after_compaction: false },
        Moment::Compaction => Kind::Compaction,
        Moment::Prompt => wire::prompt(payload.prompt)?,
        Moment::Tools => Kind::Tools,
        Moment::Stop if payload.status.as_ref().is_none_or(|status| status == "completed") => {
            Kind::Stop(payload.turn_end())
        }
        Moment::Call => {
            Kind::Call(ToolCall { tool: payload.tool_name.unwrap_or_default(), input: payload.tool_input, id })
        }
        Moment::Stop | Moment::SubagentStart | Moment::SubagentStop | Moment::Wake | Moment::End => return Ok(None),
        Moment::Record if name == "afterAgentResponse" => {
            Kind::Answer { generation: payload.generation(), text: payload.text.context("it has no text")? }
        }
        Moment::Record => Kind::Record,
    };
    Ok(Some(Event {
        audience: Audience::Unknown,
        host: Host::Cursor,
        session: payload.conversation_id,
        folder: payload.workspace_roots.into_iter().next().map(local_path).and_then(wire::path),
        transcript: None,
        partial_transcript: wire::path(payload.transcript_path),
        subagent: None,
        steps,
        identity: (moment != Moment::Call).then_some(identity),
        may_be_garbled,
        kind,
    }))
}

/// On Windows a root is written `/c:/work`.
fn local_path(root: String) -> String {
    if cfg!(windows) && root.get(2..3) == Some(":") { root[1..].to_owned() } else { root }
}

impl Payload {
    fn steps(&self, event: &str, id: &str, raw: &Value) -> Result<Vec<Step>> {
        let mut steps: Vec<_> = match event {
            "beforeSubmitPrompt" if self.workspace_roots.len() > 1 => {
                vec![Step::Roots(self.workspace_roots[1..].iter().cloned().map(local_path).collect())]
            }
            "afterFileEdit" => {
                wire::call_and_result(id.into(), tools::action("edit", raw), String::new(), Status::Exit(0)).into()
            }
            "afterShellExecution" => {
                let command = self.command.clone().context("it has no command")?;
                // The exit code comes with the tool event that follows.
                let output = self.output.clone().unwrap_or_default();
                wire::call_and_result(self.shell_id(&command), Action::Shell(command), output, Status::Unknown).into()
            }
            "preToolUse" if tools::starts_subagent(self.tool()) => {
                wire::call_and_result(self.subagent_id(), self.action(), String::new(), Status::Unknown).into()
            }
            "postToolUse" | "postToolUseFailure" => self.tool_steps(id.into(), event == "postToolUse").into(),
            _ => Vec::new(),
        };
        self.date_call(&mut steps);
        Ok(steps)
    }

    fn tool(&self) -> &str {
        self.tool_name.as_deref().unwrap_or_default()
    }

    fn action(&self) -> Action {
        tools::action(self.tool(), &self.tool_input)
    }

    fn subagent_id(&self) -> String {
        text::key(&format!("{}{}", self.tool_use_id, self.tool_input))
    }

    fn is_from_windows(&self) -> bool {
        let has_drive = |root: &String| root.trim_start_matches('/').get(1..2) == Some(":");
        cfg!(windows) || self.workspace_roots.iter().any(has_drive)
    }

    fn turn_end(&self) -> TurnEnd {
        let true_prompt = self.is_from_windows().then(|| garbled::last_prompt(self.transcript_path.as_ref())).flatten();
        TurnEnd { lacks_message: true, true_prompt, generation: self.generation(), ..TurnEnd::default() }
    }

    fn generation(&self) -> Option<u64> {
        self.generation_id.as_deref().map(text::fingerprint)
    }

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
            _ if succeeded && code.is_none() && !result["shell_id"].is_null() => {
                Status::Running(tools::field(&result, &["shell_id"]))
            }
            _ if succeeded => Status::Exit(code.unwrap_or(0)),
            Some("permission_denied") => Status::Refused,
            failure if failure == Some("timeout") || self.is_interrupt == Some(true) => Status::Unknown,
            _ => text::number_after(&output, "failed with exit code").map_or(Status::Failed, Status::Exit),
        };
        match self.action() {
            Action::Shell(command) => {
                wire::call_and_result(self.shell_id(&command), Action::Shell(command), output, status)
            }
            // `afterFileEdit` has the change itself; this event would pass the whole file off as new.
            Action::Edit(edits) => {
                let touched =
                    edits.into_iter().map(|edit| FileEdit { deleted: edit.deleted, ..FileEdit::at(edit.path) });
                wire::call_and_result(id, Action::Edit(touched.collect()), String::new(), status)
            }
            action @ Action::Subagent { .. } => wire::call_and_result(self.subagent_id(), action, output, status),
            action => wire::call_and_result(id, action, output, status),
        }
    }
}
