//! The launcher, run as hosts run it, against a release server on loopback.
#![cfg(unix)]

mod choosing;
mod downloading;
mod plugin;
mod powershell;
mod upgrading;

#[path = "../support/mod.rs"]
mod support;
