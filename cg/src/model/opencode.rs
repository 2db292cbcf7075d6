//! `opencode run` as a reviewer. The permissions of an agent that we define leave it only our tools.

use super::call::{self, Call, QUICK};
use super::{Fault, Kind, error, mcp};
use crate::host::table::PLUGIN;
use crate::{json, process::Output, text};
use serde_json::{Value, json};

const AGENT: &str = "correctionguy-reviewer";
const OWN_TOOLS: [&str; 4] = ["read", "grep", "glob", "shell"];

/// Logins are kept in the same database as sessions, so the review cannot have one of its own. It is deleted instead.
pub fn send(call: &Call) -> Result<String, Fault> {
    let session = format!("ses_cg{}", text::key(&format!("{:?} {:?}", call.scratch, call.left())));
    let (mut command, folder, server) = (call::program("opencode")?, call.folder(call.yolo())?, call.serve()?);
    // It takes its folder from `PWD` before the real one.
    command.env("PWD", &folder).env("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
    command.env("OPENCODE_CONFIG_CONTENT", settings(call, server.as_ref())?.to_string());
    command.args(["run", "--standalone", "--agent", AGENT, "--title", "Correction Guy", "--format", "json"]);
    command.args(["--session", &session]).args(call.choice.model.iter().flat_map(|model| ["--model", model]));
    let output = call.run(&folder, command, &call.prompt.case);
    let _ = call::query("opencode", &["session", "delete", &session, "--standalone"], QUICK);
    let text = read(call, &output?)?;
    call.ensure_reached(server.as_ref()).map(|()| text)
}

fn settings(call: &Call, server: Option<&mcp::Server>) -> Result<Value, Fault> {
    let prefix = server.map(|_| format!("{}_", mcp::NAME));
    let plugin = call.file("plugin/index.js", include_str!("opencode-plugin.js"))?;
    let plugin = json!({"package": plugin.parent(), "options": {"system": call.system(), "prefix": prefix}});
    let mut permission = json!({"*": "deny", format!("{}_*", mcp::NAME): "allow"});
    for tool in call.own_tools(OWN_TOOLS) {
        permission[tool] = "allow".into();
    }
    let agent = json!({"mode": "primary", "prompt": call.system(), "permission": permission});
    let mut settings = json!({"plugins": [format!("-{PLUGIN}"), plugin], "snapshot": false, "agent": {AGENT: agent}});
    if let Some(server) = server {
        settings["mcp"] =
            json!({"servers": {mcp::NAME: {"type": "local", "command": server.words(), "codemode": false}}});
    }
    Ok(settings)
}

fn read(call: &Call, output: &Output) -> Result<String, Fault> {
    let lines = output.stdout.split(|byte| *byte == b'\n');
    let events: Vec<Value> = lines.filter_map(|line| json::parse(line).ok()).collect();
    let of_kind = |kind: &'static str| events.iter().filter(move |event| event["type"] == kind);
    if !output.success {
        return Err(of_kind("error").next_back().map_or_else(|| Fault::exited(output), |event| fault(&event["error"])));
    }
    let answer = of_kind("text").next_back().and_then(|event| event["part"]["text"].as_str());
    let places = ["/input", "/output", "/reasoning", "/cache/read", "/cache/write"];
    let counts =
        of_kind("step_finish").flat_map(|event| places.map(|at| event["part"]["tokens"].pointer(at)?.as_u64()));
    call.count(counts.flatten());
    Ok(answer.unwrap_or_default().to_owned())
}

fn fault(error: &Value) -> Fault {
    let message = error["message"].as_str().map_or_else(|| error.to_string(), str::to_owned);
    let by_status = || error::of_status(u16::try_from(error["status"].as_u64()?).ok()?);
    let kind = Some(error::classify(&message)).filter(|kind| *kind != Kind::Other).or_else(by_status);
    Fault::new(kind.unwrap_or(Kind::Other), message)
}
