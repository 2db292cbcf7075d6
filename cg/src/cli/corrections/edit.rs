use super::{Here, list, rules};
use crate::cli::{only_for_user, style::say};
use crate::correction::{self, Correction, GLOBAL, Origin};
use crate::rule::Rule;
use crate::text;
use anyhow::{Context, Result, ensure};

/// Change a correction's words, its rules or where it holds
#[derive(clap::Args)]
#[command(
    after_help = "Rule flags replace all its rules.\n\nExamples:\n  cg edit 7 --global\n  cg edit 7 \"Use uv, never pip\" --deny \"pip install\""
)]
pub struct Args {
    /// Its number, as `cg list` shows it
    #[arg(value_parser = super::number)]
    id: i64,
    /// New words
    text: Option<String>,
    /// Have it hold in every project
    #[arg(long, conflicts_with = "project")]
    global: bool,
    /// Have it hold in this project alone
    #[arg(long)]
    project: bool,
    /// Show and enforce it in every session
    #[arg(long, conflicts_with = "once")]
    lasting: bool,
    /// Make it a one-off: it is shown only when a prompt fits it, and its rules are not enforced
    #[arg(long, conflicts_with = "rules")]
    once: bool,
    #[command(flatten)]
    rules: rules::Flags,
    /// Take its rules away
    #[arg(long, conflicts_with = "rules")]
    no_rules: bool,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    let rules = args.rules.rules()?;
    let has_change = args.text.is_some()
        || !rules.is_empty()
        || [args.global, args.project, args.lasting, args.once, args.no_rules].contains(&true);
    ensure!(has_change, "say what to change: new words, --global, --project, --lasting, --once, or a rule");
    let (old, new) = super::open(here)?.edit(|editor| {
        let old = editor.get(args.id)?.with_context(|| super::missing(args.id))?;
        let new = edited(&old, args, &rules, here)?;
        if !only_adds_rules(&old, &new) {
            only_for_user("reword a correction, change where it holds, or weaken its rules")?;
        }
        editor.enter(&here.project)?;
        editor.put(&new)?;
        Ok((old, new))
    })?;
    list::show(&new);
    for rule in old.rules.iter().filter(|rule| !new.rules.iter().any(|kept| kept.is_like(rule))) {
        say!("It no longer {rule}.");
    }
    super::mention_shared_copy(here, &old);
    super::announce(
        here,
        &format!("edited correction #{}: \"{}\".{}", new.id, text::label(&new.text, 200), new.rules_in_words()),
    );
    Ok(())
}

fn edited(old: &Correction, args: &Args, rules: &[Rule], here: &Here) -> Result<Correction> {
    let mut new = old.clone();
    if let Some(words) = &args.text {
        new.text = Correction::new(&here.project, words, "", old.origin)?.text;
        new.gloss = None;
        if old.origin == Origin::AgentShell {
            new.origin = Origin::Remembered;
        }
    }
    if args.global {
        new.project = GLOBAL.into();
    } else if args.project {
        new.project.clone_from(&here.project.key);
        new.folders.extend(Some(correction::mark(&here.project.folder)).filter(|mark| !old.folders.contains(mark)));
    }
    if args.no_rules || !rules.is_empty() {
        new = Correction { rules: rules.to_vec(), overruled: Vec::new(), broken_rules: None, ..new };
    }
    if args.once {
        new.lasting = false;
    } else if args.lasting || args.global || !rules.is_empty() {
        new = Correction { lasting: true, bound_to: None, ..new };
    }
    Ok(new)
}

fn only_adds_rules(old: &Correction, new: &Correction) -> bool {
    let is_kept = |rule: &Rule| new.rules.iter().any(|kept| kept.is_like(rule) && kept.action >= rule.action);
    let stays_as_firm = (new.lasting || !old.lasting) && new.bound_to == old.bound_to;
    old.text == new.text && old.project == new.project && stays_as_firm && old.rules.iter().all(is_kept)
}
