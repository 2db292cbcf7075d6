//! The index of all the stored rules, as a file. The hook before a call reads it, since opening SQLite would double its time.

use super::{FILE, Store, corrections};
use crate::rule::index::{self, Entry, Filter};
use crate::{files, paths::Home};
use anyhow::{Context, Result};
use rusqlite::Connection;
use std::path::{Path, PathBuf};

/// Release 2 used this name too. Its file fails the checksum and is replaced, so no copy of the rules stays behind.
const INDEX: &str = "rules-1.index";

impl Store {
    /// The standing rules of every project that pass the filter. An index that is missing or damaged is made anew first.
    pub fn pick_rules(home: &Home, filter: Filter) -> Result<Vec<Entry>> {
        if let Some(picked) = files::open_at_once(&home.data(INDEX)).ok().and_then(|file| index::pick(file, filter)) {
            return Ok(picked);
        }
        let Some(store) = Store::read(home)? else { return Ok(Vec::new()) };
        index::pick(&store.write_index()?[..], filter).context("the index of the rules cannot be read")
    }

    /// The next hook makes it anew. The store may have been replaced by a copy, or `cg` by another version.
    pub fn discard_rule_index(home: &Home) {
        let _ = discard(&home.data(FILE));
    }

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
    for one in corrections::with_rules(db)?.iter().filter(|correction| correction.is_standing()) {
        entries.extend(one.rules.iter().map(|rule| Entry::new(one.id, one.is_global(), rule, &one.text)));
    }
    index::write(&entries)
}
