//! The hosts' tools as host-neutral actions. Their names do not clash, so one table serves all.

use crate::step::{Action, FileEdit, Hidden};

use serde_json::Value;

/// Tools that neither run nor change the project's code.
const HARMLESS: &[&str] = &[
    "grep", "glob", "rg", "find", "ls", "search", "websearch", "webfetch", "web_fetch", "web_search", "todowrite",
    "todoread", "update_todo", "update_plan", "taskcreate", "taskupdate", "tasklist", "taskget", "taskstop",
    "killshell", "killbash", "stop_bash", "toolsearch", "skill", "view_image", "askuserquestion", "ask_user",
    "request_user_input", "enterplanmode", "exitplanmode", "report_intent", "readlints", "semanticsearch", "lsp",
    "wait", "wait_agent", "task_complete", "enterworktree", "exitworktree", "croncreate", "crondelete", "cronlist",
    "schedulewakeup", "list", "question", "list_directory", "grep_search", "search_file_content", "read_many_files",
    "google_web_search", "activate_skill", "update_topic", "complete_task", "enter_plan_mode", "exit_plan_mode",
    "list_background_processes",
];

pub fn action(tool: &str, input: &Value) -> Action {
    let name = tool.to_lowercase();
    let path = || field(input, &["file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file"]);
    match name.as_str() {
        "bash" | "shell" | "powershell" | "exec_command" | "shell_command" | "local_shell" | "container.exec"
        | "run_terminal_cmd" | "run_shell_command" => {
            let command = shell_line(input.get("command").unwrap_or(&input["cmd"]));
            if command.trim().is_empty() {
                // It names an earlier call to run again, or has a form that we do not know.
                Action::Hidden(Hidden::Unrecorded)
            } else if command.trim_start().starts_with("apply_patch") {
                Action::Edit(patch(&command))
            } else {
                Action::Shell(command)
            }
        }
        "apply_patch" | "applypatch" | "patch" => Action::Edit(patch(
            &input.as_str().map_or_else(|| field(input, &["command", "input", "patch", "patchText"]), str::to_owned),
        )),
        "edit" | "multiedit" | "strreplace" | "str_replace" | "replace" | "notebookedit" => {
            let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
            let one = |edit| FileEdit {
                old: field(edit, &["old_string", "oldString", "oldText", "old_str"]),
                new: field(edit, &["new_string", "newString", "newText", "new_str", "new_source"]),
                ..FileEdit::at(path())
            };
            Action::Edit(edits.iter().map(one).collect())
        }
        "write" | "write_file" | "create" => {
            let new = field(input, &["content", "contents", "file_text"]);
            Action::Edit(vec![FileEdit { new, whole: true, ..FileEdit::at(path()) }])
        }
        "delete" => Action::Edit(vec![FileEdit { deleted: true, ..FileEdit::at(path()) }]),
        "read" | "view" | "read_file" | "readfile" => Action::Read(path()),
        "write_stdin" | "bashoutput" | "taskoutput" | "read_bash" | "write_bash" | "read_background_output" => {
            Action::Poll(field(input, &["session_id", "bash_id", "task_id", "shellId", "pid"]))
        }
        _ if starts_subagent(tool) => {
            let kind = field(input, &["subagent_type", "agent_type", "agent", "agent_name"]);
            let read_only =
                ["explore", "explorer", "plan", "codebase_investigator"].contains(&kind.to_lowercase().as_str());
            Action::Subagent {
                task: format!("{kind} {}", field(input, &["prompt", "message", "description"])).trim().to_owned(),
                read_only,
            }
        }
        "structuredoutput" => Action::Reply(as_lines("", input)),
        _ => match super::todos::change(&name, input) {
            Some(change) => Action::Todos(change),
            None => Action::Tool { summary: format!("{tool} {input}"), foreign: !HARMLESS.contains(&name.as_str()) },
        },
    }
}

/// For a transcript, in which a command's own working folder would otherwise be lost.
pub fn action_in_folder(tool: &str, input: &Value) -> Action {
    let folder = field(input, &["workdir", "dir_path"]);
    match (action(tool, input), shlex::try_quote(&folder)) {
        (Action::Shell(line), Ok(quoted)) if !matches!(folder.as_str(), "" | ".") => {
            Action::Shell(format!("cd {quoted} && {line}"))
        }
        (action, _) => action,
    }
}

/// Of a call's summary, which starts with the tool's name.
pub fn asks_user(summary: &str) -> bool {
    crate::text::starts_with_any(summary, &["AskUserQuestion", "ask_user", "request_user_input"])
}

pub fn starts_subagent(tool: &str) -> bool {
    ["agent", "task", "subagent", "invoke_agent"].iter().any(|name| tool.eq_ignore_ascii_case(name))
        || tool.ends_with("spawn_agent")
}

/// An answer in JSON as a message, with a line for each value.
fn as_lines(key: &str, value: &Value) -> String {
    let label = key.replace(['_', '-'], " ");
    match value {
        Value::Object(members) => members.iter().map(|(key, value)| as_lines(key, value)).collect(),
        Value::Array(items) => items.iter().map(|item| as_lines(key, item)).collect(),
        Value::String(text) if text.contains(' ') => format!("{label}:\n{text}\n"),
        Value::String(word) => format!("{label}: {word}\n"),
        Value::Bool(true) => format!("{label}\n"),
        Value::Bool(false) => format!("not {label}\n"),
        Value::Number(_) | Value::Null => format!("({key} = {value})\n"),
    }
}

/// The first of `keys` that `input` has.
pub fn field(input: &Value, keys: &[&str]) -> String {
    match keys.iter().find_map(|key| input.get(key).filter(|value| !value.is_null())) {
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
        None => String::new(),
    }
}

/// Some hosts write a call's input as a string of JSON.
pub fn unquoted(input: Value) -> Value {
    input.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(input)
}

/// A command given as one line, or as the arguments of a program.
pub fn shell_line(command: &Value) -> String {
    let Some(words) = command.as_array() else { return command.as_str().unwrap_or_default().to_owned() };
    match words.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
        [_, "-c" | "-lc" | "-Command", line] => line.to_owned(),
        ["apply_patch", patch] => format!("apply_patch\n{patch}"),
        ref words => shlex::try_join(words.iter().copied()).unwrap_or_default(),
    }
}

/// The edits of Codex's patch format.
fn patch(patch: &str) -> Vec<FileEdit> {
    let mut edits: Vec<FileEdit> = Vec::new();
    for line in patch.lines() {
        if let Some((verb, path)) = line.strip_prefix("*** ").and_then(|header| header.split_once(" File: ")) {
            edits.push(FileEdit { whole: verb == "Add", deleted: verb == "Delete", ..FileEdit::at(path.trim()) });
        } else if let Some(edit) = edits.last_mut() {
            add_diff_line(edit, line);
        }
    }
    edits
}

pub fn add_diff_line(edit: &mut FileEdit, line: &str) {
    let Some((marker, rest)) = line.split_at_checked(1) else { return };
    for (side, own) in [(&mut edit.old, "-"), (&mut edit.new, "+")] {
        if marker == own || marker == " " {
            side.push_str(rest);
            side.push('\n');
        }
    }
}
