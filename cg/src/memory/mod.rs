//! The user's corrections: how they are kept, found again and removed.

pub mod ask;
pub mod capture;
pub mod forget;
pub mod import;

pub mod recall;
pub mod report;
mod search;
pub mod situations;

use crate::clock;
use crate::correction::{Correction, LONGEST_REQUEST, Origin};
use crate::store::corrections::Editor;
use anyhow::Result;

/// What saving did, and to which correction.
#[derive(Clone, Copy, PartialEq)]
pub enum Saved {
    New(i64),
    /// The words were there, and it gained weight or details.
    Again(i64),
    Unchanged(i64),
}

impl Saved {
    pub fn id(self) -> i64 {
        let (Saved::New(id) | Saved::Again(id) | Saved::Unchanged(id)) = self;
        id
    }
}

/// Saves what the user has just said. The same words again strengthen a correction, and bring a retired one back.
pub fn save(editor: &mut Editor, new: &Correction) -> Result<Saved> {
    merge(editor, new, |old| {
        old.times += 1;
        old.at = new.at;
        old.lasting |= new.lasting;
        old.retired_by = None;
        if new.origin == Origin::Override || old.origin == Origin::AgentShell {
            old.origin = new.origin;
        }
    })
}

/// Saves a record of something said earlier, whose `at` is 0 if it has no date. Doing so twice adds nothing.
pub fn save_record(editor: &mut Editor, new: &Correction) -> Result<Saved> {
    let dated = Correction { at: if new.at == 0 { clock::now() } else { new.at }, ..new.clone() };
    merge(editor, &dated, |old| {
        if new.at > old.at {
            old.at = new.at;
            old.times += 1;
        }
    })
}

fn merge(editor: &mut Editor, new: &Correction, repeat: impl FnOnce(&mut Correction)) -> Result<Saved> {
    let only_folder_known = |a: &Correction, b: &Correction| b.folders.contains(&a.project);
    let same_place =
        |old: &Correction| old.project == new.project || only_folder_known(old, new) || only_folder_known(new, old);
    let Some(old) = editor.with_words_of(new)?.into_iter().find(same_place) else {
        return Ok(Saved::New(editor.put(new)?));
    };
    let mut merged = old.clone();
    if only_folder_known(&old, new) {
        merged.project.clone_from(&new.project);
    }
    merged.add_situations(&new.situations);
    merged.folders.extend(new.folders.iter().filter(|folder| !old.folders.contains(folder)).cloned());
    let has_room = old.request.len() + new.request.len() < LONGEST_REQUEST;
    if has_room && !old.request.contains(&new.request) {
        merged.request = format!("{}\n{}", old.request, new.request).trim().to_owned();
    }
    repeat(&mut merged);
    Ok(if merged == old { Saved::Unchanged(old.id) } else { Saved::Again(editor.put(&merged)?) })
}

/// Brings a retired correction back into use.
pub fn restore(editor: &mut Editor, id: i64) -> Result<Option<Correction>> {
    let Some(old) = editor.get(id)? else { return Ok(None) };
    editor.put(&Correction { retired_by: None, ..old.clone() })?;
    Ok(Some(old))
}
