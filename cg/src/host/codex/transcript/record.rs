//! One line of a rollout. Its kind is read first, and then only the fields of that kind.

use crate::json;
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub(super) struct Record<'a> {
    pub kind: Kind,
    pub timestamp: Option<String>,
    line: &'a [u8],
    place: Place,
}

/// The aliases are the names of completed items.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    SessionMeta,
    Compacted,
    TaskStarted,
    TaskComplete,
    TurnAborted,
    ThreadRolledBack,
    ThreadGoalUpdated,
    TokenCount,
    #[serde(alias = "UserMessage")]
    UserMessage,
    #[serde(alias = "AgentMessage")]
    AgentMessage,
    Message,
    #[serde(rename = "HookPrompt")]
    HookPrompt,
    #[serde(alias = "local_shell_call")]
    FunctionCall,
    CustomToolCall,
    FunctionCallOutput,
    CustomToolCallOutput,
    #[serde(alias = "CommandExecution")]
    ExecCommandEnd,
    #[serde(alias = "FileChange")]
    PatchApplyEnd,
    #[serde(rename = "McpToolCall")]
    McpToolCall,
    #[serde(rename = "SubAgentActivity", alias = "collab_agent_spawn_end", alias = "CollabAgentToolCall")]
    SubagentActivity,
    #[serde(rename = "Plan")]
    Plan,
    #[default]
    #[serde(other)]
    Other,
}

/// Where in the line the fields stand.
enum Place {
    Top,
    Payload,
    CompletedItem,
}

#[derive(Deserialize)]
struct Outline {
    #[serde(rename = "type", default)]
    kind: Kind,
    timestamp: Option<String>,
    payload: Option<PayloadOutline>,
}

#[derive(Deserialize)]
struct PayloadOutline {
    #[serde(rename = "type", default)]
    name: String,
    item: Option<ItemOutline>,
}

#[derive(Deserialize)]
struct ItemOutline {
    #[serde(rename = "type", default)]
    kind: Kind,
}

#[derive(Deserialize)]
struct InPayload<T> {
    payload: T,
}

#[derive(Deserialize)]
struct InItem<T> {
    item: T,
}

impl Record<'_> {
    pub fn open(line: &[u8]) -> serde_json::Result<Record<'_>> {
        let outline: Outline = json::parse(line)?;
        let (kind, place) = match outline.payload {
            None => (outline.kind, Place::Top),
            Some(_) if matches!(outline.kind, Kind::SessionMeta | Kind::Compacted) => (outline.kind, Place::Payload),
            Some(PayloadOutline { name, item: Some(item) }) if name == "item_completed" => {
                (item.kind, Place::CompletedItem)
            }
            Some(payload) => (serde_json::from_value(payload.name.into())?, Place::Payload),
        };
        Ok(Record { kind, timestamp: outline.timestamp, line, place })
    }

    pub fn read<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        Ok(match self.place {
            Place::Top => json::parse(self.line)?,
            Place::Payload => json::parse::<InPayload<T>>(self.line)?.payload,
            Place::CompletedItem => json::parse::<InPayload<InItem<T>>>(self.line)?.payload.item,
        })
    }
}
