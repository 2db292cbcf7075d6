//! An agent's edit of our settings is work under review, not a rule for it. It counts once the user, having been told
//! of it, has spoken again.

use super::Watch;
use crate::config::{self, CORRECTION, Snapshot};
use crate::host::Kind;
use crate::ledger::Ledger;
use crate::workspace::author::{self, Period};
use crate::{clock, files, redact};

const TEAM: &str = "team.json";

/// Undoes such an edit for this process, and tells the user. Every hook and worker starts here.
pub(super) fn revert_agents_edit(watch: &mut Watch) {
    let is_hook = crate::lock_timeout::is_hook();
    match watch.event.kind {
        // A new session takes the settings as they are, and a prompt has `revert_at_prompt`.
        Kind::Start { after_compaction: false } | Kind::Prompt(_) if is_hook => {}
        _ if watch.state.turn.holds_settings => drop(undo(watch)),
        _ if have_changed(watch)
            && watch.ledger().is_ok_and(|ledger| agent_wrote_them(watch, &ledger, clock::now_in_millis())) =>
        {
            // A tool batch comes too often, and too early, to be the one that tells.
            let may_tell = matches!(watch.event.kind, Kind::Stop(_) | Kind::SubagentStop(_) | Kind::Call(_));
            if may_tell { undo_and_tell(watch) } else { drop(undo(watch)) }
        }
        _ => {}
    }
}

/// Undoes an edit that the user has not been told of, as after Esc. Returns whether the old settings last one more turn.
pub(super) fn revert_at_prompt(watch: &mut Watch) -> bool {
    let was_told = watch.state.turn.holds_settings || watch.state.notices.has_told(&topic(watch));
    if was_told || !have_changed(watch) {
        return false;
    }
    let last_active = watch.session.last_tool_event().unwrap_or_else(clock::now_in_millis);
    if !watch.ledger().is_ok_and(|ledger| agent_wrote_them(watch, &ledger, last_active)) {
        return false;
    }
    undo_and_tell(watch);
    true
}

/// The settings as they are now. The team's corrections are too large for the state, and go into a file beside it.
pub(super) fn snapshot(watch: &Watch) -> Snapshot {
    let now = watch.config.snapshot();
    let is_new = |print: &String| watch.state.turn.settings.get(CORRECTION) != Some(print);
    if now.get(CORRECTION).is_some_and(is_new) {
        let team = serde_json::to_string(watch.settings().team.entries()).unwrap_or_default();
        let _ = files::replace(&watch.session.file(TEAM), redact::redact(&team).as_bytes());
    }
    now
}

fn undo(watch: &mut Watch) -> Vec<String> {
    let current = watch.settings().team.clone();
    let earlier = || files::load(&watch.session.file(TEAM)).unwrap_or_else(|| current.entries().to_vec());
    watch.config.revert_to(&watch.state.turn.settings, earlier)
}

fn have_changed(watch: &Watch) -> bool {
    !watch.state.turn.settings.is_empty() && watch.config.snapshot() != watch.state.turn.settings
}

fn agent_wrote_them(watch: &Watch, ledger: &Ledger, last_active: i64) -> bool {
    let from = watch.state.turn.began.unwrap_or(0);
    let turn = Period { from, to: last_active.max(from), calls_before: ledger.calls_before_turn(), is_in_turn: true };
    let project = &watch.state.project;
    let files = config::files(&watch.home, project);
    // A file that is not there may never have been, and its folder changes for many reasons.
    let is_suspect = |path: &&std::path::PathBuf| {
        path.exists()
            || ledger.edited.iter().any(|edited| path.ends_with(crate::text::file_name(edited)))
            || !files.iter().any(|path| path.exists())
    };
    files.iter().filter(is_suspect).any(|path| author::agent_may_have_written(path, turn, ledger, project))
}

fn undo_and_tell(watch: &mut Watch) {
    let topic = &topic(watch);
    let names = undo(watch).join(", ");
    let notice = format!(
        "It seems that the agent edited Correction Guy's settings ({names}). They apply from your next prompt, so check the edit."
    );
    if !names.is_empty() {
        watch.tell_once(topic, notice);
    }
}

/// The topic of the notice that this edit was made in this turn.
fn topic(watch: &Watch) -> String {
    format!("settings {} {:?}", watch.state.turn.prompts, watch.config.snapshot())
}
