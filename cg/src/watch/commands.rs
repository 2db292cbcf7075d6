//! Our own commands, typed as a prompt: pause, resume, status, and those for corrections.

use super::{Watch, pause, prelude};
use crate::host::Context;
use crate::host::skill::OwnCommand;
use crate::{clock, host, process, store::Store, text};
use anyhow::Result;

const COMMAND_LIMIT: std::time::Duration = std::time::Duration::from_secs(15);
const LONGEST_RESULT: usize = 8000;
/// Any other word with two dashes is a part of the correction, as in "never use --force".
const OPTIONS: &[&str] = &[
    "--global", "--project", "--lasting", "--once", "--deny", "--forbid", "--protect", "--rule", "--no-rules",
    "--request",
];

pub(super) fn answer(watch: &mut Watch, context: &mut Context, command: &OwnCommand) -> Result<()> {
    let result = carry_out(watch, command)?;
    context.add(&format!("The user's command has been carried out. Tell them this and do nothing else: {result}"));
    if watch.event.host.spec().has_user_channel() { watch.tell(result) } else { Ok(()) }
}

/// Returns what to tell the user.
fn carry_out(watch: &mut Watch, command: &OwnCommand) -> Result<String> {
    match command {
        OwnCommand::Pause(length) => begin_pause(watch, *length),
        OwnCommand::Resume => Ok(pause::end(&watch.home, &watch.state.project)?.to_owned()),
        OwnCommand::Status => status(watch),
        OwnCommand::Corrections(verb, typed) => manage_corrections(watch, verb, typed),
    }
}

/// Runs the command as if the user had typed it in a terminal, so that the two can never differ.
fn manage_corrections(watch: &mut Watch, verb: &str, typed: &str) -> Result<String> {
    let Some(arguments) = arguments(verb, typed) else {
        return Ok("Nothing was done: a quote in the options is not closed.".into());
    };
    let mut command = process::at(std::env::current_exe()?);
    command.arg(verb).args(arguments).current_dir(&watch.state.project.folder).env("NO_COLOR", "1");
    for name in host::agent_shell_variables() {
        command.env_remove(name);
    }
    let output = process::run(command, b"", COMMAND_LIMIT)?;
    Ok(text::ends(format!("{}{}", output.text(), output.stderr).trim(), LONGEST_RESULT).into_owned())
}

/// In a prompt, a correction's words need no quotes. They end where the options begin.
fn arguments(verb: &str, typed: &str) -> Option<Vec<String>> {
    let (number, rest) = match verb {
        "remember" => (None, typed),
        "edit" => {
            typed.split_once(char::is_whitespace).map_or((Some(typed), ""), |(number, rest)| (Some(number), rest))
        }
        _ => {
            let confirms = verb == "forget" && !typed.contains('-');
            return Some(typed.split_whitespace().chain(confirms.then_some("--yes")).map(Into::into).collect());
        }
    };
    let rest = format!(" {}", rest.trim());
    let is_all_options = rest.starts_with(" --");
    let is_quoted =
        |words: &[String]| rest[1..].starts_with(['"', '\'']) && words.get(1).is_none_or(|next| next.starts_with("--"));
    if let Some(words) = shlex::split(&rest).filter(|words| is_all_options || is_quoted(words)) {
        return Some(number.map(Into::into).into_iter().chain(words).collect());
    }
    let is_option = |at: &usize| OPTIONS.contains(&rest[at + 1..].split([' ', '=']).next().unwrap_or_default());
    let (words, options) =
        rest.split_at(rest.match_indices(" --").map(|(at, _)| at).find(is_option).unwrap_or(rest.len()));
    let words = Some(words.trim()).filter(|words| !words.is_empty()).map(Into::into);
    Some(number.map(Into::into).into_iter().chain(shlex::split(options)?).chain(["--".into()]).chain(words).collect())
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
        watch.state.breaker.outages().iter().map(|outage| format!(" Down: {}", outage.failure)).collect();
    let counts = match Store::read(&watch.home)? {
        Some(store) => store.counts(project)?.to_string(),
        None => "none saved".into(),
    };
    Ok(format!("{paused} {reviewer}{outages} Corrections: {counts}. More: `{} status`.", crate::paths::program()))
}
