use super::Here;
use crate::cli::style::{self, BOLD, DIM, say};
use crate::correction::{self, Correction, GLOBAL, Origin};
use crate::memory::team;
use crate::store::{Counts, Store};
use crate::{clock, text};
use anyhow::Result;
use serde_json::json;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// List the corrections that hold here: this project's, the global ones and the team's
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cg list --json")]
pub struct Args {
    /// Those of every project
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    let (corrections, counts) = match Store::read(&here.home)? {
        Some(store) if args.all => (store.all_corrections()?, store.counts(&here.project)?),
        Some(store) => (store.corrections(&here.project)?, store.counts(&here.project)?),
        None => (Vec::new(), Counts::default()),
    };
    let team = team::all(&here.config.settings);
    let problems = here.rulebook().problems(here.stored()?.as_ref())?;
    here.config.problems.iter().chain(&problems).for_each(|problem| style::warning(problem));
    if args.json {
        let of_team: Vec<_> =
            team.iter().map(|one| json!({"correction": one.text, "rules": one.rules, "place": one.project})).collect();
        let own = corrections.iter().map(|correction| Listed {
            correction,
            project: Some(&correction.project).filter(|_| args.all && !correction.is_global()),
        });
        return style::json(&json!({ "corrections": own.collect::<Vec<_>>(), "team": of_team }));
    }
    let reach = here.stored()?.map(|stored| stored.reach);
    let is_here = |own: &Correction| reach.as_ref().is_some_and(|reach| reach.has(own));
    let mut only_teams: HashMap<_, _> = team.iter().map(|copy| (substance(copy), copy)).collect();
    let shared: HashSet<_> = corrections
        .iter()
        .filter(|own| is_here(own) && only_teams.remove(&substance(own)).is_some())
        .map(|own| own.id)
        .collect();
    let show_own = |own: &Correction| show_noting(own, shared.contains(&own.id).then_some("shared with the team"));
    if args.all {
        show_by_project(corrections, &show_own)
    } else {
        corrections.iter().for_each(show_own)
    }
    team.iter().filter(|copy| only_teams.contains_key(&substance(copy))).for_each(show);
    let of_team = match (only_teams.len(), shared.len()) {
        (0, 0) => String::new(),
        (others, 0) => format!(" The team has {others}."),
        (0, shared) => format!(" You have shared {shared} with the team."),
        (others, shared) => format!(" You have shared {shared} with the team, which has {others} more."),
    };
    say!("Corrections: {counts}.{of_team}");
    Ok(())
}

/// The same for a correction and the team's copy of it, as long as neither has been edited.
fn substance(correction: &Correction) -> (String, String) {
    (correction.words(), correction.rules_in_words())
}

#[derive(serde::Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    correction: &'a Correction,
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<&'a String>,
}

fn show_by_project(mut corrections: Vec<Correction>, show: &dyn Fn(&Correction)) {
    corrections.sort_by(|a, b| a.project.cmp(&b.project));
    for group in corrections.chunk_by(|a, b| a.project == b.project) {
        let place = match group[0].project.as_str() {
            GLOBAL => "Every project".to_owned(),
            key if let Some(path) = correction::former_path(key) => {
                format!("A project that stood at {} (`edit ID --project` moves one here)", text::printable(path))
            }
            path if !Path::new(path).is_absolute() => "An unknown folder".to_owned(),
            path if Path::new(path).exists() => text::printable(path).into_owned(),
            path => format!("{} (gone; `edit ID --project` moves one here)", text::printable(path)),
        };
        say!("{DIM}{place}{DIM:#}");
        group.iter().for_each(show);
        say!("");
    }
}

pub fn show(correction: &Correction) {
    show_noting(correction, None);
}

fn show_noting(correction: &Correction, note: Option<&str>) {
    let origin = match correction.origin {
        Origin::Typed => "typed",
        Origin::Override => "override",
        Origin::Remembered => "remembered",
        Origin::Imported => "imported",
        Origin::History => "from an old chat",
        Origin::AgentShell => "from an agent's shell",
        Origin::Team => &correction.project,
    };
    let is_teams = correction.origin == Origin::Team;
    let mut notes = Vec::from_iter((correction.at != 0 || !is_teams).then(|| clock::date(correction.at).to_string()));
    notes.push(text::printable(origin).into_owned());
    notes.extend(correction.is_global().then(|| "global".to_owned()));
    notes.extend(note.map(str::to_owned));
    notes.extend((!correction.lasting).then(|| "one-off".to_owned()));
    notes.extend((correction.times > 1).then(|| format!("said {} times", correction.times)));
    notes.extend(correction.retired_by.map(|by| format!("replaced by #{by}")));
    let name = if is_teams { "team".to_owned() } else { format!("#{}", correction.id) };
    say!("{BOLD}{name}{BOLD:#} {}  {DIM}({}){DIM:#}", text::label(&correction.text, 500), notes.join(", "));
    correction.gloss.iter().for_each(|gloss| say!("   {DIM}as a model reads it:{DIM:#} {gloss}"));
    let label = if correction.is_standing() { "rule" } else { "rule, not enforced" };
    correction.rules.iter().for_each(|rule| say!("   {DIM}{label}:{DIM:#} {rule}"));
}
