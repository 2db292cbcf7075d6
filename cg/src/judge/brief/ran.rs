//! The brief's section on what `cg` itself has run.

use crate::judge::checks::Runs;
use crate::judge::layout::{Item, Standing};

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
        .map(|closed| hearsay("earlier finding, closed since its probe now passes:", &closed.finding.to_string()));
    let declined = runs.failing_probes.iter().map(|open| {
        let proof = open.finding.proof.as_ref().map(ToString::to_string).unwrap_or_default();
        let label = "earlier finding whose probe still fails, and which the agent disputes; flag again only if its argument is wrong:";
        hearsay(label, &format!("{}{proof}", open.finding))
    });
    closed.chain(declined).chain(trials).collect()
}
