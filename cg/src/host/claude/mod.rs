mod attachment;
mod hook;
mod results;
pub mod transcript;

use super::{chats, dialect::Dialect};
use crate::text;

pub const DIALECT: Dialect = Dialect {
    event: |hook, payload| hook::event(hook.moment, payload),
    owns: |probe| {
        matches!(probe.kind.as_str(), "user" | "assistant" | "attachment")
            && (probe.message.is_some() || probe.attachment.is_some())
    },
    record: |line, memory, steps| memory.claude.line(line, &mut memory.branches, steps),
    may_hold_prompt,
    chats: chats::by_path,
    named_subagent: |_, _| None,
};

fn may_hold_prompt(start: &str) -> bool {
    let is_result = start.contains("\"tool_use_id\"");
    let marks = ["\"user\"", "\"queued_command\"", "\"instructions\"", "\"nested_memory\""];
    (!is_result && text::contains_any(start, &marks)) || start.contains("User has approved")
}
