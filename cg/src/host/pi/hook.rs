//! The payloads of our Pi extension, `adapters/pi/index.js`.

use super::transcript::Message;

use crate::host::{Event, Host, table::Moment, wire::Common};
use crate::json;
use anyhow::Result;
use serde::Deserialize;

#[derive(Deserialize)]
struct Payload {
    #[serde(flatten)]
    common: Common,
    #[serde(default, deserialize_with = "json::loose")]
    outcome: Option<String>,
    #[serde(default, deserialize_with = "json::loose")]
    message: Option<Message>,
    #[serde(default, rename = "toolResults", deserialize_with = "json::loose")]
    tool_results: Vec<Message>,
}

pub fn event(moment: Moment, payload: &[u8]) -> Result<Option<Event>> {
    let payload: Payload = json::parse(payload)?;
    if payload.common.source == "extension" || payload.outcome.is_some_and(|outcome| outcome != "completed") {
        return Ok(None);
    }
    let mut steps = Vec::new();
    payload.message.into_iter().chain(payload.tool_results).for_each(|message| message.steps(None, &mut steps));
    payload.common.event(Host::Pi, moment, steps)
}
