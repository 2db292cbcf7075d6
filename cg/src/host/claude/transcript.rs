//! Claude Code's transcripts.

use super::attachment::{Attachment, Origin};
use super::results;
use crate::host::reader::Branches;
use crate::host::speaker;
use crate::host::wire::{self, Content};
use crate::step::{Action, IMAGE_ONLY, Status, Step};
use crate::text::{self, between};
use serde::{Deserialize, Serialize};

/// How a block of context starts that the host adds to the user's message.
const ADDED_CONTEXT: &[&str] = &["<system-reminder>", "<ide_"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    /// Whether this is a subagent's own file; unknown until the first message.
    sidechain: Option<bool>,
    /// The user's `!command`, whose output is in the next record.
    own_command: Option<String>,
    /// The command or skill whose body may come next.
    invoked: Option<String>,
    folder: Option<String>,
    /// A fingerprint of the last reply's id, and its tokens so far. Each block of a reply repeats them.
    counted: (u64, u64),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    subtype: Option<String>,
    uuid: Option<String>,
    parent_uuid: Option<String>,
    session_id: Option<String>,
    cwd: Option<String>,
    timestamp: Option<String>,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    is_api_error_message: Option<bool>,
    tool_denial_kind: Option<String>,
    origin: Option<Origin>,
    message: Option<Message>,
    attachment: Option<Attachment>,
    permission_mode: Option<String>,
    #[serde(rename = "parentToolUseID")]
    parent_tool_use_id: Option<String>,
}

/// Some versions copy a subagent's messages into its parent's file.
#[derive(Deserialize)]
struct Progress {
    data: Relayed,
}

#[derive(Deserialize)]
struct Relayed {
    message: Record,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    content: Content,
    stop_reason: Option<String>,
    model: Option<String>,
    id: Option<String>,
    #[serde(deserialize_with = "crate::json::loose")]
    usage: Usage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    output_tokens: Option<u32>,
}

impl State {
    pub fn line(&mut self, line: &[u8], branches: &mut Branches, steps: &mut Vec<Step>) -> serde_json::Result<()> {
        // These are copies of the prompt and make up most of a file.
        if line.starts_with(br#"{"type":"api-request"#) {
            return Ok(());
        }
        let mut record: Record = crate::json::parse(line)?;
        let sidechain = record.is_sidechain == Some(true);
        if self.sidechain.is_none() && record.message.is_some() {
            self.sidechain = Some(sidechain);
            self.folder.clone_from(&record.cwd);
            steps.push(Step::Opened { id: record.session_id.take(), folder: record.cwd.take() });
        } else if let Some(folder) =
            record.cwd.take().filter(|now| self.folder.as_ref().is_some_and(|then| then != now))
        {
            self.folder = Some(folder.clone());
            steps.push(Step::Moved(folder));
        }
        let tokens = record.message.as_ref().and_then(|message| self.new_tokens(message));
        match (record.kind.as_str(), record.message.take(), record.attachment.take()) {
            ("assistant", Some(_), _) if record.is_api_error_message == Some(true) => steps.push(Step::Abort),
            ("assistant", Some(message), _) if message.model.as_deref() != Some("<synthetic>") => {
                self.invoked =
                    message.content.0.iter().find_map(|block| block.input["skill"].as_str()).map(str::to_owned);
                message.content.agent_steps(message.stop_reason.as_deref() != Some("tool_use"), steps);
            }
            ("user", Some(message), _) => self.user(&record, message.content, line, steps),
            ("attachment", _, Some(queued)) if queued.kind == "queued_command" => {
                record.origin = queued.origin;
                self.user(&record, queued.prompt, line, steps);
            }
            ("attachment", _, Some(attachment)) => steps.extend(attachment.steps()),
            ("progress", ..) => steps.extend(relayed(&record, line)),
            ("system", ..) => match record.subtype.as_deref() {
                Some("stop_hook_summary" | "turn_duration") => steps.push(Step::Stop),
                Some("compact_boundary") => steps.push(Step::Compaction),
                _ => {}
            },
            _ => {}
        }
        wire::date(steps, record.timestamp.as_deref());
        steps.extend(tokens);
        // Old versions wrote a subagent into its parent's file. What it did counts; what it was told does not.
        if sidechain && self.sidechain == Some(false) {
            *steps = vec![Step::Delegated { subagent: String::new(), steps: std::mem::take(steps) }];
        }
        branches.follow(record.uuid.as_deref(), record.parent_uuid.as_deref(), steps);
        Ok(())
    }

    fn new_tokens(&mut self, Message { id, usage, .. }: &Message) -> Option<Step> {
        let id = text::fingerprint(id.as_ref()?);
        let counts =
            [usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens, usage.output_tokens];
        let total: u64 = counts.into_iter().flatten().map(u64::from).sum();
        let known = if self.counted.0 == id { self.counted.1 } else { 0 };
        self.counted = (id, total.max(known));
        wire::tokens(total.saturating_sub(known))
    }

    fn user(&mut self, record: &Record, content: Content, line: &[u8], steps: &mut Vec<Step>) {
        let has_image = content.has_image();
        let mut said = Vec::new();
        for block in content.0 {
            if block.kind == "tool_result" {
                steps.extend(results::steps(block, record.tool_denial_kind.is_some(), line));
            } else {
                said.extend(block.text.filter(|text| !text::starts_with_any(text, ADDED_CONTEXT)));
            }
        }
        let text = said.join("\n");
        let text = if has_image && text.trim().is_empty() { IMAGE_ONLY.to_owned() } else { text };
        let machine = record.origin.as_ref().is_some_and(|origin| origin.kind.as_deref() != Some("human"));
        if record.is_compact_summary == Some(true) {
            steps.push(Step::Compaction);
        } else if text.starts_with("[Request interrupted") {
            steps.push(Step::Abort);
        } else if text.starts_with("<task-notification>") {
            steps.push(Step::Stop);
            let wake = || speaker::is_our_wake(&text).then(|| vec![Step::Feedback(text.clone())]);
            steps.extend(results::notification(&text).or_else(wake).into_iter().flatten());
        } else if let Some(command) = text.strip_prefix("<bash-input>") {
            self.own_command.clone_from(&record.uuid);
            let action = Action::Shell(command.trim_end_matches("</bash-input>").to_owned());
            steps.extend([
                Step::Stop,
                Step::UsersCommand,
                Step::Call { id: record.uuid.clone().unwrap_or_default(), action },
            ]);
        } else if text.starts_with("<bash-stdout>") {
            let output = ["stdout", "stderr"]
                .map(|name| between(&text, &format!("<bash-{name}>"), "</bash-").unwrap_or_default())
                .join("\n");
            steps.extend(self.own_command.take().map(|id| Step::Result { id, output, status: Status::Unknown }));
            steps.push(Step::Abort);
        } else if text.starts_with("Stop hook feedback") {
            steps.push(Step::Feedback(text));
        } else if record.is_meta == Some(true) {
            let is_body = !text.starts_with(['<', '[']) && !text.is_empty();
            steps.extend(self.invoked.take_if(|_| is_body).map(|name| Step::Expansion { name, text }));
        } else if !machine && let Some(typed) = as_typed(text).filter(|typed| !typed.is_empty()) {
            self.invoked = typed.strip_prefix('/').and_then(|rest| rest.split(' ').next()).map(str::to_owned);
            steps.extend(wire::user_step(typed, record.timestamp.as_deref()));
            steps.extend(record.permission_mode.as_ref().map(|mode| Step::Planning(mode == "plan")));
        }
    }
}

fn relayed(record: &Record, line: &[u8]) -> Option<Step> {
    let subagent = record.parent_tool_use_id.clone()?;
    memchr::memmem::find(line, b"\"agent_progress\"")?;
    let content = crate::json::parse::<Progress>(line).ok()?.data.message.message?.content;
    let (results, others): (Vec<_>, Vec<_>) = content.0.into_iter().partition(|block| block.kind == "tool_result");
    let mut steps: Vec<_> = results.into_iter().flat_map(|block| results::steps(block, false, line)).collect();
    Content(others).agent_steps(false, &mut steps);
    Some(Step::Delegated { subagent, steps })
}

/// A slash command as the user typed it, and `None` for one that only sets Claude Code up.
fn as_typed(text: String) -> Option<String> {
    const SETTINGS: &[&str] = &[
        "/clear", "/compact", "/effort", "/model", "/fast", "/config", "/cost", "/usage", "/context", "/status",
        "/exit", "/login", "/logout", "/resume", "/rename", "/help", "/mcp", "/permissions", "/plugin",
        "/reload-plugins", "/hooks", "/memory", "/theme", "/doctor", "/export", "/ide",
    ];
    let name = between(&text, "<command-name>", "</command-name>").filter(|_| text.starts_with("<command-"));
    let Some(name) = name else { return Some(text) };
    let words = between(&text, "<command-args>", "</command-args>").unwrap_or_default();
    (!SETTINGS.contains(&name)).then(|| format!("{name} {words}").trim().to_owned())
}
