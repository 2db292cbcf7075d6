//! The answer to a hook call. Each kind of moment has its own type, so none can be given an answer that it would drop.

use super::Host;
use super::table::{Hook, Notices, SENDER};
use crate::text;
use serde_json::{Map, Value, json};

/// Past 10,000 characters, hosts put a hook's text in a file that the agent may never open.
const MOST_CONTEXT_BYTES: usize = 9800;

const REFUSED: &str = "This call was not run.";

#[derive(Default)]
pub struct Reply {
    pub to_agent: ToAgent,
    pub to_user: Vec<String>,
    /// For a module of ours that has a place to show it.
    pub status: Option<Status>,
}

/// How the review of the last stop stands.
pub struct Status {
    /// Empty if there is nothing to show.
    pub line: String,
    /// A verdict or a block is still to come, so the wake hook is to be called.
    pub is_pending: bool,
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
    text: String,
}

/// The answer before a tool call.
#[derive(Default)]
pub enum CallReply {
    #[default]
    Allow,
    /// The call runs, and the agent reads this afterwards.
    Remind(String),
    Deny(Denial),
}

pub struct Denial(pub String);

#[derive(Default)]
pub enum StopReply {
    #[default]
    Pass,
    Block(String),
}

impl Reply {
    /// The reason for a block, as the agent gets it.
    pub fn block(&self) -> Option<String> {
        if let ToAgent::Stop(StopReply::Block(reason)) = &self.to_agent { Some(from_us(reason)) } else { None }
    }

    /// The hook's exact output, if there is anything to say.
    pub fn written(self, host: Host, hook: &Hook) -> Option<String> {
        let shapes = &host.spec().replies;
        let to_agent = match self.to_agent {
            ToAgent::Nothing | ToAgent::Call(CallReply::Allow) | ToAgent::Stop(StopReply::Pass) => None,
            ToAgent::Context(context) => (!context.text.is_empty()).then(|| (shapes.context)(hook, &context.text)),
            ToAgent::Call(CallReply::Deny(denial)) => {
                Some((shapes.deny)(hook, &from_us(&format!("{REFUSED} {}", denial.0))))
            }
            ToAgent::Call(CallReply::Remind(text)) => Some((shapes.context)(hook, &from_us(&text))),
            ToAgent::Stop(StopReply::Block(reason)) => Some((shapes.block)(hook, &from_us(&reason))),
        };
        let notice = Some(self.to_user.join("\n")).filter(|text| !text.is_empty());
        let (own_line, in_reply) = match (shapes.notices, notice) {
            (Notices::OnOwnLine(shape), Some(text)) => (Some(shape(hook, &text)), None),
            (Notices::InReply(shape), Some(text)) => (None, Some(shape(hook, &text))),
            (Notices::ThroughAgent, _) | (_, None) => (None, None),
        };

        let status = self.status.map(|status| json!({"status": status.line, "pending": status.is_pending}));
        let parts = to_agent.iter().chain(&in_reply).chain(&status).filter_map(Value::as_object);
        let members: Map<_, _> = parts.flat_map(Map::clone).collect();
        let reply = (!members.is_empty()).then_some(Value::Object(members));
        let lines: Vec<_> = own_line.iter().chain(&reply).map(Value::to_string).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

impl Context {
    pub fn add(&mut self, more: &str) {
        if more.is_empty() {
            return;
        }
        let whole = if self.text.is_empty() { from_us(more) } else { format!("{}\n\n{more}", self.text) };
        self.text = text::ends(&whole, MOST_CONTEXT_BYTES).into_owned();
    }

    pub fn clear(&mut self) {
        self.text.clear();
    }
}

impl Denial {
    /// Whether a call's output is our own refusal, behind whatever the host puts first.
    pub fn is_in(output: &str) -> bool {
        let first_line = text::head(output, 160).lines().next().unwrap_or_default();
        first_line.split_once(SENDER).is_some_and(|(_, rest)| rest.trim_start().starts_with(REFUSED))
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
    fn every_host_can_refuse_a_call() {
        for host in Host::all() {
            let hook = host.spec().hooks.iter().find(|hook| hook.moment == Moment::Call).unwrap();
            let reply = Reply { to_agent: ToAgent::Call(CallReply::Deny(Denial("No.".into()))), ..Reply::default() };
            assert!(
                reply.written(host, hook).unwrap().contains("[Correction Guy] This call was not run. No."),
                "{host:?}"
            );
        }
    }

    #[test]
    fn context_adds_up_and_names_its_sender_once() {
        let mut context = Context::default();
        context.add("first");
        context.add("second");
        assert_eq!(context.text, "[Correction Guy] first\n\nsecond");
    }
}
