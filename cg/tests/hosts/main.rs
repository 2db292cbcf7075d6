//! The installed plugin in the real hosts, against a scripted model.
#![cfg(unix)]

mod claude;
mod codex;
mod first_session;
mod gemini;
mod install;
mod loops;
mod opencode;
mod others;
mod rules;
mod scenario;
mod stage;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
mod uninstall;
