//! When snapshots are taken, and what the user is told if they fall short.

use super::Watch;
use crate::clock;
use crate::ledger::Ledger;
use crate::session::SnapshotContext;
use crate::workspace::snapshot::{MAX_COPIES, Occasion, Snapshots};
use anyhow::Result;

const STAND_IN: &str = "The edits that the agent's calls recorded stand in, and other changes cannot ground a block.";

/// Takes the snapshot of a prompt, in a worker. `time` is when the prompt came, and `prompts` its number.
pub(super) fn at_prompt(watch: &Watch, time: i64, prompts: u64) -> Result<()> {
    if !watch.state.project.folder.is_dir() || super::pause::current(&watch.home, &watch.state.project).is_some() {
        return Ok(());
    }
    // A new session's transcript may have no line yet that we know.
    let ledger = watch.ledger().unwrap_or_default();
    let context = context(watch, &ledger);
    if let Err(error) = context.record(&watch.session, context.mark(Occasion::Prompt, time, prompts)) {
        // The user hears of it at a stop, and only if the agent has changed something.
        tracing::warn!("no snapshot: {error:#}");
        crate::files::replace(&watch.session.file("snapshots.fault"), format!("{error:#}").as_bytes())?;
    }
    Ok(())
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
            Some(format!("There is no snapshot of the workspace: {cause}."))
        }
    };
    // Only a model is shown the diff.
    let matters = ledger.calls_this_turn().any(|call| call.may_write() || call.writes_widely) && watch.has_reviewer();
    if let Some(shortfall) = shortfall.filter(|_| matters) {
        watch.tell_once("snapshots", format!("{shortfall} {STAND_IN}"));
    }
    taken.ok()
}

fn context<'a>(watch: &'a Watch, ledger: &'a Ledger) -> SnapshotContext<'a> {
    let Watch { home, event, state, session, .. } = watch;
    SnapshotContext { home, host: event.host, project: &state.project, ledger, session: Some(session) }
}

fn shortfall(snapshots: &Snapshots) -> Option<String> {
    if snapshots.have_overflowed() {
        Some(format!(
            "The snapshots are partial: the files that git does not hold are over the limit of {} MiB.",
            MAX_COPIES >> 20
        ))
    } else {
        let is_late = snapshots.events.iter().any(|event| event.is_blurred && event.may_be_agents());
        is_late.then(|| "A snapshot of the workspace came too late to tell the agent's changes from yours.".to_owned())
    }
}
