//! The repository's own tasks: `cargo xtask --help`.

mod action;
#[cfg(unix)]
mod bench;
mod ci;
#[path = "../../cg/src/config"]
mod config {
    pub mod table;
}
#[cfg(unix)]
mod cross;
mod dist;
mod env;
mod eval;
mod foreign;
mod generate;
#[path = "../../cg/src/host/table/mod.rs"]
#[expect(dead_code, reason = "cg uses the rest")]
mod hosts;
mod llama;
mod ollama;
mod packages;
mod picture;
mod pins;
mod release;
mod scratch;
mod tools;
mod validate;
mod wine;
mod workspace;

use anyhow::Result;
use clap::Parser;

/// Builds, checks and releases Correction Guy.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every check and every test
    Ci,
    /// Install the pinned hosts and linters into .tools, or the folder named by CG_TOOLS
    Tools,
    /// Check the manifests and skills
    Validate,
    /// Count what is caught and what is wrongly blocked on labelled cases
    Eval(eval::Args),
    /// Time the hooks of the build that is published
    #[cfg(unix)]
    Bench(bench::Args),
    /// Type-check the macOS and Windows code, with a toolchain from conda-forge
    #[cfg(unix)]
    Cross,
    /// Rehearse a release: build the archive, fetch it in Claude Code, install cg in each way
    Dist,
    /// The part of `dist` that builds and tries the npm package and the Homebrew formula, on a given binary
    Packages(packages::Args),
    /// Build cg.exe, and run the Windows scenario under Wine
    Wine,
    /// Build the static musl release, and print its path
    Musl,
    /// Review a session with a real llama-server (downloads over 1 GB)
    Llama,
    /// Review a long session with a real Ollama, which cuts it (downloads over 1 GB)
    Ollama,
    /// Draw the README's picture from the real output of `cg review`
    Picture,
    /// Make and tag the release commit
    Release { version: semver::Version },
    /// Verify a release's archives and commit their hashes
    Pin {
        version: semver::Version,
        /// The folder with the archives and their sha256.sum
        archives: std::path::PathBuf,
    },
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
        Task::Ci => ci::run(root),
        Task::Tools => tools::Tools::at(root).install(),
        Task::Validate => validate::run(root),
        #[cfg(unix)]
        Task::Bench(args) => bench::run(root, args),
        #[cfg(unix)]
        Task::Cross => cross::run(root),
        Task::Eval(args) => eval::run(root, &args),
        Task::Dist => dist::run(root),
        Task::Packages(args) => packages::run(root, &args),
        Task::Wine => wine::run(root),
        Task::Musl => foreign::build_musl(root).map(|cg| println!("{}", cg.display())),
        Task::Picture => picture::run(root),
        Task::Llama => llama::run(root),
        Task::Ollama => ollama::run(root),
        Task::Release { version } => release::release(root, &version),
        Task::Pin { version, archives } => release::pin(root, &version, &archives),
        Task::Gen { check: true } => generate::check(root),
        Task::Gen { check: false } => generate::write(root),
    }
}
