//! What was edited, what ran and how it ended, and the checks of claims against that. Nothing here does IO.

pub mod activity;
mod admissions;
mod call;
mod calls;
pub mod checks;
mod deeds;
mod edits;

mod ledger;
mod loaded;
mod marks;
mod outcome;
mod requests;
mod runs;
#[cfg(test)]
mod testing;
mod todos;
mod weigh;

pub use call::{Call, CallKind, Replay, Runner, Unseen, is_scratch};
pub use ledger::{Ledger, What};
pub use loaded::INSTRUCTION_BYTES;
pub use outcome::{Outcome, Run};
pub use requests::{Request, RequestKind};
