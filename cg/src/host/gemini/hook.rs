//! Gemini CLI's hook payloads.

use super::{results, transcript};
use crate::host::wire::{self, Common, Content};
use crate::host::{Event, Host, table::Moment, tools};
use crate::json::{self, loose};
use anyhow::Result;
use serde::Deserialize;
use std::path::Path;

#[derive(Deserialize)]
struct Payload {
    #[serde(flatten)]
    common: Common,
    #[serde(default, deserialize_with = "loose")]
    tool_response: Response,
    /// All that the agent has said in this turn, a blocked claim included.
    #[serde(default, deserialize_with = "loose")]
    prompt_response: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Response {
    #[serde(deserialize_with = "loose")]
    llm_content: Content,
    error: Option<serde_json::Value>,
}

pub fn event(moment: Moment, payload: &[u8]) -> Result<Option<Event>> {
    let Payload { mut common, tool_response, prompt_response } = json::parse(payload)?;
    // After an error the host drops our context, so whatever is due waits for the next call.
    if tool_response.error.is_some() {
        return Ok(None);
    }
    common.prompt = common.prompt.map(|prompt| transcript::typed(&prompt).to_owned());
    let has_transcript = Path::new(&common.transcript_path).is_file();
    // The host's flag is false again once a tool has run after the block, so only a true one tells anything.
    let follows_block = common.stop_hook_active.take() == Some(true);
    common.last_assistant_message = prompt_response.filter(|_| !has_transcript && !follows_block);
    let mut steps = Vec::new();
    if moment == Moment::Tools {
        let action = tools::action_in_folder(&common.tool_name, &common.tool_input);
        let (output, status) = results::read(&action, &tool_response.llm_content.text());
        steps.extend(wire::call_and_result(String::new(), action, output, status));
    }
    common.event(Host::Gemini, moment, steps)
}
