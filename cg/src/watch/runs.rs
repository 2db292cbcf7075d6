//! What a stop's runs need from the session and the project, and what they leave there.

use super::Watch;
use crate::config::table::Runs;
use crate::judge::{Judgement, Orders, Running};
use crate::ledger::Ledger;
use crate::runs::{Catalogue, Check, TrialResult};
use crate::workspace::snapshot::Snapshots;
use crate::{paths, text};
use anyhow::Result;

pub(super) fn orders<'a>(watch: &Watch, ledger: &Ledger, snapshots: Option<&'a Snapshots>) -> Orders<'a> {
    let findings = &watch.state.findings;
    Orders {
        checks: watch.rulebook().allowed(learn(watch, ledger)),
        snapshots,
        unmended: findings.unmended.clone(),
        has_reviewer: watch.has_reviewer(),
        may_relay: findings.relayed_in != Some(watch.state.turn.prompts),
    }
}

/// Whether a stop may have anything to run.
pub(super) fn are_known(watch: &Watch, ledger: &Ledger) -> bool {
    let may_run = matches!(watch.settings().runs, Runs::Auto | Runs::Unconfined);
    may_run && !(watch.state.findings.unmended.probes.is_empty() && learn(watch, ledger).is_empty())
}

/// Returns the checks in force.
fn learn(watch: &Watch, ledger: &Ledger) -> Vec<Check> {
    let project = &watch.state.project;
    if watch.settings().runs == Runs::None || !project.folder.is_dir() {
        return Vec::new();
    }
    let learned = Catalogue::update(&watch.home, project, |catalogue| catalogue.learn(ledger, project));
    let catalogue = learned.inspect_err(|error| tracing::warn!("no checks were learned: {error:#}"));
    catalogue
        .map_or_else(|_| Catalogue::load(&watch.home, project), |(catalogue, ())| catalogue)
        .in_force(watch.settings(), project)
}

/// Remembers how each check ended, and tells the user what they have not heard in this project.
pub(super) fn note(watch: &mut Watch, judgement: &Judgement) -> Result<()> {
    let Some(running) = &judgement.running else { return Ok(()) };
    let announcement = judgement.has_run().then(|| announcement(running)).flatten();
    let advice = advice(running);
    if announcement.is_none() && advice.is_none() {
        return Ok(());
    }
    let limit = watch.settings().run_timeout;
    let is_confined = running.sandbox().is_some_and(|sandbox| sandbox.is_confined());
    let noted = Catalogue::update(&watch.home, &watch.state.project, |catalogue| {
        for trial in running.trials.iter().filter(|trial| trial.upshot != TrialResult::NotRun) {
            let millis = u64::try_from(trial.now.took.as_millis()).unwrap_or(u64::MAX);
            catalogue.note(&trial.check, trial.as_last(running.code.filter(|_| is_confined), limit), millis);
        }
        let once = |has_told: &mut bool, notice: &Option<String>| {
            notice.clone().filter(|_| !std::mem::replace(has_told, true))
        };
        [once(&mut catalogue.has_announced, &announcement), once(&mut catalogue.has_advised, &advice)]
    });
    // The verdict does not wait on this.
    let Ok((_, notices)) = noted.inspect_err(|error| tracing::warn!("no record of the runs: {error:#}")) else {
        return Ok(());
    };
    notices.into_iter().flatten().try_for_each(|notice| watch.tell(notice))
}

fn announcement(running: &Running) -> Option<String> {
    let what = running
        .trials
        .first()
        .map_or("a reviewer's script".into(), |trial| format!("`{}`", text::label(&trial.check.command, 80)));
    let place = if running.sandbox()?.is_confined() {
        "a sandbox, with no network and no lasting writes"
    } else {
        "a copy of the workspace"
    };
    Some(format!(
        "Ran {what} in {place}. `{} checks` lists what runs in this project, and `runs = \"none\"` turns it off.",
        paths::program()
    ))
}

fn advice(running: &Running) -> Option<String> {
    let (no_sandbox, check) = running.no_sandbox.as_ref().zip(running.unrun.first())?;
    Some(format!(
        "With a sandbox, `{}` would have been run here to see whether the work broke it, but {}. {}",
        text::label(&check.command, 80),
        no_sandbox.cause,
        no_sandbox.cure
    ))
}
