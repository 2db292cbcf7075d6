//! The subcommands that manage corrections.

mod edit;
mod explain;
mod export;
mod forget;
mod import;
mod list;
mod remember;
mod report;
mod restore;
mod rules;
mod share;

use super::{Here, number, style};
use crate::correction::{Correction, Origin};
use crate::memory::team;
use crate::{host, notices, store::Store};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Remember(remember::Args),
    Edit(edit::Args),
    /// Write a correction into the project's .correctionguy.toml, for the whole team
    #[command(after_help = "Example:\n  cg share 7 && git add .correctionguy.toml")]
    Share(Chosen),
    List(list::Args),
    Explain(explain::Args),
    Forget(forget::Args),
    /// Bring back a correction that a later one replaced
    #[command(after_help = "Example:\n  cg restore 7")]
    Restore(Chosen),
    Import(import::Args),
    /// Print this project's and the global corrections as JSON Lines, for `cg import`
    #[command(after_help = "Example:\n  cg export > corrections.jsonl")]
    Export {
        /// Those of every project; each line names its project
        #[arg(long)]
        all: bool,
    },
    Report(report::Args),
}

#[derive(clap::Args)]
pub struct Chosen {
    /// Its number, as `cg list` shows it
    #[arg(value_parser = number)]
    id: i64,
}

pub(super) fn run(command: Command, here: &Here) -> Result<ExitCode> {
    match command {
        Command::Remember(args) => remember::run(&args, here),
        Command::Edit(args) => edit::run(&args, here),
        Command::Share(args) => share::run(args.id, here),
        Command::List(args) => list::run(&args, here),
        Command::Explain(args) => explain::run(&args, here),
        Command::Forget(args) => forget::run(&args, here),
        Command::Restore(args) => restore::run(args.id, here),
        Command::Import(args) => return import::run(&args, here),
        Command::Export { all } => export::run(all, here),
        Command::Report(args) => report::run(&args, here),
    }
    .map(|()| ExitCode::SUCCESS)
}

/// Opens the store for writing, and says so if that set a damaged one aside.
fn open(here: &Here) -> Result<Store> {
    let store = Store::open(&here.home);
    report_damage(here);
    store
}

/// Prints the notices of a damaged store.
/// What an agent's shell prints may never reach the user, so there the notice waits for the session too.
fn report_damage(here: &Here) {
    for line in notices::take_everywhere(&here.home) {
        style::warning(&line);
        if host::in_agent_shell() {
            notices::post(&here.home, &here.project, &line);
        }
    }
}

/// Says so if the team has a copy of this correction, since that does not follow the user's.
fn mention_shared_copy(here: &Here, correction: &Correction) {
    for copy in team::all(&here.config.settings).iter().filter(|copy| copy.words() == correction.words()) {
        let place = crate::text::printable(&copy.project);
        style::say!("The team's copy of #{} at {place} is unchanged, and still holds.", correction.id);
    }
}

fn missing(id: i64) -> String {
    format!("there is no correction #{id}; `{} list` shows them", crate::paths::program())
}

fn origin(outside_an_agent: Origin) -> Origin {
    if host::in_agent_shell() { Origin::AgentShell } else { outside_an_agent }
}

/// Tells the user what a command in an agent's shell did. An agent must not change the user's corrections unseen.
fn announce(here: &Here, what: &str) {
    if host::in_agent_shell() {
        notices::post(&here.home, &here.project, &format!("A command in the agent's shell {what}"));
    }
}

/// On stderr, and only on a terminal.
fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {elapsed}");
    let bar = ProgressBar::new(length as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.enable_steady_tick(std::time::Duration::from_millis(500));
    bar
}
