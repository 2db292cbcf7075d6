//! The parts of the migrations that SQL cannot do. Each runs once, in the transaction of its format's step.

use super::corrections::Editor;
use super::{history, reach};
use crate::correction::{self, Correction, Origin};
use crate::{files, finding, paths};
use anyhow::Result;
use rusqlite::Connection;
use std::path::Path;

/// A shorter text turns up in unrelated work.
const SHORTEST_EVIDENCE: usize = 12;

/// Brings the rows of a store that had this format up to date, once its tables are.
pub(super) fn run(db: &Connection, format: i64) -> Result<()> {
    reach::note_all_identities(db)?;
    if format < 2 {
        history::number_all_findings(db)?;
    }
    if format >= 3 {
        return Ok(());
    }
    Editor::within(db, |editor| {
        for old in editor.all()? {
            for new in refiled(bound(old.clone())).into_iter().filter(|new| *new != old) {
                editor.put(&new)?;
            }
        }
        Ok(())
    })
}

/// Binds an override of format 1, which kept only the words of its request and its findings, to those words.
fn bound(mut old: Correction) -> Correction {
    if old.origin == Origin::Override && old.session.is_empty() && old.bound_to.as_ref().is_some_and(Vec::is_empty) {
        let pieces = old.request.lines().chain(old.request.split('`').skip(1).step_by(2)).map(finding::normal);
        old.bound_to = Some(pieces.filter(|piece| piece.len() >= SHORTEST_EVIDENCE).collect());
    }
    old
}

/// Files a correction under each folder where it was said. Format 1 took a repository of dotfiles at the user's home
/// for the project of every folder below it.
fn refiled(old: Correction) -> Vec<Correction> {
    let key = Path::new(&old.project);
    let is_of_dotfiles = key.is_absolute() && files::real(&paths::user_home()).starts_with(key);
    if !is_of_dotfiles || old.folders.is_empty() {
        return vec![old];
    }
    let under = |(place, mark): (usize, &String)| {
        let project = if *mark == correction::mark(key) { &old.project } else { mark };
        Correction {
            id: if place == 0 { old.id } else { 0 },
            project: project.clone(),
            folders: vec![mark.clone()],
            ..old.clone()
        }
    };
    old.folders.iter().enumerate().map(under).collect()
}
