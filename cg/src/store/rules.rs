//! A file of all the rules, made from the store. The hook before a call reads it, since opening SQLite would double its time.

use super::{FILE, Store, corrections};
use crate::rule::{Cues, On, Rule};
use crate::{files, paths::Home};
use anyhow::Result;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::path::{Path, PathBuf};

/// Its name changes with its form, and with what cues are.
const INDEX: &str = "rules-1.index";

pub struct RuleIndex(Vec<u8>);

#[derive(Serialize, Deserialize)]
pub struct Entry<'a> {
    /// The correction's number.
    pub id: i64,
    pub on: On,
    #[serde(borrow)]
    pub cues: Cues<'a>,
    #[serde(borrow, with = "serde_bytes")]
    json: Cow<'a, [u8]>,
}

impl RuleIndex {
    pub fn load(home: &Home) -> Result<RuleIndex> {
        match std::fs::read(home.data(INDEX)) {
            Ok(bytes) => Ok(RuleIndex(bytes)),
            Err(_) => Ok(RuleIndex(Store::read(home)?.map_or_else(|| encode(&[]), |store| store.write_index())?)),
        }
    }

    /// The next hook makes it anew. The store may have been replaced by a copy, or the file damaged.
    pub fn discard(home: &Home) {
        let _ = discard(&home.data(FILE));
    }

    pub fn entries(&self) -> Result<Vec<Entry<'_>>> {
        Ok(postcard::from_bytes(&self.0)?)
    }
}

impl Entry<'_> {
    pub fn rule(&self) -> Option<Rule> {
        serde_json::from_slice(&self.json).ok()
    }
}

impl Store {
    /// It is written and discarded under the write lock alone, so it is never older than the store.
    fn write_index(&self) -> Result<Vec<u8>> {
        self.db.busy_timeout(std::time::Duration::ZERO)?;
        let saved = self.change(|db| {
            let bytes = build(db)?;
            files::replace(&path(&self.path), &bytes)?;
            Ok(bytes)
        });
        saved.or_else(|_| self.query(build))
    }
}

pub(super) fn discard(store: &Path) -> Result<()> {
    files::deleted(&path(store), std::fs::remove_file(path(store)))
}

fn path(store: &Path) -> PathBuf {
    store.with_file_name(INDEX)
}

fn build(db: &Connection) -> Result<Vec<u8>> {
    let mut entries = Vec::new();
    for correction in corrections::with_rules(db)?.iter().filter(|correction| correction.is_standing()) {
        for rule in &correction.rules {
            entries.push(Entry {
                id: correction.id,
                on: rule.on,
                cues: Cues::of(rule),
                json: serde_json::to_vec(rule)?.into(),
            });
        }
    }
    encode(&entries)
}

fn encode(entries: &[Entry]) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(entries)?)
}
