//! Codex's rollouts. Over the versions the same fact has been written as a bare item, a `response_item`, an
//! `event_msg` and a completed item, often as two of them at once.

use crate::host::tools;
use crate::host::wire::{self, Content};
use crate::json::{self, loose};
use crate::step::{Action, FileEdit, Status, Step};
use crate::{files, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    /// Whether this file names the user's words in events, which are free of the host's own text.
    prompt_events: bool,
    /// The newest message, to know its second copy.
    last_message: u64,
    /// A code-mode command that has left no item yet.
    script_command: Option<crate::redact::Excerpt>,
    /// The call that asks the user, and its questions.
    asking: Option<(String, crate::redact::Excerpt)>,
    /// The goal's fingerprint, since each change of its status repeats it.
    goal: u64,
    in_turn: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    #[serde(rename = "type")]
    kind: String,
    timestamp: Option<String>,
    payload: Option<Item>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
    item: Option<Box<Item>>,
    id: Option<String>,
    call_id: Option<String>,
    cwd: Option<String>,
    role: Option<String>,
    phase: Option<String>,
    name: Option<String>,
    #[serde(alias = "fragments", deserialize_with = "loose")]
    content: Content,
    #[serde(deserialize_with = "loose")]
    message: String,
    #[serde(alias = "arguments", alias = "action")]
    input: Value,
    #[serde(alias = "aggregated_output", deserialize_with = "loose")]
    output: Content,
    command: Value,
    exit_code: Option<i32>,
    #[serde(deserialize_with = "loose")]
    status: String,
    #[serde(deserialize_with = "loose")]
    changes: BTreeMap<String, Value>,
    num_turns: Option<u64>,
    /// Set on a message between agents.
    author: Value,
    server: Value,
    tool: Value,
    result: Value,
    goal: Value,
    history_base: Value,
}

impl State {
    pub fn line(&mut self, line: &[u8], steps: &mut Vec<Step>) -> serde_json::Result<()> {
        let outer: Line = json::parse(line)?;
        let mut item = match outer.payload {
            Some(item) => item,
            None => json::parse(line)?,
        };
        match outer.kind.as_str() {
            "session_meta" => {
                steps.push(Step::Opened { id: item.id, folder: item.cwd });
                let base = item.history_base["thread_id"].as_str().zip(item.history_base["end_byte_offset"].as_u64());
                steps.extend(base.map(|(id, bytes)| Step::Continues { id: id.to_owned(), bytes }));
            }
            "compacted" => steps.push(Step::Compaction),
            _ if item.kind == "item_completed" => {
                self.item(*item.item.take().unwrap_or_default(), outer.timestamp.as_deref(), steps);
            }
            _ => self.item(item, outer.timestamp.as_deref(), steps),
        }
        Ok(())
    }

    fn item(&mut self, item: Item, timestamp: Option<&str>, steps: &mut Vec<Step>) {
        let answers_a_call = item.call_id.is_some();
        let id = item.call_id.or(item.id).unwrap_or_default();
        let text = if item.message.is_empty() { item.content.text() } else { item.message };
        match (item.kind.as_str(), item.role.as_deref()) {
            ("user_message" | "UserMessage", _) => {
                // Only the first prompt has also been taken from its `response_item`.
                if self.is_new(&text) || self.prompt_events {
                    steps.extend(wire::user_step(text, timestamp));
                }
                self.prompt_events = true;
            }
            ("message", Some("user"))
                if !self.prompt_events && !text::starts_with_any(text.trim_start(), &["<", "# AGENTS.md"]) =>
            {
                self.is_new(&text);
                steps.extend(wire::user_step(text, timestamp));
            }
            ("HookPrompt", _) => {
                self.is_new(&text);
                steps.push(Step::Feedback(text));
            }
            ("agent_message", _) if !item.author.is_null() => {}
            ("task_started", _) => self.in_turn = true,
            ("thread_goal_updated", _) => {
                let objective = item.goal["objective"].as_str().unwrap_or_default();
                let is_new = std::mem::replace(&mut self.goal, text::fingerprint(objective)) != self.goal;
                // During a turn it may be the agent that has set it.
                steps.extend(wire::user_step(objective.to_owned(), timestamp).filter(|_| is_new && !self.in_turn));
            }
            ("McpToolCall", _) => {
                let [server, tool] = [&item.server, &item.tool].map(|name| name.as_str().unwrap_or_default());
                let action = tools::action(&format!("mcp__{server}__{tool}"), &item.input);
                let output = Content::deserialize(&item.result["content"]).unwrap_or_default().text();
                let status = if item.status == "completed" { Status::Exit(0) } else { Status::Failed };
                steps.extend(wire::call_and_result(id, action, output, status));
            }
            ("agent_message" | "AgentMessage", _) | ("message", Some("assistant")) if self.is_new(&text) => {
                steps.push(Step::Say { text, closing: item.phase.as_deref() != Some("commentary") });
            }
            ("custom_tool_call", _) if item.name.as_deref() == Some("exec") => {
                self.script_command = item
                    .input
                    .as_str()
                    .and_then(command_in_script)
                    .map(|command| crate::redact::Excerpt::new(&command, 4000));
            }
            ("function_call" | "custom_tool_call" | "local_shell_call", _) => {
                let input = item.input.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(item.input);
                if item.name.as_deref() == Some("request_user_input") {
                    let questions = input["questions"].as_array().into_iter().flatten();
                    let asked: Vec<_> = questions.filter_map(|question| question["question"].as_str()).collect();
                    self.asking = Some((id.clone(), crate::redact::Excerpt::new(&asked.join("\n"), 400)));
                }
                steps.push(Step::Call { id, action: tools::action(item.name.as_deref().unwrap_or("shell"), &input) });
            }
            // Codex hands the model its own context, such as the goal, as the output of no call.
            ("function_call_output", _) if !answers_a_call && item.name.is_some() => {}
            ("function_call_output" | "custom_tool_call_output", _) => {
                let output = item.output.text();
                match self.script_command.take() {
                    // Denied by the sandbox, or still running.
                    Some(command) => steps.extend(wire::call_and_result(
                        id,
                        Action::Shell(command.to_string()),
                        output,
                        Status::Unknown,
                    )),
                    None if output.starts_with("Script ") => {}
                    None => {
                        let asked = self.asking.take_if(|(call, _)| *call == id);
                        steps.extend(asked.and_then(|(_, question)| answer(question.to_string(), &output)));
                        let (output, status) = result(&output);
                        steps.push(Step::Result { id, output, status });
                    }
                }
            }
            ("exec_command_end" | "CommandExecution", _) => {
                self.script_command = None;
                let status = if item.status == "declined" {
                    Status::Refused
                } else {
                    item.exit_code.map_or(Status::Unknown, Status::Exit)
                };
                steps.extend(wire::call_and_result(
                    id,
                    Action::Shell(tools::shell_line(&item.command)),
                    item.output.text(),
                    status,
                ));
            }
            ("FileChange" | "patch_apply_end", _) => {
                let status = if matches!(item.status.as_str(), "failed" | "declined") {
                    Status::Refused
                } else {
                    Status::Exit(0)
                };
                let edits = item.changes.into_iter().map(|(path, change)| file_edit(path, &change)).collect();
                steps.extend(wire::call_and_result(id, Action::Edit(edits), String::new(), status));
            }
            ("task_complete", _) => {
                (self.last_message, self.in_turn) = (0, false);
                steps.push(Step::Stop);
            }
            ("turn_aborted", _) => {
                self.in_turn = false;
                steps.push(Step::Abort);
            }
            ("thread_rolled_back", _) => steps.push(Step::Rewind(item.num_turns.unwrap_or(0))),
            _ => {}
        }
    }

    fn is_new(&mut self, message: &str) -> bool {
        let print = text::fingerprint(message.trim());
        std::mem::replace(&mut self.last_message, print) != print
    }
}

fn answer(question: String, output: &str) -> Option<Step> {
    let output: Value = serde_json::from_str(output).ok()?;
    let given = output["answers"].as_object()?.values().filter_map(|one| one["answers"].as_array()).flatten();
    let text = given.filter_map(Value::as_str).collect::<Vec<_>>().join("\n");
    (!text.is_empty()).then_some(Step::Answer { question, text })
}

/// The rollout that a fork or a rewind at `path` goes on from. Rollouts lie in folders by year, month and day.
pub fn earlier_rollout(path: &Path, id: &str) -> Option<PathBuf> {
    let root = path.ancestors().nth(4).filter(|root| root.ends_with("sessions"))?;
    let name = format!("{id}.jsonl");
    files::walk(root, 4).into_iter().find(|other| other != path && other.to_string_lossy().ends_with(&name))
}

/// The first command that a code-mode script runs, if it is a plain string.
fn command_in_script(script: &str) -> Option<String> {
    let value = script.split_once("exec_command(")?.1.split_once("cmd")?.1.split_once(':')?.1.trim_start();
    let as_json = serde_json::Deserializer::from_str(value).into_iter::<String>().next().and_then(Result::ok);
    // A command that cannot be read is still a command, and so might be a test.
    Some(as_json.or_else(|| text::between(value, "'", "'").map(str::to_owned)).unwrap_or_else(|| "script".into()))
}

fn file_edit(path: String, change: &Value) -> FileEdit {
    let mut edit =
        FileEdit { path, whole: change["type"] == "add", deleted: change["type"] == "delete", ..FileEdit::default() };
    if edit.whole {
        edit.new = change["content"].as_str().unwrap_or_default().to_owned();
    }
    change["unified_diff"].as_str().unwrap_or_default().lines().for_each(|line| tools::add_diff_line(&mut edit, line));
    edit
}

/// A tool's own output and how it ended, out of the header or the JSON that Codex wraps it in.
pub fn result(wrapped: &str) -> (String, Status) {
    if wrapped.starts_with("{\"output\"")
        && let Ok(value) = serde_json::from_str::<Value>(wrapped)
    {
        let code = value["metadata"]["exit_code"].as_i64().and_then(|code| i32::try_from(code).ok());
        return (value["output"].as_str().unwrap_or_default().to_owned(), code.map_or(Status::Unknown, Status::Exit));
    }
    if text::starts_with_any(
        wrapped,
        &[
            "apply_patch verification failed", "patch rejected", "exec command rejected", "aborted by user",
            "exec_command failed",
        ],
    ) {
        return (wrapped.to_owned(), Status::Refused);
    }
    let Some((header, output)) = wrapped.split_once("Output:\n").filter(|(header, _)| header.contains("Wall time"))
    else {
        return (wrapped.to_owned(), Status::Unknown);
    };
    let code = text::number_after(header, "exited with code").or_else(|| text::number_after(header, "Exit code:"));
    let running = text::number_after(header, "session ID").map(|id| Status::Running(id.to_string()));
    (output.to_owned(), code.map(Status::Exit).or(running).unwrap_or(Status::Unknown))
}
