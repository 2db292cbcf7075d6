//! Whether a host will run our hooks.

use super::marketplace;
use crate::host::{Host, table::TrustQuery};
use crate::process;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    Trusted,
    /// Never trusted, changed since, or switched off.
    Untrusted,
    NoHooks,
}

/// `None` if the host runs hooks unasked, or ours are not installed in it.
pub fn trust(host: Host) -> Option<Result<Trust>> {
    let TrustQuery::CodexAppServer = host.spec().trust.as_ref().filter(|_| super::installed(host))?;
    Some(ask_codex())
}

/// Codex skips untrusted hooks without a word, and only its app server tells.
fn ask_codex() -> Result<Trust> {
    let folder = tempfile::tempdir()?;
    let client = json!({"name": "cg", "version": env!("CARGO_PKG_VERSION")});
    let requests = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {"cwds": [folder.path().to_string_lossy()]}}),
    ];
    let input: String = requests.iter().map(|request| format!("{request}\n")).collect();
    let answer = |line: &str| serde_json::from_str::<Value>(line).ok().filter(|reply| reply["id"] == 2);
    let reply =
        process::converse(process::command("codex")?.arg("app-server").current_dir(&folder), &input, LIMIT, answer)?;
    let hooks =
        reply["result"]["data"][0]["hooks"].as_array().context("this Codex cannot list its hooks; update it")?;
    let prefix = format!("{}:", marketplace::id());
    let ours: Vec<_> =
        hooks.iter().filter(|hook| hook["key"].as_str().is_some_and(|key| key.starts_with(&prefix))).collect();
    let runs =
        |hook: &&Value| hook["enabled"] != false && matches!(hook["trustStatus"].as_str(), Some("trusted" | "managed"));
    Ok(if ours.is_empty() {
        Trust::NoHooks
    } else if ours.iter().all(runs) {
        Trust::Trusted
    } else {
        Trust::Untrusted
    })
}
