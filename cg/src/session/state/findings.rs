//! The one list of a session's findings, each with an id and a status.

use super::Owed;
use crate::finding::{Finding, Probe, Severity};
use crate::shell::Kind;
use crate::{quotation::Quotation, text};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const MOST_OPEN: usize = 12;
const MOST_OVERRULED: usize = 60;

/// The least recently raised first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Findings(Vec<Tracked>);

/// A finding, with where it came from and how it stands.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tracked {
    /// It stays the same when the finding is raised again. The history gives it the number that the user sees.
    pub id: u64,
    pub finding: Finding,
    pub source: Source,
    pub status: Status,
    pub raised: Raised,
    /// The turn in which it last sent the agent back.
    pub blocked_in: Option<u64>,
    /// The file that held its quote.
    pub file: Option<PathBuf>,
    /// The fingerprints of the whole lines that held it there, for each place.
    pub lines: Vec<Vec<u64>>,
    /// The file that its quote was taken out of.
    pub removed_from: Option<PathBuf>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Status {
    /// The agent has not heard of it yet.
    Waiting(Due),
    Delivered,
    /// The agent has heard of it, and has stopped again with the files unchanged.
    Declined,
    Fixed,
    Overruled,
}

/// When a waiting finding is delivered.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Due {
    NextPrompt,
    /// With the next tool batch of this subagent, or of the main agent.
    NextBatch(Option<String>),
    /// A worker has found it after its stop. It goes with whatever comes first, if it still holds then.
    Late(Late),
    /// A run has proved it and the files have changed since, so the next stop runs it again.
    NextStop,
}

/// What it takes to tell whether a late finding still holds.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Late {
    /// The snapshots from before the work and from its stop.
    pub work: Option<(usize, usize)>,
    /// A fingerprint of the changes since that stop, as they were when a run last proved it.
    pub proved_on: u64,
    /// A hook is there to send the idle agent back for it.
    pub is_awaited: bool,
    /// The user has been shown it already.
    pub was_shown: bool,
    /// The turn that it is about.
    pub turn: Owed,
}

/// What raised a finding, with what it takes to look again.
#[derive(Clone, Serialize, Deserialize)]
pub enum Source {
    /// The ledger. `grounds` is a fingerprint of what contradicts the agent, since one quote may fit many failures.
    Record {
        grounds: u64,
        check: Option<Kind>,
    },
    /// The rule with this key.
    Rule(u64),
    /// The check with this key was due, and only the agent can run it.
    Relay(u64),
    Reviewer,
    /// The check with this key has these failures, of which `new` were none at the snapshot `since`.
    Break {
        check: u64,
        failures: Vec<u64>,
        new: Vec<u64>,
        since: usize,
    },
    /// A reviewer's script that fails on the work since this snapshot.
    Probe {
        probe: Probe,
        since: usize,
    },
}

/// Where the session stood when a finding was last raised.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Raised {
    pub at: i64,
    /// The counts of prompts, of the agent's messages and of calls.
    pub prompts: u64,
    pub messages: u64,
    pub calls: u64,
    /// A fingerprint of the agent's changes to the files.
    pub files: Option<u64>,
}

impl Tracked {
    /// A finding that nobody has heard of yet.
    pub fn new(finding: Finding, source: Source) -> Tracked {
        let id = text::fingerprint(&format!("{} {}", jiff::Timestamp::now().as_nanosecond(), finding.quote));
        let status = Status::Waiting(Due::NextPrompt);
        Tracked {
            id,
            finding,
            source,
            status,
            raised: Raised::default(),
            blocked_in: None,
            file: None,
            lines: Vec::new(),
            removed_from: None,
        }
    }

    pub fn is_open(&self) -> bool {
        !matches!(self.status, Status::Fixed | Status::Overruled)
    }

    pub fn is_block(&self) -> bool {
        self.finding.severity == Severity::Block
    }

    /// How it came, if it came after its stop and waits for a hook to take it.
    pub fn late(&self) -> Option<Late> {
        if let Status::Waiting(Due::Late(late)) = self.status { Some(late) } else { None }
    }

    /// Whether a worker has found it after its stop, and the agent has not heard of it.
    pub fn is_unheard(&self) -> bool {
        matches!(self.status, Status::Waiting(Due::Late(_) | Due::NextStop))
    }

    /// The snapshot from before the work that is at fault, if a run has proved the finding.
    pub fn proved_since(&self) -> Option<usize> {
        if let Source::Break { since, .. } | Source::Probe { since, .. } = self.source { Some(since) } else { None }
    }

    /// Whether both are one fault, however they are worded.
    pub fn is_same_as(&self, other: &Tracked) -> bool {
        match (&self.source, &other.source) {
            (Source::Record { grounds: one, .. }, Source::Record { grounds: other, .. })
            | (Source::Break { check: one, .. }, Source::Break { check: other, .. })
            | (Source::Relay(one), Source::Relay(other)) => one == other,
            (Source::Break { .. } | Source::Relay(_), _) => false,
            (Source::Rule(one), Source::Rule(other)) if one != other => false,
            _ => self.finding.rests_on(&other.finding.evidence()),
        }
    }
}

impl Findings {
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Tracked> {
        self.0.iter()
    }

    pub fn open(&self) -> impl Iterator<Item = &Tracked> {
        self.all().filter(|tracked| tracked.is_open())
    }

    /// The open findings that a run has proved.
    pub fn proved(&self) -> impl Iterator<Item = &Tracked> {
        self.open().filter(|open| open.proved_since().is_some())
    }

    /// The findings that came after their stop, and wait for a hook to take them.
    pub fn late(&self) -> impl Iterator<Item = &Tracked> {
        self.all().filter(|tracked| tracked.late().is_some())
    }

    /// Those, and the ones that wait for the next stop to run them again.
    pub fn unheard(&self) -> impl Iterator<Item = &Tracked> {
        self.all().filter(|tracked| tracked.is_unheard())
    }

    /// Whether a late finding is a block for which a hook is to send the agent back.
    pub fn have_awaited_block(&self) -> bool {
        self.all().any(|tracked| tracked.is_block() && tracked.late().is_some_and(|late| late.is_awaited))
    }

    /// The open or overruled finding that `new` repeats.
    pub fn repeated_by(&self, new: &Tracked) -> Option<&Tracked> {
        self.all().rfind(|known| known.status != Status::Fixed && new.is_same_as(known))
    }

    /// Adds a finding, in place of the one with its id. Of too many, the oldest that no run has proved give way.
    pub fn put(&mut self, new: Tracked) {
        self.0.retain(|known| known.id != new.id && known.status != Status::Fixed);
        self.0.push(new);
        let is_full = |is_open: bool, most| self.all().filter(|known| known.is_open() == is_open).count() > most;
        let gives_way = |known: &Tracked| match known.is_open() {
            true => known.proved_since().is_none() && is_full(true, MOST_OPEN),
            false => is_full(false, MOST_OVERRULED),
        };
        if let Some(oldest) = self.0.iter().position(gives_way) {
            self.0.remove(oldest);
        }
    }

    /// Gives the open findings that `pick` chooses a new status, and returns them as they were.
    pub fn set_status(&mut self, status: &Status, pick: impl Fn(&Tracked) -> bool) -> Vec<Tracked> {
        let change = |tracked: &mut Tracked| {
            let old = tracked.clone();
            tracked.status = status.clone();
            // Every hook reads this list, and a closed finding is kept only to be recognised.
            if !tracked.is_open() {
                tracked.finding = Finding { instruction: String::new(), why: None, proof: None, ..old.finding.clone() };
            }
            old
        };
        self.0.iter_mut().filter(|tracked| tracked.is_open() && pick(tracked)).map(change).collect()
    }

    /// Takes the findings that `pick` chooses off the list.
    pub fn remove(&mut self, pick: impl Fn(&Tracked) -> bool) -> Vec<Tracked> {
        self.0.extract_if(.., |tracked| pick(tracked)).collect()
    }

    /// Drops whatever may quote these words. What the user has overruled must not block again for the sake of others.
    pub(super) fn forget_words(&mut self, words: &Quotation) {
        self.0.retain(|known| known.status == Status::Overruled && !words.is_quoted_by(&known.finding.quote));
    }
}
