use super::Here;
use crate::cli::style::{DIM, say};
use crate::correction::{Correction, GLOBAL, Origin};
use crate::memory::capture::remembered::{Proposing, how_to_add_rule};
use crate::memory::{self, Saved, forget};
use crate::{config::Reviewers, host::Host, store::Store, text, watch::health};
use anyhow::Result;
use std::io::IsTerminal;

/// Save a correction, and the rules that enforce it
#[derive(clap::Args)]
#[command(
    after_help = "With no rule flag, a model proposes the rules.\n\nExamples:\n  cg remember \"Use uv, never pip\"\n  cg remember \"Use uv, never pip\" --deny \"pip install\""
)]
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
    /// Save the words alone, and ask no model
    #[arg(long, conflicts_with = "rules")]
    no_rules: bool,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    let request = args.request.as_deref().unwrap_or_default();
    let mut new = Correction::new(&here.project, &args.text, request, super::origin(Origin::Remembered))?;
    new.rules = args.rules.rules()?;
    if args.global {
        crate::cli::only_for_user("save a correction for every project")?;
        new.project = GLOBAL.into();
    }
    let (saved, details, kept) = Store::open_and_edit(&here.home, |editor| {
        editor.enter(&here.project)?;
        let saved = memory::save(editor, &new)?;
        let kept = editor.get(saved.id())?.unwrap_or_default();
        let reach = if kept.is_global() { " It holds in every project." } else { "" };
        Ok((saved, [reach, &kept.rules_in_words(), &memory::offer_global(editor, saved)?].concat(), kept))
    })?;
    super::report_damage(here);
    let id = saved.id();
    let words = text::label(&new.text, 200);
    let verb = if matches!(saved, Saved::New(_)) { "Saved" } else { "Strengthened" };
    say!("{verb} #{id}: \"{words}\".{details} {}", forget::way_back(saved));
    super::announce(here, &format!("saved correction #{id}: \"{words}\".{details} {}", forget::way_back(saved)));
    if kept.rules.is_empty() && !args.no_rules {
        propose_rules(&kept, here);
    }
    Ok(())
}

fn propose_rules(saved: &Correction, here: &Here) {
    let settings = &here.config.settings;
    // As in capture, the words go to the vendor that the user works with.
    let host =
        Host::all().filter_map(|host| Some((health::last_run(&here.home, host)?, host))).max_by_key(|(at, _)| *at);
    let proposing = Proposing { home: &here.home, settings, project: &here.project, host: host.map(|(_, host)| host) };
    // With none, and no `reviewer`, a script must not send them to whichever CLI is installed.
    let is_chosen = host.is_some() || settings.reviewers != Reviewers::Auto || std::io::stdout().is_terminal();
    let Some(model) = proposing.model().filter(|_| is_chosen) else {
        return say!("It has no rule. {}", how_to_add_rule(saved.id));
    };
    say!("{DIM}Asking {} to propose rules.{DIM:#}", model.recipient(settings));
    let outcome = proposing.run(saved);
    say!("{outcome}");
    super::announce(here, &format!("asked for rules. {outcome}"));
}
