use super::Here;
use crate::cli::style::{self, BOLD, DIM, say};
use crate::correction::{Correction, Origin};
use crate::store::{Counts, Store};
use crate::{clock, text};
use anyhow::Result;
use std::process::ExitCode;

/// List this project's corrections
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cg list --json")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, here: &Here) -> Result<ExitCode> {
    let (corrections, counts) = match Store::read(&here.home)? {
        Some(store) => (store.corrections(&here.project)?, store.counts(&here.project)?),
        None => (Vec::new(), Counts::default()),
    };
    if args.json {
        style::json(&serde_json::json!({ "corrections": corrections }))?;
    } else {
        corrections.iter().for_each(show);
        say!("Corrections: {counts}.");
    }
    Ok(ExitCode::SUCCESS)
}

pub fn show(correction: &Correction) {
    let origin = match correction.origin {
        Origin::Typed => "typed",
        Origin::Override => "override",
        Origin::Remembered => "remembered",
        Origin::Imported => "imported",
        Origin::History => "from an old chat",
        Origin::AgentShell => "from an agent's shell",
    };
    let mut notes = vec![clock::date(correction.at).to_string(), origin.to_owned()];
    notes.extend((!correction.lasting).then(|| "one-off".to_owned()));
    notes.extend((correction.times > 1).then(|| format!("said {} times", correction.times)));
    notes.extend(correction.retired_by.map(|by| format!("retired by #{by}")));
    say!("{BOLD}#{}{BOLD:#} {}  {DIM}({}){DIM:#}", correction.id, text::label(&correction.text, 500), notes.join(", "));
}
