use super::Here;
use crate::cli::style::{self, BOLD, DIM, say};
use crate::correction::{Correction, GLOBAL, Origin};
use crate::memory::team;
use crate::store::{Counts, Store};
use crate::{clock, text};
use anyhow::Result;
use serde_json::json;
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
    if args.all {
        show_by_project(corrections)
    } else {
        corrections.iter().for_each(show)
    }
    team.iter().for_each(show);
    let of_team = if team.is_empty() { String::new() } else { format!(" The team has {}.", team.len()) };
    say!("Corrections: {counts}.{of_team}");
    Ok(())
}

#[derive(serde::Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    correction: &'a Correction,
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<&'a String>,
}

fn show_by_project(mut corrections: Vec<Correction>) {
    corrections.sort_by(|a, b| a.project.cmp(&b.project));
    for group in corrections.chunk_by(|a, b| a.project == b.project) {
        let place = match group[0].project.as_str() {
            GLOBAL => "Every project".to_owned(),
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
    notes.extend((!correction.lasting).then(|| "one-off".to_owned()));
    notes.extend((correction.times > 1).then(|| format!("said {} times", correction.times)));
    notes.extend(correction.retired_by.map(|by| format!("retired by #{by}")));
    let name = if is_teams { "team".to_owned() } else { format!("#{}", correction.id) };
    say!("{BOLD}{name}{BOLD:#} {}  {DIM}({}){DIM:#}", text::label(&correction.text, 500), notes.join(", "));
    correction.gloss.iter().for_each(|gloss| say!("   {DIM}a model's gloss:{DIM:#} {gloss}"));
    let label = if correction.is_standing() { "rule" } else { "resting rule" };
    correction.rules.iter().for_each(|rule| say!("   {DIM}{label}:{DIM:#} {rule}"));
}
