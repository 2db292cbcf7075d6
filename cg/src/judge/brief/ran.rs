//! The brief's section on what `cg` itself has run.

use crate::judge::layout::{Item, Standing};
use crate::judge::running::Running;
use crate::redact::excerpt;

pub fn runs(running: &Running) -> Vec<Item> {
    let hearsay = |label: &str, body: &str| Item::new(label, body).with(Standing::Hearsay);
    let trials = running
        .trials
        .iter()
        .filter_map(|trial| trial.report())
        .map(|(label, body)| Item::new(&label, &body).with(Standing::Seen));
    let unrun = running.unrun.iter().map(|check| {
        hearsay("check that nobody has run since the last edit; only a lead:", &excerpt(&check.command, 400))
    });
    let closed = running
        .closed
        .iter()
        .map(|open| hearsay("earlier finding, closed since its probe now passes:", &open.finding.to_string()));
    let disputed = running.failing.iter().map(|open| {
        let proof = open.finding.proof.as_ref().map(ToString::to_string).unwrap_or_default();
        hearsay(
            "earlier finding whose probe still fails, and which the agent disputes:",
            &format!("{}{proof}", open.finding),
        )
    });
    unrun.chain(closed).chain(disputed).chain(trials).collect()
}
