//! Codex's rollouts. Over the versions the same fact has been written as a bare item, a `response_item`, an
//! `event_msg` and a completed item, often as two of them at once.

mod calls;
mod messages;
mod record;
mod turns;

pub use calls::result;

use crate::host::wire;
use crate::step::Step;
use crate::{clock, files};
use record::{Kind, Record};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    messages: messages::Messages,
    calls: calls::Calls,
    turns: turns::Turns,
    /// The thread's last total of tokens. A count that repeats it tells of no new request.
    tokens: u64,
}

#[derive(Deserialize)]
struct TokenCount {
    #[serde(default)]
    info: serde_json::Value,
}

impl State {
    pub fn line(&mut self, line: &[u8], steps: &mut Vec<Step>) -> serde_json::Result<()> {
        let record = Record::open(line)?;
        let timestamp = record.timestamp.as_deref();
        let mut script_began = None;
        match record.kind {
            Kind::SessionMeta => steps.extend(turns::opening(record.read()?)),
            Kind::Compacted => steps.push(Step::Compaction),
            Kind::TaskStarted => steps.push(self.turns.begin(&record.read()?)),
            Kind::TaskComplete => {
                self.messages.end_turn();
                self.turns.end();
                steps.push(Step::Stop);
            }
            Kind::TurnAborted => {
                self.turns.end();
                steps.push(Step::Abort);
            }
            Kind::ThreadRolledBack => {
                steps.push(Step::Rewind(record.read::<turns::Rollback>()?.num_turns.unwrap_or(0)))
            }
            Kind::ThreadGoalUpdated => steps.extend(self.turns.goal(&record.read()?, timestamp)),

            Kind::UserMessage => steps.extend(self.messages.of_user(record.read()?, timestamp)),
            Kind::AgentMessage | Kind::Plan => steps.extend(self.messages.of_agent(record.read()?)),
            Kind::Message => steps.extend(self.messages.by_role(record.read()?, timestamp)),
            Kind::HookPrompt => steps.push(self.messages.of_hook(record.read()?)),

            Kind::FunctionCall => steps.push(self.calls.function(record.read()?)),
            Kind::CustomToolCall => match self.calls.custom(record.read()?) {
                Some(call) => steps.push(call),
                // A script's calls are written when they end, so this is all that tells when they began.
                None => script_began = timestamp.and_then(clock::parse_millis),
            },
            Kind::FunctionCallOutput => steps.extend(self.calls.function_output(record.read()?)),
            Kind::CustomToolCallOutput => steps.extend(self.calls.output(record.read()?)),
            Kind::ExecCommandEnd => steps.extend(self.calls.command(record.read()?)),
            Kind::PatchApplyEnd => steps.extend(calls::patch(record.read()?)),
            Kind::McpToolCall => steps.extend(calls::mcp(record.read()?)),
            Kind::SubagentActivity => steps.extend(calls::spawned(record.read()?)),
            Kind::TokenCount => {
                steps.extend(self.new_tokens(&record.read()?));
                return Ok(());
            }
            Kind::Other => {}
        }
        wire::date(steps, timestamp);
        steps.extend(script_began.map(Step::Time));
        Ok(())
    }

    fn new_tokens(&mut self, TokenCount { info }: &TokenCount) -> Option<Step> {
        let [total, last] = ["total_token_usage", "last_token_usage"].map(|name| info[name]["total_tokens"].as_u64());
        let is_new = std::mem::replace(&mut self.tokens, total?) != total?;
        wire::tokens(last.filter(|_| is_new)?)
    }
}

/// The rollout of a thread that the one at `path` names. Rollouts lie in folders by year, month and day.
pub fn other_rollout(path: &Path, id: &str) -> Option<PathBuf> {
    let root = path.ancestors().nth(4).filter(|root| root.ends_with("sessions"))?;
    let name = format!("{id}.jsonl");
    files::walk(root, 4).into_iter().find(|other| other != path && other.to_string_lossy().ends_with(&name))
}
