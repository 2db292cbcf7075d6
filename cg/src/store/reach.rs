//! Which corrections hold in a project: those saved under any of its paths, and the global ones.

use super::Store;
use super::portrait::Portrait;
use crate::correction::{self, Correction, GLOBAL};
use crate::project::{Identities, Project};
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension};
use std::path::Path;

pub struct Reach {
    /// The values of [`Correction::project`] that are this project's.
    pub own: Vec<String>,
    /// If only the working folder counts: its marks, here and in the project's other places.
    pub(super) folders: Option<Vec<String>>,
}

impl Reach {
    /// The global key too.
    pub fn keys(&self) -> Vec<String> {
        self.own.iter().cloned().chain([GLOBAL.to_owned()]).collect()
    }

    pub fn narrowed_to_folder(self, project: &Project) -> Reach {
        let below = project.folder.strip_prefix(&project.root).unwrap_or(Path::new(""));
        let elsewhere = self
            .own
            .iter()
            .map(|key| Path::new(correction::former_path(key).unwrap_or(key)))
            .filter(|root| root.is_absolute() && **root != *project.key);
        let folders = elsewhere.map(|root| root.iter().chain(below).collect()).chain([project.folder.clone()]);
        Reach { folders: Some(folders.map(|folder| correction::mark(&folder)).collect()), ..self }
    }

    pub fn has(&self, correction: &Correction) -> bool {
        let is_in_folder =
            self.folders.as_ref().is_none_or(|marks| marks.iter().any(|mark| correction.folders.contains(mark)));
        correction.is_used() && (correction.is_global() || (self.own.contains(&correction.project) && is_in_folder))
    }
}

impl Store {
    pub fn reach(&self, project: &Project) -> Result<Reach> {
        Ok(Reach { own: self.query(|db| own_keys(db, project))?, folders: None })
    }

    /// Keeps what a project is known by up to date, since it may be a new clone or have got a remote.
    pub fn note_identities(&self, project: &Project) -> Result<()> {
        self.query(|db| {
            if has_predecessor(db, project, &project.identities())? { Ok(()) } else { note_identities(db, project) }
        })
    }

    /// The hashes by which the project under this key is found at another path.
    pub fn identities(&self, key: &str) -> Result<Vec<String>> {
        self.query(|db| {
            let mut select =
                db.prepare_cached("SELECT identity FROM identities WHERE project = ? ORDER BY identity")?;
            Ok(select.query_map([key], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
    }

    /// Takes in pairs of an identity and a key from an export.
    pub fn add_identities<'a>(&self, pairs: impl IntoIterator<Item = &'a (String, String)> + Clone) -> Result<()> {
        self.change(|db| {
            for (identity, key) in pairs.clone() {
                db.prepare_cached("INSERT OR IGNORE INTO identities VALUES (?, ?)")?.execute([identity, key])?;
            }
            Ok(())
        })
    }

    pub fn has_portrait(&self, project: &Project) -> Result<bool> {
        self.query(|db| Ok(portrait(db, &project.key)?.is_some()))
    }

    /// Whether what is kept under this project's path is of another, which stood there before.
    pub fn has_predecessor(&self, project: &Project) -> Result<bool> {
        self.query(|db| has_predecessor(db, project, &project.identities()))
    }

    /// Whether this project has had a session or a save under another path too.
    pub fn is_seen_elsewhere(&self, key: &str) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM identities WHERE project != ?1 AND identity IN (SELECT identity FROM identities WHERE project = ?1))";
        self.value(sql, [key])
    }
}

pub(super) fn own_keys(db: &Connection, project: &Project) -> Result<Vec<String>> {
    let identities = project.identities();
    let has_own_path = !has_predecessor(db, project, &identities)?;
    let mut keys = if has_own_path { correction::keys(project) } else { Vec::new() };
    let mut select = db.prepare_cached("SELECT project FROM identities WHERE identity = ?")?;
    for identity in identities.lasting().chain(has_own_path.then_some(&identities.path)) {
        for key in select.query_map([identity], |row| row.get::<_, String>(0))? {
            let key = key?;
            // A clone of a folder is of the project that stands there now.
            let source = (!keys.contains(&key) && *identity == crate::text::key(&key)).then(|| at(&key)).flatten();
            let is_of_predecessor =
                source.map_or(Ok(false), |source| has_predecessor(db, &source, &source.identities()))?;
            keys.extend(Some(key).filter(|key| !keys.contains(key) && !is_of_predecessor));
        }
    }
    Ok(keys)
}

pub(super) fn has_predecessor(db: &Connection, project: &Project, now: &Identities) -> Result<bool> {
    let known = identities_of(db, &project.key, now)?;
    // A folder that is gone, as on a disk that is not mounted, is no other project.
    if now.lasting().any(|identity| known.contains(identity)) || !Path::new(&project.key).is_dir() {
        return Ok(false);
    }
    Ok(match portrait(db, &project.key)? {
        Some(portrait) => !portrait.shows(project, now),
        // Before format 4 the identities are all there is. Two of them are a birthmark and a remote.
        None => now.remote.is_some() && known.len() >= 2,
    })
}

pub(super) fn note_identities(db: &Connection, project: &Project) -> Result<()> {
    let identities = project.identities();
    let known = identities_of(db, &project.key, &identities)?;
    let earlier = portrait(db, &project.key)?;
    let now = Portrait::of(project, earlier.as_ref());
    if earlier.as_ref() == Some(&now) && identities.lasting().all(|identity| known.contains(identity)) {
        return Ok(());
    }
    for identity in identities.lasting().chain([&identities.path]) {
        db.prepare_cached("INSERT OR IGNORE INTO identities VALUES (?, ?)")?.execute([identity, &project.key])?;
    }
    db.execute("REPLACE INTO portraits VALUES (?, ?)", [&project.key, &serde_json::to_string(&now)?])?;
    Ok(())
}

/// Gives the history and the identities under a project's path to another key, under which they are still found.
pub(super) fn refile(db: &Connection, project: &Project, key: &str) -> Result<()> {
    db.execute(
        "DELETE FROM identities WHERE identity = ?2 AND project = ?1",
        [&project.key, &project.identities().path],
    )?;
    db.execute(
        "UPDATE reviews SET review = json_set(review, '$.project', ?2) WHERE project = ?1 AND json_valid(review)",
        [&project.key, key],
    )?;
    for table in ["reviews", "captures", "identities", "portraits"] {
        db.execute(&format!("UPDATE {table} SET project = ?2 WHERE project = ?1"), [&project.key, key])?;
    }
    Ok(())
}

/// Notes what each project of an older store is known by, where it can be seen to stand at its path still.
pub(super) fn note_all_identities(db: &Connection) -> Result<()> {
    let mut select = db.prepare("SELECT DISTINCT project FROM corrections")?;
    for key in select.query_map([], |row| row.get::<_, String>(0))? {
        let Some(project) = at(&key?) else { continue };
        let now = project.identities();
        let known = identities_of(db, &project.key, &now)?;
        if known.is_empty() || now.lasting().any(|identity| known.contains(identity)) {
            note_identities(db, &project)?;
        }
    }
    Ok(())
}

fn at(key: &str) -> Option<Project> {
    let path = Path::new(key);
    (path.is_absolute() && path.is_dir()).then(|| Project { folder: path.into(), root: path.into(), key: key.into() })
}

/// All that this key has had, but that of its path.
fn identities_of(db: &Connection, key: &str, now: &Identities) -> Result<Vec<String>> {
    let mut select = db.prepare_cached("SELECT identity FROM identities WHERE project = ? AND identity != ?")?;
    Ok(select.query_map([key, &now.path], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

fn portrait(db: &Connection, key: &str) -> Result<Option<Portrait>> {
    let json: Option<String> =
        db.query_row("SELECT portrait FROM portraits WHERE project = ?", [key], |row| row.get(0)).optional()?;
    Ok(json.and_then(|json| serde_json::from_str(&json).ok()))
}
