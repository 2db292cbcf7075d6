//! Our own commands, typed as a prompt: pause, resume and status.

use super::{Watch, pause, prelude};
use crate::host::Context;
use crate::host::skill::OwnCommand;
use crate::{clock, store::Store};
use anyhow::Result;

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
        watch.state.breaker.outages().iter().map(|outage| format!(" Down: {}", outage.failure)).collect();
    let counts = match Store::read(&watch.home)? {
        Some(store) => store.counts(project)?.to_string(),
        None => "none saved".into(),
    };
    Ok(format!("{paused} {reviewer}{outages} Corrections: {counts}. More: `{} status`.", crate::paths::program()))
}
