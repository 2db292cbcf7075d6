mod garbled;
mod hook;
mod transcript;

use super::chats;
use super::dialect::{self, Dialect};

pub const DIALECT: Dialect = Dialect {
    event: |hook, payload| hook::event(hook.event, hook.moment, payload),
    owns: |signs| signs.kind.is_empty() && signs.role.is_some() && signs.message.is_some(),
    record: |line, _, steps| transcript::line(line, steps),
    may_hold_prompt: dialect::names_user,
    chats: chats::by_path,
    named_helper: |_, _| None,
};
