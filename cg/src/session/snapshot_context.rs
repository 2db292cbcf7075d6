//! A session in its workspace: takes its snapshots, and finds the other sessions that work there.

use super::{Session, all_unsorted};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::pause::{Pauses, Span};
use crate::workspace::snapshot::{AttributionInput, Mark, Occasion, Snapshots};
use crate::workspace::{Work, instructions};
use crate::{clock, files, paths::Home, project::Project};
use anyhow::{Result, ensure};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// How long a stop waits for the snapshot that a worker is still taking.
const STOPS_WAIT: Duration = Duration::from_millis(1200);
const WORKERS_WAIT: Duration = Duration::from_secs(120);
/// How long a session may be in one call, and give no sign of life.
const LONGEST_CALL: i64 = clock::HOUR;

#[derive(Clone, Copy)]
pub struct SnapshotContext<'a> {
    pub home: &'a Home,
    pub host: Host,
    pub project: &'a Project,
    pub ledger: &'a Ledger,
    /// The hooks' own record, if they have followed the session.
    pub session: Option<&'a Session>,
}

impl SnapshotContext<'_> {
    /// Takes a snapshot and saves it. A stop needs an earlier one to compare with.
    pub fn record(&self, session: &Session, mark: Mark) -> Result<Snapshots> {
        let is_stop = mark.occasion == Occasion::Stop;
        ensure!(!self.project.holds_home(), "the home folder and those above it are never recorded");
        let _lock =
            files::lock_within(&session.file("snapshots.lock"), if is_stop { STOPS_WAIT } else { WORKERS_WAIT })?;
        let mut snapshots = session.snapshots(self.project);
        ensure!(snapshots.are_begun() || !is_stop, "they were not recorded before the work");
        // With no times in the transcript, the last tool event is all that says when the agent was cut short.
        let last_active =
            if is_stop { mark.time } else { session.last_tool_event().unwrap_or(mark.time).min(mark.time) };
        self.with_input(last_active, |input| snapshots.record(mark, input))?;
        session.note_secret_files(snapshots.changed_lists_of_secrets());
        Ok(snapshots)
    }

    /// The saved snapshots and one of the files as they are now, which is not saved.
    pub fn look(&self) -> Option<Snapshots> {
        let session = self.session?;
        let mut snapshots = Some(session.snapshots(self.project)).filter(Snapshots::are_begun)?;
        let mark = self.mark(Occasion::Stop, clock::now_in_millis(), session.state()?.turn.prompts);
        self.with_input(mark.time, |input| snapshots.take(mark, input)).ok()?;
        Some(snapshots)
    }

    pub fn mark(&self, occasion: Occasion, time: i64, prompts: u64) -> Mark {
        Mark { time, occasion, prompts, calls: self.ledger.calls }
    }

    /// The changes in `root`, the worktree that the agent is in. `blocked_at` is the snapshot of the turn's last block.
    pub fn work(&self, snapshots: Option<Arc<Snapshots>>, root: &Path, blocked_at: Option<usize>) -> Work {
        let has_hidden_work = self.ledger.paused_in.is_some() && self.ledger.has_gaps;
        let pauses = if has_hidden_work { self.pauses() } else { Vec::new() };
        let mut work = self.with_input(clock::now_in_millis(), |input| Work::new(snapshots, input, root, pauses));
        blocked_at.into_iter().for_each(|mark| work.add_since_block(mark));
        work
    }

    fn pauses(&self) -> Vec<Span> {
        Pauses::of(self.home).spans(self.project)
    }

    fn with_input<T>(&self, last_active: i64, work: impl FnOnce(&AttributionInput) -> T) -> T {
        work(&AttributionInput {
            ledger: self.ledger,
            project: self.project,
            is_followed: self.session.is_some_and(|session| session.file("state.json").exists()),
            last_active,
            neighbours: &|since| self.neighbours(since / 1000),
            pauses: &|| self.pauses(),
            also: instructions::to_watch(self.host, self.project, self.ledger),
            own_folder: &files::real(self.home.root()),
        })
    }

    fn neighbours(&self, since: i64) -> Vec<(Project, Ledger)> {
        let own = self.session.map(Session::name);
        let last_sign = |other: &Session| {
            ["state.json", "count"].iter().filter_map(|name| files::modified(&other.file(name))).max()
        };
        let mut others: Vec<_> = all_unsorted(self.home)
            .filter(|other| Some(other.name()) != own)
            .filter_map(|other| Some((last_sign(&other)?, other)))
            .collect();
        others.retain(|(seen, _)| *seen >= since - LONGEST_CALL);
        let own_transcript = std::cell::LazyCell::new(|| self.session?.state()?.transcript);
        let read = |(_, other): (i64, Session)| {
            let state = other.state()?;
            let shares_folder = state.project.root.starts_with(&self.project.root)
                || self.project.root.starts_with(&state.project.root);
            let is_mid_turn = state.turn.reply.is_empty();
            let has_written =
                || state.transcript.as_deref().and_then(files::modified).is_none_or(|time| time >= since - 1);
            let is_same_chat = state.transcript.is_some() && state.transcript == *own_transcript;
            let follower = (shares_folder && !is_same_chat && (is_mid_turn || has_written()))
                .then(|| other.read_on(state.transcript.as_deref(), None, &state.project.folder).ok())??;
            // `cg review` may not know its own session's folder.
            Some((state.project, follower.ledger))
                .filter(|(_, ledger)| ledger.id.is_none() || ledger.id != self.ledger.id)
        };
        others.into_iter().filter_map(read).collect()
    }
}
