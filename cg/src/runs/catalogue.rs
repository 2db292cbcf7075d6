//! A project's checks: those that are set, learned or found, and how each last ended.

use super::check::{Check, Conditions, Last, Origin};
use super::found::Found;
use super::trial::{Trial, TrialResult};
use crate::config::{Settings, Source};
use crate::ledger::{Call, Ledger, Outcome, RerunnableCheck, Runner};
use crate::{clock, files, paths::Home, project::Project};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;

const MOST_LEARNED: usize = 8;
const MOST_KEPT: usize = 40;
const LOCK_WAIT: Duration = Duration::from_millis(300);
/// A task of one of these stands for whatever the project's other files declare of its kind.
const TASK_RUNNERS: &[&str] = &["make ", "just ", "mise "];

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    checks: Vec<Check>,
    last_id: u64,
    /// The user has been told that checks run here.
    pub has_announced: bool,
    /// The user has been told what a sandbox would add.
    pub has_advised: bool,
}

impl Catalogue {
    pub fn load(home: &Home, project: &Project) -> Catalogue {
        files::load(&Catalogue::file(home, project)).unwrap_or_default()
    }

    pub fn file(home: &Home, project: &Project) -> PathBuf {
        Catalogue::folder(home).join(project.file_name())
    }

    pub fn folder(home: &Home) -> PathBuf {
        home.data("checks")
    }

    /// Changes the saved one under a lock. Most stops change nothing, and take none.
    pub fn update<T>(home: &Home, project: &Project, change: impl Fn(&mut Catalogue) -> T) -> Result<(Catalogue, T)> {
        let saved = Catalogue::load(home, project);
        let mut tried = saved.clone();
        let result = change(&mut tried);
        if tried == saved {
            return Ok((saved, result));
        }
        let _lock = files::lock_within(&home.data("checks.lock"), LOCK_WAIT)?;
        let mut catalogue = Catalogue::load(home, project);
        let result = change(&mut catalogue);
        files::save(&Catalogue::file(home, project), &catalogue)?;
        Ok((catalogue, result))
    }

    /// Those that count in the checkout `root`: the ones that are set, in their order, or else the learned ones by
    /// their age and then the found ones.
    pub fn in_force(
        &self,
        settings: &Settings,
        project: &Project,
        root: &Path,
        find: impl FnOnce() -> Vec<Found>,
    ) -> Vec<Check> {
        let checks: Vec<_> = match &settings.checks {
            Some(set) => {
                set.commands.iter().map(|command| self.as_kept(set_check(command, &set.source, project))).collect()
            }
            None => {
                let mut learned: Vec<_> = self.checks.iter().filter(|check| check.origin == Origin::Learned).collect();
                learned.sort_by_key(|check| check.id);
                let found = find().into_iter().filter(|found| !learned.iter().any(|known| stands_for(known, found)));
                learned.iter().copied().cloned().chain(found.map(|found| self.as_kept(found.check))).collect()
            }
        };
        checks
            .into_iter()
            .filter(|check| !check.is_dropped)
            .map(|check| Check { root: root.to_owned(), ..check })
            .collect()
    }

    /// Takes in the checks that the host let the agent run in this turn, and drops those that it refused.
    pub fn learn(&mut self, ledger: &Ledger, project: &Project) {
        for call in ledger.calls_this_turn().filter(|call| call.runner != Runner::User) {
            let at = call.when.to.map_or_else(|| call.when.serial.cast_signed(), |millis| millis / 1000);
            for rerunnable in &call.rerunnables {
                let has_result = matches!(call.outcome_of(rerunnable), Outcome::Passed | Outcome::Failed);
                if let Some(check) = learned(rerunnable, call, project).filter(|_| has_result || call.was_refused()) {
                    self.put_learned(Check { seen_at: at, is_dropped: !has_result, ..check });
                }
            }
        }
    }

    /// Keeps how a trial has ended. With `conditions`, that spares the next on the same files.
    pub fn note(&mut self, trial: &Trial, conditions: Option<Conditions>) {
        let Trial { check, account, .. } = trial;
        let would_recur =
            !matches!(account.result, TrialResult::Flaky | TrialResult::NotRun(_) | TrialResult::PassedForAgent);
        let counted = account.run.as_ref().and_then(|run| run.counted).filter(|counted| *counted > 0);
        let last = Last {
            at: clock::now(),
            result: account.phrase(),
            error: account.error.clone(),
            counted: counted.or_else(|| check.last.as_ref()?.counted),
            memory: conditions.filter(|_| would_recur).map(|conditions| (conditions, account.shortened())),
        };
        let has_passed_on_stage = check.has_passed_on_stage || trial.has_passed();
        self.put(Check { last: Some(last), millis: Some(account.millis), has_passed_on_stage, ..check.clone() });
    }

    /// Has every check run afresh.
    pub fn drop_results(&mut self) {
        self.checks.iter_mut().filter_map(|check| check.last.as_mut()).for_each(|last| last.memory = None);
    }

    /// Drops a found check, and a learned one until the agent runs it again. One that is set only loses its record.
    pub fn forget(&mut self, check: &Check) {
        let is_dropped = !check.is_set();
        self.put(Check { is_dropped, seen_at: clock::now(), last: None, millis: None, ..check.clone() });
    }

    /// What the user has dropped is kept longest.
    fn put(&mut self, check: Check) {
        let id =
            self.checks.iter().find(|kept| is_same(kept, &check)).map(|kept| kept.id).unwrap_or_else(|| self.next_id());
        self.checks.retain(|kept| !is_same(kept, &check));
        self.checks.push(Check { id, ..check });
        if self.checks.len() > MOST_KEPT {
            let gives_way = |kept: &Check| !kept.is_dropped && kept.origin != Origin::Learned;
            self.checks.remove(self.checks.iter().position(gives_way).unwrap_or(0));
        }
    }

    /// A check with what is on record of it.
    fn as_kept(&self, check: Check) -> Check {
        let kept = self.checks.iter().find(|kept| is_same(kept, &check));
        kept.map_or_else(|| check.clone(), |kept| Check { is_inner: check.is_inner, ..kept.clone() })
    }

    fn put_learned(&mut self, new: Check) {
        let is_learned_here = |check: &Check| check.origin == Origin::Learned && check.folder == new.folder;
        if let Some(known) =
            self.checks.iter_mut().find(|known| is_learned_here(known) && known.identity == new.identity)
        {
            let comes_back = new.seen_at > known.seen_at || (new.is_dropped && new.seen_at == known.seen_at);
            if comes_back && (known.is_dropped != new.is_dropped || known.last.is_none()) {
                // The agent's time includes any wait for the user's leave, so the shortest is the truest.
                *known = Check { id: known.id, millis: known.millis.into_iter().chain(new.millis).min(), ..new };
            }
            return;
        }
        let takes_in = |whole: &Check, part: &Check| {
            whole.places.is_empty()
                && !whole.is_dropped
                && part.identity.starts_with(&whole.identity)
                && !part.places.is_empty()
        };
        if new.is_dropped || self.checks.iter().any(|known| is_learned_here(known) && takes_in(known, &new)) {
            return;
        }
        self.checks.retain(|known| !(is_learned_here(known) && takes_in(&new, known)));
        let id = self.next_id();
        self.checks.push(Check { id, ..new });
        let learned = || self.checks.iter().enumerate().filter(|(_, check)| check.origin == Origin::Learned);
        let least = learned()
            .min_by_key(|(_, check)| (!check.is_dropped, check.places.is_empty(), check.seen_at))
            .map(|(at, _)| at);
        if let Some(least) = least.filter(|_| learned().count() > MOST_LEARNED) {
            self.checks.remove(least);
        }
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

fn is_same(one: &Check, other: &Check) -> bool {
    one.command == other.command && one.folder == other.folder && one.origin == other.origin
}

/// Whether a learned check runs what a found one would. If it was forgotten or refused, the found one stays away too.
fn stands_for(learned: &Check, found: &Found) -> bool {
    let own = Call::of_command(&learned.command, None);
    let runs_all_of = |command: &String| {
        let other = Call::of_command(command, None);
        other.sightings().next().is_some()
            && other.sightings().all(|part| own.sightings().any(|own| own.takes_in(&part)))
    };
    let is_its_task = crate::text::starts_with_any(&learned.command, TASK_RUNNERS)
        && !learned.is_dropped
        && own.rerunnables.iter().any(|part| part.kind == Some(found.kind) && learned.command.split(' ').count() <= 3);
    learned.folder == found.check.folder
        && (is_its_task || found.body.iter().chain([&found.check.command]).any(runs_all_of))
}

fn set_check(command: &str, source: &Source, project: &Project) -> Check {
    let (origin, folder) = match source {
        Source::Project(file) => {
            (Origin::Project(file.clone()), file.parent().and_then(|folder| folder.strip_prefix(&project.root).ok()))
        }
        // What stood before the agent's edit may have come from a project's file.
        Source::Reverted => (Origin::Project(".correctionguy.toml".into()), None),
        other => (Origin::User(other.to_string()), None),
    };
    Check {
        command: command.to_owned(),
        folder: folder.map(Path::to_owned).unwrap_or_default(),
        origin,
        ..Check::default()
    }
}

/// `None` if it is not fit to be run again, or ran in another project.
fn learned(rerunnable: &RerunnableCheck, call: &Call, project: &Project) -> Option<Check> {
    let folder = files::real(&project.folder.join(&rerunnable.folder));
    let there = Project::of(&folder);
    Some(Check {
        command: rerunnable.line.clone()?,
        folder: folder
            .strip_prefix(if there.key == project.key { &there.root } else { &project.root })
            .ok()?
            .to_owned(),
        identity: rerunnable.identity.clone(),
        places: rerunnable.places.clone(),
        millis: call.when.from.zip(call.when.to).map(|(from, to)| to.abs_diff(from)),
        ..Check::default()
    })
}
