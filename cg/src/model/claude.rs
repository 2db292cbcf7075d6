//! `claude -p` as a reviewer.

use super::call::{self, Call, Reply, SYSTEM};
use super::{Fault, Kind, error};
use crate::json::{self, loose};
use crate::process::Output;
use serde::Deserialize;
use serde_json::Value;

pub fn send(call: &Call) -> Result<Reply, Fault> {
    let mut command = call::program("claude")?;
    // Ten retries would outlast the deadline, and an `@path` in a transcript would attach that file.
    command.env("CLAUDE_CODE_MAX_RETRIES", "2").env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    command.args(["-p", "--no-session-persistence", "--strict-mcp-config", "--output-format", "json"]);
    // A project's settings came with a clone, and can name a program to run or another server.
    command.args(["--setting-sources", "user", "--system-prompt", SYSTEM, "--max-turns", "12"]);
    let search = call.may_search().then_some("WebSearch");
    let tools = Vec::from_iter(call.tools(&["Read", "Grep", "Glob"], "Bash").into_iter().chain(search));
    let granted = Vec::from_iter(call.tools(&[], "Bash").into_iter().chain(search));
    command.args(["--permission-mode", "dontAsk", "--tools", &tools.join(",")]);
    if !granted.is_empty() {
        command.args(["--allowedTools", &granted.join(",")]);
    }
    if call.plain {
        command.args(["--settings", r#"{"disableAllHooks":true}"#]).env("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1");
    } else {
        command.args(["--safe-mode", "--json-schema", &call.schema.to_string()]);
    }
    for (flag, value) in [("--model", &call.choice.model), ("--effort", &call.choice.effort)] {
        command.args(value.iter().flat_map(|value| [flag, value]));
    }
    read(&call.run(command)?)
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

fn read(output: &Output) -> Result<Reply, Fault> {
    // With `verbose` in the user's settings, the report is the last of a list of messages.
    let report = match json::parse(&output.stdout) {
        Ok(Value::Array(mut messages)) => messages.pop(),
        other => other.ok(),
    };
    let Some(report) = report.and_then(|report| Report::deserialize(report).ok()) else {
        return if output.success { Ok(Reply { text: output.text(), tokens: 0 }) } else { Err(Fault::exited(output)) };
    };
    if report.is_error || !output.success {
        return Err(fault(&report));
    }
    let counts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
    let tokens = counts.iter().filter_map(|name| report.usage[name].as_u64()).fold(0, u64::saturating_add);
    Ok(Reply { text: report.structured_output.map_or(report.result, |answer| answer.to_string()), tokens })
}

fn fault(report: &Report) -> Fault {
    let message = if report.result.is_empty() { report.errors.join(" ") } else { report.result.clone() };
    let kind = match (report.api_error.as_str(), report.terminal_reason.as_str(), report.api_error_status) {
        ("usage_limit_reached", ..) => Kind::UsageLimit,
        ("no_credential", ..) => Kind::LoggedOut,
        (_, "prompt_too_long" | "blocking_limit", _) => Kind::Oversize,
        (.., 404) => Kind::UnknownModel,
        _ if report.subtype.starts_with("error_max_") => Kind::Malformed,
        (.., status) => error::of_status(status).unwrap_or_else(|| error::classify(&message)),
    };
    Fault::new(kind, message)
}

pub fn check() -> Result<String, Fault> {
    let version = call::version("claude")?;
    call::ensure_login("claude", &["auth", "status"]).map(|()| version)
}
