//! Claude Code's transcripts.

use crate::host::reader::Branches;
use crate::host::wire::{self, Block, Content};
use crate::step::{Action, Status, Step};
use crate::text::{self, between};
use serde::{Deserialize, Serialize};

/// How the result of `AskUserQuestion` starts.
const ANSWERED: &[&str] = &["The user answered", "User has answered"];
/// How a block of context starts that the host adds to the user's message.
const ADDED_CONTEXT: &[&str] = &["<system-reminder>", "<ide_"];
/// How the result of a call that never ran starts.
const REFUSALS: &[&str] = &[
    "<tool_use_error>", "The user doesn't want", "Permission to use", "Permission for this", "[Request interrupted",
    "This command requires approval", "PreToolUse:", "Claude requested permissions",
];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    /// Whether this is a subagent's own file; unknown until the first message.
    sidechain: Option<bool>,
    /// The user's `!command`, whose output is in the next record.
    own_command: Option<String>,
    folder: Option<String>,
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
}

#[derive(Deserialize)]
struct Origin {
    kind: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    content: Content,
    stop_reason: Option<String>,
    model: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment {
    #[serde(rename = "type")]
    kind: String,
    prompt: Content,
    origin: Option<Origin>,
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
        match (record.kind.as_str(), record.message.take(), record.attachment.take()) {
            ("assistant", Some(_), _) if record.is_api_error_message == Some(true) => steps.push(Step::Abort),
            ("assistant", Some(message), _) if message.model.as_deref() != Some("<synthetic>") => {
                message.content.agent_steps(message.stop_reason.as_deref() != Some("tool_use"), steps);
            }
            ("user", Some(message), _) => self.user(&record, message.content, steps),
            ("attachment", _, Some(queued)) if queued.kind == "queued_command" => {
                record.origin = queued.origin;
                self.user(&record, queued.prompt, steps);
            }
            ("system", ..) => match record.subtype.as_deref() {
                Some("stop_hook_summary" | "turn_duration") => steps.push(Step::Stop),
                Some("compact_boundary") => steps.push(Step::Compaction),
                _ => {}
            },
            _ => {}
        }
        if let Some(Step::Result { output, .. }) = steps.last()
            && text::starts_with_any(output, ANSWERED)
        {
            steps.extend(answers(line));
        }
        // Old versions wrote a subagent into its parent's file. What it did counts; what it was told does not.
        if sidechain && self.sidechain == Some(false) {
            steps.retain(|step| matches!(step, Step::Call { .. } | Step::Result { .. }));
        }
        branches.follow(record.uuid.as_deref(), record.parent_uuid.as_deref(), steps);
        Ok(())
    }

    fn user(&mut self, record: &Record, content: Content, steps: &mut Vec<Step>) {
        let mut said = Vec::new();
        for block in content.0 {
            if block.kind == "tool_result" {
                steps.extend(tool_result(record, block));
            } else {
                said.extend(block.text.filter(|text| !text::starts_with_any(text, ADDED_CONTEXT)));
            }
        }
        let text = said.join("\n");
        let machine = record.origin.as_ref().is_some_and(|origin| origin.kind.as_deref() != Some("human"));
        if record.is_compact_summary == Some(true) {
            steps.push(Step::Compaction);
        } else if text.starts_with("[Request interrupted") {
            steps.push(Step::Abort);
        } else if text.starts_with("<task-notification>") {
            steps.push(Step::Stop);
            steps.extend(notification(&text));
        } else if let Some(command) = text.strip_prefix("<bash-input>") {
            self.own_command.clone_from(&record.uuid);
            let action = Action::Shell(command.trim_end_matches("</bash-input>").to_owned());
            steps.extend([Step::Stop, Step::Call { id: record.uuid.clone().unwrap_or_default(), action }]);
        } else if text.starts_with("<bash-stdout>") {
            let output = ["stdout", "stderr"]
                .map(|name| between(&text, &format!("<bash-{name}>"), "</bash-").unwrap_or_default())
                .join("\n");
            steps.extend(self.own_command.take().map(|id| Step::Result { id, output, status: Status::Unknown }));
            steps.push(Step::Abort);
        } else if text.starts_with("Stop hook feedback") {
            steps.push(Step::Feedback(text));
        } else if record.is_meta != Some(true) && !machine {
            steps.extend(as_typed(text).and_then(|text| wire::user_step(text, record.timestamp.as_deref())));
        }
    }
}

/// The result, and the reason that the user gave if they refused the call.
fn tool_result(record: &Record, block: Block) -> impl Iterator<Item = Step> {
    let output = block.content.text();
    let status = match record.tool_denial_kind {
        Some(_) => Status::Refused,
        None => status(&output, Some(block.is_error == Some(true))),
    };
    let user_refused = status == Status::Refused && output.starts_with("The user doesn't want");
    let reason = output.split_once("the user said:\n").filter(|_| user_refused).map(|(_, words)| Step::Answer {
        question: "(leave for a step, which the user refused)".into(),
        text: words.to_owned(),
    });
    std::iter::once(Step::Result { id: block.id.unwrap_or_default(), output, status }).chain(reason)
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

/// What the user answered to `AskUserQuestion`. The result's text alone could be any command's output.
fn answers(line: &[u8]) -> Vec<Step> {
    let record: serde_json::Value = crate::json::parse(line).unwrap_or_default();
    let pairs = record["toolUseResult"]["answers"].as_object().into_iter().flatten();
    pairs
        .filter_map(|(question, text)| Some(Step::Answer { question: question.clone(), text: text.as_str()?.into() }))
        .collect()
}

/// How a background command or helper ended.
fn notification(text: &str) -> Option<Step> {
    let tag = |name: &str| between(text, &format!("<{name}>"), &format!("</{name}>"));
    let summary = tag("summary").unwrap_or_default();
    let code = summary.rfind("exit code").and_then(|at| text::number_after(&summary[at..], "exit code"));
    let status = match (code, tag("status")?) {
        (Some(code), _) => Status::Exit(code),
        (None, "completed") => Status::Exit(0),
        _ => Status::Unknown,
    };
    let id = tag("tool-use-id").or_else(|| tag("task-id"))?.to_owned();
    Some(Step::Result { id, output: tag("result").unwrap_or(summary).to_owned(), status })
}

/// `is_error` is unknown in a hook's payload, which has only the text.
pub fn status(output: &str, is_error: Option<bool>) -> Status {
    let start = text::head(output, 300);
    let word_after = |marker: &str| start.split_once(marker)?.1.split([' ', '.', ')', '\n']).next();
    let may_be_error = is_error != Some(false);
    if may_be_error
        && output.starts_with("Exit code")
        && let Some(code) = text::number_after(start, "Exit code")
    {
        return Status::Exit(code);
    }
    if may_be_error && text::starts_with_any(output, REFUSALS) {
        return Status::Refused;
    }
    if output.starts_with("Command ") && start.contains("background") {
        return Status::Running(word_after("ID: ").unwrap_or_default().to_owned());
    }
    if output.starts_with("Async agent launched") {
        return Status::Running(word_after("agentId: ").unwrap_or_default().to_owned());
    }
    // The answer to a poll.
    if text::starts_with_any(output, &["<status>", "<retrieval_status>"]) {
        return text::number_after(output, "<exit_code>").map_or(Status::Running(String::new()), Status::Exit);
    }
    // An error with no exit code is a time-out or a refusal in other words, which says nothing of the command.
    if is_error == Some(true) { Status::Refused } else { Status::Exit(0) }
}
