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
use crate::correction::Origin;
use crate::notices;
use crate::{host, store::Store};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Remember(remember::Args),
    Edit(edit::Args),
    Share(share::Args),
    List(list::Args),
    Explain(explain::Args),
    Forget(forget::Args),
    Restore(restore::Args),
    Import(import::Args),
    Export(export::Args),
    Report(report::Args),
}

pub(super) fn run(command: Command, here: &Here) -> Result<ExitCode> {
    match command {
        Command::Remember(args) => remember::run(&args, here),
        Command::Edit(args) => edit::run(&args, here),
        Command::Share(args) => share::run(&args, here),
        Command::List(args) => list::run(&args, here),
        Command::Explain(args) => explain::run(&args, here),
        Command::Forget(args) => forget::run(&args, here),
        Command::Restore(args) => restore::run(&args, here),
        Command::Import(args) => import::run(&args, here),
        Command::Export(_) => export::run(here),
        Command::Report(args) => report::run(&args, here),
    }
}

/// Opens the store for writing, and says so if that set a damaged one aside.
fn open(here: &Here) -> Result<Store> {
    let store = Store::open(&here.home);
    report_damage(here);
    store
}

/// What an agent's shell prints may never reach the user, so there the notice waits for the session too.
fn report_damage(here: &Here) {
    for line in notices::take_everywhere(&here.home) {
        style::warning(&line);
        if host::in_agent_shell() {
            notices::post(&here.home, &here.project, &line);
        }
    }
}

/// The team's copy does not follow the user's.
fn mention_shared_copy(here: &Here, correction: &crate::correction::Correction) {
    for copy in crate::memory::team::all(&here.config.settings).iter().filter(|copy| copy.words() == correction.words())
    {
        style::say!(
            "The team's copy of #{} at {} is unchanged, and still holds.",
            correction.id,
            crate::text::printable(&copy.project)
        );
    }
}

fn missing(id: i64) -> String {
    format!("there is no correction #{id}; `{} list` shows them", crate::paths::program())
}

fn origin(outside_an_agent: Origin) -> Origin {
    if host::in_agent_shell() { Origin::AgentShell } else { outside_an_agent }
}

/// An agent must not change the user's corrections unseen.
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
