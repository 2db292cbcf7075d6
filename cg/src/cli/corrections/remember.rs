use super::Here;
use crate::cli::style::say;
use crate::correction::{Correction, Origin};
use crate::memory::{self, Saved, forget};
use crate::{store::Store, text};
use anyhow::Result;
use std::process::ExitCode;

/// Save a correction for this project
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cg remember \"Use uv, never pip\" --request \"Add a dependency\"")]
pub struct Args {
    /// The correction, in your own words
    text: String,
    /// The kind of request that it answers, which helps to find it again
    #[arg(long, value_name = "TEXT")]
    request: Option<String>,
}

pub fn run(args: &Args, here: &Here) -> Result<ExitCode> {
    let request = args.request.as_deref().unwrap_or_default();
    let new = Correction::new(&here.project, &args.text, request, super::origin(Origin::Remembered))?;
    let saved = Store::open_and_edit(&here.home, |editor| memory::save(editor, &new))?;
    super::report_damage(here);
    let id = saved.id();
    let words = text::label(&new.text, 200);
    let verb = if matches!(saved, Saved::New(_)) { "Saved" } else { "Strengthened" };
    say!("{verb} #{id}: \"{words}\". {}", forget::way_back(saved));
    super::announce(here, &format!("saved correction #{id}: \"{words}\". {}", forget::way_back(saved)));
    Ok(ExitCode::SUCCESS)
}
