//! `claude -p` as a reviewer.

use super::call::{self, Call, SYSTEM};
use super::{Fault, Kind, error, mcp};
use crate::json::{self, loose};
use crate::process::Output;
use serde::Deserialize;
use serde_json::{Value, json};
use std::process::Command;

/// The turns that it has beyond its look-ups, to be told to answer and to do so.
const SPARE_TURNS: usize = 12;
const OWN_TOOLS: [&str; 4] = ["Read", "Grep", "Glob", "Bash"];

pub fn send(call: &Call) -> Result<String, Fault> {
    let mut command = call::program("claude")?;
    // Ten retries would outlast the deadline, and an `@path` in a transcript would attach that file.
    command.env("CLAUDE_CODE_MAX_RETRIES", "2").env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    command.env("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1").env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1");
    command.args(["-p", "--no-session-persistence", "--strict-mcp-config", "--output-format", "json"]);
    // A project's settings came with a clone, and can name a program to run or another server.
    command.args(["--setting-sources", "user", "--settings", r#"{"disableAllHooks":true}"#]);
    let server = call.serve()?;
    grant_tools(&mut command, call, server.as_ref())?;
    let input = if call.plain {
        command.args(["--system-prompt", SYSTEM]);
        call.prompt.to_string()
    } else {
        command.arg("--system-prompt-file").arg(call.file("system.md", &call.system())?);
        // Safe mode would drop our server too.
        command.arg(if server.is_some() { "--disable-slash-commands" } else { "--safe-mode" });
        command.args(["--json-schema", &call.schema().to_string()]);
        call.prompt.case.clone()
    };
    for (flag, value) in [("--model", &call.choice.model), ("--effort", &call.choice.effort)] {
        command.args(value.iter().flat_map(|value| [flag, value]));
    }
    read(call, &call.run(&call.folder(call.yolo())?, command, &input)?)
}

fn grant_tools(command: &mut Command, call: &Call, server: Option<&mcp::Server>) -> Result<(), Fault> {
    let own = call.own_tools(OWN_TOOLS).chain(call.may_search().then_some("WebSearch"));
    let mut granted = Vec::from_iter(own.map(str::to_owned));
    command.args(["--permission-mode", "dontAsk", "--tools", &granted.join(",")]);
    if let Some([program, args @ ..]) = server.map(mcp::Server::words) {
        let servers = json!({"mcpServers": {mcp::NAME: {"type": "stdio", "command": program, "args": args}}});
        // With `--verbose` it says which tools it has given the model.
        command.arg("--mcp-config").arg(call.file("servers.json", &servers.to_string())?).arg("--verbose");
        granted.push(format!("mcp__{}", mcp::NAME));
    }
    if !granted.is_empty() {
        command.args(["--allowedTools", &granted.join(",")]);
    }
    // Its own tools take turns that we cannot count, or end with a word.
    if call.yolo().is_none() {
        let turns = call.lookups.as_ref().map_or(0, |lookups| lookups.most) + SPARE_TURNS;
        command.args(["--max-turns", &turns.to_string()]);
    }
    Ok(())
}

#[serde_with::apply(String => #[serde(deserialize_with = "loose")])]
#[derive(Default, Deserialize)]
#[serde(default)]
struct Report {
    is_error: bool,
    structured_output: Option<Value>,
    result: String,
    subtype: String,
    api_error: String,
    #[serde(deserialize_with = "loose")]
    api_error_status: u16,
    terminal_reason: String,
    #[serde(deserialize_with = "loose")]
    errors: Vec<String>,
    usage: Value,
}

fn read(call: &Call, output: &Output) -> Result<String, Fault> {
    // When it is verbose, the report is the last of a list of messages.
    let messages = match json::parse(&output.stdout) {
        Ok(Value::Array(messages)) => messages,
        other => Vec::from_iter(other.ok()),
    };
    let Some(report) = messages.last().and_then(|report| Report::deserialize(report).ok()) else {
        return if output.success { Ok(output.text()) } else { Err(Fault::exited(output)) };
    };
    let counts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
    call.count(counts.iter().filter_map(|name| report.usage[name].as_u64()));
    if report.is_error || !output.success {
        return Err(fault(&report));
    }
    let is_ours = |tool: &Value| tool.as_str().is_some_and(|name| name.starts_with(&format!("mcp__{}__", mcp::NAME)));
    let lacks_ours =
        |message: &Value| message["subtype"] == "init" && !json::items(&message["tools"]).iter().any(is_ours);
    if call.lookups.is_some() && messages.iter().any(lacks_ours) {
        return Err(Fault::new(Kind::NoTools, "it did not give them to its model"));
    }
    Ok(report.structured_output.map_or(report.result, |answer| answer.to_string()))
}

fn fault(report: &Report) -> Fault {
    let message = if report.result.is_empty() { report.errors.join(" ") } else { report.result.clone() };
    let kind = match (report.api_error.as_str(), report.terminal_reason.as_str(), report.api_error_status) {
        ("usage_limit_reached", ..) => Kind::UsageLimit,
        ("no_credential", ..) => Kind::LoggedOut,
        (_, "prompt_too_long" | "blocking_limit", _) => Kind::Oversize,
        (.., 404) => Kind::UnknownModel,
        _ if report.subtype == "error_max_turns" => Kind::Unfinished,
        _ if report.subtype.starts_with("error_max_") => Kind::Malformed,
        (.., status) => error::of_status(status).unwrap_or_else(|| error::classify(&message)),
    };
    Fault::new(kind, message)
}

pub fn check() -> Result<String, Fault> {
    let version = call::version("claude")?;
    call::ensure_login("claude", &["auth", "status"]).map(|()| version)
}
