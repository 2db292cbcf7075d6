//! Which corrections hold in a project: those saved under any of its paths, and the global ones.

use super::Store;
use crate::correction::{self, Correction, GLOBAL};
use crate::project::Project;
use anyhow::Result;
use rusqlite::Connection;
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
        let elsewhere = self.own.iter().map(Path::new).filter(|root| root.is_absolute() && **root != *project.key);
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

    /// Keeps a project's identities up to date, since it may be a new clone or have got a remote.
    pub fn note_identities(&self, project: &Project) -> Result<()> {
        let keys = serde_json::to_string(&self.reach(project)?.own)?;
        let sql = "SELECT EXISTS (SELECT 1 FROM corrections WHERE project IN (SELECT value FROM json_each(?)))";
        if self.value(sql, [keys])? { self.query(|db| note_identities(db, project)) } else { Ok(()) }
    }

    /// Whether this project has had a session or a save under another path too.
    pub fn is_seen_elsewhere(&self, key: &str) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM identities WHERE project != ?1 AND identity IN (SELECT identity FROM identities WHERE project = ?1))";
        self.value(sql, [key])
    }
}

pub(super) fn own_keys(db: &Connection, project: &Project) -> Result<Vec<String>> {
    let mut keys = correction::keys(project);
    let mut select = db.prepare_cached("SELECT project FROM identities WHERE identity = ?")?;
    for identity in project.identities() {
        for key in select.query_map([identity], |row| row.get(0))? {
            keys.extend(Some(key?).filter(|key| !keys.contains(key)));
        }
    }
    Ok(keys)
}

pub(super) fn note_identities(db: &Connection, project: &Project) -> Result<()> {
    for identity in project.identities() {
        db.prepare_cached("INSERT OR IGNORE INTO identities VALUES (?, ?)")?.execute([&identity, &project.key])?;
    }
    Ok(())
}

/// Notes the identities of every project in a store of format 1.
pub(super) fn note_all_identities(db: &Connection) -> Result<()> {
    let mut select = db.prepare("SELECT DISTINCT project FROM corrections")?;
    for key in select.query_map([], |row| row.get::<_, String>(0))? {
        let key = key?;
        if Path::new(&key).is_absolute() && Path::new(&key).is_dir() {
            note_identities(db, &Project { folder: key.clone().into(), root: key.clone().into(), key })?;
        }
    }
    Ok(())
}
