//! The search index: for each term, the corrections that hold it.
//!
//! A row packs the postings of one term for a range of correction numbers, so a prompt reads a few rows for each
//! term however many corrections there are, and a save rewrites a few kilobytes at most.

use super::Store;
use super::terms::Terms;
use crate::correction::Correction;
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};
use std::collections::{BTreeMap, HashSet};

/// Correction numbers in one row.
pub const CHUNK: i64 = 2048;
/// A posting's bytes: the number's offset in its chunk (2), the term's count (1) and the correction's length (1).
const ENTRY: usize = 4;
/// Pending corrections are written out at this many, which keeps a large import's memory flat.
const BATCH: usize = 2048;

#[derive(Debug, derive_more::Display, derive_more::Error)]
#[display("the search index is corrupt, so the agent may not be shown a correction that fits")]
pub struct DamagedIndex;

pub struct Posting {
    pub id: i64,
    pub count: u8,
    /// The number of words in the correction.
    pub length: u8,
}

/// The index of some projects, as of one moment.
pub struct Reader<'a> {
    db: &'a Connection,
    shelves: Vec<i64>,
    pub documents: i64,
    pub length: i64,
}

impl Store {
    /// SQLite cannot see damage inside a row of postings.
    pub(super) fn check_index(&self) -> Result<()> {
        let sql = "SELECT EXISTS (SELECT 1 FROM postings WHERE typeof(entries) != 'blob' OR length(entries) % 4 OR NOT length(entries))
            OR (SELECT total(documents) FROM shelves) != (SELECT count(*) FROM corrections WHERE project != '' AND retired_by IS NULL)
            OR EXISTS (SELECT 1 FROM shelves WHERE length > 0 AND NOT EXISTS (SELECT 1 FROM postings WHERE shelf = shelves.id))";
        let is_damaged: bool = self.value(sql, [])?;
        anyhow::ensure!(!is_damaged, DamagedIndex);
        Ok(())
    }

    /// Makes it anew from the corrections.
    pub fn rebuild_index(&self) -> Result<()> {
        self.change(|db| {
            db.execute_batch("DELETE FROM postings; DELETE FROM shelves")?;
            let mut pending = Pending::default();
            for correction in self.all_corrections()? {
                pending.add(db, &correction)?;
            }
            pending.write(db)
        })
    }

    pub fn search<T>(&self, projects: &[String], work: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        self.query(|db| {
            // Each page is read once, and to use one buffer again is quicker than to touch new memory.
            db.pragma_update(None, "cache_size", 16)?;
            let snapshot = db.unchecked_transaction()?;
            let mut reader = Reader { db: &snapshot, shelves: Vec::new(), documents: 0, length: 0 };
            let mut select = db.prepare("SELECT id, documents, length FROM shelves WHERE project = ?")?;
            for project in projects {
                let shelf = select.query_row([project], |row| <(i64, i64, i64)>::try_from(row)).optional()?;
                if let Some((id, documents, length)) = shelf {
                    reader.shelves.push(id);
                    reader.documents += documents;
                    reader.length += length;
                }
            }
            work(&reader)
        })
    }
}

impl Reader<'_> {
    pub fn postings(&self, term: i64) -> Result<Postings> {
        let mut select = self.db.prepare_cached("SELECT chunk, entries FROM postings WHERE shelf = ? AND term = ?")?;
        let mut rows = Vec::new();
        for shelf in &self.shelves {
            for row in select.query_map([*shelf, term], |row| row.try_into())? {
                rows.push(row?);
            }
        }
        Ok(Postings(rows))
    }

    pub fn correction(&self, id: i64) -> Result<Option<Correction>> {
        super::corrections::get(self.db, id)
    }
}

pub struct Postings(Vec<(i64, Vec<u8>)>);

impl Postings {
    pub fn documents(&self) -> usize {
        self.0.iter().map(|(_, entries)| entries.len() / ENTRY).sum()
    }

    /// Each chunk's number and its postings.
    pub fn chunks(&self) -> impl Iterator<Item = (i64, impl Iterator<Item = Posting>)> {
        self.0.iter().map(|(chunk, entries)| (*chunk, entries.as_chunks().0.iter().map(|entry| unpack(*chunk, entry))))
    }
}

fn unpack(chunk: i64, &[low, high, count, length]: &[u8; ENTRY]) -> Posting {
    Posting { id: chunk * CHUNK + i64::from(u16::from_le_bytes([low, high])), count, length }
}

/// Changes to the index that are not written yet, by project.
#[derive(Default)]
pub(super) struct Pending {
    shelves: BTreeMap<String, Shelf>,
    size: usize,
}

#[derive(Default)]
struct Shelf {
    documents: i64,
    length: i64,
    /// By term and chunk. An empty one is a row that only loses entries.
    rows: BTreeMap<(i64, i64), Vec<u8>>,
    /// Corrections whose stored entries are out of date.
    stale: HashSet<i64>,
}

impl Pending {
    /// Adds a correction, and writes all out once there is a batch.
    pub fn add(&mut self, db: &Connection, correction: &Correction) -> Result<()> {
        self.note(correction, 1, |row, entry| row.extend(entry));
        if self.size >= BATCH { self.write(db) } else { Ok(()) }
    }

    pub fn remove(&mut self, correction: &Correction) {
        self.shelves.entry(correction.project.clone()).or_default().stale.insert(correction.id);
        self.note(correction, -1, |row, entry| keep(row, |other| other[..2] != entry[..2]));
    }

    fn note(&mut self, correction: &Correction, sign: i64, edit: impl Fn(&mut Vec<u8>, [u8; ENTRY])) {
        if !correction.is_used() {
            return;
        }
        let terms = Terms::of(&correction.searchable());
        let byte = |number: usize| u8::try_from(number).unwrap_or(u8::MAX);
        let shelf = self.shelves.entry(correction.project.clone()).or_default();
        shelf.documents += sign;
        shelf.length += sign * i64::from(byte(terms.length));
        let [low, high, ..] = (correction.id % CHUNK).to_le_bytes();
        for (term, count) in terms.stems.iter().chain(&terms.grams).chain(&terms.subjects) {
            let row = shelf.rows.entry((*term, correction.id / CHUNK)).or_default();
            edit(row, [low, high, byte(*count), byte(terms.length)]);
        }
        self.size += 1;
    }

    pub fn write(&mut self, db: &Connection) -> Result<()> {
        let mut select =
            db.prepare_cached("SELECT entries FROM postings WHERE shelf = ? AND term = ? AND chunk = ?")?;
        let mut replace = db.prepare_cached("REPLACE INTO postings VALUES (?, ?, ?, ?)")?;
        let mut delete = db.prepare_cached("DELETE FROM postings WHERE shelf = ? AND term = ? AND chunk = ?")?;
        for (project, shelf) in std::mem::take(self).shelves {
            let id: i64 = db.query_row(
                "INSERT INTO shelves (project, documents, length) VALUES (?1, ?2, ?3) ON CONFLICT (project)
                 DO UPDATE SET documents = documents + ?2, length = length + ?3 RETURNING id",
                params![project, shelf.documents, shelf.length],
                |row| row.get(0),
            )?;
            for ((term, chunk), added) in shelf.rows {
                let key = [id, term, chunk];
                let mut entries: Vec<u8> = select.query_row(key, |row| row.get(0)).optional()?.unwrap_or_default();
                keep(&mut entries, |entry| !shelf.stale.contains(&unpack(chunk, entry).id));
                entries.extend(added);
                match entries.is_empty() {
                    true => delete.execute(key)?,
                    false => replace.execute(params![id, term, chunk, entries])?,
                };
            }
        }
        Ok(())
    }
}

fn keep(entries: &mut Vec<u8>, wanted: impl Fn(&[u8; ENTRY]) -> bool) {
    *entries = entries.as_chunks().0.iter().filter(|entry| wanted(entry)).flatten().copied().collect();
}
