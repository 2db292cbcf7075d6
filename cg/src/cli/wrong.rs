//! `cg wrong`: the user's last word on a finding.

use super::Here;
use super::style::say;
use crate::{paths, redact, store::Store, text};
use anyhow::{Context, Result};

#[derive(clap::Args)]
#[command(
    after_help = "It changes only what `cg log` and `cg stats` show. To change later reviews, use `cg remember`.\n\nExample:\n  cg wrong 12 \"that test is known to be flaky\""
)]
pub struct Args {
    /// Its number, as `cg log` shows it
    #[arg(value_parser = super::number)]
    number: i64,
    /// Your reason
    why: Vec<String>,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    super::only_for_user("mark a finding as wrong")?;
    let why = text::label(&redact::excerpt(&args.why.join(" "), 4000), 1000);
    let store = Store::open(&here.home)?;
    store.take_spool(&here.home)?;
    let marked = store.mark_wrong(args.number, Some(why.as_str()).filter(|why| !why.is_empty()))?;
    let marked = marked
        .with_context(|| format!("there is no finding #{}; `{} log` shows them", args.number, paths::program()))?;
    say!("Marked #{} as wrong: {}", marked.id, text::label(&marked.correction, 200));
    Ok(())
}
