//! A project's checks: those that are set or have been learned, and how each last ended.

use crate::config::{Settings, Source};
use crate::ledger::{Call, Ledger, Outcome, RerunnableCheck, Runner};
use crate::{clock, files, paths::Home, project::Project};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;

const MOST_LEARNED: usize = 8;
const MOST_KEPT: usize = 40;
/// How long a check that proved nothing is left alone.
const REST: i64 = 7 * clock::DAY;
const LOCK_WAIT: Duration = Duration::from_millis(300);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    checks: Vec<Check>,
    last_id: u64,
    /// The user has been told that checks run here.
    pub has_announced: bool,
    /// The user has been told what a sandbox would add.
    pub has_advised: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub id: u64,
    pub command: String,
    /// From the project's root.
    pub folder: PathBuf,
    pub origin: Origin,
    /// How long it takes, at least, if that is known.
    pub millis: Option<u64>,
    pub last: Option<Last>,
    identity: String,
    places: Vec<String>,
    /// When the agent last ran it, or the user forgot or refused it.
    seen_at: i64,
    is_dropped: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, derive_more::Display)]
pub enum Origin {
    #[default]
    #[display("learned")]
    Learned,
    /// The user's own settings, and where.
    User(String),
    /// A file that may have come with a clone.
    #[display("{}", _0.display())]
    Project(PathBuf),
}

/// A check's last run in a sandbox.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Last {
    pub at: i64,
    pub result: String,
    /// It could prove nothing, and would not the next time either, with no more than this `run_timeout`.
    pub inconclusive_within: Option<u64>,
    /// How many tests ran.
    pub counted: Option<u32>,
    /// The fingerprint of the code, if it passed on that.
    pub code: Option<u64>,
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

    /// Those that count under these settings, the quickest first.
    pub fn in_force(&self, settings: &Settings, project: &Project) -> Vec<Check> {
        let mut checks: Vec<_> = match &settings.checks {
            Some(set) => set.commands.iter().map(|command| self.set_check(command, &set.source, project)).collect(),
            None => self
                .checks
                .iter()
                .filter(|check| check.origin == Origin::Learned && !check.is_dropped)
                .cloned()
                .collect(),
        };
        checks.sort_by_key(|check| check.millis.unwrap_or(u64::MAX));
        checks
    }

    /// Takes in the checks that the host let the agent run in this turn, and drops those that it refused.
    pub fn learn(&mut self, ledger: &Ledger, project: &Project) {
        for call in ledger.calls_this_turn().filter(|call| call.runner != Runner::User) {
            let at = call.when.to.map_or_else(|| call.when.serial.cast_signed(), |millis| millis / 1000);
            for rerunnable in &call.rerunnables {
                let has_result = call
                    .run_of(rerunnable)
                    .is_some_and(|run| !run.baseline && matches!(run.outcome, Outcome::Passed | Outcome::Failed));
                if let Some(check) = Check::of(rerunnable, call, project).filter(|_| has_result || call.was_refused()) {
                    self.put_learned(Check { seen_at: at, is_dropped: !has_result, ..check });
                }
            }
        }
    }

    pub fn note(&mut self, check: &Check, last: Last, millis: u64) {
        let is_it =
            |kept: &Check| kept.command == check.command && kept.folder == check.folder && kept.origin == check.origin;
        let id = self.checks.iter().find(|kept| is_it(kept)).map(|kept| kept.id).unwrap_or_else(|| self.next_id());
        self.checks.retain(|kept| !is_it(kept));
        self.checks.push(Check { id, last: Some(last), millis: Some(millis), ..check.clone() });
        self.checks.drain(..self.checks.len().saturating_sub(MOST_KEPT));
    }

    /// Drops a learned check until the agent runs it again. One that is set only loses its record.
    pub fn forget(&mut self, id: u64) {
        self.checks.retain(|check| check.id != id || check.origin == Origin::Learned);
        self.checks.iter_mut().filter(|check| check.id == id).for_each(|check| {
            *check = Check { is_dropped: true, seen_at: clock::now(), last: None, millis: None, ..check.clone() };
        });
    }

    fn set_check(&self, command: &str, source: &Source, project: &Project) -> Check {
        let (origin, folder) = match source {
            Source::Project(file) => (
                Origin::Project(file.clone()),
                file.parent().and_then(|folder| folder.strip_prefix(&project.root).ok()),
            ),
            // What stood before the agent's edit may have come from a project's file.
            Source::Reverted => (Origin::Project(".correctionguy.toml".into()), None),
            other => (Origin::User(other.to_string()), None),
        };
        let fresh = Check {
            command: command.to_owned(),
            folder: folder.map(Path::to_owned).unwrap_or_default(),
            origin,
            ..Check::default()
        };
        self.checks.iter().find(|kept| kept.command == command && kept.origin == fresh.origin).cloned().unwrap_or(fresh)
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

impl Check {
    fn of(rerunnable: &RerunnableCheck, call: &Call, project: &Project) -> Option<Check> {
        let millis = call.when.from.zip(call.when.to).map(|(from, to)| to.abs_diff(from));
        Some(Check {
            command: rerunnable.line.clone()?,
            folder: folder_of(rerunnable, project)?,
            identity: rerunnable.identity.clone(),
            places: rerunnable.places.clone(),
            millis,
            ..Check::default()
        })
    }

    /// What a finding knows it by.
    pub fn key(&self) -> u64 {
        crate::text::fingerprint(&format!("{}{}", self.command, self.place()))
    }

    /// " in FOLDER", or nothing at the project's root.
    pub fn place(&self) -> String {
        if self.folder.as_os_str().is_empty() { String::new() } else { format!(" in {}", self.folder.display()) }
    }

    /// Whether `cg` has seen it pass on the code with this fingerprint.
    pub fn has_passed_on(&self, code: Option<u64>) -> bool {
        code.is_some() && self.last.as_ref().is_some_and(|last| last.code == code)
    }

    /// Whether it proved nothing of late, or is known to need more time than there is.
    pub fn is_set_aside(&self, limit: Duration) -> bool {
        let is_inconclusive = self.last.as_ref().is_some_and(|last| {
            last.inconclusive_within.is_some_and(|seconds| limit.as_secs() <= seconds)
                && clock::within(last.at, clock::now(), REST)
        });
        is_inconclusive
            || (self.last.is_none() && self.millis.is_some_and(|millis| Duration::from_millis(millis) > limit))
    }

    /// Whether a file that it names is gone. The agent may have renamed it, which breaks the command and not the code.
    pub fn has_lost_its_files(&self, root: &Path) -> bool {
        let folder = root.join(&self.folder);
        let words = self
            .command
            .split(' ')
            .filter(|word| !word.starts_with('-') && !word.contains(['=', ':', '\'']) && word.contains(['/', '.']));
        let mut paths = words.chain(self.places.iter().map(String::as_str).filter(|place| place.contains(['/', '.'])));
        !folder.is_dir()
            || (self.origin == Origin::Learned && paths.any(|path| !folder.join(path.trim_end_matches("...")).exists()))
    }
}

/// The folder of a run, from the root of whichever worktree it ran in. `None` if it ran in another project.
pub(super) fn folder_of(rerunnable: &RerunnableCheck, project: &Project) -> Option<PathBuf> {
    let folder = files::real(&project.folder.join(&rerunnable.folder));
    let there = Project::of(&folder);
    folder.strip_prefix(if there.key == project.key { &there.root } else { &project.root }).ok().map(Path::to_owned)
}
