//! Judging the work: the facts, then a model's review with its material, its brief and the check of its evidence.

pub mod answer;
mod brief;
mod case;
pub mod evidence;
mod inquiry;
mod judge;
#[cfg(test)]
mod labelled;
mod layout;
mod rules;
mod running;
mod skip;

pub use case::{Case, Review, Sources};
pub use judge::{Judgement, Past, Stop};
pub use running::{Orders, Running};
pub use skip::Skip;

/// For the user, when a brief had no room for all of the instruction files.
pub const INSTRUCTIONS_CUT: &str = "The instruction files were cut to fit the brief, so the reviewer did not see every rule. Shorten them, or raise `max_brief_kb`.";
