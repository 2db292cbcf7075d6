//! `cg checks`: what would run at a stop, where it came from and how it last ended.

use super::Here;
use super::style::{self, BOLD, DIM, say};
use crate::config::table::Runs;
use crate::runs::{Catalogue, Check, Origin};
use crate::sandbox::Sandbox;
use crate::{clock, paths, redact::redact, text};
use anyhow::{Context, Result};
use serde_json::json;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cg checks\n  cg checks --forget 2")]
pub struct Args {
    /// Drop a learned check; one that is set only loses its record, and is tried again
    #[arg(long, value_name = "N", conflicts_with = "json")]
    forget: Option<usize>,
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
}

/// Who runs the checks on this machine.
pub(super) struct Runner {
    pub case: &'static str,
    pub detail: String,
    pub cure: Option<&'static str>,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    let mut checks = Catalogue::load(&here.home, &here.project).in_force(&here.config.settings, &here.project);
    checks.retain(|check| here.rulebook().allows(check));
    // By age and not by speed, so that a number stays the same from one run to the next.
    checks.sort_by_key(|check| {
        (check.origin == Origin::Learned).then_some(check.id).ok_or_else(|| check.command.clone())
    });
    if let Some(number) = args.forget {
        return forget(number, &checks, here);
    }
    let runner = runner(here);
    if args.json {
        let listed: Vec<_> = (1..).zip(&checks).map(|(number, check)| as_json(number, check, here)).collect();
        return style::json(&json!({"runner": runner.case, "checks": listed}));
    }
    if checks.is_empty() {
        say!("No check is known here. One is learned when the agent runs it, or set `checks` in .correctionguy.toml.");
    }
    (1..).zip(&checks).for_each(|(number, check)| print(number, check, here));
    say!(
        "{DIM}{}{}{DIM:#}",
        text::printable(&runner.detail),
        runner.cure.map(|cure| format!(". {cure}")).unwrap_or_default()
    );
    Ok(())
}

pub(super) fn runner(here: &Here) -> Runner {
    const AGENT: &str = "the agent is asked to run the checks that are set";
    let plain = |case, detail: &str| Runner { case, detail: detail.to_owned(), cure: None };
    match here.config.settings.runs {
        Runs::None => plain("none", "nothing is run, since `runs` is `none`"),
        Runs::Agent => plain("agent", &format!("{AGENT}, since `runs` is `agent`")),
        Runs::Unconfined => {
            plain("unconfined", "checks run in a plain copy with no sandbox, since `runs` is `unconfined`")
        }
        Runs::Auto => match Sandbox::try_out(&here.project, here.home.root()) {
            Ok(sandbox) => plain("sandbox", &format!("checks run in a sandbox: {sandbox}")),
            Err(no_sandbox) => Runner {
                case: "agent",
                detail: format!("there is no sandbox, so {AGENT}: {}", no_sandbox.cause),
                cure: Some(no_sandbox.cure),
            },
        },
    }
}

fn forget(number: usize, checks: &[Check], here: &Here) -> Result<()> {
    let program = paths::program();
    super::only_for_user("forget a check")?;
    let check = number.checked_sub(1).and_then(|at| checks.get(at));
    let check = check.with_context(|| format!("there is no check {number}; `{program} checks` lists them"))?;
    Catalogue::update(&here.home, &here.project, |catalogue| catalogue.forget(check.id))?;
    match &check.origin {
        Origin::Learned => say!("Forgot `{}`. It is learned anew if the agent runs it again.", shown(check)),
        origin => say!("Forgot how `{}` last ended. It still runs: to drop it, take it out of {origin}.", shown(check)),
    }
    Ok(())
}

fn print(number: usize, check: &Check, here: &Here) {
    let folder = if check.folder.as_os_str().is_empty() {
        String::new()
    } else {
        format!("  in {}", text::label(&check.folder.to_string_lossy(), 200))
    };
    say!("{number:>2}  {BOLD}{}{BOLD:#}{folder}", shown(check));
    let took = check.millis.map(|millis| format!(" · {:.1} s", millis as f64 / 1000.0)).unwrap_or_default();
    let last = check
        .last
        .as_ref()
        .map_or("cg has not run it".into(), |last| format!("{} ({})", last.result, clock::iso(last.at)));
    let aside = if check.is_set_aside(here.config.settings.run_timeout) { " · set aside" } else { "" };
    say!("    {DIM}{}{took} · {last}{aside}{DIM:#}", check.origin);
}

fn as_json(number: usize, check: &Check, here: &Here) -> serde_json::Value {
    json!({
        "id": number,
        "command": redact(&check.command),
        "folder": check.folder,
        "source": check.origin.to_string(),
        "millis": check.millis,
        "last": check.last.as_ref().map(|last| json!({"at": last.at, "result": last.result})),
        "set_aside": check.is_set_aside(here.config.settings.run_timeout),
    })
}

fn shown(check: &Check) -> String {
    text::label(&redact(&check.command), 400)
}
