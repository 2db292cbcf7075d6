//! What a command line does, and what its output says. Nothing here does IO.

pub mod commands;
pub mod parse;
pub mod paths;
pub mod runners;
