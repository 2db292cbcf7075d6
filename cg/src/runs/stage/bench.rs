//! Runs commands on the stages of one checkout, and repeats any run that a later edit may have touched.

use super::withheld::Audience;
use super::{Side, Stages};
use crate::sandbox::{Basis, Ending, Entry, Layout, Limit, Limits, Ran, Stage};
use crate::{files, text};
use anyhow::Result;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, hash_map};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The least time in which a run is started.
const SHORTEST_RUN: Duration = Duration::from_millis(200);
/// After so many runs that an edit has touched, a copy is made, which none can.
const MOST_TOUCHED: usize = 2;
/// How a program tells of the two things that an overlay refuses. They excuse nothing: the run is repeated on a copy.
const OVERLAY_ERRORS: &[&str] = &["cross-device link", "exdev", "value too large for defined", "eoverflow"];

/// A script, and its folder from the checkout's root.
#[derive(Clone, PartialEq)]
pub struct Command {
    pub folder: PathBuf,
    pub script: String,
}

/// It keeps each side's stage open, so that a command finds what the builds before it have written.
pub struct Bench<'a> {
    pub stages: &'a Stages,
    audience: Audience,
    /// Each is run on a stage before any other command is.
    pub builds: Vec<Command>,
    open: HashMap<Side, Open>,
    basis: Basis,
    /// An end that comes before that of the stop.
    end: Option<Instant>,
}

struct Open {
    stage: Stage,
    /// The paths that do not follow the disk, each with whether that holds for all below it too.
    fixed: BTreeMap<PathBuf, bool>,
    /// The folders in which something is hidden, which works only while they are folders on disk.
    hides_in: BTreeSet<PathBuf>,
    has_run: Vec<Command>,
}

impl Stages {
    pub fn for_checks(&self) -> Bench<'_> {
        Bench {
            stages: self,
            audience: Audience::Checks,
            builds: Vec::new(),
            open: HashMap::new(),
            basis: Basis::Live,
            end: None,
        }
    }

    /// A reviewer's script gets a stage of its own, and sees less than a check does.
    pub fn run_script(&self, side: Side, script: &str, end: Option<Instant>) -> Option<Ran> {
        let mut bench = Bench { audience: Audience::Probes, end, ..self.for_checks() };
        self.has(side).then(|| bench.run(side, &Command { folder: PathBuf::new(), script: script.to_owned() }))?
    }
}

impl Bench<'_> {
    /// `None` if the stop's time is up before the run has had its own.
    pub fn run(&mut self, side: Side, command: &Command) -> Option<Ran> {
        for touched in 1.. {
            let ran = match self.run_once(side, command) {
                Ok(ran) => ran?,
                Err(error) => Ran::without_stage(&error),
            };
            let Some(open) = self.open.remove(&side).filter(|_| ran.ending != Ending::NoStage) else {
                return Some(ran);
            };
            let is_live = open.stage.basis == Basis::Live;
            let was_touched = is_live && self.stages.look_for_drift().is_ok_and(|drift| open.was_touched_by(&drift));
            let met_overlay = is_live
                && ran.ending != Ending::Passed
                && text::contains_any(&ran.output.to_lowercase(), OVERLAY_ERRORS);
            if !was_touched && !met_overlay {
                if !matches!(ran.ending, Ending::Stopped { .. }) {
                    self.open.insert(side, open);
                }
                return Some(ran);
            }
            self.open.clear();
            if met_overlay || touched >= MOST_TOUCHED {
                self.basis = Basis::Copied;
            }
        }
        None
    }

    fn run_once(&mut self, side: Side, command: &Command) -> Result<Option<Ran>> {
        let (stages, end) = (self.stages, self.end);
        let time_left =
            || stages.time_left().min(end.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now())));
        let open = match self.open.entry(side) {
            hash_map::Entry::Occupied(open) => open.into_mut(),
            hash_map::Entry::Vacant(_) if time_left() < SHORTEST_RUN => return Ok(None),
            hash_map::Entry::Vacant(place) => place.insert(Open::new(stages, side, self.audience, self.basis)?),
        };
        for build in &self.builds {
            if !open.has_run.contains(build) {
                let Some(ran) = open.run(build, time_left(), stages.limit) else { return Ok(None) };
                let is_alive = matches!(ran.ending, Ending::Passed | Ending::Failed(_));
                anyhow::ensure!(is_alive, "`{}`, which comes first, {}", build.script, ran.ending);
            }
        }
        Ok(open.run(command, time_left(), stages.limit))
    }
}

impl Open {
    fn new(stages: &Stages, side: Side, audience: Audience, wanted: Basis) -> Result<Open> {
        let (fixed, hides_in) = (RefCell::default(), RefCell::default());
        let lay_out = |basis| {
            if basis == Basis::Copied {
                stages.look_for_drift()?;
            }
            let (layout, unknown) = stages.lay_out(side, audience);
            fixed.replace(fixed_by(&layout).chain(unknown.into_iter().map(|path| (path, true))).collect());
            let hidden = layout.iter().filter(|(_, entry)| **entry == Entry::Absent);
            let folders = hidden.filter_map(|(path, _)| path.parent()).filter(|folder| is_real_folder(folder));
            hides_in.replace(folders.map(Path::to_owned).collect());
            Ok(layout)
        };
        let stage = stages.sandbox.open(&stages.sight(audience).0, wanted, &lay_out)?;
        Ok(Open { stage, fixed: fixed.take(), hides_in: hides_in.take(), has_run: Vec::new() })
    }

    /// `None` if it is cut short, with less `time` than a run's `limit`.
    fn run(&mut self, command: &Command, time: Duration, limit: Duration) -> Option<Ran> {
        let time = Some(time).filter(|time| *time >= SHORTEST_RUN)?;
        let ran = self.stage.run(&command.folder, &command.script, Limits::within(time));
        self.has_run.push(command.clone());
        let was_cut_short = time < limit && matches!(ran.ending, Ending::Stopped { limit: Limit::Time, .. });
        (!was_cut_short).then_some(ran)
    }

    fn was_touched_by(&self, drift: &[PathBuf]) -> bool {
        let is_fixed = |path: &Path| {
            self.fixed.contains_key(path) || path.ancestors().any(|above| self.fixed.get(above) == Some(&true))
        };
        drift.iter().any(|path| !is_fixed(path) || (self.hides_in.contains(path) && !is_real_folder(path)))
    }
}

fn is_real_folder(path: &Path) -> bool {
    path.is_dir() && files::real(path) == path
}

/// An overlay cannot hide a file that is not there yet.
fn fixed_by(layout: &Layout) -> impl Iterator<Item = (PathBuf, bool)> {
    let laid = layout.iter().filter(|(path, entry)| **entry != Entry::Absent || path.symlink_metadata().is_ok());
    laid.map(|(path, entry)| (path.clone(), !matches!(entry, Entry::Folder(_))))
}
