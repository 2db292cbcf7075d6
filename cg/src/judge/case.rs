//! All that is to be judged, as a value: a hook can judge it, or hand it to a worker.

use crate::host::Host;
use crate::ledger::Ledger;
use crate::model::Purpose;
use crate::project::Project;
use crate::session::{Due, Findings, Owed, Reading, Rules, SentBack, State, Status, Tracked, Unchecked};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Serialize, Deserialize)]
pub struct Case {
    pub subject: Subject,
    /// `None` for a branch.
    pub host: Option<Host>,
    pub project: Project,
    pub ledger: Ledger,
    pub files: Files,
    /// What the person's prompts of this turn were read as.
    pub reading: Reading,
    /// How many prompts the hooks have seen, which numbers the turn.
    pub prompts: u64,
    pub findings: Findings,
    pub unchecked: Unchecked,
    pub rules: Rules,
    /// The first turn whose review has not ended, if this one has to make up for any.
    pub owed: Option<Owed>,
    pub sent_back: Option<SentBack>,
    /// The host says that a subagent is still at work, and will wake the agent.
    pub awaits_subagent: bool,
    /// The agent is there to be asked for a run, as it is not for `cg review`.
    pub has_agent: bool,
    pub extent: Extent,
}

/// How much of a judgement is wanted.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Extent {
    Whole,
    /// The stop has been judged, but for checks that had not ended.
    UnfinishedRuns,
    /// Only the checks and probes that have proved its open findings.
    Proofs,
}

/// Whose work is judged, and at what point.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    /// A turn that the agent has handed back.
    Turn,
    /// A subagent's report, which is held against the record alone.
    Subagent,
    /// A turn that is under way, for the monitor.
    Running,
    /// The changes since a merge base, with no session.
    Branch,
    /// A problem that the user has reported, for a diagnosis.
    Symptom,
}

/// Where the files of the work are to be had.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Files {
    /// The session's snapshot with this number, which was taken at this stop.
    Saved(usize),
    /// On disk, as they are now.
    Live,
    /// On disk, against this commit.
    Since(String),
    /// Nowhere, since the disk also holds later work or other agents'. The recorded edits stand in.
    Recorded,
}

impl Case {
    /// A case with no agent to ask. `state` is what the hooks know of the session, apart from its ledger.
    pub fn new(subject: Subject, host: Option<Host>, ledger: Ledger, files: Files, state: &State) -> Case {
        Case {
            subject,
            host,
            project: state.project.clone(),
            reading: state.readings.of_turn(&ledger),
            ledger,
            files,
            prompts: state.turn.prompts,
            findings: state.findings.clone(),
            unchecked: state.unchecked.clone(),
            rules: state.rules.clone(),
            owed: state.reviews.owed.filter(|_| subject == Subject::Turn),
            sent_back: state.turn.sent_back.filter(|_| subject == Subject::Turn),
            awaits_subagent: false,
            has_agent: false,
            extent: Extent::Whole,
        }
    }

    /// Takes over what the session has since learned of earlier stops.
    pub fn follow(&mut self, state: &State) {
        (self.findings, self.unchecked, self.owed) =
            (state.findings.clone(), state.unchecked.clone(), state.reviews.owed);
    }

    /// The root of the worktree that the agent is in, if that is on this machine.
    pub fn workspace(&self) -> Option<PathBuf> {
        let moved_to = self.ledger.moved_to.as_ref().map(|folder| Project::of(folder.as_ref()));
        let entered = moved_to.filter(|now| now.key == self.project.key);
        self.project.folder.is_dir().then(|| entered.map_or_else(|| self.project.root.clone(), |now| now.root))
    }

    /// The first of the turns that are judged.
    pub fn first_judged(&self) -> Owed {
        self.owed.unwrap_or(Owed { prompts: self.prompts, turn: self.ledger.turn })
    }

    /// The ledger's number for the first of the turns that are judged.
    pub(super) fn first_turn(&self) -> u32 {
        self.first_judged().turn.min(self.ledger.turn)
    }

    /// Whether the work has been handed over as done.
    pub(super) fn is_final(&self) -> bool {
        matches!(self.subject, Subject::Turn | Subject::Branch)
    }

    pub(super) fn may_run(&self) -> bool {
        self.is_final() && self.files != Files::Recorded && self.project.folder.is_dir() && !self.ledger.is_planning
    }

    pub(super) fn purpose(&self) -> Purpose {
        if self.subject == Subject::Running { Purpose::Monitor } else { Purpose::Stop }
    }

    /// Whether this stop takes over a finding of the monitor's that no tool batch has collected.
    pub(super) fn takes_over(&self, tracked: &Tracked) -> bool {
        let Status::Waiting(Due::NextBatch(subagent)) = &tracked.status else { return false };
        self.is_final() && tracked.proved_since().is_none() && (subagent.is_none() || !self.awaits_subagent)
    }
}
