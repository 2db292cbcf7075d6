//! `gemini` as a reviewer. It runs in an empty folder, since it would load the hooks and settings of a project's.

use super::call::{self, Call, Reply, SYSTEM};
use super::{Fault, Kind, error};
use crate::host::{Host, chats};
use crate::{files, json, process::Output};
use serde_json::Value;
use std::path::Path;

const READERS: [&str; 4] = ["read_file", "grep_search", "glob", "list_directory"];

pub fn send(call: &Call) -> Result<Reply, Fault> {
    let folder = call.home.empty_folder().map_err(Fault::other)?;
    let (system, policy_file) = (call.scratch.join("system.md"), call.scratch.join("policy.toml"));
    std::fs::write(&system, SYSTEM).and_then(|()| std::fs::write(&policy_file, policy(call))).map_err(Fault::other)?;

    let mut command = call::program("gemini")?;
    command.env("GEMINI_SYSTEM_MD", system).arg("--policy").arg(policy_file);
    command.args(["-e", "none", "--skip-trust", "--approval-mode", "default", "--allowed-mcp-server-names", "none"]);
    command.args(["-o", "json"]).args(call.choice.model.iter().flat_map(|model| ["--model", model]));
    // The option would part a path at its commas, and so name other folders.
    let workspace = call.workspace.filter(|path| !path.to_string_lossy().contains(','));
    if let Some(workspace) = workspace {
        command.arg("--include-directories").arg(workspace);
    }
    let root = workspace.map(|root| format!("Open the project's files by their full paths, below {}.", root.display()));
    // An `@path` would attach that file, and a slash at the start would be a command.
    let prompt = format!("{}\n{}", root.as_deref().unwrap_or("Task:"), call.prompt).replace('@', "\\@");
    let output = call.run_in(&folder, command, &prompt);
    remove_chats(&files::real(&folder));
    read(&output?)
}

fn policy(call: &Call) -> String {
    let allowed = call.tools(&READERS, "run_shell_command").into_iter();
    let rule = |tool, decision, priority| {
        format!("[[rule]]\ntoolName = '{tool}'\ndecision = '{decision}'\npriority = {priority}\n")
    };
    allowed.map(|tool| rule(tool, "allow", 999)).chain([rule("*", "deny", 998)]).collect()
}

/// It saves each review as a chat, which `cg report` would take for the user's.
fn remove_chats(folder: &Path) {
    let is_ours = |chats: &Path| {
        chats::noted_folder(Host::Gemini, &chats.join("any")).is_some_and(|noted| Path::new(&noted) == folder)
    };
    let of_projects = files::list(&chats::root(Host::Gemini)).into_iter().map(|project| project.join("chats"));
    for chat in of_projects.filter(|chats| is_ours(chats)).flat_map(|chats| files::list(&chats)) {
        let _ = std::fs::remove_file(chat);
    }
}

fn read(output: &Output) -> Result<Reply, Fault> {
    if !output.success {
        return Err(fault(output).unwrap_or_else(|| Fault::exited(output)));
    }
    let report: Value =
        json::parse(&output.stdout).map_err(|error| Fault::new(Kind::Malformed, json::cause(&error)))?;
    let models = report["stats"]["models"].as_object().into_iter().flat_map(|models| models.values());
    let tokens = models.filter_map(|model| model["tokens"]["total"].as_u64()).fold(0, u64::saturating_add);
    // A quote may keep the backslash that we put before an `@`.
    let text = report["response"].as_str().unwrap_or_default().replace("\\\\@", "@").replace("\\@", "@");
    Ok(Reply { text, tokens })
}

/// Its error stream ends with a report.
fn fault(output: &Output) -> Option<Fault> {
    const NO_LOGIN: u64 = 41;
    let start = output.stderr.rfind("\n{").unwrap_or(0);
    let report: Value = json::parse(&output.stderr.as_bytes()[start..]).ok()?;
    let message = report["error"]["message"].as_str()?;
    let kind = match (report["error"]["code"].as_u64(), error::classify(message)) {
        (Some(NO_LOGIN), _) => Kind::LoggedOut,
        (Some(code), Kind::Other) => error::of_status(u16::try_from(code).ok()?).unwrap_or(Kind::Other),
        (_, kind) => kind,
    };
    Some(Fault::new(kind, message))
}
