//! The sessions in which work of a project's was destroyed.

use super::{Session, SnapshotContext, State, all};
use crate::workspace::snapshot::Snapshots;
use crate::{host::Host, paths::Home, project::Project};

/// The snapshots that show a loss, of the sessions that have worked in this project or around it.
pub fn with_losses(home: &Home, project: &Project) -> Vec<Snapshots> {
    let is_here = |state: &State| {
        let own = &state.project;
        own.key == project.key || project.root.starts_with(&own.root) || own.root.starts_with(&project.root)
    };
    let sessions = all(home).into_iter().filter_map(|session| Some((session.state().filter(is_here)?, session)));
    let snapshots = |(place, (state, session)): (usize, (State, Session))| {
        // After Esc there has been no stop, and so no snapshot of what the agent last did.
        let is_cut_short = place == 0 && !session.is_idle(&state) && crate::pause::current(home, project).is_none();
        is_cut_short
            .then(|| session.look_now(home, &state))
            .flatten()
            .unwrap_or_else(|| session.snapshots(&state.project))
    };
    sessions.enumerate().map(snapshots).filter(|snapshots| !snapshots.lost.is_empty()).collect()
}

impl Session {
    fn look_now(&self, home: &Home, state: &State) -> Option<Snapshots> {
        let host = Host::all().find(|host| self.name().starts_with(host.name()))?;
        let ledger = self.read_on(state.transcript.as_deref(), None, &state.project.folder).ok()?.ledger;
        SnapshotContext { home, host, project: &state.project, ledger: &ledger, session: Some(self) }.look()
    }
}
