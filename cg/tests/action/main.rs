//! The steps of action.yml, run as GitHub's runner would, with a release server on loopback.
#![cfg(target_os = "linux")]

mod bases;
mod results;
mod runner;
mod setup;
#[path = "../support/mod.rs"]
mod support;
mod workflow_commands;
