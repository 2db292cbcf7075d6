//! The repository's own tasks: `cargo xtask --help`.

mod generate;
#[path = "../../cg/src/host/table.rs"]
#[expect(dead_code, reason = "cg uses the rest")]
mod hosts;
mod pins;
#[path = "../../cg/src/config/table.rs"]
mod settings;
mod workspace;

use anyhow::Result;
use clap::Parser;

/// Builds, checks and releases Correction Guy.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write the manifests, hook files, skills and settings reference
    Gen {
        /// Write nothing, and fail if a file is stale
        #[arg(long)]
        check: bool,
    },
}

fn main() -> Result<()> {
    let root = &workspace::root();
    match Task::parse() {
        Task::Gen { check: true } => generate::check(root),
        Task::Gen { check: false } => generate::write(root),
    }
}
