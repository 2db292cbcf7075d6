use crate::cli::style::{GOOD, WARN, say};
use crate::install::{self, Source, Step, Trust};
use crate::{host::Host, model::tiers, paths, paths::Home, redact::redact, text::printable};
use anyhow::{Result, ensure};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// The hosts to install in [default: all that are found]
    #[arg(value_name = "HOST", ignore_case = true)]
    hosts: Vec<Host>,
    /// A checkout or a git URL [default: the plugin files that cg carries]
    #[arg(long, value_name = "DIR|URL")]
    from: Option<String>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: &Args, home: &Home) -> Result<ExitCode> {
    let found = || Host::all().filter(|host| install::present(*host)).collect();
    let hosts: Vec<_> = if args.hosts.is_empty() { found() } else { args.hosts.clone() };
    let known = || Vec::from_iter(Host::all().map(Host::name)).join(", ");
    ensure!(!hosts.is_empty(), "found no host: none of {} is on the PATH", known());
    if !args.dry_run {
        // The export's path is compared with the one in a host's settings, so it must be real from the start.
        crate::files::create_dir(home.root())?;
    }
    let source = Source::find(home, args.from.as_deref())?;
    say!("Plugin: {}\nBinary: {}", redact(&printable(&source.name)), install::binary()?.display());
    if args.dry_run {
        return Ok(super::for_each(&hosts, |host| {
            install::plan_install(host, &source).map(|steps| super::preview(host, &steps))
        }));
    }
    source.export()?;
    install::point_launcher(home)?;
    let mut any = false;
    let code = super::for_each(&hosts, |host| {
        install::plan_install(host, &source)?.iter().try_for_each(Step::apply)?;
        say!("{GOOD}Installed{GOOD:#} in {}.", host.spec().title);
        if install::trust(host).is_some_and(|trust| !matches!(trust, Ok(Trust::Trusted))) {
            say!(
                "  {WARN}One step remains:{WARN:#} start `{}` and trust the hooks. Until then it skips them.",
                host.name()
            );
        }
        any = true;
        Ok(())
    });
    if any {
        tiers::refresh(home);
        say!("Start a new session to be watched. `{} doctor` checks the set-up.", paths::program());
    }
    Ok(code)
}
