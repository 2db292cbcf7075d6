mod hook;
mod transcript;

use super::chats;
use super::dialect::{self, Dialect};

pub const DIALECT: Dialect = Dialect {
    event: |hook, payload| hook::event(hook.moment, payload),
    owns: |probe| {
        probe.data.is_some()
            && matches!(probe.kind.split_once('.'), Some(("session" | "user" | "assistant" | "tool", _)))
    },
    record: |line, _, steps| transcript::line(line, steps),
    may_hold_prompt: dialect::names_user,
    chats: chats::by_path,
    named_subagent: |_, _| None,
};
