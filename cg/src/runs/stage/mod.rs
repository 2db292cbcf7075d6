//! The views of one checkout that a stop runs things in. Each is frozen: what happens on disk later does not show.

mod bench;
mod new_tests;
mod objects;
mod surroundings;
mod withheld;

pub use bench::{Bench, Command};
pub use surroundings::{Surroundings, is_build_folder, is_dependency_folder};

use super::{failures::Renames, found};
use crate::config::{Settings, table::Runs};
use crate::project::Project;
use crate::redact::secret_files::is_lockfile;
use crate::sandbox::{Body, Entry, Layout, NoSandbox, Sandbox, Scratch, View};
use crate::workspace::name::{self, Name};
use crate::workspace::snapshot::{Checkout, Difference, State};
use crate::workspace::without_agents_lines;
use crate::{clock, files};
use anyhow::Result;
use new_tests::NewTests;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use withheld::Audience;

/// A snapshot that is older than this has likely been overtaken, which is cheaper to find out before a run than after.
const FRESH_MILLIS: i64 = 1000;
const MOST_WOVEN: usize = 100;

pub struct Stages {
    pub sandbox: Sandbox,
    checkout: Checkout,
    /// The snapshot from before the work, if there is one, and what has changed since.
    since: Option<usize>,
    differences: Vec<Difference>,
    surroundings: Surroundings,
    own_folder: PathBuf,
    /// For one run.
    pub limit: Duration,
    /// For all of them.
    deadline: Option<Instant>,
    spool: Scratch,
    /// The paths that have changed on disk since the stop.
    drifted: Mutex<BTreeSet<Name>>,
    /// What checks see, and what probes see.
    sights: [OnceLock<(View, Layout)>; 2],
    new_tests: OnceLock<NewTests>,
    others_lines: OnceLock<Layout>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Now,
    Before,
    /// The files as they are now, without the tests that the agent has added.
    OldTests,
    /// The files as they are now, without the changes that are the agent's alone.
    OthersOnly,
}

/// What it takes to stage a checkout, besides the sandbox.
pub struct Staging<'a> {
    pub project: &'a Project,
    /// The snapshot from before the work, if there is one.
    pub since: Option<usize>,
    pub settings: &'a Settings,
    pub own_folder: &'a Path,
    pub deadline: Option<Instant>,
}

impl Stages {
    /// Finds the sandbox for the checkout `root`. With no `checkout`, the files are taken as they are.
    pub fn set_up(root: &Path, checkout: Option<Checkout>, staging: &Staging) -> Result<Stages, NoSandbox> {
        let sandbox = match staging.settings.runs {
            _ if staging.project.holds_home() => Err(NoSandbox {
                cause: "checks never run in the home folder or above it".into(),
                cure: "Start the agent in the project's own folder.",
            })?,
            Runs::Unconfined => Sandbox::unconfined(root, staging.own_folder),
            _ => Sandbox::find(root, staging.own_folder)?,
        };
        let checkout = checkout.map_or_else(|| Checkout::of_disk(root, staging.own_folder), Ok);
        let stages = checkout.and_then(|checkout| Stages::new(sandbox, checkout, staging));
        stages.map_err(|error| NoSandbox {
            cause: format!("{error:#}"),
            cure: "Until that is fixed, no check can be run.",
        })
    }

    fn new(sandbox: Sandbox, checkout: Checkout, staging: &Staging) -> Result<Stages> {
        let stages = Stages {
            differences: staging.since.map(|mark| checkout.differences_since(mark)).unwrap_or_default(),
            surroundings: Surroundings::of(&checkout, staging.settings),
            own_folder: files::real(staging.own_folder),
            limit: staging.settings.run_timeout,
            deadline: staging.deadline,
            spool: sandbox.scratch()?,
            drifted: Mutex::default(),
            sights: Default::default(),
            new_tests: OnceLock::new(),
            others_lines: OnceLock::new(),
            since: staging.since,
            sandbox,
            checkout,
        };
        if stages.checkout.snapshots.marks.last().is_some_and(|stop| clock::now_in_millis() - stop.time > FRESH_MILLIS)
        {
            stages.look_for_drift()?;
        }
        Ok(stages)
    }

    pub fn root(&self) -> &Path {
        &self.checkout.root
    }

    /// The time that a run may have if it starts now.
    pub fn time_left(&self) -> Duration {
        self.deadline.map_or(self.limit, |end| end.saturating_duration_since(Instant::now()).min(self.limit))
    }

    pub fn has(&self, side: Side) -> bool {
        let is_others = |file: &Difference| !file.is_agents;
        match side {
            Side::Now => true,
            Side::Before => self.since.is_some(),
            Side::OldTests => !self.new_tests().without.is_empty(),
            Side::OthersOnly => self.differences.iter().any(is_others) || !self.others_lines().is_empty(),
        }
    }

    /// Whether the work has made this folder.
    pub fn is_new(&self, folder: &Path) -> bool {
        let folder = self.root().join(folder);
        let mut new = self.differences.iter().filter(|file| matches!(file.then, State::Absent));
        new.any(|file| self.checkout.path(&file.name) == folder)
    }

    /// Whether the stage "before" may differ from what was there in what it takes from the disk: the dependencies,
    /// or generated code.
    pub fn have_ignored_files_changed(&self) -> bool {
        let declares_dependencies = |file: &Difference| {
            let path = self.checkout.path(&file.name);
            (found::is_manifest(&path) || is_lockfile(&file.name.to_string())) && self.surroundings.has_dependencies()
        };
        // A commit has no time, so there only the files that declare them can tell.
        match self.since.map(|mark| self.checkout.snapshots.marks[mark].time) {
            Some(0) | None => self.differences.iter().any(declares_dependencies),
            Some(time) => self.surroundings.have_ignored_files_changed_since(time),
        }
    }

    /// The files in which both the agent and others have written, each without the agent's lines.
    fn others_lines(&self) -> &Layout {
        let of_file = |file: &Difference| {
            let State::File(now) = file.now else { return None };
            let text = without_agents_lines(&self.checkout.snapshots, &file.name, self.since?)?;
            let entry = Entry::File(now.permissions.unwrap_or(0o644), Body::Bytes(text.as_bytes().into()));
            Some((self.checkout.path(&file.name), entry))
        };
        let shared = self.differences.iter().filter(|file| file.may_be_agents).take(MOST_WOVEN);
        self.others_lines.get_or_init(|| shared.filter_map(of_file).collect())
    }

    pub fn renames(&self) -> Renames {
        let moves = self.differences.iter().filter_map(|file| Some([&file.name, file.moved_from.as_ref()?]));
        Renames(moves.flatten().map(|name| self.shown(&self.checkout.path(name))).collect())
    }

    /// The changed files whose earlier bytes are not on record. The stage "before" has them as they are now.
    pub fn unknown_before(&self) -> Vec<String> {
        let earlier = self.differences.iter().map(|file| (&file.name, file.then));
        let withheld = &self.sight(Audience::Checks).1;
        let unknown = self.checkout.lay_out(earlier, self.spool.path()).1.into_iter();
        unknown.filter(|path| !withheld.contains_key(path)).map(|path| self.shown(&path)).collect()
    }

    /// The files that the work has written and that no stage has, since they are named like secrets.
    pub fn withheld_work(&self) -> impl Iterator<Item = String> {
        let written = self.differences.iter().filter(|file| matches!(file.now, State::File(_)));
        let paths = written.map(|file| self.checkout.path(&file.name));
        paths.filter(|path| self.sight(Audience::Checks).1.contains_key(path)).map(|path| self.shown(&path))
    }

    pub(super) fn new_tests(&self) -> &NewTests {
        self.new_tests.get_or_init(|| NewTests::among(&self.differences, &self.checkout, self.spool.path()))
    }

    fn shown(&self, path: &Path) -> String {
        name::of(path, self.root()).to_string()
    }

    fn sight(&self, audience: Audience) -> &(View, Layout) {
        self.sights[audience as usize].get_or_init(|| {
            let view = self.surroundings.view(audience, &self.own_folder);
            let shown = if audience == Audience::Checks { &self.surroundings.exposed[..] } else { &[] };
            let withheld = withheld::from(audience, &self.checkout, &view, shown, &self.own_folder);
            (view, withheld)
        })
    }

    /// Notes which paths have changed on disk since the stop, and returns them.
    fn look_for_drift(&self) -> Result<Vec<PathBuf>> {
        let names = self.checkout.drift(&self.own_folder)?;
        let paths = names.iter().map(|name| self.checkout.path(name)).collect();
        self.drifted().extend(names);
        Ok(paths)
    }

    fn drifted(&self) -> MutexGuard<'_, BTreeSet<Name>> {
        self.drifted.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The layout of a side, and the files that it has to leave as they are on disk. A changed file is laid out on
    /// every side, for the sake of its time.
    fn lay_out(&self, side: Side, audience: Audience) -> (Layout, Vec<PathBuf>) {
        let drifted = self.drifted().clone();
        let mut states: BTreeMap<_, _> = drifted.iter().map(|name| (name, self.checkout.state(name))).collect();
        let stays = |file: &&Difference| side == Side::OthersOnly && !file.is_agents;
        let staying: Vec<_> = self.differences.iter().filter(stays).collect();
        let in_use: BTreeSet<_> = staying
            .iter()
            .filter(|file| !matches!(file.now, State::Absent))
            .flat_map(|file| name::folders_above(&file.name))
            .collect();
        for file in &self.differences {
            let is_undone =
                matches!(side, Side::Before | Side::OthersOnly) && !stays(&file) && !in_use.contains(&file.name);
            states.insert(&file.name, if is_undone { file.then } else { file.now });
        }
        let (mut layout, unknown) = self.checkout.lay_out(states, self.spool.path());
        match side {
            Side::OldTests => layout.extend(self.new_tests().without.clone()),
            Side::OthersOnly => layout.extend(self.others_lines().clone()),
            Side::Now | Side::Before => {}
        }
        if audience == Audience::Probes {
            withheld::hide_secret_names(&mut layout, self.root());
            let withheld = &self.sight(audience).1;
            layout.retain(|path, _| !path.ancestors().any(|above| withheld.get(above) == Some(&Entry::Absent)));
        }
        layout.extend(self.sight(audience).1.clone());
        (layout, unknown)
    }
}
