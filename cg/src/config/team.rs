//! The `[[correction]]` tables of a project's files. They are parsed only when asked for, since they may be thousands.

use super::file::{self, Content, Entry};
use crate::{files, paths::Home, redact, text};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// What is kept of such files to spare the hooks. All of it can be made again.
const CACHE: &str = "teams";

#[derive(Clone, Default)]
pub struct Team {
    files: Vec<(PathBuf, Tables)>,
    entries: OnceLock<Vec<TeamEntry>>,
    fingerprint: Option<u64>,
}

/// A `[[correction]]`, as it was written.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TeamEntry {
    /// The file and the line.
    pub place: String,
    pub table: serde_json::Value,
}

/// One file's corrections.
#[derive(Clone)]
pub(super) enum Tables {
    /// Each with its line.
    Read(Vec<(usize, serde_json::Value)>),
    /// With their fingerprint.
    Unread(u64),
}

impl Team {
    pub fn of(entries: Vec<TeamEntry>) -> Team {
        let fingerprint = fingerprint(entries.iter().map(|entry| &entry.table));
        Team { files: Vec::new(), entries: entries.into(), fingerprint }
    }

    pub(super) fn add(&mut self, path: &Path, tables: Tables) {
        if let Some(own) = tables.fingerprint() {
            self.fingerprint = Some(self.fingerprint.unwrap_or(0).wrapping_add(own));
            self.files.push((path.to_owned(), tables));
        }
    }

    pub fn entries(&self) -> &[TeamEntry] {
        let of_file = |(path, tables): &(PathBuf, Tables)| {
            let tables = match tables {
                Tables::Read(tables) => tables.clone(),
                Tables::Unread(_) => file::content(path).map(|content| content.corrections).unwrap_or_default(),
            };
            let entry = |(line, table)| TeamEntry { place: format!("{}:{line}", path.display()), table };
            tables.into_iter().map(entry).collect::<Vec<_>>()
        };
        self.entries.get_or_init(|| self.files.iter().flat_map(of_file).collect())
    }

    /// `None` if the team has no correction.
    pub fn fingerprint(&self) -> Option<u64> {
        self.fingerprint
    }

    /// Where the index of these very corrections' rules is kept.
    pub fn index_file(&self, home: &Home) -> Option<PathBuf> {
        Some(home.data(CACHE).join(format!("{:x}.index", self.fingerprint?)))
    }

    /// Whether the files still hold what they did when the settings were loaded.
    pub fn is_current(&self) -> bool {
        fingerprint(self.entries().iter().map(|entry| &entry.table)) == self.fingerprint
    }

    pub fn discard_cache(home: &Home) {
        let _ = std::fs::remove_dir_all(home.data(CACHE));
    }
}

impl Tables {
    fn fingerprint(&self) -> Option<u64> {
        match self {
            Tables::Read(tables) => fingerprint(tables.iter().map(|(_, table)| table)),
            Tables::Unread(fingerprint) => Some(*fingerprint),
        }
    }
}

/// A project's file: its settings and its corrections. The parse of one that has corrections is kept by its bytes.
pub(super) fn read(home: &Home, path: &Path) -> Result<(Vec<Entry>, Tables)> {
    let cache = path
        .is_file()
        .then(|| checksum(path))
        .flatten()
        .map(|sum| (sum, home.data(CACHE).join(format!("{sum:x}.settings"))));
    let kept = cache.as_ref().and_then(|(_, file)| files::load::<(String, u64)>(file));
    let is_whole = |(json, sum): &(String, u64)| text::fingerprint(json) == *sum;
    if let Some((entries, print)) = kept.filter(is_whole).and_then(|(json, _)| serde_json::from_str(&json).ok()) {
        return Ok((entries, Tables::Unread(print)));
    }
    let Content { entries, corrections } = file::content(path)?;
    let tables = Tables::Read(corrections);
    if let Some(((sum, file), print)) = cache.zip(tables.fingerprint()) {
        let json = serde_json::to_string(&(&entries, print))?;
        if checksum(path) == Some(sum) && !entries.iter().any(may_be_secret) {
            let _ = files::save(&file, &(&json, text::fingerprint(&json)));
        }
    }
    Ok((entries, tables))
}

fn may_be_secret(entry: &Entry) -> bool {
    let line = format!("{} = {}", entry.name, entry.value);
    let is_public = super::Name::parse(&entry.name).is_none_or(|name| name.row().kind != super::Type::Secret);
    !is_public || redact::redact(&line) != line
}

/// A sum, so that the files' own add up to that of all their tables.
fn fingerprint<'a>(tables: impl Iterator<Item = &'a serde_json::Value>) -> Option<u64> {
    tables.map(|table| text::fingerprint(&table.to_string())).reduce(u64::wrapping_add)
}

/// Read through one small buffer, which costs a hook less than the pages of a whole copy.
fn checksum(path: &Path) -> Option<u64> {
    let mut file = files::open_regular(path).ok()?.take(file::MAX_BYTES + 1);
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    let mut buffer = [0; 16 * 1024];
    loop {
        match file.read(&mut buffer).ok()? {
            0 => return Some(hasher.finish()),
            length => hasher.write(&buffer[..length]),
        }
    }
}
