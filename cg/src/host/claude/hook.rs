//! Claude Code's hook payloads.

use super::results::status;
use crate::host::wire::{self, Common, Content};
use crate::host::{Event, Host, subagents, table::Moment, tools};
use crate::{env, json};
use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Payload {
    #[serde(flatten)]
    common: Common,
    #[serde(default, deserialize_with = "json::loose")]
    tool_calls: Vec<ToolCall>,
    cursor_version: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall {
    tool_name: String,
    tool_input: Value,
    tool_use_id: String,
    #[serde(deserialize_with = "json::loose")]
    tool_response: Content,
}

pub fn event(moment: Moment, payload: &[u8]) -> Result<Option<Event>> {
    let mut payload: Payload = json::parse(payload)?;
    // Cursor runs Claude's hooks as well as its own, and only its own see the tool calls.
    let has_cursors_environment = || env::variable("CURSOR_VERSION").is_some() && env::variable("CLAUDECODE").is_none();
    if payload.cursor_version.is_some() || has_cursors_environment() {
        return Ok(None);
    }
    // The variable is undocumented, so any other value says nothing.
    payload.common.attended = match env::variable("CLAUDE_CODE_SESSION_ATTENDED") {
        Some(value) if value == "1" => Some(true),
        Some(value) if value == "0" => Some(false),
        _ => None,
    };
    let steps = payload.tool_calls.into_iter().flat_map(|call| {
        let output = call.tool_response.text();
        let status = status(&output, None);
        wire::call_and_result(call.tool_use_id, tools::action(&call.tool_name, &call.tool_input), output, status)
    });
    let mut event = payload.common.event(Host::Claude, moment, steps.collect())?;
    // Inside a subagent the payload names the parent's transcript, which holds none of the subagent's steps.
    if let Some(Event { subagent: Some(subagent), transcript: Some(transcript), .. }) = &mut event
        && !subagents::is_claudes(transcript)
    {
        *transcript = subagents::of_claude(transcript, subagent);
    }
    Ok(event)
}
