//! The hosts' to-do tools.

use super::tools::field;
use crate::step::{Progress, Todo, TodoChange};
use serde_json::Value;

/// `tool` is in lower case. `None` for any other tool.
pub fn change(tool: &str, input: &Value) -> Option<TodoChange> {
    let listed = |key: &str| input[key].as_array().map(|items| items.iter().map(todo).collect());
    match tool {
        "todowrite" | "todo_write" if input["merge"] == true => listed("todos").map(TodoChange::Merge),
        "todowrite" | "todo_write" | "write_todos" => listed("todos").map(TodoChange::Replace),
        "update_plan" => listed("plan").map(TodoChange::Replace),
        "taskcreate" | "taskupdate" => Some(TodoChange::Merge(vec![todo(input)])),
        "update_todo" => Some(TodoChange::Replace(input["todos"].as_str()?.lines().filter_map(ticked).collect())),
        _ => None,
    }
}

fn todo(item: &Value) -> Todo {
    let progress = item["status"].as_str().map(|status| match status {
        "completed" | "done" => Progress::Done,
        "in_progress" => Progress::Begun,
        "cancelled" | "deleted" => Progress::Dropped,
        _ => Progress::Pending,
    });
    Todo {
        id: field(item, &["id", "taskId"]),
        text: field(item, &["content", "step", "subject", "description"]),
        progress,
    }
}

/// A line of a Markdown checklist.
fn ticked(line: &str) -> Option<Todo> {
    let (mark, text) = line.trim_start_matches([' ', '-', '*']).strip_prefix('[')?.split_once("] ")?;
    let progress = if mark.eq_ignore_ascii_case("x") { Progress::Done } else { Progress::Pending };
    Some(Todo { id: String::new(), text: text.to_owned(), progress: Some(progress) })
}
