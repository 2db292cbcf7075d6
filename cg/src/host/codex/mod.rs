mod hook;
pub mod transcript;

use super::{chats, dialect::Dialect};
use crate::{json, lines::Lines, text};
use std::path::Path;

pub const DIALECT: Dialect = Dialect {
    event: |hook, payload| hook::event(hook.moment, payload),
    owns: |probe| match probe.kind.as_str() {
        "session_meta" | "event_msg" | "response_item" | "turn_context" => probe.payload.is_some(),
        // Early rollouts have no envelope.
        "message" => probe.role.is_some(),
        "" => probe.record_type.is_some(),
        _ => false,
    },
    record: |line, memory, steps| memory.codex.line(line, steps),
    may_hold_prompt: |start| text::contains_any(start, &["\"user", "\"UserMessage\"", "\"session_meta\""]),
    chats: |root| Ok(chats::files(root, |path| chats::has_lines(path) && opens_as_subagent(path) != Some(true))),
    named_subagent: transcript::other_rollout,
};

fn opens_as_subagent(path: &Path) -> Option<bool> {
    let meta: serde_json::Value = json::parse(Lines::open(path, 0).ok()?.next().ok()??.bytes).ok()?;
    Some(meta["payload"]["thread_source"] == "subagent" || meta["payload"]["source"].get("subagent").is_some())
}
