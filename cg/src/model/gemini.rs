//! `gemini` as a reviewer. It runs in an empty folder, since it would load the hooks and settings of a project's.

use super::call::{self, Call};
use super::{Fault, Kind, error, mcp};
use crate::host::{Host, chats};
use crate::{files, json, process::Output};
use serde_json::{Value, json};
use std::path::Path;

const OWN_TOOLS: [&str; 5] = ["read_file", "grep_search", "glob", "list_directory", "run_shell_command"];
/// The variables through which one file of settings serves every review.
const PROGRAM: &str = "CORRECTIONGUY_TOOLS_PROGRAM";
const ADDRESS: &str = "CORRECTIONGUY_TOOLS_ADDRESS";

pub fn send(call: &Call) -> Result<String, Fault> {
    // It registers each folder that it has started in, so every review has the same.
    let folder = call.home.empty_folder().map_err(Fault::other)?;
    files::replace(&folder.join(".gemini/settings.json"), settings().to_string().as_bytes())?;
    let mut command = call::program("gemini")?;
    command.env("GEMINI_SYSTEM_MD", call.file("system.md", &call.system())?).env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    command.arg("--policy").arg(call.file("policy.toml", &policy(call))?);
    let server = call.serve()?;
    command.envs(server.iter().flat_map(|server| [(PROGRAM, &server.program), (ADDRESS, &server.address)]));
    command.args(["--allowed-mcp-server-names", if server.is_some() { mcp::NAME } else { "none" }]);
    command.args(["-e", "none", "--skip-trust", "--approval-mode", "default", "-o", "json"]);
    command.args(call.choice.model.iter().flat_map(|model| ["--model", model]));
    // The option would part a path at its commas, and so name other folders.
    let workspace = call.yolo().filter(|path| !path.to_string_lossy().contains(','));
    if let Some(workspace) = workspace {
        command.arg("--include-directories").arg(workspace);
    }
    let root = workspace.map(|root| format!("Your own tools need full paths, below {}.", root.display()));
    // An `@path` would attach that file, and a slash at the start would be a command.
    let prompt = format!("{}\n{}", root.as_deref().unwrap_or("Task:"), call.prompt.case).replace('@', "\\@");
    let output = call.run(&folder, command, &prompt);
    remove_chats(&files::real(&folder));
    let text = read(call, &output?)?;
    call.ensure_reached(server.as_ref()).map(|()| text)
}

/// These go before the user's own, which could add skills and hooks.
fn settings() -> Value {
    let server = json!({"command": format!("${PROGRAM}"), "args": [mcp::ROLE, format!("${ADDRESS}")]});
    json!({
        "mcpServers": {mcp::NAME: server},
        "context": {"includeDirectoryTree": false},
        "skills": {"enabled": false},
        "hooksConfig": {"enabled": false},
    })
}

fn policy(call: &Call) -> String {
    let rule = |target: String, decision, priority| {
        format!("[[rule]]\n{target}\ndecision = '{decision}'\npriority = {priority}\n")
    };
    let named = |tool| format!("toolName = '{tool}'");
    let own = call.own_tools(OWN_TOOLS).map(named);
    let allowed = own.chain([format!("{}\nmcpName = '{}'", named("*"), mcp::NAME)]);
    allowed.map(|target| rule(target, "allow", 999)).chain([rule(named("*"), "deny", 998)]).collect()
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

fn read(call: &Call, output: &Output) -> Result<String, Fault> {
    if !output.success {
        return Err(fault(output).unwrap_or_else(|| Fault::exited(output)));
    }
    let report: Value =
        json::parse(&output.stdout).map_err(|error| Fault::new(Kind::Malformed, json::cause(&error)))?;
    let models = report["stats"]["models"].as_object().into_iter().flat_map(|models| models.values());
    call.count(models.filter_map(|model| model["tokens"]["total"].as_u64()));
    // A quote may keep the backslash that we put before an `@`.
    Ok(report["response"].as_str().unwrap_or_default().replace("\\\\@", "@").replace("\\@", "@"))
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
