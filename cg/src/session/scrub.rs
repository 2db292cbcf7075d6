//! Removes forgotten words from the sessions' folders.

use super::{MAX_JOURNAL_BYTES, Session, State, folders};
use crate::{files, paths::Home, project::Project, text};
use anyhow::{Context, Result};
use std::path::Path;

/// Scrubs the sessions of one project, or of all.
pub fn scrub(home: &Home, project: Option<&Project>, texts: &[String]) -> Result<()> {
    for folder in folders(home, project) {
        let session = Session { folder };
        session.update(&State::default(), |state| state.forget_words(texts))?;
        for path in files::list(&session.folder) {
            scrub_file(&path, texts)?;
        }
        scrub_snapshots(&session, texts)?;
    }
    Ok(())
}

/// Their copies cannot be edited, so snapshots that hold the words go whole.
fn scrub_snapshots(session: &Session, texts: &[String]) -> Result<()> {
    let _lock = files::lock_within(&session.file("snapshots.lock"), std::time::Duration::from_secs(120))?;
    let folder = session.file("snapshots");
    let holds_words = |path: &std::path::PathBuf| {
        let bytes = std::fs::read(path).unwrap_or_default();
        texts.iter().any(|text| {
            memchr::memmem::find(&bytes, text::head(text.trim().lines().next().unwrap_or(text), 40).as_bytes())
                .is_some()
        })
    };
    if files::list(&folder).iter().any(holds_words) {
        files::deleted(&folder, std::fs::remove_dir_all(&folder))?;
    }
    Ok(())
}

fn scrub_file(path: &Path, texts: &[String]) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // Release 1 kept copies of files in `start.json`, which is no longer read.
    let can_be_remade = name.starts_with("ledger") || name.starts_with(".tmp") || name == "start.json";
    if can_be_remade {
        std::fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    } else if name.starts_with("journal") {
        let journal = files::read_text(path, 2 * MAX_JOURNAL_BYTES)?;
        files::replace(path, without(&journal, texts).as_bytes())?;
    }
    Ok(())
}

/// A journal less the lines that hold one of `texts`.
fn without(journal: &str, texts: &[String]) -> String {
    let starts: Vec<_> = texts.iter().map(|text| as_in_json(text::head(text.trim(), 60))).collect();
    let is_clean = |line: &&str| !starts.iter().any(|start| line.contains(start));
    journal.lines().filter(is_clean).map(|line| format!("{line}\n")).collect()
}

fn as_in_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
