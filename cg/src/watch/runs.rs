//! The project's checks as a session learns them, and what a stop's runs leave in their catalogue.

use super::Watch;
use crate::config::table::Runs;
use crate::judge::Judgement;
use crate::ledger::Ledger;
use crate::runs::Catalogue;
use crate::{paths, text};

/// Takes in what the agent has run. `None` if the user wants nothing run.
pub(super) fn learn(watch: &Watch, ledger: &Ledger) -> Option<Catalogue> {
    let project = Some(&watch.state.project).filter(|_| watch.settings().runs != Runs::None)?;
    let learned = Catalogue::update(&watch.home, project, |catalogue| catalogue.learn(ledger, project));
    let learned = learned.inspect_err(|error| tracing::warn!("no checks were learned: {error:#}"));
    Some(learned.map_or_else(|_| Catalogue::load(&watch.home, project), |(catalogue, ())| catalogue))
}

/// Remembers how each check ended, and tells the user what they have not heard in this project.
pub(super) fn note(watch: &mut Watch, judgement: &Judgement) {
    let runs = &judgement.runs;
    let announcement = judgement.has_run().then(|| {
        let ran = runs.trials.iter().filter(|trial| trial.is_fresh);
        let ran = Vec::from_iter(ran.map(|trial| format!("`{}`", trial.check.shown(80))));
        let what = if ran.is_empty() { "the reviewer's test script".into() } else { text::some_of(&ran, 4) };
        let place = if runs.is_confined() { "a sandbox, which has no network and cannot change your files" } else { "a copy of the project" };
        let program = paths::program();
        format!("Ran {what} in {place}. `{program} checks` lists what is run in this project. To have nothing run, put `runs = \"none\"` in .correctionguy.toml.")
    });
    let advice = runs.no_sandbox.as_ref().zip(runs.left_to_agent.first()).map(|(lack, check)| {
        let (command, cause, cure) = (check.shown(80), &lack.cause, lack.cure);
        format!(
            "With a sandbox, `{command}` would have been run here to see whether the work broke it, but {cause}. {cure}"
        )
    });
    if announcement.is_none() && advice.is_none() {
        return;
    }
    let noted = Catalogue::update(&watch.home, &watch.state.project, |catalogue| {
        for trial in runs.trials.iter().filter(|trial| trial.is_fresh) {
            catalogue.note(trial, runs.conditions.get(&trial.check.root).copied());
        }
        let once = |has_told: &mut bool, notice: &Option<String>| {
            notice.clone().filter(|_| !std::mem::replace(has_told, true))
        };
        [once(&mut catalogue.has_announced, &announcement), once(&mut catalogue.has_advised, &advice)]
    });
    match noted {
        Ok((_, notices)) => notices.into_iter().flatten().for_each(|notice| watch.tell(notice)),
        Err(error) => tracing::warn!("no record of the runs: {error:#}"),
    }
}
