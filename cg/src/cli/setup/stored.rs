//! What both kinds of uninstall need: finding what `cg` has stored, telling of it and deleting it.

pub(super) use crate::paths::stored::Part;

use crate::cli::style::say;
use crate::{files, paths, paths::Home, sandbox, session::Loss, text};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

const MOST_NAMED: usize = 5;

pub(super) fn all(home: &Home) -> Vec<(Part, PathBuf)> {
    let outside = Some(sandbox::stages_outside(home.root())).filter(|folder| folder.exists());
    paths::stored::all(home).into_iter().chain(outside.map(|folder| (Part::Sessions, folder))).collect()
}

pub(super) fn count_sessions(home: &Home, stored: &[(Part, PathBuf)]) -> usize {
    stored.iter().filter(|(_, path)| path.starts_with(home.data("sessions"))).count()
}

pub(super) fn print_losses(losses: &[Loss], program: &str) {
    for Loss { root, files, .. } in losses {
        let names = files.iter().map(|file| file.strip_prefix(root).unwrap_or(file));
        say!("    In {}: {}", text::printable(&root.to_string_lossy()), some_of(names));
    }
    say!("    If you have not brought it back yet, run `{program} recover` in that folder.");
}

/// The first few, and how many more there are.
pub(super) fn some_of<'a>(paths: impl ExactSizeIterator<Item = &'a Path>) -> String {
    let more = paths.len().checked_sub(MOST_NAMED).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    let named = paths.take(MOST_NAMED).map(|path| text::printable(&path.to_string_lossy()).to_string());
    Vec::from_iter(named.chain(more)).join(", ")
}

/// Deletes these, and then those of our folders that are empty. Of a link, only the link goes.
pub(super) fn delete<'a>(home: &Home, doomed: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    let remove = |path: &PathBuf| {
        let is_folder = path.is_dir() && !path.is_symlink();
        files::deleted(path, if is_folder { files::remove_tree(path) } else { std::fs::remove_file(path) })
    };
    let failures = Vec::from_iter(doomed.filter_map(|path| remove(path).err()).map(|error| format!("{error:#}")));
    for folder in paths::stored::folders(home) {
        let _ = std::fs::remove_dir(folder);
    }
    ensure!(failures.is_empty(), "{}. The rest is deleted. Delete what is left by hand", failures.join("; "));
    Ok(())
}
