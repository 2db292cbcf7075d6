//! When snapshots are taken, and what the user is told if they fall short or show a loss.

use super::Watch;
use crate::ledger::{Call, Ledger};
use crate::session::SnapshotContext;
use crate::workspace::snapshot::{LostFile, Occasion, Snapshots};
use crate::workspace::{self, name};
use crate::{clock, files, paths};
use anyhow::Result;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const STAND_IN: &str = "The reviewer sees the edits that the agent made with its editing tools, and no other change can send the agent back.";
/// How long after a prompt a call may be held for its snapshot. It counts from the prompt, so that the model's own
/// time is part of it and a worker that has died holds no later call.
const LONGEST_HOLD: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(2);

/// The empty file that stands from prompt number `prompts` until its worker is done with the snapshot.
fn pending(watch: &Watch, prompts: u64) -> PathBuf {
    watch.session.file(&format!("snapshots.pending-{prompts}"))
}

/// Notes that a worker is about to take this prompt's snapshot.
pub(super) fn expect(watch: &Watch) -> Result<()> {
    files::open_private(&pending(watch, watch.state.turn.prompts)).map(drop)
}

/// Holds a call until the prompt's snapshot is taken. A write that came first could not be told from the user's.
pub(super) fn await_pending(watch: &Watch) {
    let path = pending(watch, watch.state.turn.prompts);
    let Some(age) = path.metadata().ok().and_then(|data| data.modified().ok()?.elapsed().ok()) else { return };
    let end = Instant::now() + LONGEST_HOLD.saturating_sub(age);
    while Instant::now() < end && path.exists() {
        std::thread::sleep(POLL);
    }
}

/// Takes the snapshot of a prompt, in a worker. `time` is when the prompt came, and `prompts` its number.
pub(super) fn at_prompt(watch: &mut Watch, time: i64, prompts: u64) -> Result<()> {
    let taken = take_at_prompt(watch, time, prompts);
    let _ = std::fs::remove_file(pending(watch, prompts));
    taken
}

fn take_at_prompt(watch: &mut Watch, time: i64, prompts: u64) -> Result<()> {
    if !watch.state.project.folder.is_dir() || crate::pause::current(&watch.home, &watch.state.project).is_some() {
        return Ok(());
    }
    // A new session's transcript may have no line yet that we know.
    let ledger = watch.ledger().unwrap_or_default();
    let context = context(watch, &ledger);
    match context.record(&watch.session, context.mark(Occasion::Prompt, time, prompts)) {
        // A turn that is cut short has no stop.
        Ok(snapshots) if snapshots.marks.last().is_some_and(|mark| mark.time == time) => {
            tell_of_loss(watch, &snapshots)
        }
        Ok(_) => Ok(()),
        // The user hears of it at a stop, and only if the agent has changed something.
        Err(error) => {
            tracing::warn!("no snapshot: {error:#}");
            files::replace(&watch.session.file("snapshots.fault"), format!("{error:#}").as_bytes())
        }
    }
}

/// Tells the user of the work that the last snapshot has shown to be destroyed. It is saved at once, since no later
/// snapshot tells of it.
fn tell_of_loss(watch: &mut Watch, snapshots: &Snapshots) -> Result<()> {
    let (before, project) = (snapshots.marks.len().saturating_sub(2), &watch.state.project);
    let Some(files) = workspace::list_of_lost(snapshots, before, &project.root) else { return Ok(()) };
    let lost = || snapshots.lost_after(before);
    let what = match lost().all(|file| file.is_agents) {
        true => "The agent destroyed uncommitted work",
        false => "Uncommitted work is gone, and the agent may have destroyed it",
    };
    let paths = Vec::from_iter(lost().map(|file| name::path(&file.name, &snapshots.root)));
    let checkout = snapshots.roots().find(|root| paths.iter().all(|path| path.starts_with(root)));
    let place = checkout.filter(|root| *root != project.folder).map(|root| format!(" in {}", root.display()));
    let command = format!("{} recover | git apply --whitespace=nowarn", paths::program());
    let cure = format!(" To bring it back, run `{command}`{}.", place.unwrap_or_default());
    let notice = format!("{what}: {files}.{}", if lost().any(LostFile::can_come_back) { &cure } else { "" });
    watch.update(|state| state.notices.tell(notice))
}

/// Takes the snapshot of a stop. It parts the agent's changes from the user's next ones, even if no model will look.
pub(super) fn at_stop(watch: &mut Watch, ledger: &Ledger) -> Option<Snapshots> {
    if !watch.state.project.folder.is_dir() {
        return None;
    }
    let context = context(watch, ledger);
    let taken =
        context.record(&watch.session, context.mark(Occasion::Stop, clock::now_in_millis(), watch.state.turn.prompts));
    let shortfall = match &taken {
        Ok(snapshots) => shortfall(snapshots),
        Err(error) => {
            let cause =
                std::fs::read_to_string(watch.session.file("snapshots.fault")).unwrap_or_else(|_| format!("{error:#}"));
            Some(format!("The project's files could not be recorded: {cause}."))
        }
    };
    // Only a model is shown the diff, and an edit tool's changes are on record without a snapshot.
    let writes_unrecorded =
        |call: &Call| call.may_write() || call.writes_widely || (call.is_shell() && !call.edits.is_empty());
    let matters = ledger.calls_this_turn().any(writes_unrecorded) && watch.has_reviewer();
    if let Some(shortfall) = shortfall.filter(|_| matters) {
        watch.tell_once("snapshots", format!("{shortfall} {STAND_IN}"));
    }
    taken.ok().inspect(|snapshots| tell_of_loss(watch, snapshots).unwrap_or_else(|error| tracing::warn!("{error:#}")))
}

/// The saved snapshots, and one of the files as they are now.
pub(super) fn look(watch: &Watch, ledger: &Ledger) -> Option<Snapshots> {
    context(watch, ledger).look()
}

fn context<'a>(watch: &'a Watch, ledger: &'a Ledger) -> SnapshotContext<'a> {
    let Watch { home, event, state, session, .. } = watch;
    SnapshotContext { home, host: event.host, project: &state.project, ledger, session: Some(session) }
}

fn shortfall(snapshots: &Snapshots) -> Option<String> {
    if snapshots.have_overflowed() {
        Some("The project's files were only partly recorded, since the uncommitted ones are too many or too large to copy.".to_owned())
    } else {
        let is_late = snapshots.events.iter().any(|event| event.is_blurred && event.may_be_agents());
        is_late.then(|| "The project's files were recorded too late to tell the agent's changes from yours.".to_owned())
    }
}
