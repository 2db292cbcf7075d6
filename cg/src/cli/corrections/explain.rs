use super::Here;
use crate::cli::style::{self, BOLD, DIM, say};
use crate::config::table::Key;
use crate::memory::recall::{self, Match};
use crate::{store::Store, text};
use anyhow::Result;
use serde_json::json;
use std::process::ExitCode;

/// Show which corrections the agent would see with a prompt
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cg explain \"Add a package for parsing dates\"")]
pub struct Args {
    /// The prompt
    text: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, here: &Here) -> Result<ExitCode> {
    let Here { home, config, project } = here;
    let settings = &config.settings;
    let matches = match Store::read(home)? {
        Some(store) => recall::for_prompt(&store, settings, project, &args.text)?,
        None => Vec::new(),
    };
    if args.json {
        let entry = |Match { correction, score }: &Match| {
            let score = (f64::from(*score) * 1e3).round() / 1e3;
            json!({"id": correction.id, "correction": correction.text, "score": score})
        };
        style::json(&json!({ "shown": matches.iter().map(entry).collect::<Vec<_>>() }))?;
        return Ok(ExitCode::SUCCESS);
    }
    for Match { correction, score } in &matches {
        say!("{DIM}{score:.2}{DIM:#}  {BOLD}#{}{BOLD:#} {}", correction.id, text::label(&correction.text, 500));
    }
    match (settings.recall, matches.len()) {
        (false, _) => say!("Nothing would be shown: recall is off ({}).", config.source(Key::Recall)),
        (true, 0) => say!("Nothing would be shown: no correction of this project scores {}.", recall::bar(settings)),
        (true, n) => say!("{} would be shown. The bar is {}.", text::count(n, "correction"), recall::bar(settings)),
    }
    Ok(ExitCode::SUCCESS)
}
