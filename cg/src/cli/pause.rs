//! `cg pause` and `cg resume`.

use super::Here;
use super::style::say;
use crate::{clock, host, paths, pause};
use anyhow::Result;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cg pause 30m")]
pub struct Args {
    /// Such as 30m, 2h or 1d [default: until `cg resume`]
    duration: Option<String>,
}

pub fn pause(args: &Args, here: &Here) -> Result<()> {
    let seconds = args.duration.as_deref().map(clock::duration).transpose()?;
    if here.rulebook().has_refusals().unwrap_or(false) {
        super::only_for_user("pause a project that has rules")?;
    }
    let pause = pause::begin(&here.home, &here.project, seconds, host::in_agent_shell())?;
    say!("{pause} Run `{} resume` to go on.", paths::program());
    Ok(())
}

pub fn resume(here: &Here) -> Result<()> {
    say!("{}", pause::end(&here.home, &here.project)?);
    Ok(())
}
