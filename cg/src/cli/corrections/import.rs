use super::Here;
use crate::cli::style::{self, say};
use crate::correction::Origin;
use crate::memory::{ask, import, situations};
use crate::{files, paths, text};
use anyhow::{Context, Result};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Add corrections from a file, or from Off the Wall
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cg import corrections.jsonl\n  cg import --from off-the-wall --describe")]
#[group(id = "what", required = true, multiple = true)]
pub struct Args {
    /// JSON Lines of {"request", "correction", "situations"}; `-` is standard input
    file: Option<PathBuf>,
    /// Read another tool's store
    #[arg(long, value_name = "TOOL")]
    from: Option<Tool>,
    /// Have a model describe when each of this project's corrections applies, so that more are found when they fit
    #[arg(long)]
    describe: bool,
}

#[derive(Clone, clap::ValueEnum)]
enum Tool {
    OffTheWall,
}

pub fn run(args: &Args, here: &Here) -> Result<ExitCode> {
    let file = match (&args.file, &args.from) {
        (Some(file), _) => Some(file.clone()),
        (None, Some(Tool::OffTheWall)) => Some(import::off_the_wall_file()?),
        (None, None) => None,
    };
    let all_good = file.map_or(Ok(true), |file| read(&file, here))?;
    let all_described = !args.describe || describe(here)?;
    Ok(if all_good && all_described { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns whether the model answered for all.
fn describe(here: &Here) -> Result<bool> {
    let mut bare = super::open(here)?.corrections(&here.project)?;
    bare.retain(|saved| saved.is_used() && saved.situations.is_empty());
    if bare.is_empty() {
        say!("Every correction of this project is described already.");
        return Ok(true);
    }
    let recipients = ask::recipients(&here.home, &here.config.settings, None)?;
    let calls = text::count(bare.len().div_ceil(ask::BATCH), "call");
    say!("Sending {} in {calls} to {recipients}.", text::count(bare.len(), "correction"));
    let bar = super::progress_bar(bare.len());
    let (filled, missed) = situations::fill(&here.home, &here.config.settings, &bare, |done| bar.inc(done as u64))?;
    bar.finish_and_clear();
    missed.causes.iter().for_each(|cause| style::warning(cause));
    say!("Described {filled} of {}.", bare.len());
    Ok(missed.items == 0)
}

/// Returns whether every line was good.
fn read(file: &Path, here: &Here) -> Result<bool> {
    let piped = file == Path::new("-") || file == Path::new("/dev/stdin");
    let source: Box<dyn Read> = if piped { Box::new(std::io::stdin()) } else { Box::new(files::open_regular(file)?) };
    let tally = import::run(&super::open(here)?, &here.project, source, super::origin(Origin::Imported)).with_context(
        || format!("the import of {} stopped; running it again adds only what is missing", file.display()),
    )?;
    for (line, cause) in &tally.problems {
        style::warning(&format!("{}: line {line}: {cause}", file.display()));
    }
    let added = text::count(tally.added, "correction");
    say!("Imported {added}.");
    let details = [
        (tally.elsewhere, "of them came from other folders, and will be shown when you work there"),
        (tally.unused, "of them had no folder or no person as origin: kept, but never used"),
        (tally.completed, "already saved, and now with more details"),
        (tally.known, "already saved"),
        (tally.bad, "could not be read"),
    ];
    for (count, what) in details.iter().filter(|(count, _)| *count > 0) {
        say!("  {count} {what}");
    }
    if tally.added + tally.completed > 0 {
        let changed = tally.completed;
        super::announce(here, &format!("imported {added} and changed {changed}. See them: {} list", paths::program()));
    }
    Ok(tally.bad == 0)
}
