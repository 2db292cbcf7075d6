use super::Here;
use crate::cli::style::say;
use crate::{memory, text};
use anyhow::{Context, Result};
use std::process::ExitCode;

/// Bring back a correction that a later one reversed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cg restore 7")]
pub struct Args {
    /// Its number, as `cg list` shows it
    #[arg(value_parser = super::number)]
    id: i64,
}

pub fn run(&Args { id }: &Args, here: &Here) -> Result<ExitCode> {
    let old = super::open(here)?.edit(|editor| memory::restore(editor, id))?;
    let old = old.with_context(|| super::missing(id))?;
    let words = text::label(&old.text, 200);
    match old.retired_by {
        Some(by) => {
            say!("Restored #{id}: \"{words}\". #{by}, which reversed it, is still saved.");
            super::announce(here, &format!("restored correction #{id}: \"{words}\"."));
        }
        None => say!("#{id} is not retired."),
    }
    Ok(ExitCode::SUCCESS)
}
