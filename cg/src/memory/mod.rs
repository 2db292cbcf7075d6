//! The user's corrections: how they are kept, found again and removed.

pub mod ask;
pub mod capture;
pub mod forget;
pub mod import;
pub mod quote;
pub mod recall;
pub mod report;
pub mod rules;
mod search;
pub mod share;
pub mod situations;
pub mod standing;
pub mod succession;
pub mod team;

use crate::config::{Settings, table::Scope};
use crate::correction::{Correction, LONGEST_REQUEST, Origin};
use crate::store::{Reach, Store, corrections::Editor};
use crate::{clock, paths, paths::Home, project::Project};
use anyhow::{Result, ensure};

/// The store, and what of it holds in one project.
pub struct Stored {
    pub store: Store,
    pub reach: Reach,
}

impl Stored {
    pub fn read(home: &Home, settings: &Settings, project: &Project) -> Result<Option<Stored>> {
        let Some(store) = Store::read(home)? else { return Ok(None) };
        let whole = store.reach(project)?;
        let reach = if settings.scope == Scope::Folder { whole.narrowed_to_folder(project) } else { whole };
        Ok(Some(Stored { store, reach }))
    }
}

const MOST_EVIDENCE: usize = 20;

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
    merge(editor, new, |old| strengthen(old, new))
}

/// `old` has been said again, as `new`. What comes again in another session was no one-off.
fn strengthen(old: &mut Correction, new: &Correction) {
    let is_override = new.bound_to.is_some();
    let is_in_other_session = !is_override && !new.session.is_empty() && old.session != new.session;
    old.bound_to = match (old.bound_to.take(), &new.bound_to) {
        (Some(earlier), Some(now)) => Some(now.iter().cloned().chain(earlier).take(MOST_EVIDENCE).collect()),
        (None, Some(now)) if !old.lasting => Some(now.clone()),
        _ => None,
    };
    old.times += 1;
    old.at = new.at;
    old.lasting |= new.lasting || is_in_other_session;
    old.session.clone_from(&new.session);
    old.retired_by = None;
    if new.origin == Origin::Override || old.origin == Origin::AgentShell {
        old.origin = new.origin;
    }
}

/// A sentence for the user, if the same words are also saved in another project.
pub fn offer_global(editor: &Editor, saved: Saved) -> Result<String> {
    let Some(own) = editor.get(saved.id())?.filter(|own| own.is_standing() && !own.is_global()) else {
        return Ok(String::new());
    };
    let is_said_elsewhere = editor.with_words_of(&own)?.iter().any(|other| other.id != own.id && other.is_used());
    let offer = || {
        format!(
            " You said it in another project too. To have it hold in all: {} edit {} --global.",
            paths::program(),
            own.id
        )
    };
    Ok(is_said_elsewhere.then(offer).unwrap_or_default())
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
    // Of the same words, a global correction takes in this project's.
    let same_place = |old: &Correction| {
        let is_in_one_project = editor.are_one_project(&old.project, &new.project) || old.project == new.project;
        let is_widened = new.is_global() && editor.are_one_project(&old.project, &old.project);
        is_in_one_project
            || is_widened
            || (old.is_global() && new.is_used())
            || only_folder_known(old, new)
            || only_folder_known(new, old)
    };
    let Some(old) = editor.with_words_of(new)?.into_iter().find(same_place) else {
        return Ok(Saved::New(editor.put(new)?));
    };
    let mut merged = old.clone();
    if only_folder_known(&old, new) || new.is_global() {
        merged.project.clone_from(&new.project);
    }
    // A model's rules give way. A person must hear that theirs found no room.
    let has_room_for_rules = merged.add_rules(&new.rules);
    ensure!(
        has_room_for_rules || new.origin != Origin::Remembered,
        "#{0} has these words, and no room for more rules; replace its rules with `{1} edit {0}`",
        old.id,
        paths::program()
    );
    merged.lasting |= !merged.rules.is_empty() && new.lasting;
    merged.gloss = merged.gloss.or_else(|| new.gloss.clone());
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
