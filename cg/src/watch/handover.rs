//! A stop whose checks and review go on in a worker. A session has one such review at a time, and a newer stop
//! cancels it.

use super::history::Entry;
use super::judging::{Pace, judge};
use super::stop::Stop;
use super::watchdog::{POLL, Watchdog};
use super::{Watch, commit, late, worker};
use crate::host::{StopReply, table::Waking};
use crate::judge::{Case, Extent};
use crate::session::{Activity, Cancellation, Listener, Progress, Role, Session, Underway};
use crate::store::history::Moment;
use crate::{clock, paths, pause, process, text};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// How long a review waits for the worker that it has cancelled to be gone.
const LONGEST_FAREWELL: Duration = Duration::from_secs(2);
pub(super) const DIED: &str = "its background process died";

/// All that the worker needs.
#[derive(Serialize, Deserialize)]
pub(super) struct Handed {
    case: Case,
    ticket: u64,
    /// That of the review which this one has cancelled.
    cancelled: Option<u64>,
    progress: Progress,
    /// The longest that the agent is held.
    held: Duration,
    agent_tokens: Option<u64>,
}

/// Lets the agent stop. The wake hook waits for the verdict.
pub(super) fn in_background(watch: &mut Watch, entry: &Entry, stop: Stop) -> Result<StopReply> {
    let status_line = match watch.event.host.spec().waking {
        Waking::BySecondHook => {
            format!(" `{} statusline --help` says how to follow it in your status line.", paths::program())
        }
        _ => String::new(),
    };
    let notice = "The work is being checked in the background, so you can go on. If a fault is found, the agent starts again by itself to fix it.";
    watch.tell_once("background", format!("{notice}{status_line}"));
    start(watch, entry, stop, Listener::WakeHook, entry.elapsed()).map(|_| StopReply::Pass)
}

/// Holds the stop until the verdict has come, or for `limit` at most.
pub(super) fn wait_for(watch: &mut Watch, entry: &Entry, stop: Stop, limit: Duration) -> Result<StopReply> {
    let end = Instant::now() + limit;
    let listener = if limit.is_zero() || stop.end.is_final { Listener::Nobody } else { Listener::StopHook };
    let ticket = start(watch, entry, stop, listener, limit)?;
    if listener == Listener::Nobody {
        return Ok(StopReply::Pass);
    }
    while watch.session.has_alive(Role::Worker(ticket)) && Instant::now() < end {
        std::thread::sleep(POLL.min(end.saturating_duration_since(Instant::now())));
    }
    let progress = watch.session.progress(&watch.state);
    watch.update(|state| {
        // Under the lock, so that exactly one side decides whether the verdict has come in time.
        if let Some(own) = state.reviews.underway.as_mut().filter(|underway| underway.ticket == ticket) {
            own.listener = Listener::Nobody;
        }
        if !state.findings.have_awaited_block() {
            state.turn.activity = Activity::StoppedAt(progress);
        }
    })?;
    notice_dead_worker(watch)?;
    if watch.state.reviews.with_ticket(ticket).is_some() && watch.event.host.spec().has_user_channel() {
        watch.tell("The review goes on; what it finds comes with your next prompt.".into());
    }
    Ok(late::when_awaited(watch)?.unwrap_or_default())
}

/// Leaves the checks that outlast a held stop to a worker, for which nobody waits.
pub(super) fn finish_runs(watch: &mut Watch, stop: Stop) -> Result<()> {
    let case = Case { unchecked: watch.state.unchecked.clone(), extent: Extent::UnfinishedRuns, ..stop.case };
    start(watch, &Entry::begin(watch, Moment::Stop), Stop { case, ..stop }, Listener::Nobody, Duration::ZERO)?;
    if watch.event.host.spec().has_user_channel() {
        watch.tell("The checks go on; what they find comes with your next prompt.".into());
    }
    Ok(())
}

/// Starts the worker in place of any other, and returns its ticket.
fn start(watch: &mut Watch, entry: &Entry, stop: Stop, listener: Listener, held: Duration) -> Result<u64> {
    let began = clock::now_in_millis();
    let ticket = text::fingerprint(&format!("{} {began}", std::process::id()));
    // The hook stands in for the worker until that is up, so that nobody takes it for dead.
    let _presence = watch.session.announce(Role::Worker(ticket))?;
    let progress = watch.session.progress(&watch.state);
    let cancelled = watch.update(|state| {
        stop.note_in(state);
        entry.note_counted(state);
        if listener != Listener::StopHook {
            state.turn.activity = Activity::StoppedAt(progress);
        }
        let cancelled = state.reviews.cancel(Cancellation::NewerStop);
        state.reviews.underway = Some(Underway { ticket, began, listener });
        cancelled
    })?;
    let case = Case { findings: watch.state.findings.clone(), ..stop.case };
    let handed = Handed { case, ticket, cancelled, progress, held, agent_tokens: entry.agent_tokens };
    worker::start(watch, worker::Task::Stop(Box::new(handed))).map(|()| ticket)
}

/// Judges a stop that its hook has handed over.
pub(super) fn in_worker(watch: &mut Watch, handed: &Handed) -> Result<()> {
    let Handed { case, ticket, .. } = handed;
    let _presence = watch.session.announce(Role::Worker(*ticket))?;
    let mut entry = Entry::begin(watch, Moment::Stop);
    (entry.longest_wait, entry.agent_tokens) = (Some(handed.held), handed.agent_tokens);
    entry.prepare_for_kill(watch);
    process::say_ready();
    watch.config.settings.review_timeout = watch.settings().background_review_timeout;
    let watchdog = exit_if_cancelled(watch, &entry, *ticket);
    handed.cancelled.into_iter().for_each(|earlier| await_end(&watch.session, earlier));
    let judgement = judge(watch, &mut entry, case, None, Pace::HandedOver);
    let rechecked = late::recheck(watch, &mut entry, case, &judgement);
    drop(watchdog);
    let committed = commit::late(watch, entry, (case, *ticket, handed.progress), &judgement, &rechecked);
    watch.session.clear_ticket(*ticket);
    committed
}

fn exit_if_cancelled(watch: &Watch, entry: &Entry, ticket: u64) -> Watchdog {
    let (home, project, unfinished) = (watch.home.clone(), watch.state.project.clone(), entry.unfinished());
    Watchdog::start(watch, move |session| {
        let mut reviews = session.state_patiently().unwrap_or_default().reviews;
        if reviews.with_ticket(ticket).is_some() {
            if pause::current(&home, &project).is_none() {
                return false;
            }
            let _ = session.update(|state| state.reviews.underway.take_if(|own| own.ticket == ticket));
            reviews.cancel(Cancellation::Pause);
        }
        unfinished.iter().for_each(|entry| entry.cancel(reviews.cancelled_by));
        session.clear_ticket(ticket);
        true
    })
}

/// Waits for a worker that has been cancelled, so that two reviews never run at once.
pub(super) fn await_end(session: &Session, ticket: u64) {
    let began = Instant::now();
    while session.has_alive(Role::Worker(ticket)) && began.elapsed() < LONGEST_FAREWELL {
        std::thread::sleep(POLL / 4);
    }
    session.clear_ticket(ticket);
}

/// Tells the user if the review that was under way has lost its worker. It stays owed.
pub(super) fn notice_dead_worker(watch: &mut Watch) -> Result<()> {
    let is_dead = |underway: &Underway| !watch.session.has_alive(Role::Worker(underway.ticket));
    let Some(Underway { ticket, .. }) = watch.state.reviews.underway.filter(is_dead) else { return Ok(()) };
    let progress = watch.session.progress(&watch.state);
    watch.session.clear_ticket(ticket);
    watch.update(|state| {
        if state.reviews.underway.take_if(|underway| underway.ticket == ticket).is_some() {
            state
                .notices
                .tell(format!("The last turn was not reviewed: {DIED}. The next review will cover that turn too."));
            state.reviews.set_headline(format!("not reviewed: {DIED}"), progress, state.turn.prompts);
        }
    })
}
