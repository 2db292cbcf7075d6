//! Plan mode, which Gemini CLI records only now and then.

use crate::redact::Excerpt;
use crate::step::{Action, Step};
use serde::{Deserialize, Serialize};

pub const BEGUN: &str = "Switched to Plan Mode";
const PLAN_BYTES: usize = 12_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Planning {
    /// The approval names only a file, which lies outside the project.
    draft: Option<Excerpt>,
}

impl Planning {
    /// What a call that has succeeded tells.
    pub fn after(&mut self, tool: &str, action: &Action, told: &str) -> Vec<Step> {
        let wrote_plan = || told.lines().next().is_some_and(|line| line.replace('\\', "/").contains("/plans/"));
        match (tool, action) {
            ("enter_plan_mode", _) => vec![Step::Planning(true)],
            ("exit_plan_mode", _) if told.starts_with("Plan approved") => {
                let plan = self.draft.take().map(|draft| Step::Plan(draft.to_string()));
                plan.into_iter().chain([Step::Planning(false)]).collect()
            }
            (_, Action::Edit(edits)) if wrote_plan() => {
                let whole = edits.iter().find(|edit| edit.whole);
                self.draft = whole.map(|edit| Excerpt::new(&edit.new, PLAN_BYTES)).or(self.draft.take());
                Vec::new()
            }
            // The user has left the mode by a key, which leaves no record.
            (_, Action::Edit(_) | Action::Shell(_)) => vec![Step::Planning(false)],
            _ => Vec::new(),
        }
    }
}
