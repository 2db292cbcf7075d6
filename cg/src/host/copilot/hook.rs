//! GitHub Copilot CLI's hook payloads.

use super::transcript::status;
use crate::host::event::{Kind, ToolCall, TurnEnd};
use crate::host::{self, Audience, Event, Host, table::Moment, tools, wire};
use crate::json::{self, loose};
use crate::{clock, files};
use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

#[serde_with::apply(String => #[serde(deserialize_with = "loose")])]
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Payload {
    session_id: String,
    cwd: String,
    transcript_path: String,
    /// In milliseconds.
    #[serde(deserialize_with = "loose")]
    timestamp: i64,
    #[serde(deserialize_with = "loose")]
    parent_agent_id: Option<String>,
    prompt: Option<String>,
    tool_name: Option<String>,
    tool_args: Value,
    tool_result: Value,
    #[serde(deserialize_with = "loose")]
    error: Option<String>,
}

pub fn event(moment: Moment, payload: &[u8]) -> Result<Option<Event>> {
    let payload: Payload = json::parse(payload)?;
    // A subagent's task comes as a prompt and its end as a stop. What it does is in its parent's transcript.
    let parent = payload.parent_agent_id.filter(|id| !id.is_empty());
    let input = tools::unquoted(payload.tool_args);
    let kind = match moment {
        Moment::Call => Kind::Call(ToolCall {
            tool: payload.tool_name.clone().unwrap_or_default(),
            input: input.clone(),
            id: payload.timestamp.to_string(),
        }),
        Moment::Prompt if parent.is_some() => Kind::SubagentStart,
        _ if parent.is_some() => return Ok(None),
        Moment::Start => Kind::Start { after_compaction: false },
        Moment::Compaction => Kind::Compaction,
        Moment::Prompt => wire::prompt(payload.prompt)?,
        Moment::Tools => Kind::Tools,
        Moment::Stop => {
            let transcript = Path::new(&payload.transcript_path);
            if clock::within(payload.timestamp / 1000, clock::now(), clock::MINUTE) {
                await_flush(transcript, payload.timestamp);
            }
            Kind::Stop(TurnEnd { is_final: autopilot_has_ended(transcript), ..TurnEnd::default() })
        }
        Moment::SubagentStart | Moment::SubagentStop | Moment::Record | Moment::Wake | Moment::End => return Ok(None),
    };
    let steps = payload.tool_name.filter(|_| moment == Moment::Tools).map(|name| {
        let output = payload.error.as_deref().or(payload.tool_result["textResultForLlm"].as_str()).unwrap_or_default();
        wire::call_and_result(
            String::new(),
            tools::action(&name, &input),
            output.to_owned(),
            status(output, payload.error.is_none()),
        )
    });
    // Only the stop event names the transcript.
    let plain_id = payload.session_id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let usual = || plain_id.then(|| host::chats::root(Host::Copilot).join(&payload.session_id).join("events.jsonl"));
    Ok(Some(Event {
        audience: Audience::Unknown,
        host: Host::Copilot,
        partial_transcript: None,
        transcript: wire::path(payload.transcript_path).or_else(usual),
        subagent: parent.is_some().then(|| payload.session_id.clone()),
        session: parent.unwrap_or(payload.session_id),
        folder: wire::path(payload.cwd),
        steps: steps.into_iter().flatten().collect(),
        identity: None,
        may_be_garbled: false,
        kind,
    }))
}

/// The stop's payload has no final message, and the transcript is written about 100 ms late. It is complete once
/// it holds the start of this very hook. Gives up after 2 s.
fn await_flush(transcript: &Path, timestamp: i64) {
    let is_this_stop = |line: &str| line.contains("\"agentStop\"") && line.contains(&timestamp.to_string());
    for _ in 0..100 {
        if tail(transcript).is_none_or(|text| text.lines().any(is_this_stop)) {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Copilot takes no block once the agent has called `task_complete`.
fn autopilot_has_ended(transcript: &Path) -> bool {
    let text = tail(transcript).unwrap_or_default();
    text.rfind(r#""type":"session.task_complete""#) > text.rfind(r#""type":"assistant.message""#)
}

fn tail(transcript: &Path) -> Option<String> {
    let mut file = files::open_regular(transcript).ok()?;
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(64 * 1024))).ok()?;
    file.read_to_end(&mut bytes).ok()?;
    Some(crate::decode::text(&bytes).into_owned())
}
