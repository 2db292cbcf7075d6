//! A late block whose session has ended. The user is told of it in the project's next session.

use super::{Watch, history};
use crate::host::table::Waking;
use crate::host::{Audience, Kind};
use crate::judge::Standing;
use crate::ledger::Ledger;
use crate::session::{Activity, Role, Session, SnapshotContext, State, Tracked};
use crate::store::history::Fate;
use crate::{files, finding, notices};
use std::path::PathBuf;

fn folder(watch: &Watch) -> PathBuf {
    notices::unheard_folder(&watch.home, &watch.state.project)
}

/// Notes that this session has a late block. Only a host that can wake its agent tells when a session ends.
pub(super) fn expect(watch: &Watch) {
    if watch.event.host.spec().waking != Waking::Never {
        let noted = files::open_private(&folder(watch).join(watch.session.name()));
        noted.map(drop).unwrap_or_else(|error| tracing::warn!("{error:#}"));
    }
}

/// Tells the user of the blocks that ended sessions have left, once. A review may end after the next session has
/// begun, so its prompts look too.
pub(super) fn tell(watch: &mut Watch) {
    if watch.event.audience == Audience::Nobody {
        return;
    }
    for path in files::list(&folder(watch)) {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let session = Session::in_folder(&watch.home, &name);
        let state = session.state().unwrap_or_default();
        let has_blocks = state.findings.unheard().any(Tracked::is_block);
        let is_own = name == watch.session.name();
        let is_due = if is_own { matches!(watch.event.kind, Kind::Start { .. }) } else { has_ended(&session, &state) };
        // Of two sessions that look at once, only one can remove the file.
        if has_blocks && is_due && std::fs::remove_file(&path).is_ok() {
            tell_of(watch, &session, &state);
        } else if !has_blocks && state.reviews.underway.is_none() {
            let _ = std::fs::remove_file(&path);
        }
    }
}

/// A host that was killed has said nothing, but its wake hook has gone without the block that it waited for.
fn has_ended(session: &Session, state: &State) -> bool {
    state.turn.activity == Activity::Ended
        || (session.is_idle(state) && state.findings.have_awaited_block() && !session.has_alive(Role::Waker))
}

fn tell_of(watch: &mut Watch, session: &Session, state: &State) {
    let (home, host, ledger) = (&watch.home, watch.event.host, &Ledger::default());
    let now = SnapshotContext { home, host, project: &state.project, ledger, session: Some(session) }.look();
    let standing = |block: &Tracked| {
        block.late().map_or(Standing::Unknown, |late| Standing::of(block, late, ledger, now.as_ref()))
    };
    let blocks = state.findings.unheard().filter(|tracked| tracked.is_block()).cloned();
    let (gone, open): (Vec<_>, Vec<_>) = blocks.partition(|block| standing(block) == Standing::Gone);
    history::set_fate(home, &gone, Fate::Stale);
    history::set_fate(home, &open, Fate::SessionEnded);
    if !open.is_empty() {
        let has_changed = open.iter().any(|block| standing(block) == Standing::Unknown);
        let doubt = if has_changed { " The files have changed since, so it may be fixed." } else { "" };
        watch.tell(format!(
            "A review found a fault in the work of a session that has ended, and that agent has not heard of it.{doubt}{}",
            finding::list(open.iter().map(|block| &block.finding))
        ));
    }
}
