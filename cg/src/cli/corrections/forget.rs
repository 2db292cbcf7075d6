use super::Here;
use crate::cli::style::say;
use crate::memory::forget::{self, Target};
use crate::{paths, store::Store, text};
use anyhow::{Context, Result};

/// Delete corrections for good; without --yes, only show what would go
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cg forget 7 9\n  cg forget --project --yes")]
#[command(group = clap::ArgGroup::new("what").required(true).args(["ids", "project", "all"]))]
pub struct Args {
    /// Their numbers, as `cg list` shows them
    #[arg(value_name = "ID", value_parser = super::number)]
    ids: Vec<i64>,
    /// This project's corrections, review history and sessions' working files
    #[arg(long)]
    project: bool,
    /// Those of every project; settings stay
    #[arg(long)]
    all: bool,
    /// Really delete
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    // A damaged store must not keep the user from deleting everything.
    let store = if args.yes { Some(super::open(here)?) } else { Store::read(&here.home)? };
    let (target, what) = choose(args, here, store.as_ref())?;
    if args.yes && store.as_ref().map_or(Ok(false), |store| takes_rules(store, &target))? {
        crate::cli::only_for_user("forget a correction that has rules")?;
    }
    drop(store);
    if let Target::Some(doomed) = &target {
        doomed.iter().for_each(super::list::show);
        doomed.iter().for_each(|old| super::mention_shared_copy(here, old));
    }
    for path in forget::damaged_stores(&here.home, &target) {
        say!("The damaged database {} goes too, whole.", text::printable(&path.to_string_lossy()));
    }
    if args.yes {
        let restored = forget::run(&here.home, &target)?;
        say!("Deleted {what}.");
        restored.iter().for_each(|id| say!("#{id} is no longer reversed, and is in use again."));
        super::announce(here, &format!("deleted {what}."));
    } else {
        say!("This would delete {what}. Nothing has changed; add --yes to do it.");
    }
    say!(
        "cg cannot delete the coding agents' own chats, the model vendors' copies, or files that you imported or exported."
    );
    Ok(())
}

fn takes_rules(store: &Store, target: &Target) -> Result<bool> {
    let with_rules = store.corrections_with_rules()?;
    Ok(match target {
        Target::Some(doomed) => doomed.iter().any(|old| with_rules.contains(old)),
        Target::Project(project) => {
            forget::keys(store, project)?.iter().any(|key| with_rules.iter().any(|old| old.project == *key))
        }
        Target::All => !with_rules.is_empty(),
    })
}

fn choose<'a>(args: &Args, here: &'a Here, store: Option<&Store>) -> Result<(Target<'a>, String)> {
    if args.ids.is_empty() {
        let (target, place) =
            if args.all { (Target::All, "every project") } else { (Target::Project(&here.project), "this project") };
        let keys = store.filter(|_| !args.all).map(|store| forget::keys(store, &here.project)).transpose()?;
        let count = store.map_or(Ok(0), |store| store.count(keys.as_deref()))?;
        let count = text::count(count as usize, "correction");
        return Ok((target, format!("{count}, the review history and the working files of the sessions of {place}")));
    }
    let mut doomed = Vec::new();
    for id in args.ids.iter().collect::<std::collections::BTreeSet<_>>() {
        let found = store.map(|store| store.correction(*id)).transpose()?.flatten();
        doomed.push(found.with_context(|| {
            format!("there is no correction #{id}, so nothing was deleted; `{} list` shows them", paths::program())
        })?);
    }
    let numbers = doomed.iter().map(|old| format!("#{}", old.id)).collect::<Vec<_>>().join(", ");
    let what = format!(
        "{} ({numbers}) and the reviews and the working files of sessions that quote those words",
        text::count(doomed.len(), "correction")
    );
    Ok((Target::Some(doomed), what))
}
