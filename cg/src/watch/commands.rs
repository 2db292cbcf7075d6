//! Our own commands, typed as a prompt: pause, resume, status, why, and those for corrections.

use super::{Watch, diagnosis, prelude, typed, worker};
use crate::host::Context;
use crate::host::skill::OwnCommand;
use crate::memory::capture::remembered::Proposing;
use crate::{clock, host, pause, process, store::Store, text};
use anyhow::Result;

const COMMAND_LIMIT: std::time::Duration = std::time::Duration::from_secs(15);
const LONGEST_RESULT: usize = 8000;

pub(super) fn answer(watch: &mut Watch, context: &mut Context, prompt: &str, command: &OwnCommand) -> Result<()> {
    let result = carry_out(watch, prompt, command)?;
    watch.note_pause()?;
    context.add(&format!("The user's command has been carried out. Tell them this and do nothing else: {result}"));
    if watch.event.host.spec().has_user_channel() {
        watch.tell(result);
    }
    Ok(())
}

/// Returns what to tell the user.
fn carry_out(watch: &mut Watch, prompt: &str, command: &OwnCommand) -> Result<String> {
    match command {
        OwnCommand::Pause(length) => begin_pause(watch, *length),
        OwnCommand::Resume => Ok(pause::end(&watch.home, &watch.state.project)?.to_owned()),
        OwnCommand::Status => status(watch),
        OwnCommand::Why(symptom) => diagnosis::on_request(watch, prompt, symptom),
        OwnCommand::Other(verb @ "remember", words) => remember(watch, typed::arguments(verb, words)),
        OwnCommand::Other(verb, words) => run_as_user(watch, verb, &typed::arguments(verb, words)),
    }
}

/// Runs the command as if the user had typed it in a terminal, so that the two can never differ.
fn run_as_user(watch: &mut Watch, verb: &str, arguments: &[String]) -> Result<String> {
    let mut command = process::at(std::env::current_exe()?);
    command.arg(verb).args(arguments).current_dir(&watch.state.project.folder).env("NO_COLOR", "1");
    for name in host::agent_shell_variables() {
        command.env_remove(name);
    }
    let output = process::run(command, b"", COMMAND_LIMIT)?;
    Ok(text::ends(format!("{}{}", output.text(), output.stderr).trim(), LONGEST_RESULT).into_owned())
}

/// The model that proposes rules is asked in a worker, so that the prompt does not wait for it.
fn remember(watch: &mut Watch, mut arguments: Vec<String>) -> Result<String> {
    if typed::settle_rules(&arguments) || proposing(watch).model().is_none() {
        return run_as_user(watch, "remember", &arguments);
    }
    arguments.insert(0, "--no-rules".into());
    let result = run_as_user(watch, "remember", &arguments)?;
    // Its answer starts with a word and the number, as in "Saved #7:".
    let number =
        result.lines().find_map(|line| line.split(' ').nth(1)?.strip_prefix('#')?.trim_end_matches(':').parse().ok());
    let saved = number.and_then(|id| Store::read(&watch.home).ok()??.correction(id).ok()?);
    let Some(saved) = saved.filter(|saved| saved.rules.is_empty()) else { return Ok(result) };
    worker::start(watch, worker::Task::Rules(saved.id))?;
    Ok(format!("{result}\nA model is being asked for rules, and you will be told what they refuse."))
}

pub(super) fn propose_rules(watch: &mut Watch, id: i64) -> Result<()> {
    let saved = Store::read(&watch.home)?.map(|store| store.correction(id)).transpose()?.flatten();
    let outcome = saved.map(|saved| proposing(watch).run(&saved));
    outcome.into_iter().for_each(|outcome| watch.tell(outcome));
    Ok(())
}

fn proposing(watch: &Watch) -> Proposing<'_> {
    Proposing {
        home: &watch.home,
        settings: watch.settings(),
        project: &watch.state.project,
        host: Some(watch.event.host),
    }
}

fn begin_pause(watch: &mut Watch, length: Option<&str>) -> Result<String> {
    let seconds = match length.map(clock::duration).transpose() {
        Ok(seconds) => seconds,
        Err(error) => return Ok(format!("Not paused: {error}.")),
    };
    let pause = pause::begin(&watch.home, &watch.state.project, seconds, false)?;
    watch.update(|state| state.notices.mark_told(&pause.topic()))?;
    Ok(watch.pause_notice(&pause))
}

fn status(watch: &Watch) -> Result<String> {
    let project = &watch.state.project;
    let paused = pause::current(&watch.home, project).map_or("Watching.".into(), |pause| pause.to_string());
    let reviewer = prelude::reviewer_notice(watch);
    let outages: String =
        watch.state.breaker.outages().iter().map(|outage| format!(" Not working now: {}", outage.failure)).collect();
    let counts = match Store::read(&watch.home)? {
        Some(store) => store.counts(project)?.to_string(),
        None => "none saved".into(),
    };
    Ok(format!("{paused} {reviewer}{outages} Corrections: {counts}. More: `{} status`.", crate::paths::program()))
}
