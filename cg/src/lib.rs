//! Correction Guy watches a coding agent through its hooks. The product is the `cg` command; this library has
//! no interface but [`main`]. `docs/architecture.md` is the map.

mod claims;
mod cli;
mod clock;
mod config;
mod correction;
mod decode;
mod diagnosis;
mod env;
mod files;
mod finding;
#[cfg(any(fuzzing, test))]
pub mod fuzz;
mod git;
mod glob;
mod host;
mod install;
mod json;
mod judge;
mod ledger;
mod lines;
mod lock_timeout;
mod logging;
mod memory;
mod model;
mod notices;
mod page;
mod paths;
mod pause;
mod process;
mod project;
mod quotation;
mod redact;
mod rule;
mod runs;
mod sandbox;
mod session;
mod shell;
mod step;
mod store;
mod text;
mod tools;
mod tree;
mod watch;
mod words;
mod workspace;

use std::process::ExitCode;

/// Runs `cg` with this process's arguments.
#[must_use]
pub fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    match args.first().and_then(|first| first.to_str()) {
        Some(process::guard::ROLE) => process::guard::main(&args[1..]),
        #[cfg(target_os = "linux")]
        Some(sandbox::mounter::ROLE) => sandbox::mounter::main(&args[1..]),
        Some(model::mcp::ROLE) => model::mcp::main(&args[1..]),
        Some(install::build::ROLE) => install::build::main(),
        Some(watch::worker::ROLE) => watch::worker::main(),
        // Before the argument parser, whose exit code 2 would tell a host to block.
        Some("hook") if !args.get(1).is_some_and(|arg| arg == "--help" || arg == "-h") => cli::hook::main(&args[1..]),
        _ => cli::main(),
    }
}
