//! What follows from a stop's findings.

use crate::finding::{self, Finding, Severity, Verdict};
use crate::session::State;
use crate::{clock, text};

const NUDGE_COOLDOWN: i64 = 30 * clock::MINUTE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Pass,
    Nudge,
    Block,
    /// Would block, but the turn has had its blocks.
    Capped,
}

pub struct Decision {
    pub action: Action,
    pub findings: Vec<Finding>,
    /// The nudges that the cooldown holds back.
    pub repeats: Vec<Finding>,
}

pub fn decide(state: &mut State, findings: Vec<Finding>, max_blocks: u64, now: i64) -> Decision {
    let is_cooling = |finding: &Finding| {
        let is_recent = state.findings.raised_at(finding).is_some_and(|at| clock::within(at, now, NUDGE_COOLDOWN));
        finding.severity == Severity::Nudge && is_recent
    };
    let (repeats, findings): (Vec<_>, Vec<_>) = findings.into_iter().partition(is_cooling);
    findings.iter().for_each(|finding| state.findings.raise(finding, now));
    // A pass on the agent's answer to a block leaves that block as the thing that the user may overrule.
    if !findings.is_empty() {
        state.findings.open.clone_from(&findings);
    }
    let action = match Verdict::of(&findings) {
        Verdict::Pass | Verdict::NotReviewed => Action::Pass,
        Verdict::Nudge => Action::Nudge,
        Verdict::Block if state.turn.spend_block(max_blocks) => Action::Block,
        Verdict::Block => Action::Capped,
    };
    Decision { action, findings, repeats }
}

impl Decision {
    pub fn notice(&self, ways_out: &str, max_blocks: u64, is_block_shown: bool) -> Option<String> {
        let findings = finding::list(&self.findings);
        match self.action {
            Action::Pass => None,
            Action::Nudge => Some(format!("Worth a look; the agent hears of it with your next prompt.{findings}")),
            Action::Block if is_block_shown => Some(format!("Sent the agent back. {ways_out}")),
            Action::Block => Some(format!("Sent the agent back.{findings}\n{ways_out}")),
            Action::Capped if max_blocks == 0 => Some(format!(
                "The agent was not sent back, and hears of it with your next prompt. Still open:{findings}"
            )),
            Action::Capped => {
                let blocks = text::count(max_blocks as usize, "block");
                Some(format!("Let the agent stop after {blocks}. Still open:{findings}"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Category;

    #[test]
    fn a_nudge_cools_down_by_its_evidence_and_a_block_never_does() {
        let mut state = State::default();
        for (minute, severity, quote, action) in [
            (0, Severity::Nudge, "return cents - pct;", Action::Nudge),
            (29, Severity::Nudge, "+ cents  - pct", Action::Pass),
            (29, Severity::Nudge, "other evidence", Action::Nudge),
            (31, Severity::Nudge, "return cents - pct;", Action::Nudge),
            (32, Severity::Block, "return cents - pct;", Action::Block),
        ] {
            let finding = Finding::new(Category::Regression, severity, format!("Worded anew at {minute}."), quote);
            assert_eq!(
                decide(&mut state, vec![finding], 3, minute * clock::MINUTE).action,
                action,
                "{minute}: {quote}"
            );
        }
    }
}
