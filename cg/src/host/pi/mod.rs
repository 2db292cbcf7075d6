mod hook;
mod transcript;

use super::chats;
use super::dialect::{self, Dialect};

pub const DIALECT: Dialect = Dialect {
    event: |hook, payload| hook::event(hook.moment, payload),
    owns: |probe| matches!(probe.kind.as_str(), "session" | "message"),
    record: |line, memory, steps| transcript::line(line, &mut memory.branches, steps),
    may_hold_prompt: dialect::names_user,
    chats: chats::by_path,
    named_subagent: |_, _| None,
};
