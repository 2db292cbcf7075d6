//! The hook that waits, beside a free prompt, for a stop's verdict, and starts the idle agent again for a block or for a
//! diagnosis that the user has asked for.

use super::watchdog::POLL;
use super::{Watch, diagnosis, handover, late, worker};
use crate::config::Wait;
use crate::host::table::{Moment, Waking};
use crate::host::{Audience, StopReply, TurnEnd};
use crate::session::{Activity, Role};
use crate::{files, pause, process, text};
use anyhow::Result;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How long it waits for a stop hook that gives no sign. The host starts both at once.
const LONGEST_STOP: Duration = Duration::from_secs(30);
/// It leaves before the host would kill it.
const LONGEST_WAIT: Duration = Duration::from_secs(Moment::Wake.timeout() as u64 - 60);

/// Whether a wake hook will wait for this stop's verdict.
pub(super) fn is_expected(watch: &Watch, end: &TurnEnd) -> bool {
    end.has_wake_hook && !end.is_final && may_wake(watch)
}

fn may_wake(watch: &Watch) -> bool {
    watch.event.audience == Audience::Person && watch.settings().wait == Wait::Auto
}

/// Tells the wake hook of this stop that it has all the news.
pub(super) fn note_stop_has_ended(watch: &Watch, end: &TurnEnd) {
    if end.has_wake_hook && watch.event.host.spec().waking == Waking::BySecondHook && may_wake(watch) {
        let _ = files::open_private(&sign_of(watch, end));
    }
}

/// An empty file, named after what the payloads of the two hooks have in common.
fn sign_of(watch: &Watch, end: &TurnEnd) -> PathBuf {
    let stop = format!("{:?} {:?} {:?}", end.prompt_id, end.follows_block, end.message);
    watch.session.file(&format!("stopped-{}", text::key(&stop)))
}

pub(super) fn on_wake(watch: &mut Watch, reply: &mut StopReply, end: &TurnEnd) -> Result<()> {
    if !may_wake(watch) {
        return Ok(());
    }
    let _presence = watch.session.announce(Role::Waker)?;
    let began = Instant::now();
    let is_wanted = |limit| began.elapsed() < limit && !process::is_output_closed();
    if watch.event.host.spec().waking == Waking::BySecondHook {
        let sign = sign_of(watch, end);
        while std::fs::remove_file(&sign).is_err() && is_wanted(LONGEST_STOP) {
            std::thread::sleep(POLL / 4);
        }
    }
    while is_wanted(LONGEST_WAIT)
        && let Some(state) = watch.session.state_patiently()
    {
        watch.state = state;
        if is_over(watch) {
            break;
        }
        handover::notice_dead_worker(watch)?;
        diagnosis::notice_dead_worker(watch)?;
        let awaits_opinion = watch.state.opinions.underway.as_ref().is_some_and(|question| question.is_users);
        let has_ended = watch.state.reviews.underway.is_none() && !awaits_opinion;
        if watch.session.is_idle(&watch.state)
            && let Some(block) = news_for_idle_agent(watch)?
        {
            *reply = block;
            // No prompt hook need follow, and the user may have edited while the agent slept.
            return worker::start(watch, worker::Task::Snapshot);
        }
        if has_ended {
            break;
        }
        std::thread::sleep(POLL);
    }
    Ok(())
}

fn news_for_idle_agent(watch: &mut Watch) -> Result<Option<StopReply>> {
    late::when_awaited(watch)?.map_or_else(|| diagnosis::for_idle_agent(watch), |block| Ok(Some(block)))
}

/// After `/clear`, Claude Code would wake the new session's agent.
fn is_over(watch: &Watch) -> bool {
    watch.state.turn.activity == Activity::Ended || pause::current(&watch.home, &watch.state.project).is_some()
}

/// Notes that nobody is left to wake, if anything is still to come.
pub(super) fn on_end(watch: &mut Watch) -> Result<()> {
    let has_news = watch.state.reviews.underway.is_some()
        || watch.state.findings.unheard().next().is_some()
        || watch.state.opinions.are_awaited();
    if has_news { watch.update(|state| state.turn.activity = Activity::Ended) } else { Ok(()) }
}

/// Notes that something other than the person's request has set the agent going.
pub(super) fn note_at_work(watch: &mut Watch) -> Result<()> {
    if watch.state.turn.activity == Activity::Working {
        return Ok(());
    }
    watch.update(|state| state.turn.activity = Activity::Working)
}
