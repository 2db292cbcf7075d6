//! What a message says. Nothing here does IO.

pub mod asking;
pub mod claims;
pub mod git_actions;
pub mod mood;
pub mod sentences;
pub mod tokens;
pub mod wording;
