//! The hooks and `cg review`, through the real binary.
#![cfg(unix)]

mod agent;
mod brief;
mod commands;
mod faults;
mod hosts;
mod modes;
mod monitor;
mod review;
mod stop;
#[path = "../support/mod.rs"]
mod support;
mod whole;
