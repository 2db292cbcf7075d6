//! Codex's hook payloads.

use crate::host::wire::{self, Common};
use crate::host::{Event, Host, table::Moment, tools};
use crate::json;
use anyhow::Result;
use serde::Deserialize;

#[derive(Deserialize)]
struct Payload {
    #[serde(flatten)]
    common: Common,
    #[serde(default, deserialize_with = "json::loose")]
    tool_response: String,
}

pub fn event(moment: Moment, payload: &[u8]) -> Result<Option<Event>> {
    let payload: Payload = json::parse(payload)?;
    let mut steps = Vec::new();
    if moment == Moment::Tools {
        let (output, status) = super::transcript::result(&payload.tool_response);
        let action = tools::action(&payload.common.tool_name, &payload.common.tool_input);
        steps.extend(wire::call_and_result(payload.common.tool_use_id.clone(), action, output, status));
    }
    payload.common.event(Host::Codex, moment, steps)
}
