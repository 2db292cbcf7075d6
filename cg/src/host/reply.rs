//! The answer to a hook call. Each kind of moment has its own type, so none can be given an answer that it would drop.

use super::Host;
use super::table::{Hook, SENDER, Shape};
use crate::text;
use serde_json::{Map, Value};

/// Past 10,000 characters, hosts put a hook's text in a file that the agent may never open.
const MOST_CONTEXT_BYTES: usize = 9800;

#[derive(Default)]
pub struct Reply {
    pub to_agent: ToAgent,
    pub to_user: Vec<String>,
}

#[derive(Default)]
pub enum ToAgent {
    /// At a moment when the host passes nothing on.
    #[default]
    Nothing,
    Context(Context),
    Call(CallReply),
    Stop(StopReply),
}

/// Text for the agent at a start, a prompt or a tool batch.
#[derive(Default)]
pub struct Context {
    text: Option<String>,
}

/// The answer before a tool call.
#[derive(Default)]
pub enum CallReply {
    #[default]
    Allow,
    Deny(Denial),
}

/// It exists only for a host that can deny, so no denial is lost on the way out.
pub struct Denial {
    shape: Shape,
    reason: String,
}

#[derive(Default)]
pub enum StopReply {
    #[default]
    Pass,
    Block(String),
}

impl Reply {
    /// The hook's exact output, if there is anything to say.
    pub fn written(self, host: Host, hook: &Hook) -> Option<String> {
        let shapes = &host.spec().replies;
        let to_agent = match self.to_agent {
            ToAgent::Nothing | ToAgent::Call(CallReply::Allow) | ToAgent::Stop(StopReply::Pass) => None,
            ToAgent::Context(context) => context.text.map(|text| (shapes.context)(hook, &text)),
            ToAgent::Call(CallReply::Deny(denial)) => Some((denial.shape)(hook, &from_us(&denial.reason))),
            ToAgent::Stop(StopReply::Block(reason)) => Some((shapes.block)(hook, &from_us(&reason))),
        };
        let notice = shapes.notice.filter(|_| !self.to_user.is_empty());
        let to_user = notice.map(|notice| notice(hook, &self.to_user.join("\n")));

        let mut members = Map::new();
        for part in to_agent.into_iter().chain(to_user) {
            if let Value::Object(part) = part {
                members.extend(part);
            }
        }
        (!members.is_empty()).then(|| Value::Object(members).to_string())
    }
}

impl Context {
    pub fn add(&mut self, more: &str) {
        let whole = match self.text.take() {
            Some(earlier) => format!("{earlier}\n\n{more}"),
            None => from_us(more),
        };
        self.text = Some(text::ends(&whole, MOST_CONTEXT_BYTES).into_owned());
    }

    pub fn clear(&mut self) {
        self.text = None;
    }
}

impl Denial {
    pub fn new(host: Host, reason: String) -> Option<Denial> {
        Some(Denial { shape: host.spec().replies.deny?, reason })
    }
}

fn from_us(text: &str) -> String {
    format!("{SENDER} {text}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::table::Moment;

    #[test]
    fn every_hook_before_a_call_can_deny_it() {
        for host in Host::all() {
            for hook in host.spec().hooks.iter().filter(|hook| hook.moment == Moment::Helper) {
                let denial = Denial::new(host, "no model".into()).unwrap();
                let reply = Reply { to_agent: ToAgent::Call(CallReply::Deny(denial)), to_user: Vec::new() };
                let written: Value = serde_json::from_str(&reply.written(host, hook).unwrap()).unwrap();
                assert_eq!(written["hookSpecificOutput"]["permissionDecision"], "deny", "{host:?}");
            }
        }
    }

    #[test]
    fn a_host_that_cannot_deny_is_given_no_denial() {
        assert!(Denial::new(Host::Cursor, "no model".into()).is_none());
    }

    #[test]
    fn context_adds_up_and_names_its_sender_once() {
        let mut context = Context::default();
        context.add("first");
        context.add("second");
        assert_eq!(context.text.as_deref(), Some("[Correction Guy] first\n\nsecond"));
    }
}
