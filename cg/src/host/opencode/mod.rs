pub mod database;
mod hook;
mod messages;

use super::dialect::Dialect;

pub const DIALECT: Dialect = Dialect {
    event: |hook, payload| hook::event(hook.moment, payload),
    owns: |signs| match signs.is_list {
        true => signs.time.is_some() || signs.info.is_some(),
        false => signs.info.is_some() && signs.messages.is_some(),
    },
    record: |document, _, steps| messages::export(document, steps),
    may_hold_prompt: |_| true,
    chats: database::sessions,
    named_helper: |_, _| None,
};
