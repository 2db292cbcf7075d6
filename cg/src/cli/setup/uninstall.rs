use crate::cli::style::{GOOD, say};
use crate::install::{self, Step};
use crate::{host::Host, paths, paths::Home};
use anyhow::Result;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// The hosts to remove it from [default: all]
    #[arg(value_name = "HOST", ignore_case = true)]
    hosts: Vec<Host>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: &Args, home: &Home) -> Result<ExitCode> {
    let hosts = if args.hosts.is_empty() { Host::all().collect() } else { args.hosts.clone() };
    let code = super::for_each(&hosts, |host| {
        let steps = install::plan_uninstall(host)?;
        if args.dry_run {
            super::preview(host, &steps);
        } else if steps.is_empty() {
            say!("Not installed in {}.", host.spec().title);
        } else {
            steps.iter().try_for_each(Step::apply)?;
            crate::watch::health::forget_runs(home, host);
            say!("{GOOD}Removed{GOOD:#} from {}.", host.spec().title);
        }
        Ok(())
    });
    if !args.dry_run {
        install::clean_up(home)?;
        say!("Your corrections and settings are kept. `{} forget --all` deletes the corrections.", paths::program());
    }
    Ok(code)
}
