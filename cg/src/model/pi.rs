//! `pi -p` as a reviewer. It has no sandbox, so all rests on the tools that it gets.

use super::call::{self, Call, QUICK};
use super::{Fault, Kind, mcp};
use crate::{json, process::Output};
use serde_json::{Value, json};

const OWN_TOOLS: [&str; 5] = ["read", "grep", "find", "ls", "bash"];

pub fn send(call: &Call) -> Result<String, Fault> {
    let mut command = call::program("pi")?;
    command.args(["-p", "--no-session", "--no-extensions", "--no-skills", "--no-prompt-templates"]);
    command
        .args(["--no-context-files", "--no-approve", "--system-prompt"])
        .arg(call.file("system.md", &call.system())?);
    // In place of the user's own `APPEND_SYSTEM.md`.
    command.arg("--append-system-prompt").arg(call.file("append.md", "")?);
    let mut tools = Vec::from_iter(call.own_tools(OWN_TOOLS).map(str::to_owned));
    let server = call.serve()?;
    if let Some([program, args @ ..]) = server.as_ref().map(mcp::Server::words) {
        let entry =
            json!({"command": program, "args": args, "exposure": "direct", "timeout": call.left().as_secs() + 1});
        let extension = format!("export default (pi) => pi.registerMcpServer({}, {entry});", json!(mcp::NAME));
        command.args(["-e", "builtin:mcp", "-e"]).arg(call.file("tools.js", &extension)?);
        tools.push(format!("mcp__{}__*", mcp::NAME));
    }
    match tools.join(",").as_str() {
        "" => command.arg("--no-tools"),
        tools => command.args(["--tools", tools]),
    };
    if !call.plain {
        command.args(["--offline", "--mode", "json"]);
    }
    for (flag, value) in [("--model", &call.choice.model), ("--thinking", &call.choice.effort)] {
        command.args(value.iter().flat_map(|value| [flag, value]));
    }
    let text = read(call, &call.run(&call.folder(call.yolo())?, command, &call.prompt.case)?)?;
    call.ensure_reached(server.as_ref()).map(|()| text)
}

/// Pi lists only the models of the providers that are set up.
pub fn check() -> Result<String, Fault> {
    let version = call::version("pi")?;
    let listed = call::query("pi", &["--offline", "--no-extensions", "--list-models"], QUICK)?;
    let has_model = listed.text().lines().skip_while(|line| !line.starts_with("provider")).nth(1).is_some();
    if has_model { Ok(version) } else { Err(Fault::new(Kind::LoggedOut, "no provider is set up")) }
}

/// Only JSON mode tells the tokens. In it a provider's error exits 0, and stands in the last message.
fn read(call: &Call, output: &Output) -> Result<String, Fault> {
    if !output.success {
        return Err(Fault::exited(output));
    }
    let events = output.stdout.split(|byte| *byte == b'\n').filter_map(|line| json::parse::<Value>(line).ok());
    let messages: Vec<_> = events
        .filter(|event| event["type"] == "message_end" && event["message"]["role"] == "assistant")
        .map(|mut event| event["message"].take())
        .collect();
    call.count(messages.iter().filter_map(|message| message["usage"]["totalTokens"].as_u64()));
    let Some(last) = messages.last() else { return Ok(output.text()) };
    match last["stopReason"].as_str() {
        Some(reason @ ("error" | "aborted")) => Err(Fault::worded(last["errorMessage"].as_str().unwrap_or(reason))),
        Some("length") => Err(Fault::new(Kind::Malformed, "it was cut off")),
        _ => Ok(json::items(&last["content"]).iter().filter_map(|block| block["text"].as_str()).collect()),
    }
}
