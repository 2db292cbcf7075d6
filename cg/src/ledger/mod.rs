//! What was edited, what ran and how it ended, and the checks of claims against that. Nothing here does IO.

pub mod activity;
mod admissions;
mod call;
mod calls;
pub mod checks;
mod edits;
mod git_actions;

mod loaded;
mod marks;
mod outcome;
mod record;
mod requests;
mod runs;
#[cfg(test)]
mod testing;
mod todos;
mod weigh;

pub use call::{Call, CallKind, RerunnableCheck, Runner, Unseen, is_scratch};
pub use loaded::INSTRUCTION_BYTES;
pub use outcome::{Outcome, Run};
pub use record::{Ledger, What};
pub use requests::{Request, RequestKind};
