//! An agent's edit of our settings is work under review, not a rule for it. It counts once the user, having been told
//! of it, has spoken again.

use super::Watch;
use crate::facts::Ledger;
use crate::workspace::author::{self, Period};
use crate::{clock, config};
use anyhow::Result;

/// Undoes such an edit for this review, and tells the user.
pub(super) fn hold(watch: &mut Watch, ledger: &Ledger) -> Result<()> {
    if watch.state.turn.holds_settings
        || (have_changed(watch) && agent_wrote_them(watch, ledger, clock::now_in_millis()))
    {
        let names = watch.config.hold(&watch.state.turn.settings);
        if !watch.state.turn.holds_settings {
            tell(watch, &names)?;
        }
    }
    Ok(())
}

/// A turn that was cut short had no stop at which to tell. Returns whether the old settings hold for one more turn.
pub(super) fn hold_at_prompt(watch: &mut Watch) -> Result<bool> {
    let was_told = watch.state.turn.holds_settings || watch.state.notices.has_told(&topic(watch));
    if was_told || !have_changed(watch) {
        return Ok(false);
    }
    let last_active = watch.session.last_tool_event().unwrap_or_else(clock::now_in_millis);
    if !watch.ledger().is_ok_and(|ledger| agent_wrote_them(watch, &ledger, last_active)) {
        return Ok(false);
    }
    let names = watch.config.hold(&watch.state.turn.settings);
    tell(watch, &names)?;
    Ok(true)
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

fn tell(watch: &mut Watch, names: &[String]) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let names = names.join(", ");
    let notice = format!(
        "It seems that the agent edited Correction Guy's settings ({names}). They apply from your next prompt, so check the edit."
    );
    let topic = topic(watch);
    watch.update(|state| {
        state.notices.mark_told(&topic);
        state.notices.tell_once(&format!("{topic} {names}"), notice);
    })
}

fn topic(watch: &Watch) -> String {
    format!("settings {}", watch.state.turn.prompts)
}
