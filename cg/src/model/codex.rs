//! `codex exec` as a reviewer.

use super::call::{self, Call};
use super::{Fault, Kind, mcp, programs};
use crate::process::{self, Output};
use crate::{env, files, host, host::Host, json, text};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use toml::{Table, Value};

const SEAT_LIMIT: Duration = Duration::from_secs(10);

pub fn send(call: &Call) -> Result<String, Fault> {
    let mut command = call::program("codex")?;
    let schema = call.file("schema.json", &super::schema::strict(&call.schema()).to_string())?;
    let folder = call.folder(call.yolo())?;
    command.args(["exec", "--json", "--ephemeral", "--skip-git-repo-check"]);
    confine(&mut command, call);
    command.arg("--cd").arg(&folder).arg("--output-schema").arg(schema);
    set(&mut command, "approval_policy", "never");
    set(&mut command, "web_search", if call.may_search() { "live" } else { "disabled" });
    set(&mut command, "notify", Value::Array(Vec::new()));
    // The agent may have edited AGENTS.md. The brief carries the version that counts.
    set(&mut command, "project_doc_max_bytes", 0);
    let (server, mut servers) = (call.serve()?, servers_off(&folder));
    servers.extend(server.as_ref().map(|server| (mcp::NAME.to_owned(), entry_of(server, call))));
    set(&mut command, "mcp_servers", servers);
    trim(&mut command, call)?;
    choose(&mut command, call);
    if let Some(seat) = seat(call) {
        command.env("CODEX_HOME", seat);
    }
    command.arg("-");
    let input = if call.plain { call.prompt.to_string() } else { call.prompt.case.clone() };
    read(call, &call.run(&folder, command, &input)?)
}

/// Turns its own tools off. That for patches stays, so a sandbox has to stop it.
fn confine(command: &mut Command, call: &Call) {
    if call.yolo().is_some() {
        command.args(["--sandbox", "danger-full-access"]);
        return;
    }
    // A command that the user once allowed for good would run outside the sandbox.
    command.args(["--disable", "shell_tool", "--disable", "view_image", "--ignore-rules"]);
    if call.plain || cfg!(windows) {
        command.args(["--sandbox", "read-only"]);
    } else {
        // Where it may read, a patch's error tells whether a guessed line is in a file. `--sandbox` would undo this.
        set(command, "sandbox_mode", "read-only");
        set(command, "permissions.correctionguy.filesystem", toml::toml! { ":minimal" = "read" });
        set(command, "default_permissions", "correctionguy");
    }
}

/// With `required`, Codex does not start without it. A deferred tool is one that the model would have to look for.
fn entry_of(server: &mcp::Server, call: &Call) -> Value {
    let [program, args @ ..] = server.words();
    let (args, seconds) = (args.to_vec(), call.left().as_secs().cast_signed() + 1);
    let mut entry = toml::toml! {
        command = program
        args = args
        enabled = true
        required = true
        default_tools_approval_mode = "approve"
        tool_timeout_sec = seconds
    };
    entry.extend((!call.plain).then(|| ("omit_tools_from".to_owned(), vec!["deferred"].into())));
    entry.into()
}

fn set(command: &mut Command, key: &str, value: impl Into<Value>) {
    command.arg("-c").arg(format!("{key}={}", value.into()));
}

/// Turns off what a review does not need. Codex refuses a name that it lacks, so the second try has only the features
/// that it lists, and no setting that could be new.
fn trim(command: &mut Command, call: &Call) -> Result<(), Fault> {
    let listed = call.plain.then(|| call::query("codex", &["features", "list"], call::QUICK)).transpose()?;
    let listed = listed.filter(|output| output.success).map(|output| output.text());
    let has = |feature: &&str| listed.as_ref().is_none_or(|list| list.split_whitespace().any(|word| word == *feature));
    for feature in
        ["hooks", "plugins", "apps", "goals", "memories", "unbounded_connection_retries"].into_iter().filter(has)
    {
        set(command, &format!("features.{feature}"), false);
    }
    set(command, "developer_instructions", "");
    if !call.plain {
        for key in ["agents.enabled", "skills.include_instructions", "analytics.enabled"] {
            set(command, key, false);
        }
        set(command, "model_instructions_file", call.file("system.md", &call.system())?.to_string_lossy().as_ref());
    }
    Ok(())
}

fn choose(command: &mut Command, call: &Call) {
    let choice = &call.choice;
    if let Some(model) = &choice.model {
        command.args(["--model", model]);
    }
    if let Some(effort) = &choice.effort {
        set(command, "model_reasoning_effort", effort.as_str());
    }
    let tier = choice.service_tier.as_deref().or(choice.fast.then_some("fast"));
    // Codex sends no tier at all while this feature is off, not even one from the user's own settings.
    set(command, "features.fast_mode", tier.is_some());
    if let Some(tier) = tier {
        set(command, "service_tier", tier);
    }
}

/// Codex has no one switch for MCP servers, and `codex mcp list` may contact them, so this reads its files.
fn servers_off(folder: &Path) -> Table {
    let shared = [host::home(Host::Codex), PathBuf::from("/etc/codex")];
    let mut off = Table::new();
    for folder in shared.into_iter().chain(folder.ancestors().map(|folder| folder.join(".codex"))) {
        let settings = settings(&folder);
        for (name, server) in settings.get("mcp_servers").and_then(Value::as_table).into_iter().flatten() {
            // An entry needs a transport even when it is off, and Codex may be ignoring the file that gives one.
            let (key, nowhere) =
                if server.get("url").is_some() { ("url", "http://off.invalid") } else { ("command", "off") };
            let entry = Table::from_iter([("enabled".to_owned(), false.into()), (key.to_owned(), nowhere.into())]);
            off.entry(name).or_insert(entry.into());
        }
    }
    off
}

fn settings(folder: &Path) -> Table {
    files::read_text(&folder.join("config.toml"), 4 << 20).ok().and_then(|text| text.parse().ok()).unwrap_or_default()
}

/// A pooled login from `tokenmaxxing`, lent until this process ends.
fn seat(call: &Call) -> Option<PathBuf> {
    let by_default = call.ask.host.is_none_or(|host| host.spec().borrows_login);
    if !call.settings.tokenmaxxing.unwrap_or(by_default) {
        return None;
    }
    let mut command = call::program("tokenmaxxing").ok()?;
    command.args(["seat", "--codex", &std::process::id().to_string()]);
    let output = process::run_tree(&command, b"", SEAT_LIMIT.min(call.left() / 4)).ok()?;
    Some(PathBuf::from(output.text().trim())).filter(|folder| output.success && folder.is_dir())
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Event {
    #[serde(rename = "item.completed")]
    Item { item: Item },
    #[serde(rename = "turn.completed")]
    Completed {
        #[serde(default)]
        usage: serde_json::Value,
    },
    #[serde(rename = "turn.failed")]
    Failed { error: Message },
    #[serde(rename = "error")]
    Error(Message),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    AgentMessage { text: String },
}

#[derive(Deserialize)]
struct Message {
    message: String,
}

/// The last message counts only once the turn completes: a stream that is cut leaves a plausible one behind.
fn read(call: &Call, output: &Output) -> Result<String, Fault> {
    let mut text = String::new();
    let mut last_error = None;
    for event in output.stdout.split(|byte| *byte == b'\n').filter_map(|line| json::parse(line).ok()) {
        match event {
            Event::Item { item: Item::AgentMessage { text: latest } } => text = latest,
            Event::Completed { usage } => {
                call.count(["input_tokens", "output_tokens"].into_iter().filter_map(|name| usage[name].as_u64()));
                return Ok(text);
            }
            Event::Failed { error } => return Err(Fault::worded(&error.message)),
            Event::Error(error) => last_error = Some(error.message),
        }
    }
    Err(match last_error {
        Some(message) => Fault::worded(&message),
        None if output.success => Fault::new(Kind::Malformed, "the turn never completed"),
        None => Fault::exited(output),
    })
}

fn custom_provider() -> Option<String> {
    let settings = settings(&host::home(Host::Codex));
    settings.get("model_provider")?.as_str().filter(|name| *name != "openai").map(|name| text::label(name, 40))
}

pub fn vendor() -> String {
    custom_provider().map_or("OpenAI".to_owned(), |name| format!("your provider `{name}`"))
}

pub fn check() -> Result<String, Fault> {
    let version = call::version("codex")?;
    // `login status` knows of none of these, and fails although a review would work.
    let other_login = custom_provider().is_some()
        || env::variable("CODEX_API_KEY").is_some()
        || programs::find("tokenmaxxing").is_some();
    if other_login { Ok(version) } else { call::ensure_login("codex", &["login", "status"]).map(|()| version) }
}
