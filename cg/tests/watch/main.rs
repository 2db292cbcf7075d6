//! The hooks and `cg review`, through the real binary.
#![cfg(unix)]

mod agent;
mod authors;
mod background;
mod brief;
mod capture;
mod commands;
mod cursor;
mod damage;
mod exports;
mod faults;
mod hosts;
mod interleaved;
mod loops;
mod lost;
mod missing;
mod modes;
mod monitor;
mod pauses;
mod private;
mod requests;
mod review;
mod rules;
mod runs;
mod secrets;
mod skipped;
mod snapshots;
mod standing;
mod stop;
mod subagents;
#[path = "../support/mod.rs"]
mod support;
mod tools;
mod whole;
mod windows;
mod worth;
