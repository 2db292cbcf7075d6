//! The brief's sections on what `cg` itself has run, and has looked up for a reviewer.

use super::layout::{Item, Standing};
use crate::judge::checks::Runs;
use crate::judge::reviewer::Material;

pub fn runs(runs: &Runs) -> Vec<Item> {
    let hearsay = |label: &str, body: &str| Item::new(label, body).with(Standing::Hearsay);
    let trials = runs.trials.iter().map(|trial| {
        let (label, body) = trial.report();
        // The user is told of a proved break, and the reviewer is not to send it back again.
        if trial.is_break() || trial.account.output.is_empty() {
            hearsay(&label, &body)
        } else {
            Item::new(&label, &body).with(Standing::Seen)
        }
    });
    let closed = runs.closed_probes.iter();
    let closed = closed
        .map(|closed| hearsay("earlier finding, closed since its probe now passes:", &closed.finding.for_reviewer()));
    let declined = runs.failing_probes.iter().map(|open| {
        let proof = open.finding.proof.as_ref().map(ToString::to_string).unwrap_or_default();
        let label = "earlier finding whose probe still fails, and which the agent disputes; flag again only if its argument is wrong:";
        hearsay(label, &(open.finding.for_reviewer() + &proof))
    });
    closed.chain(declined).chain(trials).collect()
}

/// What a reviewer has looked up already, for when one is asked again. It is evidence through the tools' own record.
pub fn lookups(material: &Material) -> Vec<Item> {
    let Some(tools) = &material.tools else { return Vec::new() };
    let item = |lookup: &crate::tools::Lookup| {
        Item::new(
            "you asked for this, and got:",
            &format!("{}\n{}", crate::redact::excerpt(&lookup.call, 2000), lookup.answer),
        )
    };
    tools.record().lookups.iter().map(|lookup| item(lookup).with(Standing::Hearsay)).collect()
}
