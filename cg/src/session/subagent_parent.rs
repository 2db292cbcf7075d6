//! Finds the parent of a subagent whose events name only itself. It is the one session in that folder with a subagent out.

use super::Session;
use crate::host::{Event, Kind};
use crate::{clock, files, paths::Home, text};
use anyhow::Result;
use std::path::PathBuf;

/// How long a subagent is expected. A parent that was killed never says that its turn is over.
const LONGEST_TASK: i64 = 120 * clock::MINUTE;

/// Makes the event its parent's, if it comes from such a subagent.
pub fn adopt(home: &Home, event: &mut Event) {
    if !event.host.spec().hides_parent || !matches!(event.kind, Kind::Call(_) | Kind::Tools | Kind::Record) {
        return;
    }
    let own = Session::of(home, event);
    let known = files::load(&own.file("parent.json"));
    let found = || {
        let parent = only_parent(home, event).filter(|_| !own.file("state.json").exists())?;
        files::save(&own.file("parent.json"), &parent).ok().map(|()| parent)
    };
    if let Some(parent) = known.or_else(found) {
        event.subagent = Some(std::mem::replace(&mut event.session, parent));
    }
}

pub fn expect_subagent(home: &Home, parent: &Event) -> Result<()> {
    files::save(&marker(home, parent), &parent.session)
}

pub fn expect_none(home: &Home, parent: &Event) {
    let _ = std::fs::remove_file(marker(home, parent));
}

/// The one session that expects a subagent. With two, a wrong guess would blame one for the other's runs.
fn only_parent(home: &Home, event: &Event) -> Option<String> {
    let is_recent = |path: &PathBuf| files::modified(path).is_some_and(|at| clock::now() - at < LONGEST_TASK);
    let markers: Vec<_> = files::list(&markers(home, event)).into_iter().filter(is_recent).collect();
    let [only] = &markers[..] else { return None };
    files::load(only)
}

fn marker(home: &Home, parent: &Event) -> PathBuf {
    markers(home, parent).join(text::key(&parent.session))
}

fn markers(home: &Home, event: &Event) -> PathBuf {
    home.data("parents").join(text::key(&format!("{} {:?}", event.host.name(), event.folder)))
}
