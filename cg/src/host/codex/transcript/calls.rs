//! Tool calls and their results.

use crate::host::tools;
use crate::host::wire::{self, Content};
use crate::json::loose;
use crate::redact::Excerpt;
use crate::step::{Action, FileEdit, Hidden, Status, Step};
use crate::text;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// How the output of a call that never ran starts.
const REFUSALS: &[&str] = &[
    "apply_patch verification failed", "patch rejected", "exec command rejected", "aborted by user",
    "exec_command failed",
];

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Calls {
    /// A code-mode command that has left no item yet.
    scripted: Option<Scripted>,
    /// The call that asks the user, and its questions.
    asking: Option<(String, Excerpt)>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Scripted {
    Plain(Excerpt),
    /// It is still a command, and so might be a test.
    Computed,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Call {
    id: Option<String>,
    call_id: Option<String>,
    name: Option<String>,
    #[serde(alias = "arguments", alias = "action")]
    input: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Output {
    id: Option<String>,
    call_id: Option<String>,
    name: Option<String>,
    #[serde(deserialize_with = "loose")]
    output: Content,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Command {
    id: Option<String>,
    call_id: Option<String>,
    command: Value,
    #[serde(alias = "aggregated_output", deserialize_with = "loose")]
    output: Content,
    exit_code: Option<i32>,
    #[serde(deserialize_with = "loose")]
    status: Ending,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Patch {
    id: Option<String>,
    call_id: Option<String>,
    #[serde(deserialize_with = "loose")]
    changes: BTreeMap<String, Value>,
    #[serde(deserialize_with = "loose")]
    status: Ending,
}

#[serde_with::apply(String => #[serde(deserialize_with = "loose")])]
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct McpCall {
    id: Option<String>,
    call_id: Option<String>,
    server: String,
    tool: String,
    #[serde(alias = "arguments")]
    input: Value,
    result: Value,
    #[serde(deserialize_with = "loose")]
    status: Ending,
}

/// Something that a subagent has begun or ended, in the forms of several versions.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SubagentActivity {
    #[serde(alias = "call_id", deserialize_with = "loose")]
    id: String,
    #[serde(alias = "new_thread_id", deserialize_with = "loose")]
    agent_thread_id: Option<String>,
    #[serde(deserialize_with = "loose")]
    receiver_thread_ids: Vec<String>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Completed,
    Failed,
    Declined,
    #[default]
    #[serde(other)]
    Unknown,
}

impl Calls {
    pub fn function(&mut self, call: Call) -> Step {
        let id = call.call_id.or(call.id).unwrap_or_default();
        let name = call.name.as_deref().unwrap_or("shell");
        let input = tools::unquoted(call.input);
        if name == "request_user_input" {
            let questions = input["questions"].as_array().into_iter().flatten();
            let asked: Vec<_> = questions.filter_map(|question| question["question"].as_str()).collect();
            self.asking = Some((id.clone(), Excerpt::new(&asked.join("\n"), 400)));
        }
        Step::Call { id, action: tools::action(name, &input) }
    }

    /// What a code-mode script does is told by the items that follow it.
    pub fn custom(&mut self, call: Call) -> Option<Step> {
        if call.name.as_deref() != Some("exec") {
            return Some(self.function(call));
        }
        self.scripted = call.input.as_str().and_then(command_in_script);
        None
    }

    pub fn function_output(&mut self, output: Output) -> Vec<Step> {
        // Codex hands the model its own context, such as the goal, as the output of no call.
        let is_context = output.call_id.is_none() && output.name.is_some();
        if is_context { Vec::new() } else { self.output(output) }
    }

    pub fn output(&mut self, record: Output) -> Vec<Step> {
        let id = record.call_id.or(record.id).unwrap_or_default();
        let output = record.output.text();
        // It left no item, so it was denied by the sandbox, or is still running.
        if let Some(scripted) = self.scripted.take() {
            let action = match scripted {
                Scripted::Plain(command) => Action::Shell(command.to_string()),
                Scripted::Computed => Action::Hidden(Hidden::Computed),
            };
            return wire::call_and_result(id, action, output, Status::Unknown).into();
        }
        if output.starts_with("Script ") {
            return Vec::new();
        }
        let asked = self.asking.take_if(|(call, _)| *call == id);
        let answer = asked.and_then(|(_, question)| answer(question.to_string(), &output));
        let (output, status) = result(&output);
        answer.into_iter().chain([Step::Result { id, output, status }]).collect()
    }

    pub fn command(&mut self, ran: Command) -> [Step; 2] {
        self.scripted = None;
        let status = match ran.status {
            Ending::Declined => Status::Refused,
            _ => ran.exit_code.map_or(Status::Unknown, Status::Exit),
        };
        let action = Action::Shell(tools::shell_line(&ran.command));
        wire::call_and_result(ran.call_id.or(ran.id).unwrap_or_default(), action, ran.output.text(), status)
    }
}

pub(super) fn patch(patch: Patch) -> [Step; 2] {
    let status =
        if matches!(patch.status, Ending::Failed | Ending::Declined) { Status::Refused } else { Status::Exit(0) };
    let edits = patch.changes.into_iter().map(|(path, change)| file_edit(path, &change)).collect();
    wire::call_and_result(patch.call_id.or(patch.id).unwrap_or_default(), Action::Edit(edits), String::new(), status)
}

pub(super) fn spawned(activity: SubagentActivity) -> impl Iterator<Item = Step> {
    let subagents = activity.agent_thread_id.into_iter().chain(activity.receiver_thread_ids);
    subagents.map(move |subagent| Step::Spawned { call: activity.id.clone(), subagent })
}

pub(super) fn mcp(call: McpCall) -> [Step; 2] {
    let action = tools::action(&format!("mcp__{}__{}", call.server, call.tool), &call.input);
    let output = Content::deserialize(&call.result["content"]).unwrap_or_default().text();
    let status = if call.status == Ending::Completed { Status::Exit(0) } else { Status::Failed };
    wire::call_and_result(call.call_id.or(call.id).unwrap_or_default(), action, output, status)
}

/// A tool's own output and how it ended, out of the header or the JSON that Codex wraps it in.
pub fn result(wrapped: &str) -> (String, Status) {
    if wrapped.starts_with("{\"output\"")
        && let Ok(value) = serde_json::from_str::<Value>(wrapped)
    {
        let code = value["metadata"]["exit_code"].as_i64().and_then(|code| i32::try_from(code).ok());
        return (value["output"].as_str().unwrap_or_default().to_owned(), code.map_or(Status::Unknown, Status::Exit));
    }
    if text::starts_with_any(wrapped, REFUSALS) {
        return (wrapped.to_owned(), Status::Refused);
    }
    let with_header = wrapped.split_once("Output:\n").filter(|(header, _)| header.contains("Wall time"));
    let Some((header, output)) = with_header else { return (wrapped.to_owned(), Status::Unknown) };
    let code = text::number_after(header, "exited with code").or_else(|| text::number_after(header, "Exit code:"));
    let running = text::number_after(header, "session ID").map(|id| Status::Running(id.to_string()));
    (output.to_owned(), code.map(Status::Exit).or(running).unwrap_or(Status::Unknown))
}

fn answer(question: String, output: &str) -> Option<Step> {
    let output: Value = serde_json::from_str(output).ok()?;
    let given = output["answers"].as_object()?.values().filter_map(|one| one["answers"].as_array()).flatten();
    let text = given.filter_map(Value::as_str).collect::<Vec<_>>().join("\n");
    let is_typed = !text.lines().all(|line| question.contains(line));
    (!text.is_empty()).then_some(Step::Answer { question, text, is_typed })
}

/// The first command that a code-mode script runs.
fn command_in_script(script: &str) -> Option<Scripted> {
    let value = script.split_once("exec_command(")?.1.split_once("cmd")?.1.split_once(':')?.1.trim_start();
    let as_json = serde_json::Deserializer::from_str(value).into_iter::<String>().next().and_then(Result::ok);
    let literal = as_json.or_else(|| text::between(value, "'", "'").map(str::to_owned));
    Some(literal.map_or(Scripted::Computed, |command| Scripted::Plain(Excerpt::new(&command, 4000))))
}

fn file_edit(path: String, change: &Value) -> FileEdit {
    let mut edit =
        FileEdit { whole: change["type"] == "add", deleted: change["type"] == "delete", ..FileEdit::at(path) };
    if edit.whole {
        edit.new = change["content"].as_str().unwrap_or_default().to_owned();
    }
    change["unified_diff"].as_str().unwrap_or_default().lines().for_each(|line| tools::add_diff_line(&mut edit, line));
    edit
}
