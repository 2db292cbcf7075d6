//! What a message says. Nothing here does IO.

mod cjk;
pub mod claims;
pub mod mood;
pub mod tokens;
pub mod wording;
