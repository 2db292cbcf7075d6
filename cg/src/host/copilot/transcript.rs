//! GitHub Copilot CLI's `events.jsonl`.

use crate::host::{tools, wire};
use crate::json::loose;
use crate::step::{IMAGE_ONLY, Status, Step};
use crate::text;
use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    #[serde(rename = "type")]
    kind: String,
    timestamp: Option<String>,
    agent_id: Option<String>,
    data: Data,
}

#[serde_with::apply(String => #[serde(deserialize_with = "loose")])]
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    session_id: Option<String>,
    context: Value,
    content: String,
    source: String,
    summary: String,
    name: String,
    new_mode: String,
    #[serde(deserialize_with = "loose")]
    attachments: Vec<Value>,
    parent_tool_call_id: Option<String>,
    tool_requests: Option<Vec<serde::de::IgnoredAny>>,
    tool_call_id: Option<String>,
    tool_name: Option<String>,
    arguments: Value,
    success: Option<bool>,
    result: Value,
    error: Value,
}

pub fn line(line: &[u8], steps: &mut Vec<Step>) -> serde_json::Result<()> {
    let Line { kind, timestamp, agent_id, data } = crate::json::parse(line)?;
    let id = data.tool_call_id.unwrap_or_default();
    let own = agent_id.is_none() && data.parent_tool_call_id.is_none();
    match kind.as_str() {
        "session.start" => {
            steps.push(Step::Opened { id: data.session_id, folder: data.context["cwd"].as_str().map(str::to_owned) })
        }
        "user.message" if own && !text::starts_with_any(&data.source, &["skill", "system", "agent", "autopilot"]) => {
            let has_no_words = data.content.trim().is_empty() && !data.attachments.is_empty();
            let text = if has_no_words { IMAGE_ONLY.to_owned() } else { data.content };
            steps.extend(wire::user_step(text, timestamp.as_deref()));
        }
        "skill.invoked" if own => steps.push(Step::Expansion { name: data.name, text: data.content }),
        "session.mode_changed" => steps.push(Step::Planning(data.new_mode == "plan")),
        "assistant.message" if own && !data.content.trim().is_empty() => {
            steps.push(Step::Say {
                text: data.content,
                closing: data.tool_requests.is_none_or(|calls| calls.is_empty()),
            });
        }
        "tool.execution_start" => {
            steps.push(Step::Call { id, action: tools::action(&data.tool_name.unwrap_or_default(), &data.arguments) })
        }
        "tool.execution_complete" => {
            let output = data.result["content"].as_str().or(data.error["message"].as_str()).unwrap_or_default();
            steps.push(Step::Result {
                id,
                output: output.to_owned(),
                status: status(output, data.success != Some(false)),
            });
        }
        // In autopilot this is the final message.
        "session.task_complete" if own => steps.push(Step::Say { text: data.summary, closing: true }),
        "session.compaction_complete" => steps.push(Step::Compaction),
        "abort" | "session.error" => steps.push(Step::Abort),
        _ => {}
    }
    wire::date(steps, timestamp.as_deref());
    if let Some(subagent) = data.parent_tool_call_id.or(agent_id).filter(|_| !steps.is_empty()) {
        *steps = vec![Step::Delegated { subagent, steps: std::mem::take(steps) }];
    }
    Ok(())
}

/// A command that fails still counts as a success to the host; its last line has the code.
pub fn status(output: &str, success: bool) -> Status {
    let last_line = output.lines().next_back().filter(|line| line.starts_with('<')).unwrap_or_default();
    match (text::number_after(last_line, "with exit code"), last_line.split_once("shellId: ")) {
        (Some(code), _) => Status::Exit(code),
        (None, Some((_, rest))) => Status::Running(rest.split([' ', '>']).next().unwrap_or_default().to_owned()),
        (None, None) if success => Status::Exit(0),
        (None, None) => Status::Refused,
    }
}
