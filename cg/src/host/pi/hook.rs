//! The payloads and replies of our Pi extension, `adapters/pi/index.js`.

use super::transcript::Message;
use crate::host::event::{Reply, ToAgent};
use crate::host::{Event, Host, table::Moment, wire::Common};
use crate::json;
use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value};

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

pub fn reply(reply: Reply) -> Value {
    let to_agent = reply.to_agent.map(|message| match message {
        ToAgent::Block(reason) => ("block", reason),
        ToAgent::Context(text) | ToAgent::Deny(text) => ("context", text),
    });
    let notice = (!reply.to_user.is_empty()).then(|| ("notice", reply.to_user.join("\n")));
    to_agent.into_iter().chain(notice).map(|(key, text)| (key.to_owned(), text.into())).collect::<Map<_, _>>().into()
}
