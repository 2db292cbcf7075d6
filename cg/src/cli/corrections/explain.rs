use super::Here;
use crate::cli::style::{self, BOLD, DIM, say};
use crate::config::table::Key;
use crate::correction::Correction;
use crate::memory::recall::{self, Match};
use crate::memory::rules::{Hit, LiveContext};
use crate::memory::standing;
use crate::step::{Action, FileEdit};
use crate::{pause, rule::Sanction, shell::started, text};
use anyhow::Result;
use serde_json::{Value, json};

/// Show which corrections fit a prompt, or which rules a command or a write would meet
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cg explain \"Add a package for parsing dates\"\n  cg explain --run \"pip install httpx\"\n  cg explain --write src/app.ts \"console.log(1)\""
)]
pub struct Args {
    /// The prompt, or with --write the text that is added
    #[arg(required_unless_present_any = ["run", "write"], conflicts_with = "run")]
    text: Option<String>,
    /// A shell command, which is not run
    #[arg(long, value_name = "COMMAND", conflicts_with = "write", allow_hyphen_values = true)]
    run: Option<String>,
    /// A file, which is not written
    #[arg(long, value_name = "PATH")]
    write: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    let text = args.text.clone().unwrap_or_default();
    let (tool, input, action) = match (&args.run, &args.write) {
        (Some(line), _) => ("Bash", json!({"command": line}), Action::Shell(line.clone())),
        (_, Some(path)) => {
            let input = json!({"file_path": path, "new_string": text});
            ("Edit", input, Action::Edit(vec![FileEdit { new: text, ..FileEdit::at(path) }]))
        }
        _ => return explain_prompt(&text, args.json, here),
    };
    explain_call(tool, &action, &input, args.json, here)
}

fn explain_call(tool: &str, action: &Action, input: &Value, as_json: bool, here: &Here) -> Result<()> {
    let is_paused = pause::current(&here.home, &here.project).is_some();
    let context = LiveContext::new(&here.project, &here.project.folder, &|| None);
    let hits =
        if is_paused { Vec::new() } else { here.rulebook().for_call(tool, action, &input.to_string(), &context)? };
    here.rulebook().problems(here.stored()?.as_ref())?.iter().for_each(|problem| style::warning(problem));
    let strictest = hits.first().map(|hit| hit.rule.action);
    if as_json {
        let entry = |Hit { correction, rule, .. }: &Hit| json!({"id": Some(correction.id).filter(|id| *id != 0), "correction": correction.text, "action": rule.action, "rule": rule});
        let action = strictest.map_or("allow".into(), |action| action.to_string());
        return style::json(&json!({"action": action, "rules": hits.iter().map(entry).collect::<Vec<_>>()}));
    }
    hits.iter()
        .for_each(|hit| super::list::show(&Correction { rules: vec![hit.rule.clone()], ..hit.correction.clone() }));
    let is_unread = matches!(action, Action::Shell(line) if started::all(line).is_empty());
    match strictest {
        Some(Sanction::Forbid) => say!("It would be refused until you type /actually."),
        Some(Sanction::Deny) => say!("It would be refused, unless the agent repeats it."),
        Some(Sanction::Remind) => say!("It would run, and the agent would be shown those words."),
        None if is_paused => say!("It would run: this project is paused."),
        None if !here.config.settings.rules => {
            say!("It would run: the `recall` setting is off ({}).", here.config.source(Key::Recall))
        }
        None if is_unread => say!("It would run: the line does not parse, so no rule can match it."),
        None => say!("It would run: no rule matches."),
    }
    Ok(())
}

fn explain_prompt(prompt: &str, as_json: bool, here: &Here) -> Result<()> {
    let config = &here.config;
    let settings = &config.settings;
    let stored = here.stored()?;
    let matches =
        stored.as_ref().map(|stored| recall::for_prompt(stored, settings, prompt)).transpose()?.unwrap_or_default();
    if as_json {
        let entry = |Match { correction, score }: &Match| {
            let score = (f64::from(*score) * 1e3).round() / 1e3;
            json!({"id": correction.id, "correction": correction.text, "score": score})
        };
        return style::json(&json!({ "shown": matches.iter().map(entry).collect::<Vec<_>>() }));
    }
    for Match { correction, score } in &matches {
        say!("{DIM}{score:.2}{DIM:#}  {BOLD}#{}{BOLD:#} {}", correction.id, text::label(&correction.text, 500));
    }
    match (settings.recall, matches.len()) {
        (false, _) => say!("Nothing would be shown: the `recall` setting is off ({}).", config.source(Key::Recall)),
        (true, 0) => say!(
            "No correction of this project fits that prompt well enough, which is a score of {}.",
            recall::bar(settings)
        ),
        (true, n) => say!(
            "{} would be shown. To be shown takes a score of {}.",
            text::count(n, "correction"),
            recall::bar(settings)
        ),
    }
    if let count @ 1.. = standing::all(stored.as_ref(), settings)?.len() {
        say!(
            "Whatever the prompt, the agent is shown {} at the start of each session.",
            text::count(count, "correction")
        );
    }
    Ok(())
}
