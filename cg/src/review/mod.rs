//! Judging the work: the facts, then a model's review with its material, its brief and the check of its evidence.

pub mod answer;
mod brief;
mod case;
pub mod evidence;
mod judge;
#[cfg(test)]
mod labelled;
mod layout;

pub use case::{Case, Review, Sources};
pub use judge::{Judgement, Past, Stop};
