pub mod database;
mod hook;
mod messages;

use super::dialect::Dialect;

pub const DIALECT: Dialect = Dialect {
    event: |hook, payload| hook::event(hook.moment, payload),
    owns: |probe| match probe.is_list {
        true => probe.time.is_some() || probe.info.is_some(),
        false => probe.info.is_some() && probe.messages.is_some(),
    },
    record: |document, _, steps| messages::export(document, steps),
    may_hold_prompt: |_| true,
    chats: database::sessions,
    named_subagent: |_, _| None,
};
