//! What was edited, what ran and how it ended, and the checks of claims against that. Nothing here does IO.

mod admissions;
mod call;
pub mod checks;
mod edits;
mod leads;
mod ledger;
mod marks;
mod outcome;
mod runs;
#[cfg(test)]
mod testing;
mod weigh;

pub use call::{Call, CallKind};
pub use ledger::{Ledger, Request, What};
pub use outcome::Outcome;

use crate::prose::{claims, wording};
use crate::step::Status;

/// Whether this stop has anything for a model to review. In doubt it has.
pub fn is_worth_review(ledger: &Ledger, background_work: bool) -> bool {
    let message = ledger.closing();
    let running =
        background_work || ledger.calls_this_turn().any(|call| matches!(call.status, Some(Status::Running(_))));
    let claims_pass = !claims::claims(message).is_empty();
    let sounds_unfinished = || wording::sounds_waiting(message) || !wording::sounds_done(message);
    let only_waits = running && !claims_pass && sounds_unfinished();
    let changed = ledger.calls_this_turn().any(|call| !call.edits.is_empty() || call.writes_widely);
    !only_waits && (changed || !wording::asks_no_work(&ledger.asked_this_turn()))
}
