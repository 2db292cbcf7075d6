use super::{purge, tidy};
use crate::cli::Here;
use crate::cli::style::{GOOD, say};
use crate::install::{self, Step};
use crate::{host::Host, paths, paths::Home};
use anyhow::{Result, ensure};
use std::process::ExitCode;

const OTHER_PROFILE: &str =
    "Correction Guy was also installed in a coding agent under another settings folder, as with CLAUDE_CONFIG_DIR";

#[derive(clap::Args)]
pub struct Args {
    /// The coding agents to remove it from [default: all]
    #[arg(value_name = "AGENT", ignore_case = true)]
    hosts: Vec<Host>,
    /// Also delete all that cg has stored, your corrections and settings included; it lists them and asks first
    #[arg(long, conflicts_with = "hosts")]
    purge: bool,
    /// With --purge, do not ask
    #[arg(long, short, requires = "purge")]
    yes: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub(in crate::cli) fn run(args: &Args, here: &Here) -> Result<ExitCode> {
    if args.purge {
        return with_purge(args, here);
    }
    // Asked now, since the answer may rest on a file that is about to go.
    let program = paths::program();
    let (hosts, code) = from_hosts(args, &here.home);
    let is_leaving = |host: &Host| args.dry_run && hosts.contains(host);
    let remaining = Vec::from_iter(install::in_use().into_iter().filter(|host| !is_leaving(host)));
    if remaining.is_empty() && install::is_in_other_profile(&here.home) {
        say!("{OTHER_PROFILE}, so all that it has stored is kept.");
    } else if remaining.is_empty() {
        tidy::run(here, &program, args.dry_run)?;
    } else {
        say!("Correction Guy is still installed in {}, so all that it has stored is kept.", super::titles(&remaining));
    }
    Ok(code)
}

fn with_purge(args: &Args, here: &Here) -> Result<ExitCode> {
    if !args.dry_run {
        crate::cli::only_for_user("delete all that cg has stored")?;
    }
    purge::describe(here);
    if install::is_in_other_profile(&here.home) {
        say!("{OTHER_PROFILE}. Uninstall it there first, or that one is left with a plugin that cannot load.");
    }
    if args.dry_run {
        let (_, code) = from_hosts(args, &here.home);
        say!("Nothing has changed, since this was a dry run.");
        return Ok(code);
    }
    if !args.yes && !purge::is_confirmed()? {
        say!("Nothing has changed.");
        return Ok(ExitCode::FAILURE);
    }
    let (_, code) = from_hosts(args, &here.home);
    ensure!(
        code == ExitCode::SUCCESS,
        "nothing that cg stored was deleted, since a coding agent still has the plugin and would store more. \
         Fix the error above, and run this again"
    );
    purge::run(here).map(|()| code)
}

/// Takes the plugin out of the hosts that were named, or else of those that have it, and gives them.
fn from_hosts(args: &Args, home: &Home) -> (Vec<Host>, ExitCode) {
    let hosts = if args.hosts.is_empty() { install::in_use() } else { args.hosts.clone() };
    if hosts.is_empty() {
        say!("Correction Guy is not installed in any coding agent.");
    }
    let code = super::for_each(&hosts, |host| {
        let steps = install::plan_uninstall(host)?;
        if args.dry_run {
            super::preview(host, &steps);
        } else if steps.is_empty() {
            say!("Not installed in {}.", host.spec().title);
        } else {
            steps.iter().try_for_each(Step::apply)?;
            crate::watch::health::forget_runs(home, host);
            install::note_plugin(home, host, None)?;
            say!("{GOOD}Removed{GOOD:#} from {}.", host.spec().title);
        }
        Ok(())
    });
    (hosts, code)
}
