//! `cg install` and `cg uninstall`.

pub mod install;
mod outlook;
mod purge;
mod stored;
mod tidy;
pub mod uninstall;

use super::style::{self, BOLD, say};
use crate::{host::Host, install::Step, redact::redact, text::printable};
use anyhow::Result;
use std::process::ExitCode;

/// Makes the change in each of these hosts. One host's failure does not hold up the others.
fn for_each(hosts: &[Host], mut change: impl FnMut(Host) -> Result<()>) -> ExitCode {
    let mut code = ExitCode::SUCCESS;
    for host in Host::all().filter(|host| hosts.contains(host)) {
        if let Err(error) = change(host) {
            style::error(&format!("{}: {error:#}", host.spec().title));
            code = ExitCode::from(2);
        }
    }
    code
}

fn titles(hosts: &[Host]) -> String {
    Vec::from_iter(hosts.iter().map(|host| host.spec().title)).join(", ")
}

fn preview(host: Host, steps: &[Step]) {
    let clean = |text: &str| redact(&printable(text));
    say!("{BOLD}{}{BOLD:#}: {}", host.spec().title, if steps.is_empty() { "nothing to change" } else { "would" });
    for step in steps {
        say!("  {}", clean(&step.to_string()));
        if let Step::Write { path, old, new } = step
            && path.extension().is_some_and(|extension| extension == "json")
        {
            for line in clean(&similar::TextDiff::from_lines(old, new).unified_diff().to_string()).lines() {
                say!("    {line}");
            }
        }
    }
}
