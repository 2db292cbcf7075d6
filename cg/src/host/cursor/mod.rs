mod garbled;
mod hook;
mod transcript;

use super::chats;
use super::dialect::{self, Dialect};

pub const DIALECT: Dialect = Dialect {
    event: |hook, payload| hook::event(hook.event, hook.moment, payload),
    owns: |probe| probe.kind.is_empty() && probe.role.is_some() && probe.message.is_some(),
    record: |line, _, steps| transcript::line(line, steps),
    may_hold_prompt: dialect::names_user,
    chats: chats::by_path,
    named_subagent: |_, _| None,
};
