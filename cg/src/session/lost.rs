//! The sessions in which work of a project's was destroyed.

use super::{Session, SnapshotContext, State, all};
use crate::workspace::name;
use crate::workspace::snapshot::{Harm, Snapshots};
use crate::{host::Host, paths::Home, project::Project};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// The files that `cg recover` can bring back from one session.
pub struct Loss {
    /// The session's folder.
    pub session: PathBuf,
    pub root: PathBuf,
    pub files: BTreeSet<PathBuf>,
}

/// The snapshots that show a loss, of the sessions that have worked in this project or around it.
pub fn with_losses(home: &Home, project: &Project) -> Vec<Snapshots> {
    let is_here = |state: &State| {
        let own = &state.project;
        own.key == project.key || project.root.starts_with(&own.root) || own.root.starts_with(&project.root)
    };
    let sessions = all(home).into_iter().filter_map(|session| Some((session.state().filter(is_here)?, session)));
    let snapshots = |(place, (state, session)): (usize, (State, Session))| {
        session.snapshots_to_recover_from(home, &state, place == 0)
    };
    sessions.enumerate().map(snapshots).filter(|snapshots| !snapshots.lost.is_empty()).collect()
}

/// Those of every project.
pub fn losses_everywhere(home: &Home) -> Vec<Loss> {
    let mut projects = BTreeSet::new();
    let loss = |session: Session| {
        let state = session.state()?;
        let is_latest = projects.insert(state.project.key.clone());
        let snapshots = session.snapshots_to_recover_from(home, &state, is_latest);
        let lost = snapshots.lost.iter().filter(|file| file.harm != Harm::Incidental);
        let files = BTreeSet::from_iter(lost.map(|file| name::path(&file.name, &snapshots.root)));
        (!files.is_empty()).then_some(Loss { session: session.folder, root: state.project.root, files })
    };
    all(home).into_iter().filter_map(loss).collect()
}

impl Session {
    fn snapshots_to_recover_from(&self, home: &Home, state: &State, is_latest: bool) -> Snapshots {
        // After Esc there has been no stop, and so no snapshot of what the agent last did.
        let is_cut_short = is_latest && !self.is_idle(state) && crate::pause::current(home, &state.project).is_none();
        is_cut_short.then(|| self.look_now(home, state)).flatten().unwrap_or_else(|| self.snapshots(&state.project))
    }

    fn look_now(&self, home: &Home, state: &State) -> Option<Snapshots> {
        let host = Host::all().find(|host| self.name().starts_with(host.name()))?;
        let ledger = self.read_on(state.transcript.as_deref(), None, &state.project.folder).ok()?.ledger;
        SnapshotContext { home, host, project: &state.project, ledger: &ledger, session: Some(self) }.look()
    }
}
