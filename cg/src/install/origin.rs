//! Where the hooks' copy of `cg` came from, and how it follows that through upgrades.

use super::build::{Build, own_file};
use super::{copy, remove};
use crate::{env, files, notices, paths, paths::Home};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

const LOCK: &str = "bin/cg-origin.lock";
const LOCK_WAIT: Duration = Duration::from_secs(30);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// What the user started, with its links left as they are. An upgrade changes where it leads.
    pub command: PathBuf,
    /// The PATH that it was found on, if it was. npm's command needs it to find Node from a host with a bare one.
    search: Option<String>,
    /// What it led to when the copy was made.
    pub build: Build,
    /// It no longer runs, and the user has been told.
    pub is_gone: bool,
}

impl Origin {
    pub fn load(home: &Home) -> Option<Origin> {
        files::load(&home.origin_file())
    }

    fn at(command: PathBuf, build: Build) -> Origin {
        Origin { command, search: None, build, is_gone: false }
    }

    fn on_path(home: &Home, command: PathBuf) -> Option<Origin> {
        let build = Build::of(home, &command, None)?;
        Some(Origin { search: env::variable("PATH"), ..Origin::at(command, build) })
    }

    /// With what its command leads to now. A shell's own link may be gone while the program is still in its place.
    fn renewed(&self, home: &Home) -> Option<Origin> {
        let ask = |command: &PathBuf| Build::of(home, command, self.search.as_deref());
        let build = [&self.command, &self.build.file].into_iter().filter(|path| path.is_file()).find_map(ask)?;
        Some(Origin { build, is_gone: false, ..self.clone() })
    }

    fn adopt(&self, home: &Home) -> Result<()> {
        if !copy::is_in_place(home) || Origin::load(home).is_none_or(|old| old.build != self.build) {
            copy::keep(home, &self.build)?;
        }
        self.save(home)
    }

    fn save(&self, home: &Home) -> Result<()> {
        files::replace(&home.origin_file(), &serde_json::to_vec(self)?)
    }
}

/// The program that hooks will run once [`use_this_program`] has been called, as far as is known before.
pub fn planned_program(home: &Home) -> Result<PathBuf> {
    let own = own_file()?;
    Ok(if copy::is_download(home, &own) { own } else { copy::path(home) })
}

/// Makes the hooks run this very program, and gives the file that they will start.
pub fn use_this_program(home: &Home) -> Result<PathBuf> {
    let _lock = files::lock_within(&home.data(LOCK), LOCK_WAIT)?;
    let own = Build::own()?;
    // The launcher keeps its downloads up to date itself.
    if copy::is_download(home, &own.file) {
        return copy::release(home).and_then(|()| remove(&home.origin_file())).map(|()| own.file);
    }
    if own.file == copy::path(home) {
        return copy::point_at(home, &own.file).map(|()| own.file);
    }
    let on_path = paths::command_on_path().and_then(|command| Origin::on_path(home, command));
    let as_typed = std::env::args_os().next().and_then(|typed| std::path::absolute(typed).ok());
    let as_typed = as_typed.filter(|path| files::real(path) == own.file).unwrap_or_else(|| own.file.clone());
    on_path.filter(|found| found.build == own).unwrap_or_else(|| Origin::at(as_typed, own.clone())).adopt(home)?;
    Ok(copy::pointed_at(home).unwrap_or(own.file))
}

/// Brings the copy up to date, when the user runs a `cg` that it was not made from.
pub fn follow_if_changed(home: &Home) -> Result<()> {
    let is_changed = |origin: Origin| origin.is_gone || !origin.build.is_running();
    if Origin::load(home).is_some_and(is_changed) && own_file()? != copy::path(home) { follow(home) } else { Ok(()) }
}

/// Brings the copy up to date with the user's `cg`. It may start Node, so no hook waits for it.
pub fn follow(home: &Home) -> Result<()> {
    let Some(old) = Origin::load(home) else { return skip_wrapper(home) };
    let Some(_lock) = files::try_lock(&home.data(LOCK)) else { return Ok(()) };
    let Some(new) = successor(home, &old) else { return note_gone(home, old) };
    if new == old && copy::is_in_place(home) {
        return Ok(());
    }
    new.adopt(home)?;
    let stale = super::with_other_plugin(home, &new.build.plugin);
    if new.build.plugin != old.build.plugin && !stale.is_empty() {
        let agents = Vec::from_iter(stale.iter().map(|host| host.spec().title)).join(", ");
        // This program is the earlier one by now, so it must not name itself.
        let is_on_path = paths::command_on_path().is_some_and(|found| found == new.command);
        let program = if is_on_path { "cg".into() } else { paths::quoted(&new.command) };
        let line = format!(
            "cg is now version {}, and the plugin in {agents} is still that of the earlier one. Reviews go on. \
             To update the plugin, run `{program} install`.",
            new.build.version
        );
        notices::post_everywhere(home, &line);
    }
    Ok(())
}

/// The same command, unless it is gone or the PATH has a newer package, as it does after a change of Node's version.
/// A `cg` that the user chose by its path is not given up for that.
fn successor(home: &Home, old: &Origin) -> Option<Origin> {
    let same = old.renewed(home);
    let may_replace = |command: &PathBuf| same.is_none() || (old.search.is_some() && paths::is_of_package(command));
    let other = paths::command_on_path().filter(|command| *command != old.command && may_replace(command));
    let other = other.and_then(|command| Origin::on_path(home, command));
    let is_better = |other: &Origin| match &same {
        Some(same) => other.build.version > same.build.version,
        None => other.build.version >= old.build.version && other.build.file != copy::path(home),
    };
    other.filter(is_better).or(same)
}

/// Someone who has removed the package may think that the reviews have ended with it.
fn note_gone(home: &Home, old: Origin) -> Result<()> {
    if old.is_gone || !copy::is_in_place(home) {
        return Ok(());
    }
    let line = format!(
        "The cg that you installed at {} has been moved, removed or replaced by a much older one. Reviews go on with a copy of it. \
         If you moved it, run `cg install` from its new place. To end the reviews, run `{} uninstall`.",
        old.command.display(),
        paths::quoted(&copy::path(home))
    );
    Origin { is_gone: true, ..old }.save(home)?;
    notices::post_everywhere(home, &line);
    Ok(())
}

/// With no `cg install`, the launcher takes the `cg` on the PATH. If that is npm's, each hook would wait for Node.
fn skip_wrapper(home: &Home) -> Result<()> {
    let Some(command) = paths::command_on_path().filter(|command| paths::is_of_package(command)) else { return Ok(()) };
    let own = Build::own()?;
    let is_chosen = env::variable("CORRECTIONGUY_BIN").is_some() || copy::is_in_place(home);
    if is_chosen || files::real(&command) == own.file || !paths::stored::downloads(home).is_empty() {
        return Ok(());
    }
    let Some(_lock) = files::try_lock(&home.data(LOCK)) else { return Ok(()) };
    Origin::on_path(home, command).filter(|found| found.build == own).map_or(Ok(()), |found| found.adopt(home))
}
