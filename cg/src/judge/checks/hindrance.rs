//! What keeps `cg` from running a check that is due.

use super::Runs;
use crate::judge::{Case, Means};
use crate::runs::{Check, Due, Origin};

/// Why `cg` has not run a check, as the end of a sentence that starts with its command.
#[derive(strum::Display)]
pub enum Hindrance {
    #[strum(to_string = "was not run, since a rule forbids it")]
    Rule,
    #[strum(to_string = "was not run, since the user refused it")]
    Refused,
    #[strum(to_string = "was not run, since the user said to leave the checks")]
    Waived,
    #[strum(to_string = "did not pass when the agent ran it, and cannot be compared without a sandbox")]
    NotSeenToPass,
    #[strum(to_string = "has not been run since the last edit, and only the agent may run it here")]
    OnlyAgentMay,
    #[strum(to_string = "is set aside, since at its last try it {0}")]
    SetAside(String),
}

impl Runs {
    /// Why `cg` does not run a check that is due. A waiver binds the agent, and a run in a sandbox changes nothing.
    pub(super) fn hindrance(&self, case: &Case, means: &dyn Means, due: &Due, check: &Check) -> Option<Hindrance> {
        let may_stage = self.is_confined() || (self.stages.is_some() && !matches!(check.origin, Origin::Project(_)));
        Some(match () {
            () if !means.rulebook(case).allows(check) => Hindrance::Rule,
            () if due.was_refused(check) => Hindrance::Refused,
            () if !self.is_confined() && case.reading.waives_checks == Some(true) => Hindrance::Waived,
            () if !may_stage && due.agent_has_run(check) => Hindrance::NotSeenToPass,
            () if !may_stage => Hindrance::OnlyAgentMay,
            () if check.is_set_aside(means.settings().run_timeout) => {
                Hindrance::SetAside(check.last.as_ref().map_or("was too slow".into(), |last| last.result.clone()))
            }
            () => return None,
        })
    }
}
