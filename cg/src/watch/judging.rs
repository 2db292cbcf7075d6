//! The judge's means in a hook or a worker: the session's checks, its breaker and its budget.

use super::history::Entry;
use super::{Watch, breaker, handover, runs};
use crate::config::Settings;
use crate::diagnosis::Diagnosis;
use crate::judge::{self, Case, Judgement, Means, Review, Subject};
use crate::model::{Purpose, Reviewer};
use crate::paths::Home;
use crate::runs::Catalogue;
use crate::session::{Cancellation, Owed, Role, Session};
use crate::store::{Store, history::ReviewedBy};
use crate::workspace::snapshot::Snapshots;

/// How much of a judgement this process does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    /// No run and no model.
    FactsOnly,
    Whole,
    /// All of it, after a hook has noted what is owed.
    HandedOver,
}

struct Judging<'a> {
    watch: &'a mut Watch,
    entry: &'a mut Entry,
    snapshots: Option<Snapshots>,
    pace: Pace,
    /// The turn, if this is its stop and the first look at that.
    stop_of: Option<Owed>,
}

/// Judges a case. `snapshots` are those just taken.
pub(super) fn judge(
    watch: &mut Watch,
    entry: &mut Entry,
    case: &Case,
    snapshots: Option<Snapshots>,
    pace: Pace,
) -> Judgement {
    let is_stop = case.subject == Subject::Turn && pace != Pace::HandedOver;
    let stop_of = is_stop.then_some(Owed { prompts: case.prompts, turn: case.ledger.turn });
    judge::stop(case, &mut Judging { watch, entry, snapshots, pace, stop_of })
}

pub(super) fn diagnose(
    watch: &mut Watch,
    entry: &mut Entry,
    case: &Case,
    chain: &[Reviewer],
) -> (Option<Diagnosis>, Review) {
    judge::diagnose(case, &mut Judging { watch, entry, snapshots: None, pace: Pace::HandedOver, stop_of: None }, chain)
}

impl Means for Judging<'_> {
    fn home(&self) -> &Home {
        &self.watch.home
    }

    fn settings(&self) -> &Settings {
        self.watch.settings()
    }

    fn session(&self) -> Option<&Session> {
        Some(&self.watch.session)
    }

    fn fresh_snapshots(&mut self) -> Option<Snapshots> {
        self.snapshots.take()
    }

    fn catalogue(&mut self, case: &Case) -> Option<Catalogue> {
        runs::learn(self.watch, &case.ledger)
    }

    /// What is owed is saved first, so that Esc, a kill or a newer stop loses nothing.
    fn may_take_time(&mut self, since: Option<usize>) -> bool {
        let is_held = self.pace == Pace::Whole;
        let Some(turn) = self.stop_of else { return self.pace != Pace::FactsOnly };
        self.entry.presence = self.watch.session.announce(Role::StopHook).ok();
        let progress = self.watch.session.progress(&self.watch.state);
        let noted = self.watch.update(|state| {
            state.reviews.owe(turn);
            // The verdict will take its place.
            state.reviews.set_headline("not reviewed: it was cut short".into(), progress, turn.prompts);
            state.unchecked.since = since.or(state.unchecked.since);
            self.entry.note_counted(state);
            is_held.then(|| state.reviews.cancel(Cancellation::NewerStop)).flatten()
        });
        let cancelled = noted.inspect_err(|error| tracing::warn!("{error:#}")).ok().flatten();
        cancelled.into_iter().for_each(|earlier| handover::await_end(&self.watch.session, earlier));
        if is_held {
            self.entry.prepare_for_kill(self.watch);
        }
        is_held
    }

    fn is_awaited(&self) -> bool {
        crate::lock_timeout::is_hook()
    }

    fn reviewers(&mut self, purpose: Purpose) -> Vec<Reviewer> {
        let chain = breaker::available(self.watch, purpose);
        if let Some((unfinished, first)) = self.entry.unfinished().zip(chain.first()) {
            unfinished.set_reviewer(ReviewedBy::Model(*first));
        }
        chain
    }

    fn pay(&self) -> bool {
        Store::open_and_spend(self.home(), self.settings().max_calls_per_hour).unwrap_or(false)
    }
}
