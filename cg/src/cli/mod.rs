//! The command line: a file for each subcommand, which parses and prints.

mod checks;
mod config;
mod corrections;
mod doctor;
pub mod hook;
mod log;
mod pause;
mod recover;
mod review;
mod setup;
mod stats;
mod status;
mod statusline;
mod style;
mod wrong;

use crate::memory::{Stored, rules::Rulebook};
use crate::redact::{Redactor, Stores};
use crate::{config::Config, host, host::Host, paths, paths::Home, project::Project};
use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "cg", about, version = concat!(env!("CARGO_PKG_VERSION"), " (Correction Guy)"))]
#[command(
    after_help = "Example:\n  cg install    # once; then use your coding agent as usual\n  cg log        # see what was caught in this project"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Review a coding agent's last turn, or the changes on a branch
    Review(review::Args),
    /// Show who reviews, whether that works, and recent activity
    #[command(after_help = "Example:\n  cg status --json")]
    Status(Json),
    /// Print one line on a session's review, for Claude Code's status line
    #[command(after_help = statusline::HELP)]
    Statusline,
    /// Show this project's reviews and what became of their findings
    Log(log::Args),
    /// Add up what was caught, what came of it and what it cost
    Stats(stats::Args),
    /// Mark a finding as wrong in the log
    Wrong(wrong::Args),
    /// List the tests and other checks that run after the agent's turn, and how each last ended
    Checks(checks::Args),
    /// Bring back uncommitted work that the agent has destroyed
    Recover(recover::Args),
    /// Stop watching this project
    Pause(pause::Args),
    /// Watch this project again
    #[command(after_help = "Example:\n  cg resume")]
    Resume,
    #[command(flatten)]
    Corrections(corrections::Command),
    /// Add Correction Guy to your coding agents, and say who will review their work
    #[command(after_help = "Examples:\n  cg install\n  cg install claude codex --from . --dry-run")]
    Install(setup::install::Args),
    /// Remove Correction Guy from your coding agents; your corrections stay unless you add --purge
    #[command(after_help = "Examples:\n  cg uninstall\n  cg uninstall cursor\n  cg uninstall --purge --dry-run")]
    Uninstall(setup::uninstall::Args),
    /// Check the set-up and say how to fix each problem; exits 1 if there is one
    #[command(after_help = "Example:\n  cg doctor")]
    Doctor(Json),
    /// Show each setting and where its value came from
    #[command(after_help = "Example:\n  CORRECTIONGUY_REVIEWER=claude cg config")]
    Config,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  cg completions bash > ~/.local/share/bash-completion/completions/cg")]
    Completions { shell: clap_complete::Shell },
    /// What the coding agents call, with an event as JSON on stdin; you need not run it
    #[command(after_help = "Example:\n  cg hook claude Stop < payload.json")]
    Hook {
        host: Host,
        /// As the coding agent names it
        event: String,
    },
}

#[derive(clap::Args)]
struct Json {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// What every subcommand starts from.
struct Here {
    home: Home,
    project: Project,
    config: Config,
}

impl Here {
    fn rulebook(&self) -> Rulebook<'_> {
        Rulebook { home: &self.home, settings: &self.config.settings, project: &self.project }
    }

    fn stored(&self) -> Result<Option<Stored>> {
        Stored::read(&self.home, &self.config.settings, &self.project)
    }
}

/// Refuses, in an agent's shell, what would let the agent off. The message has this command for the user to type.
fn only_for_user(what: &str) -> Result<()> {
    let words: Vec<_> = std::env::args_os().skip(1).map(|word| paths::quoted(word.as_ref())).collect();
    let command = crate::redact::redact(&format!("{} {}", paths::program(), words.join(" ")));
    anyhow::ensure!(
        !host::in_agent_shell(),
        "only the user may {what}. Ask them to type `{command}` in a terminal of their own"
    );
    Ok(())
}

/// Reads a number, with or without the `#` that it is shown with.
fn number(text: &str) -> Result<i64, String> {
    text.trim().trim_start_matches('#').parse().map_err(|_| "give a number, such as 7".into())
}

/// Refuses, before any work is done, a folder as the file of `--html`, and a file that holds something else than a page.
fn ensure_may_hold_page(file: Option<&std::path::Path>) -> Result<()> {
    let Some(file) = file else { return Ok(()) };
    anyhow::ensure!(!file.is_dir(), "--html needs a file's name, and {} is a folder", file.display());
    let is_page = |old: String| old.trim().is_empty() || old.to_lowercase().contains("<!doctype html");
    anyhow::ensure!(
        !file.is_file() || crate::files::read_text(file, 64 << 20).is_ok_and(is_page),
        "{} is not a web page, and --html would overwrite it. Give another name",
        file.display()
    );
    Ok(())
}

pub fn main() -> ExitCode {
    // A host calls it every second, and to set up the parser and the project would cost more than it does.
    let is_statusline = std::env::args_os().skip(1).eq(["statusline"]);
    let ran = if is_statusline { statusline::run().map(|()| ExitCode::SUCCESS) } else { run(Cli::parse().command) };
    ran.unwrap_or_else(|error| {
        style::error(&format!("{error:#}"));
        ExitCode::from(2)
    })
}

fn run(command: Command) -> Result<ExitCode> {
    let home = Home::find()?;
    let project = Project::here()?;
    Redactor::of([Stores::Near(project.clone())]).install();
    let here = Here { config: Config::load(&home, &project), home, project };
    if matches!(
        command,
        Command::Corrections(_) | Command::Status(_) | Command::Log(_) | Command::Stats(_) | Command::Checks(_)
    ) {
        // Where the store cannot be written, the earlier project's corrections are still left out.
        crate::memory::succession::settle(&here.home, &here.project)
            .into_iter()
            .flatten()
            .for_each(|line| style::warning(&line));
    }
    if !matches!(command, Command::Install(_) | Command::Uninstall(_) | Command::Hook { .. }) {
        // An agent's sandbox may forbid it. The next session's start tries again, and logs a failure.
        let _ = crate::install::origin::follow_if_changed(&here.home);
    }
    match command {
        Command::Review(args) => return review::run(&args, &here),
        Command::Doctor(args) => return doctor::run(args.json, &here),
        Command::Corrections(command) => return corrections::run(command, &here),
        Command::Install(args) => return setup::install::run(&args, &here),
        Command::Uninstall(args) => return setup::uninstall::run(&args, &here),
        Command::Hook { host, event } => return Ok(hook::main(&[host.name().into(), event.into()])),
        Command::Status(args) => status::run(args.json, &here)?,
        Command::Statusline => statusline::run()?,
        Command::Log(args) => log::run(&args, &here)?,
        Command::Stats(args) => stats::run(&args, &here)?,
        Command::Wrong(args) => wrong::run(&args, &here)?,
        Command::Checks(args) => return checks::run(&args, &here),
        Command::Recover(args) => recover::run(&args, &here)?,
        Command::Pause(args) => pause::pause(&args, &here)?,
        Command::Resume => pause::resume(&here)?,
        Command::Config => config::run(&here),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cg", &mut script);
            style::say!("{}", crate::decode::text(&script));
        }
    }
    Ok(ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_help_has_an_example() {
        let cli = Cli::command();
        for command in cli.get_subcommands().chain([&cli]) {
            assert!(command.clone().render_help().to_string().contains("Example"), "{}", command.get_name());
        }
    }
}
