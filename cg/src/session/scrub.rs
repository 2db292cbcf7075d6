//! Removes forgotten words from the sessions' folders.

use super::{MAX_JOURNAL_BYTES, Session, folders};
use crate::{files, paths::Home, project::Project, quotation::Quotation};
use anyhow::Result;
use std::path::Path;

/// Scrubs the sessions of one project, or of all.
pub fn scrub(home: &Home, project: Option<&Project>, words: &Quotation) -> Result<()> {
    for folder in folders(home, project) {
        let session = Session { folder, pauses: crate::pause::Pauses::of(home) };
        if !session.has_present_form() {
            files::deleted(&session.folder, std::fs::remove_dir_all(&session.folder))?;
            continue;
        }
        session.update(|state| state.forget_words(words))?;
        files::list(&session.folder).iter().try_for_each(|path| scrub_file(path, words))?;
        // The copies cannot be edited, so snapshots that hold the words go whole.
        let _lock = files::lock_within(&session.file("snapshots.lock"), std::time::Duration::from_secs(120))?;
        let snapshots = session.file("snapshots");
        if files::list(&snapshots).iter().any(|path| words.is_in(&std::fs::read(path).unwrap_or_default())) {
            files::deleted(&snapshots, std::fs::remove_dir_all(&snapshots))?;
        }
    }
    Ok(())
}

fn scrub_file(path: &Path, words: &Quotation) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if name.starts_with("ledger") || name.starts_with(".tmp") {
        files::deleted(path, std::fs::remove_file(path))?;
    } else if name.starts_with("journal") {
        let journal = files::read_text(path, 2 * MAX_JOURNAL_BYTES)?;
        let clean: String = journal.split_inclusive('\n').filter(|line| !words.is_in(line.as_bytes())).collect();
        files::replace(path, clean.as_bytes())?;
    }
    Ok(())
}
