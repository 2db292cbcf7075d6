//! The files that the agent works on: how they stood at the start, what has changed, and its instructions.

pub mod changes;
pub mod instructions;
pub mod start;
mod version;
