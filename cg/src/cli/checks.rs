//! `cg checks`: what would run at a stop, where it came from and how it last ended, and a try of each.

use super::Here;
use super::style::{self, BOLD, DIM, say};
use crate::config::{Settings, table::Runs};
use crate::runs::{Catalogue, Check, Origin, Series, Stages, Staging, Trial, TrialResult, found};
use crate::sandbox::Sandbox;
use crate::session::Session;
use crate::workspace::snapshot::Checkout;
use crate::{clock, paths, redact::redact, text};
use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::sync::Arc;

const NO_CHECK: &str = "No test, lint or build command was found in this project. Set `checks` in .correctionguy.toml, or let the agent run one, which is then remembered.";
const SHOWN_BYTES: usize = 6000;

#[derive(clap::Args)]
#[command(
    after_help = "With --run, it exits 0 if all pass, 1 if one fails, and 2 if one gave no result or there is none.\n\nExample:\n  cg checks\n  cg checks --run\n  cg checks --forget 2"
)]
pub struct Args {
    /// Run each check in the sandbox now, and print its result
    #[arg(long)]
    run: bool,
    /// Stop running the check with this number, unless your settings name it
    #[arg(long, value_name = "N", conflicts_with_all = ["json", "run"])]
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

/// The project's checks, and the listing of its files from which some were found.
pub(super) fn in_force(here: &Here) -> (Vec<Check>, Option<Checkout>) {
    let Here { home, project, config, .. } = here;
    let checkout = (!project.holds_home()).then(|| Checkout::of_disk(&project.root, home.root()).ok()).flatten();
    let find = || found::checks(&project.root, checkout.as_ref());
    let mut checks = Catalogue::load(home, project).in_force(&config.settings, project, &project.root, find);
    checks.retain(|check| here.rulebook().allows(check));
    (checks, checkout)
}

pub fn run(args: &Args, here: &Here) -> Result<ExitCode> {
    let Here { home, project, .. } = here;
    let (checks, checkout) = in_force(here);
    if let Some(number) = args.forget {
        return forget(number, &checks, here).map(|()| ExitCode::SUCCESS);
    } else if args.run {
        return try_each(&checks, checkout, args, here);
    }
    let (runner, aside) = (runner(here), Session::latest_state(home, project).unchecked.aside);
    let is_aside = |check: &Check| aside.iter().any(|aside| aside.is_slow && aside.key == check.key());
    if args.json {
        let listed: Vec<_> =
            (1..).zip(&checks).map(|(number, check)| as_json(number, check, is_aside(check))).collect();
        return style::json(&json!({"runner": runner.case, "checks": listed})).map(|()| ExitCode::SUCCESS);
    }
    if checks.is_empty() {
        say!("{NO_CHECK}");
    }
    (1..).zip(&checks).for_each(|(number, check)| print(number, check, is_aside(check)));
    say!(
        "{DIM}{}{}{DIM:#}",
        text::printable(&runner.detail),
        runner.cure.map(|cure| format!(". {cure}")).unwrap_or_default()
    );
    Ok(ExitCode::SUCCESS)
}

pub(super) fn runner(here: &Here) -> Runner {
    const AGENT: &str = "only the checks that the `checks` setting names are run, by the agent";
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

pub(super) fn ensure_may_run(settings: &Settings) -> Result<()> {
    let may_run = matches!(settings.runs, Runs::Auto | Runs::Unconfined);
    ensure!(may_run, "--run needs the `runs` setting to be `auto` or `unconfined`");
    Ok(())
}

fn try_each(listed: &[Check], checkout: Option<Checkout>, args: &Args, here: &Here) -> Result<ExitCode> {
    let Here { home, project, config, .. } = here;
    let settings = &config.settings;
    ensure!(!listed.is_empty(), "{NO_CHECK}");
    ensure_may_run(settings)?;
    crate::redact::Redactor::of([crate::redact::Stores::All(project.clone())]).install();
    let staging = Staging { project, since: None, settings, own_folder: home.root(), deadline: None };
    let stages = Stages::set_up(&project.root, checkout, &staging);
    let stages = stages.map_err(|lack| anyhow!("--run needs a sandbox, but {}. {}", lack.cause, lack.cure))?;
    let is_near = |check: &Check| !check.is_inner || project.folder.starts_with(check.root.join(&check.folder));
    let (mut checks, inner): (Vec<_>, Vec<_>) = listed.iter().cloned().partition(is_near);
    Series::put_in_order(&mut checks);
    let (checks, barred): (Vec<_>, Vec<_>) =
        checks.into_iter().partition(|check| stages.sandbox.is_confined() || !check.needs_sandbox());
    let (mut tried, mut code) = (Vec::new(), 0);
    let mut report = |mut trial: Trial| {
        if trial.result() == &TrialResult::FailingAlone {
            trial.account.result = TrialResult::NotRun("failed".into());
            code = code.max(1);
        } else if !trial.has_result() {
            code = 2;
        }
        let number = listed.iter().position(|check| check.key() == trial.check.key()).map_or(0, |at| at + 1);
        if !args.json {
            print_trial(number, &trial);
        }
        tried.push((number, trial));
        ControlFlow::Continue(())
    };
    let builds = checks.iter().filter(|check| check.is_build()).cloned().collect();
    let checks = checks.into_iter().map(|check| (check, None)).collect();
    let _ = Series { stages: Arc::new(stages), builds, checks }.run(&mut report);
    let reason = || TrialResult::NotRun("was not run, since a check from the project's files needs a sandbox".into());
    let _ = barred.into_iter().map(|check| Trial::not_run(check, reason())).try_for_each(report);
    if !inner.is_empty() && !args.json {
        say!(
            "{DIM}Not tried: {} of inner projects. To try one, run this in its folder.{DIM:#}",
            text::count(inner.len(), "check")
        );
    }
    let ran = || tried.iter().filter(|(_, trial)| trial.is_fresh);
    Catalogue::update(home, project, |catalogue| ran().for_each(|(_, trial)| catalogue.note(trial, None)))?;
    if args.json {
        style::json(
            &json!({"checks": Vec::from_iter(tried.iter().map(|(number, trial)| trial_as_json(*number, trial)))}),
        )?;
    }
    Ok(ExitCode::from(code))
}

fn forget(number: usize, checks: &[Check], here: &Here) -> Result<()> {
    let program = paths::program();
    super::only_for_user("forget a check")?;
    let check = number.checked_sub(1).and_then(|at| checks.get(at));
    let check = check.with_context(|| format!("there is no check {number}; `{program} checks` lists them"))?;
    Catalogue::update(&here.home, &here.project, |catalogue| catalogue.forget(check))?;
    match &check.origin {
        Origin::Learned => say!("Forgot `{}`. It is learned anew if the agent runs it again.", shown(check)),
        Origin::Found => say!("Dropped `{}`. It is learned if the agent runs it.", shown(check)),
        origin => say!("Forgot how `{}` last ended. It still runs: to drop it, take it out of {origin}.", shown(check)),
    }
    Ok(())
}

fn print_heading(number: usize, check: &Check) {
    let place = text::label(&check.place(), 200);
    say!("{number:>2}  {BOLD}{}{BOLD:#}{}{place}", shown(check), if place.is_empty() { "" } else { "  " });
}

fn print(number: usize, check: &Check, is_aside: bool) {
    print_heading(number, check);
    let took = check.millis.map(|millis| format!(" · {}", seconds(millis))).unwrap_or_default();
    let last = check
        .last
        .as_ref()
        .map_or("not run by cg yet".into(), |last| format!("{} ({})", last.result, clock::local(last.at)));
    let inner = if check.is_inner { " · runs after a change in its folder" } else { "" };
    let aside = if is_aside { " · skipped in the last session as too slow" } else { "" };
    say!("    {DIM}{}{took} · {last}{inner}{aside}{DIM:#}", source(check));
    check.last.iter().filter(|last| !last.error.is_empty()).for_each(|last| say!("    {DIM}{}{DIM:#}", last.error));
}

fn print_trial(number: usize, trial: &Trial) {
    let account = &trial.account;
    print_heading(number, &trial.check);
    let count = account.run.as_ref().and_then(|run| run.passed).filter(|_| trial.has_passed());
    let count = count.map(|count| format!(", {}", text::count(count as usize, "test"))).unwrap_or_default();
    say!("    {}{count}  {DIM}{} · {}{DIM:#}", account.result, source(&trial.check), seconds(account.millis));
    if !trial.has_passed() {
        let output = if account.output.is_empty() { &account.error } else { &account.output };
        text::ends(output, SHOWN_BYTES).lines().for_each(|line| say!("      {line}"));
    }
}

fn as_json(number: usize, check: &Check, is_aside: bool) -> serde_json::Value {
    json!({
        "id": number,
        "command": redact(&check.command),
        "folder": check.folder,
        "source": check.origin.to_string(),
        "millis": check.millis,
        "last": check.last.as_ref().map(|last| json!({"at": last.at, "result": last.result, "error": last.error})),
        "set_aside": is_aside,
    })
}

fn trial_as_json(number: usize, Trial { check, account, .. }: &Trial) -> serde_json::Value {
    let mut listed = as_json(number, check, false);
    listed["millis"] = account.millis.into();
    listed["last"] = json!({"at": clock::now(), "result": account.result.to_string(), "error": account.error});
    listed["output"] = account.output.as_str().into();
    listed
}

fn source(check: &Check) -> String {
    match &check.origin {
        Origin::Learned => "learned when the agent ran it".into(),
        Origin::Found => "found in the project's files".into(),
        set => format!("set in {set}"),
    }
}

fn seconds(millis: u64) -> String {
    format!("{:.1} s", millis as f64 / 1000.0)
}

fn shown(check: &Check) -> String {
    check.shown(400)
}
