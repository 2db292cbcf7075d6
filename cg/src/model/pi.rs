//! `pi -p` as a reviewer. It has no sandbox, so it is kept read-only by the tools that it gets.

use super::call::{self, Call, Reply, SYSTEM};
use super::{Fault, Kind};
use crate::{json, process::Output};
use serde_json::Value;

pub fn send(call: &Call) -> Result<Reply, Fault> {
    let mut command = call::program("pi")?;
    command.args(["-p", "--no-session", "--no-extensions", "--no-skills", "--no-prompt-templates"]);
    command.args(["--no-context-files", "--no-approve", "--system-prompt", SYSTEM]);
    match call.tools(&["read", "grep", "find", "ls"], "bash").join(",").as_str() {
        "" => command.arg("--no-tools"),
        tools => command.args(["--tools", tools]),
    };
    if !call.plain {
        command.args(["--offline", "--mode", "json"]);
    }
    for (flag, value) in [("--model", &call.choice.model), ("--thinking", &call.choice.effort)] {
        command.args(value.iter().flat_map(|value| [flag, value]));
    }
    read(&call.run(command)?)
}

/// Only JSON mode tells the tokens. In it a provider's error exits 0, and stands in the last message.
fn read(output: &Output) -> Result<Reply, Fault> {
    if !output.success {
        return Err(Fault::exited(output));
    }
    let events = output.stdout.split(|byte| *byte == b'\n').filter_map(|line| json::parse::<Value>(line).ok());
    let messages: Vec<_> = events
        .filter(|event| event["type"] == "message_end" && event["message"]["role"] == "assistant")
        .map(|mut event| event["message"].take())
        .collect();
    let Some(last) = messages.last() else { return Ok(Reply { text: output.text(), tokens: 0 }) };
    match last["stopReason"].as_str() {
        Some(reason @ ("error" | "aborted")) => Err(Fault::worded(last["errorMessage"].as_str().unwrap_or(reason))),
        Some("length") => Err(Fault::new(Kind::Malformed, "it was cut off")),
        _ => {
            let blocks = last["content"].as_array().into_iter().flatten();
            let counts = messages.iter().filter_map(|message| message["usage"]["totalTokens"].as_u64());
            Ok(Reply {
                text: blocks.filter_map(|block| block["text"].as_str()).collect(),
                tokens: counts.fold(0, u64::saturating_add),
            })
        }
    }
}
