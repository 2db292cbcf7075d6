//! The command line: a file for each subcommand, which parses and prints.

mod corrections;
mod setup;
mod style;

use crate::{config::Config, paths::Home, project::Project};
use anyhow::Result;
use clap::{Parser, Subcommand};
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "cg", about, version = concat!(env!("CARGO_PKG_VERSION"), " (Correction Guy)"))]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Corrections(corrections::Command),
    #[command(flatten)]
    Setup(setup::Command),
}

/// What every subcommand starts from.
struct Here {
    home: Home,
    project: Project,
    config: Config,
}

pub fn main() -> ExitCode {
    run(Cli::parse().command).unwrap_or_else(|error| {
        style::error(&format!("{error:#}"));
        ExitCode::from(2)
    })
}

fn run(command: Command) -> Result<ExitCode> {
    let (home, project) = (Home::find()?, Project::here()?);
    let here = Here { config: Config::load(&home, &project), home, project };
    match command {
        Command::Corrections(command) => corrections::run(command, &here),
        Command::Setup(command) => setup::run(command, &here),
    }
}
