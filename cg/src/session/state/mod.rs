//! What the hooks of one session tell each other, grouped by how long it lives. It is small, since every hook reads it.

mod breaker;
mod context;
mod findings;
mod notices;
mod opinion;
mod readings;
mod review;
mod rules;
mod turn;

pub use breaker::{Breaker, Outage};
pub use findings::{Due, Findings, Late, Raised, Source, Status, Tracked};
pub use opinion::{Delivery, Opinion, Question};
pub use readings::{Reaction, Reading};
pub use review::{Cancellation, Headline, Listener, Owed, Passed, Progress, Underway};
pub use rules::{Refusal, Rules};
pub use turn::{Activity, Answer, SentBack};

use crate::config::Snapshot;
use crate::project::Project;
use crate::{quotation::Quotation, text};
use serde::{Deserialize, Serialize};

const MOST_REMEMBERED: usize = 60;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    /// The project of the first event, since the agent can `cd` anywhere.
    pub project: Project,
    /// The main agent's transcript, by which other sessions in the folder tell its edits from their own.
    pub transcript: Option<std::path::PathBuf>,
    /// Whether the hooks have seen the session from its start.
    pub started: bool,
    /// Fingerprints of the prompts that the agent has scheduled, which arrive as if a person had typed them.
    pub scheduled: Vec<u64>,
    /// Fingerprints of the user's answers that have been read, and of the work that the monitor has looked at.
    pub seen: Vec<u64>,
    /// The generation of the last stop, if its answer has not come.
    pub unanswered: Option<u64>,
    /// The last hook found the project paused.
    pub is_in_pause: bool,
    pub unchecked: Unchecked,
    pub rules: Rules,
    pub reviews: review::Reviews,
    pub opinions: opinion::Opinions,
    pub turn: turn::Turn,
    pub context: context::Context,
    pub findings: Findings,
    pub readings: readings::Readings,
    pub notices: notices::Notices,
    pub breaker: Breaker,
}

/// The checks that gave no result when they were last due. They stay due, though no more code changes.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Unchecked {
    pub keys: Vec<u64>,
    /// The snapshot from before the work, if one of them was cut short and can still be compared with that.
    pub since: Option<usize>,
    pub aside: Vec<Aside>,
}

/// A check that gave no result on the code from before either, so that the agent is its runner.
#[derive(Clone, Serialize, Deserialize)]
pub struct Aside {
    pub key: u64,
    pub cause: String,
    /// It met a limit, and is not tried again. One that cannot start is, since that costs nothing.
    pub is_slow: bool,
    /// The time that it had, and when that was, in milliseconds.
    pub limit: std::time::Duration,
    pub time: i64,
}

impl State {
    /// Starts the turn of a new prompt. `request` is redacted, and `settings` are those in force from now on.
    pub fn begin_turn(&mut self, request: String, settings: Snapshot) {
        self.turn.begin(request, settings);
        self.rules = Rules::default();
        self.opinions.begin_turn(self.turn.prompts);
    }

    /// Has the next stop judge a turn again whose block is gone from the files. They may only have been put aside.
    pub fn doubt_work(&mut self, gone: &Tracked, late: Late) {
        if gone.is_block() {
            self.reviews.owe(late.turn);
            self.unchecked.since = self.unchecked.since.into_iter().chain(gone.proved_since()).min();
        }
    }

    /// Whether the folder of its first event is gone, as a worktree is once its work is merged.
    pub fn has_lost_its_folder(&self) -> bool {
        !self.project.folder.is_dir()
    }

    /// Goes on in another folder. Under another root the snapshots begin anew, and so does all that points into them.
    pub fn move_to(&mut self, project: Project) {
        if project.root != self.project.root {
            self.unchecked = Unchecked::default();
            self.turn.sent_back = None;
            self.findings.remove(|tracked| tracked.proved_since().is_some());
        }
        self.project = project;
    }

    pub fn has_seen(&self, thing: &str) -> bool {
        self.seen.contains(&text::fingerprint(thing))
    }

    /// Notes something that is to be dealt with once, and returns whether it is new.
    pub fn see(&mut self, thing: &str) -> bool {
        push_if_new(&mut self.seen, text::fingerprint(thing), MOST_REMEMBERED)
    }

    /// Gives every reviewer a new chance, as after a start or a compaction.
    pub fn close_breaker(&mut self) {
        self.breaker.close();
        self.notices.allow_again(Breaker::TOPIC);
    }

    /// Drops all that holds a person's words, since a cut or a quote may hold only a part of `words`.
    pub fn forget_words(&mut self, words: &Quotation) {
        self.turn.forget_words();
        self.findings.forget_words(words);
        self.reviews.headline = None;
        self.opinions = Default::default();
        self.context.due.clear();
        self.rules.passed_through.clear();
        self.notices.take();
    }
}

/// Adds `item`, and keeps only the last `most`.
fn push_capped<T>(items: &mut Vec<T>, item: T, most: usize) {
    items.push(item);
    items.drain(..items.len().saturating_sub(most));
}

/// Like `push_capped`, unless `item` is there already. Returns whether it was new.
fn push_if_new<T: PartialEq>(items: &mut Vec<T>, item: T, most: usize) -> bool {
    let is_new = !items.contains(&item);
    if is_new {
        push_capped(items, item, most);
    }
    is_new
}
