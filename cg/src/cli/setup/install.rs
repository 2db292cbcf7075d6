use super::outlook;
use crate::cli::Here;
use crate::cli::style::{GOOD, WARN, say};
use crate::install::{self, Source, Step, Trust, origin};
use crate::{host::Host, model::tiers, paths, redact::redact, text::printable};
use anyhow::{Result, ensure};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// The coding agents to install in [default: all that are found]
    #[arg(value_name = "AGENT", ignore_case = true)]
    hosts: Vec<Host>,
    /// Take the plugin from a checkout or a git URL [default: the plugin built into cg]
    #[arg(long, value_name = "DIR|URL")]
    from: Option<String>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub(in crate::cli) fn run(args: &Args, here: &Here) -> Result<ExitCode> {
    let home = &here.home;
    let found = || Host::all().filter(|host| install::present(*host)).collect();
    let hosts: Vec<_> = if args.hosts.is_empty() { found() } else { args.hosts.clone() };
    ensure!(
        !hosts.is_empty(),
        "found no coding agent to install in, since none of {} is on the PATH. Install one, and run this again",
        Vec::from_iter(Host::all().map(Host::name)).join(", ")
    );
    if !args.dry_run {
        // The export's path is compared with the one in a host's settings, so it must be real from the start.
        crate::files::create_dir(home.root())?;
    }
    let source = Source::find(home, args.from.as_deref())?;
    if args.from.is_some() {
        say!("The plugin comes from {}.", redact(&printable(&source.name)));
    }
    if args.dry_run {
        let program = origin::planned_program(home)?;
        say!("Your coding agents would run this cg from {}.", program.display());
        return Ok(super::for_each(&hosts, |host| {
            install::plan_install(host, &source, &program).map(|steps| super::preview(host, &steps))
        }));
    }
    source.export()?;
    let program = origin::use_this_program(home)?;
    let mut done = Vec::new();
    let code = super::for_each(&hosts, |host| {
        install::plan_install(host, &source, &program)?.iter().try_for_each(Step::apply)?;
        install::note_plugin(home, host, Some(&source))?;
        announce(host);
        done.push(host);
        Ok(())
    });
    if !done.is_empty() {
        tiers::refresh(home);
        say!("It takes effect in your next session. `{} doctor` checks the set-up at any time.", paths::program());
        outlook::print(here, &done);
    }
    Ok(code)
}

fn announce(host: Host) {
    say!("{GOOD}Installed{GOOD:#} in {}.", host.spec().title);
    if let Some(file) = install::hooks_switched_off_in(host) {
        say!(
            "  {WARN}One step remains:{WARN:#} take `disableAllHooks` out of {}. Until then, it does not run cg.",
            file.display()
        );
    }
    if install::trust(host).is_some_and(|trust| !matches!(trust, Ok(Trust::Trusted))) {
        say!(
            "  {WARN}One step remains:{WARN:#} start `{}` and trust the hooks when it asks. Until then, it does not run cg.",
            host.name()
        );
    }
}
