//! `opencode run` as a reviewer, kept read-only by the permissions of an agent that we define.

use super::call::{self, Call, QUICK, Reply, SYSTEM};
use super::{Fault, Kind, error};
use crate::host::table::PLUGIN;
use crate::{json, process::Output, text};
use serde_json::{Value, json};

const AGENT: &str = "correctionguy-reviewer";

/// Logins are kept in the same database as sessions, so the review cannot have one of its own. It is deleted instead.
pub fn send(call: &Call) -> Result<Reply, Fault> {
    let session = format!("ses_cg{}", text::key(&format!("{:?} {:?}", call.scratch, call.left())));
    let mut command = call::program("opencode")?;
    // It takes its folder from `PWD` before the real one.
    command.env("PWD", call.folder()).env("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
    command.env("OPENCODE_CONFIG_CONTENT", settings(call).to_string());
    command.args(["run", "--standalone", "--agent", AGENT, "--title", "Correction Guy", "--format", "json"]);
    command.args(["--session", &session]).args(call.choice.model.iter().flat_map(|model| ["--model", model]));
    let output = call.run(command);
    let _ = call::query("opencode", &["session", "delete", &session, "--standalone"], QUICK);
    read(&output?)
}

fn settings(call: &Call) -> Value {
    let mut permission = json!({"*": "deny"});
    for tool in call.tools(&["read", "grep", "glob"], "shell") {
        permission[tool] = "allow".into();
    }
    let agent = json!({"mode": "primary", "prompt": SYSTEM, "permission": permission});
    json!({"plugins": [format!("-{PLUGIN}")], "snapshot": false, "agent": {AGENT: agent}})
}

fn read(output: &Output) -> Result<Reply, Fault> {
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
    Ok(Reply { text: answer.unwrap_or_default().to_owned(), tokens: counts.flatten().fold(0, u64::saturating_add) })
}

fn fault(error: &Value) -> Fault {
    let message = error["message"].as_str().map_or_else(|| error.to_string(), str::to_owned);
    let by_status = || error::of_status(u16::try_from(error["status"].as_u64()?).ok()?);
    let kind = Some(error::classify(&message)).filter(|kind| *kind != Kind::Other).or_else(by_status);
    Fault::new(kind.unwrap_or(Kind::Other), message)
}
