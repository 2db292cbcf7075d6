//! Where a session and its turns begin and end, and the goal that spans them.

use crate::host::wire;
use crate::json::loose;
use crate::step::Step;
use crate::text;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Turns {
    in_turn: bool,
    /// The goal's fingerprint, since each change of its status repeats it.
    goal: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SessionMeta {
    id: Option<String>,
    cwd: Option<String>,
    #[serde(deserialize_with = "loose")]
    history_base: Option<HistoryBase>,
}

/// The part of another rollout that a fork goes on from.
#[derive(Deserialize)]
struct HistoryBase {
    thread_id: String,
    end_byte_offset: u64,
}

#[derive(Deserialize)]
pub(super) struct Rollback {
    pub num_turns: Option<u64>,
}

pub(super) fn opening(meta: SessionMeta) -> impl Iterator<Item = Step> {
    let continues = meta.history_base.map(|base| Step::Continues { id: base.thread_id, bytes: base.end_byte_offset });
    std::iter::once(Step::Opened { id: meta.id, folder: meta.cwd }).chain(continues)
}

impl Turns {
    pub fn begin(&mut self, start: &Value) -> Step {
        self.in_turn = true;
        Step::Planning(start["collaboration_mode_kind"] == "plan")
    }

    pub fn end(&mut self) {
        self.in_turn = false;
    }

    /// A new goal is a request. During a turn it may be the agent that has set it.
    pub fn goal(&mut self, update: &Value, timestamp: Option<&str>) -> Option<Step> {
        let objective = update["goal"]["objective"].as_str().unwrap_or_default();
        let goal = text::fingerprint(objective);
        let is_new = std::mem::replace(&mut self.goal, goal) != goal;
        wire::user_step(objective.to_owned(), timestamp).filter(|_| is_new && !self.in_turn)
    }
}
