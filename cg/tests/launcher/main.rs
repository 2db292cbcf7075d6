//! The launcher, run as hosts run it, against a release server on loopback.
#![cfg(unix)]

mod choosing;
mod downloading;
mod plugin;

#[path = "../support/mod.rs"]
mod support;
