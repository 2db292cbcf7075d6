//! What a plain `cg uninstall` deletes once no host has the plugin: the sessions and the programs.

use super::stored::{self, Part};
use crate::cli::Here;
use crate::cli::style::say;
use crate::{files, install, process::shutdown, session, text};
use anyhow::Result;

pub(super) fn run(here: &Here, program: &str, is_dry_run: bool) -> Result<()> {
    let home = &here.home;
    if !is_dry_run {
        shutdown::request(home)?;
    }
    let losses = session::losses_everywhere(home);
    let own = install::build::own_file()?;
    let mut doomed = stored::all(home);
    doomed.retain(|(part, path)| match part {
        Part::Sessions => !losses.iter().any(|loss| loss.session == *path),
        // Someone who has no other `cg` needs this one for the commands below.
        Part::Programs => !own.starts_with(files::real(path)),
        Part::Database | Part::Other => false,
    });
    let sessions = stored::count_sessions(home, &doomed);
    if !is_dry_run {
        stored::delete(home, doomed.iter().map(|(_, path)| path))?;
    }
    if sessions > 0 {
        let verb = if is_dry_run { "Would delete" } else { "Deleted" };
        say!("{verb} the records of {}, with their copies of your files.", text::count(sessions, "session"));
    }
    if !losses.is_empty() {
        let kept = text::count(losses.len(), "session");
        say!("Kept {kept} with uncommitted work that was destroyed, and may exist nowhere else:");
        stored::print_losses(&losses, program);
    }
    let settings = Some(home.config_file()).filter(|file| file.exists());
    let kept = stored::all(home);
    let has = |wanted: Part| kept.iter().any(|(part, _)| *part == wanted);
    if has(Part::Database) {
        say!("Kept your corrections and the history of reviews, in {}.", home.root().display());
    } else if !kept.is_empty() {
        say!("Kept the rest of {}, which has no corrections.", home.root().display());
    }
    if let Some(file) = &settings {
        say!("Kept your settings, in {}.", file.display());
    }
    if !kept.is_empty() || settings.is_some() {
        say!("To delete all that is kept, run `{program} uninstall --purge`.");
    }
    Ok(())
}
