use super::Here;
use crate::cli::style::say;
use crate::correction::{Correction, GLOBAL, Origin};
use crate::memory::{self, Saved, forget};
use crate::{store::Store, text};
use anyhow::Result;

/// Save a correction, and the rules that enforce it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cg remember \"Use uv, never pip\" --deny \"pip install\"")]
pub struct Args {
    /// The correction, in your own words
    text: String,
    /// The kind of request that it answers, which helps to find it again
    #[arg(long, value_name = "TEXT")]
    request: Option<String>,
    /// Have it hold in every project
    #[arg(long)]
    global: bool,
    #[command(flatten)]
    rules: super::rules::Flags,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    let request = args.request.as_deref().unwrap_or_default();
    let mut new = Correction::new(&here.project, &args.text, request, super::origin(Origin::Remembered))?;
    new.rules = args.rules.rules()?;
    if args.global {
        crate::cli::only_for_user("save a correction for every project")?;
        new.project = GLOBAL.into();
    }
    let (saved, details) = Store::open_and_edit(&here.home, |editor| {
        editor.enter(&here.project)?;
        let saved = memory::save(editor, &new)?;
        let kept = editor.get(saved.id())?.unwrap_or_default();
        let reach = if kept.is_global() { " It holds in every project." } else { "" };
        Ok((saved, [reach, &kept.rules_in_words(), &memory::offer_global(editor, saved)?].concat()))
    })?;
    super::report_damage(here);
    let id = saved.id();
    let words = text::label(&new.text, 200);
    let verb = if matches!(saved, Saved::New(_)) { "Saved" } else { "Strengthened" };
    say!("{verb} #{id}: \"{words}\".{details} {}", forget::way_back(saved));
    super::announce(here, &format!("saved correction #{id}: \"{words}\".{details} {}", forget::way_back(saved)));
    Ok(())
}
