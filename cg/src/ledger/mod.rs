//! The record of a session: what was asked, what was edited, what ran and how it ended. Nothing here does IO.

pub mod activity;
mod call;
mod calls;
mod edits;
mod git_actions;
mod loaded;
pub mod marks;
mod outcome;
mod record;
mod requests;
mod rounds;
mod runs;
#[cfg(test)]
pub mod testing;
mod todos;

pub use call::{Call, CallKind, RerunnableCheck, Runner, Sighting, Unseen, is_scratch};
pub use edits::Edit;
pub use git_actions::{GitVerb, is_commit_id};
pub use loaded::INSTRUCTION_BYTES;
pub use outcome::{Outcome, Run};
pub use record::{Entry, Ledger, What};
pub use requests::{Request, RequestKind};
pub use rounds::Round;
pub use runs::Placed;
