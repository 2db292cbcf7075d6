//! `cg doctor`: checks the set-up, and gives each problem its cure. It calls no model.

use super::Here;
use super::style::{self, BAD, GOOD, say};
use crate::config::Reviewers;
use crate::host::Host;
use crate::install::{self, Trust, origin::Origin};
use crate::model::{self, Purpose, Reviewer};
use crate::store::{self, Store, index::DamagedIndex};
use crate::watch::health;
use crate::{clock, env, files, paths, session::Session, text::printable};
use anyhow::Result;
use serde::Serialize;
use std::process::ExitCode;

#[derive(Serialize)]
struct Check {
    name: String,
    ok: bool,
    detail: String,
    cure: Option<String>,
}

fn fine(name: &str, detail: impl Into<String>) -> Check {
    Check { name: name.into(), ok: true, detail: detail.into(), cure: None }
}

/// The cure for a host that lacks the plugin, or a part of it.
fn install_again(host: Host) -> String {
    format!("Run `{} install {}`.", paths::program(), host.name())
}

fn problem(name: &str, detail: impl Into<String>, cure: impl Into<String>) -> Check {
    Check { name: name.into(), ok: false, detail: crate::redact::redact(&detail.into()), cure: Some(cure.into()) }
}

pub fn run(as_json: bool, here: &Here) -> Result<ExitCode> {
    let mut checks = vec![binary(here), state_folder(here), store(here), git(here)];
    checks.extend(config(here));
    checks.extend(rules(here));
    checks.extend(download(here));
    checks.extend(Host::all().flat_map(|host| hooks(here, host)));
    checks.extend(reviewers(here));
    checks.push(sandbox(here));
    let healthy = checks.iter().all(|check| check.ok);
    if as_json {
        style::json(&serde_json::json!({"ok": healthy, "checks": checks}))?;
    } else {
        checks.iter().for_each(print);
    }
    Ok(ExitCode::from(u8::from(!healthy)))
}

fn print(check: &Check) {
    let (colour, mark) = if check.ok { (GOOD, "ok ") } else { (BAD, "fix") };
    say!("{colour}{mark}{colour:#}  {:16} {}", label(&check.name), printable(&check.detail));
    if let Some(cure) = &check.cure {
        say!("{:22}{}", "", printable(cure));
    }
}

/// What the screen calls a check. Its name is part of the JSON output.
fn label(name: &str) -> &str {
    match name {
        "binary" => "program",
        "state" => "data folder",
        "store" => "corrections",
        "config" => "settings",
        other => other,
    }
}

fn config(here: &Here) -> Vec<Check> {
    if here.config.problems.is_empty() {
        let file = here.home.config_file();
        let detail = match file.exists() {
            true => format!("read from {}", file.display()),
            false => {
                format!("you have no settings file, and need none; to change a default, create {}", file.display())
            }
        };
        return vec![fine("config", detail)];
    }
    let cure = format!("Correct it there. `{} config` lists the settings.", paths::program());
    here.config.problems.iter().map(|text| problem("config", text, &cure)).collect()
}

fn rules(here: &Here) -> Vec<Check> {
    let problems = here.rulebook().problems(here.stored().ok().flatten().as_ref()).unwrap_or_default();
    problems.into_iter().map(|text| problem("rules", text, "Correct it there.")).collect()
}

/// Who runs the checks. To have no sandbox is no fault, since the agent then runs them.
fn sandbox(here: &Here) -> Check {
    let runner = super::checks::runner(here);
    Check { cure: runner.cure.map(Into::into), ..fine("sandbox", runner.detail) }
}

fn binary(here: &Here) -> Check {
    let own =
        format!("cg {} at {}", env!("CARGO_PKG_VERSION"), install::build::own_file().unwrap_or_default().display());
    let install = format!("Run `{} install`.", paths::program());
    match (env::variable("CORRECTIONGUY_BIN"), install::copy::pointed_at(&here.home), Origin::load(&here.home)) {
        (Some(path), ..) if which::which(&path).is_err() => problem(
            "binary",
            format!("CORRECTIONGUY_BIN names {path}, which cannot be run"),
            "Correct or unset CORRECTIONGUY_BIN.",
        ),
        (Some(path), ..) => fine("binary", format!("{own}; CORRECTIONGUY_BIN has your coding agents run {path}")),
        (None, Some(path), _) if which::which(&path).is_err() => {
            problem("binary", format!("your coding agents are set to run {}, which is gone", path.display()), install)
        }
        (None, Some(_), Some(origin)) if origin.is_gone => problem(
            "binary",
            format!(
                "{} is gone or much older, so the copy of it that your coding agents run gets no upgrades",
                origin.command.display()
            ),
            "Run `cg install` from where cg is now.",
        ),
        (None, Some(_), Some(Origin { command, build, .. })) => fine(
            "binary",
            format!(
                "{own}; your coding agents run a copy of version {}, which follows upgrades of {}",
                build.version,
                command.display()
            ),
        ),
        (None, Some(path), None) if path != install::copy::path(&here.home) => problem(
            "binary",
            format!("your coding agents run {} where it is, so they stop if an upgrade moves it", path.display()),
            install,
        ),
        (None, ..) => fine("binary", own),
    }
}

/// An update that the launcher could not fetch. It says nothing of that itself while an older binary serves.
fn download(here: &Here) -> Option<Check> {
    let record = files::read_text(&here.home.data("bin/failed"), 8192).ok()?;
    let cause = record.lines().nth(1)?.splitn(3, ' ').nth(2)?;
    let cure = format!(
        "It is tried again later. If it keeps failing, set `mirror` to another address in {}.",
        here.home.config_file().display()
    );
    Some(problem("download", format!("the plugin could not download its version of cg: {cause}"), cure))
}

fn state_folder(here: &Here) -> Check {
    let probe = here.home.data("doctor.tmp");
    match files::replace(&probe, &[0; 64 * 1024]).and_then(|()| Ok(std::fs::remove_file(&probe)?)) {
        Ok(()) => fine("state", here.home.root().display().to_string()),
        Err(error) => problem(
            "state",
            format!("{error:#}"),
            "Free some space or make that folder writable, or set CORRECTIONGUY_HOME to another.",
        ),
    }
}

fn store(here: &Here) -> Check {
    let checked_counts = |store: Store| store.check().and_then(|()| store.counts(&here.project));
    match Store::read(&here.home).and_then(|store| store.map(checked_counts).transpose()) {
        Ok(Some(counts)) => fine("store", counts.to_string()),
        Ok(None) => fine("store", "nothing is saved yet"),
        Err(error) => problem("store", format!("{error:#}"), cure_for_store(here, &error)),
    }
}

fn cure_for_store(here: &Here, error: &anyhow::Error) -> String {
    let file = here.home.data("store.db");
    if error.is::<DamagedIndex>() {
        match Store::open(&here.home).and_then(|store| store.rebuild_index()) {
            Ok(()) => "It has now been made anew from your corrections.".into(),
            Err(error) => format!("It could not be made anew: {error:#}."),
        }
    } else if store::is_damage(error) {
        format!("Move {} away, and cg starts a new, empty one.", file.display())
    } else if store::is_busy(error) {
        format!("Close the program that has {} open.", file.display())
    } else if !state_folder(here).ok {
        "Your corrections may well be intact. Fix the data folder first: the disk may be full.".into()
    } else {
        "If a newer cg wrote it, update this one. Otherwise check the file's permissions and the disk's free space."
            .into()
    }
}

fn git(here: &Here) -> Check {
    match which::which("git") {
        Ok(path) => fine("git", path.display().to_string()),
        Err(_) if !here.project.is_git() => fine("git", "not on the PATH, and this folder is no repository"),
        Err(_) => problem(
            "git",
            "git is not on the PATH, so a pull or a reset cannot be told from the agent's work",
            "Install git.",
        ),
    }
}

fn hooks(here: &Here, host: Host) -> Vec<Check> {
    let name = host.name();
    let title = host.spec().title;
    if let Some(obstacle) = install::obstacle(host) {
        return vec![problem(name, obstacle, format!("Update it, and run `{} install {name}`.", paths::program()))];
    }
    if let Some(file) = install::hooks_switched_off_in(host) {
        let detail = format!("{title} runs no hooks, so nothing is reviewed");
        return vec![problem(name, detail, format!("Take `disableAllHooks` out of {}.", file.display()))];
    }
    let ran = health::last_run(&here.home, host);
    let mut checks = vec![match (install::installed(host), ran) {
        (_, Some(at)) if install::installed(host) || clock::within(at, clock::now(), clock::DAY) => {
            fine(name, format!("{title} last called cg {}", clock::ago(at)))
        }
        (true, _) => fine(name, format!("installed; it takes effect in your next {title} session")),
        (false, _) if install::present(host) => {
            problem(name, format!("{title} is here, but the plugin is not installed"), install_again(host))
        }
        (false, _) => fine(name, "not on this machine"),
    }];
    checks.extend(trust(host));
    if install::with_other_plugin(&here.home, &install::built_in_digest()).contains(&host) {
        let detail = format!("the plugin in {title} came with another version of cg");
        checks.push(problem(name, detail, install_again(host)));
    }
    checks.extend(health::misread(&here.home, host).map(|misread| {
        let detail = format!(
            "cg did not understand {} from {title}, the last {}: {}",
            crate::text::count(misread.count as usize, "message"),
            clock::ago(misread.at),
            misread.cause
        );
        problem(
            name,
            detail,
            format!("Update cg, and run `{} install`. If it goes on, please report it as a bug.", paths::program()),
        )
    }));
    checks
}

fn trust(host: Host) -> Option<Check> {
    let name = host.name();
    let title = host.spec().title;
    let label = format!("{name} trust");
    Some(match install::trust(host)? {
        Ok(Trust::Trusted) => fine(&label, format!("{title} trusts the plugin's hooks")),
        Ok(Trust::Untrusted) => problem(
            &label,
            format!("the plugin's hooks are not trusted, so {title} does not run cg"),
            format!("Start {name}, open /hooks and trust them."),
        ),
        Ok(Trust::NoHooks) => problem(&label, format!("{title} lists none of the plugin's hooks"), install_again(host)),
        Err(error) => problem(&label, format!("{error:#}"), format!("Start {name} and look in /hooks.")),
    })
}

fn reviewers(here: &Here) -> Vec<Check> {
    let settings = &here.config.settings;
    let file = here.home.config_file();
    let hosts = [None].into_iter().chain(Host::all().filter(|host| install::installed(*host)).map(Some));
    let mut chain = Vec::new();
    for reviewer in hosts.flat_map(|host| model::chain(settings, host, Purpose::Stop)) {
        if !chain.contains(&reviewer) {
            chain.push(reviewer);
        }
    }
    if chain.is_empty() {
        return vec![match settings.reviewers {
            Reviewers::None => {
                fine("reviewer", "no model reviews, since `reviewer` is `none`; the agent's claims are still checked")
            }
            Reviewers::Auto | Reviewers::Listed(_) => problem(
                "reviewer",
                "no model reviews the work, since none is installed; the agent's claims are still checked",
                format!("Install codex, claude or pi, or set `reviewer` in {}.", file.display()),
            ),
        }];
    }
    if settings.max_calls_per_hour == 0 {
        let place = here.config.place_to_change(crate::config::table::Key::MaxCallsPerHour, &here.home);
        return vec![problem(
            "reviewer",
            "`max_calls_per_hour` is 0, so no model reviews the work",
            format!("Raise it in {place}."),
        )];
    }
    let breaker = Session::latest_state(&here.home, &here.project).breaker;
    let check = |name: &Reviewer| {
        let label = format!("reviewer {name}");
        match (name.check(settings), breaker.outage_of(*name)) {
            (Err(cure), _) => problem(&label, "it is not ready", cure),
            (Ok(_), Some(outage)) => {
                problem(&label, format!("it failed {}", clock::ago(outage.at)), outage.failure.to_string())
            }
            (Ok(detail), None) => fine(&label, detail),
        }
    };
    chain.iter().map(check).collect()
}
