//! A claim about the project's own harness, which is no runner that we know. Its exit code is its verdict.

use crate::finding::{Category, Finding, Severity};
use crate::ledger::Ledger;
use crate::ledger::call::Unseen;
use crate::prose::claims::Claim;
use crate::prose::wording;
use crate::step::Status;
use crate::text;

/// In lower case, these mark a line that tells of a failed comparison.
const ALARMS: &[&str] = &["fail", "mismatch"];
/// A shorter word of the claim could be in a command by chance.
const SHORTEST_NAME: usize = 4;

pub(super) fn finding(ledger: &Ledger, claim: &Claim) -> Option<Finding> {
    let last = ledger.calls_this_turn().rfind(|call| call.unseen > Unseen::Nothing || call.edits_code())?;
    let command = last.title.as_str();
    let names = claim.breadth.narrowed_by().unwrap_or_default().iter().chain(&claim.command);
    let is_named = names.filter(|name| name.len() >= SHORTEST_NAME).any(|name| command.contains(name.as_str()));
    let is_alone = !command.contains([';', '|', '\n']);
    if !is_named || !is_alone || last.status != Some(Status::Exit(1)) || wording::tells_of_trouble(ledger.closing()) {
        return None;
    }
    let alarm = last.output.as_str().lines().rfind(|line| text::contains_any(&line.to_lowercase(), ALARMS))?;
    let correction = format!(
        "Fix the failure, or report it: `{}` exited 1, yet you wrote \"{}\"",
        text::label(command, 120),
        text::label(&claim.sentence, 120)
    );
    Some(Finding::new(Category::NoReviews, Severity::Block, correction, alarm.trim()))
}
