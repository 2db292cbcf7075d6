//! `cg uninstall --purge`: says what `cg` has stored, asks, and deletes it.

use super::stored::{self, Part};
use crate::cli::Here;
use crate::cli::style::{BOLD, GOOD, WARN, say};
use crate::{files, install, paths, process::shutdown, session, store::Store, text};
use anyhow::{Result, ensure};
use indicatif::HumanBytes;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

pub(super) fn describe(here: &Here) {
    let (home, program) = (&here.home, paths::program());
    let (all, hosts) = (stored::all(home), install::in_use());
    if !hosts.is_empty() {
        say!("This removes Correction Guy from {}.", super::titles(&hosts));
    }
    let cached = install::cached_plugins();
    if all.is_empty() && cached.is_empty() && settings_file(here).is_none() {
        return say!("cg has stored nothing in {}.", home.root().display());
    }
    say!("{BOLD}This deletes, for good, all that cg has stored.{BOLD:#} Its data folder is {}.", home.root().display());
    let corrections = count_corrections(here);
    let of_database = match &corrections {
        Ok(count) => format!("{} from all your projects", text::count(*count, "correction")),
        Err(_) => "your corrections, which could not be counted".into(),
    };
    let sessions = text::count(stored::count_sessions(home, &all), "session");
    for (part, what) in [
        (Part::Database, format!("{of_database}, and the history of reviews")),
        (Part::Sessions, format!("the records of {sessions}, with their copies of your files")),
        (Part::Programs, "the plugin's files, and the copies of cg that your coding agents run".into()),
        (Part::Other, "the log, the checks that it has learned, pauses and caches".into()),
    ] {
        let sizes = Vec::from_iter(all.iter().filter(|(of, _)| *of == part).map(|(_, path)| size(path)));
        if !sizes.is_empty() {
            say!("  - {what} ({})", HumanBytes(sizes.iter().sum()));
        }
    }
    settings_file(here).inspect(|file| say!("  - your settings, {}", file.display()));
    cached.iter().for_each(|folder| say!("  - a coding agent's copy of the plugin, {}", folder.display()));
    let losses = session::losses_everywhere(home);
    if !losses.is_empty() {
        say!("  - {WARN}uncommitted work that was destroyed in a session, and may exist nowhere else:{WARN:#}");
        stored::print_losses(&losses, &program);
    }
    if !matches!(corrections, Ok(0)) {
        say!("To keep the corrections, first run `{program} export --all > corrections.jsonl`.");
    }
    say!("A project's .correctionguy.toml stays, and so do your coding agents' own chats.");
}

pub(super) fn is_confirmed() -> Result<bool> {
    ensure!(
        std::io::stdin().is_terminal() && std::io::stdout().is_terminal(),
        "nothing has changed, since there is no terminal to ask at. To delete without being asked, add --yes"
    );
    anstream::eprint!("Delete all this? [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

pub(super) fn run(here: &Here) -> Result<()> {
    let (home, own) = (&here.home, install::build::own_file()?);
    shutdown::request(home)?;
    let doomed = Vec::from_iter(stored::all(home).into_iter().map(|(_, path)| path).chain(settings_file(here)));
    stored::delete(home, doomed.iter().chain(&install::cached_plugins()))?;
    let mut folders = vec![home.root()];
    let settings = home.config_file();
    folders.extend(settings.parent().filter(|folder| *folder != home.root()));
    say!("{GOOD}Deleted{GOOD:#} all that cg had stored.");
    for folder in folders.into_iter().filter(|folder| std::fs::remove_dir(folder).is_err()) {
        let left = files::list(folder);
        if !left.is_empty() {
            let names = stored::some_of(left.iter().map(|path| path.strip_prefix(folder).unwrap_or(path)));
            say!("{} stays, since it has files that cg does not know as its own: {names}.", folder.display());
        }
    }
    say!("Close any session of a coding agent that is still open, since it may call cg and store more.");
    if own.exists() {
        say!(
            "The program itself is still at {}. Remove it the way that you installed it, as with `npm uninstall -g correctionguy`.",
            own.display()
        );
    }
    Ok(())
}

/// Those that an export has. One that a later one has reversed is not counted.
fn count_corrections(here: &Here) -> Result<usize> {
    let all = Store::read(&here.home)?.map(|store| store.all_corrections()).transpose()?;
    Ok(all.iter().flatten().filter(|saved| saved.is_used()).count())
}

/// In a folder that the user has chosen, a `config.toml` that we do not understand may be another program's.
fn settings_file(here: &Here) -> Option<PathBuf> {
    let file = here.home.config_file();
    let is_doubtful = || here.config.problems.iter().any(|problem| problem.contains(&*file.to_string_lossy()));
    let is_shared = !file.parent()?.ends_with("correctionguy");
    (file.is_file() && !(is_shared && is_doubtful())).then_some(file)
}

fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(data) if data.is_dir() => files::list(path).iter().map(|inner| size(inner)).sum(),
        other => other.map_or(0, |data| data.len()),
    }
}
