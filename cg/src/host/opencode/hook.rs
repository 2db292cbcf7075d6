//! The payloads of our module, `adapters/opencode/index.js`. There is no transcript, so each brings the news.

use super::messages::{self, Message};
use crate::host::{Event, Host, table::Moment, wire::Common};
use crate::json;
use anyhow::Result;
use serde::Deserialize;

#[derive(Deserialize)]
struct Payload {
    #[serde(flatten)]
    common: Common,
    /// What the module has not sent before.
    #[serde(default)]
    messages: Vec<Message>,
}

pub fn event(moment: Moment, payload: &[u8]) -> Result<Option<Event>> {
    let Payload { mut common, messages } = json::parse(payload)?;
    common.prompt = common.prompt.map(messages::typed);
    let mut steps = Vec::new();
    messages.into_iter().for_each(|message| message.steps(&mut steps));
    common.event(Host::OpenCode, moment, steps)
}
