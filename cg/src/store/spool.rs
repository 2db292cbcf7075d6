//! History that is not in the store yet: a hook had no time, another process held the store, or a review has not ended.

use super::Store;
use super::history::{Amendment, Review};
use super::misses::MissAt;
use crate::{files, lock_timeout::Contended, paths::Home};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{Seek, Write};
use std::path::PathBuf;

const FOLDER: &str = "spool";

static TAKING: Contended = Contended::new();

#[derive(Serialize, Deserialize)]
pub enum Item {
    Review(Box<Review>),
    Amendments(Vec<Amendment>),
    Miss(MissAt),
    /// A model call, to be counted.
    Call,
}

/// An item that counts only if this process is killed while it holds it, or keeps it.
pub struct InCaseOfKill {
    path: PathBuf,
    file: File,
    length: usize,
    is_kept: bool,
}

pub fn put(home: &Home, item: &Item) -> Result<()> {
    InCaseOfKill::put(home, item)?.keep();
    Ok(())
}

impl InCaseOfKill {
    pub fn put(home: &Home, item: &Item) -> Result<InCaseOfKill> {
        let name = format!("{:020}-{}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
        let path = home.data(FOLDER).join(name);
        let file = files::create_private(&path)?;
        file.lock()?;
        let mut held = InCaseOfKill { path, file, length: 0, is_kept: false };
        held.replace(item).map(|()| held)
    }

    /// Writes over the item in one call, so that a kill leaves either the old or the new.
    pub fn replace(&mut self, item: &Item) -> Result<()> {
        let mut bytes = serde_json::to_vec(item)?;
        self.length = self.length.max(bytes.len());
        bytes.resize(self.length, b' ');
        self.file.rewind()?;
        Ok(self.file.write_all(&bytes)?)
    }

    pub fn keep(mut self) {
        self.is_kept = true;
    }
}

impl Drop for InCaseOfKill {
    fn drop(&mut self) {
        if !self.is_kept {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}

pub(super) fn calls(home: &Home) -> u64 {
    let is_recent =
        |path: &&PathBuf| files::modified(path).is_some_and(|at| crate::clock::now() - at < crate::clock::HOUR);
    files::list(&home.data(FOLDER))
        .iter()
        .filter(is_recent)
        .filter(|path| matches!(files::load(path), Some(Item::Call)))
        .count() as u64
}

impl Store {
    /// Takes in the items that nobody holds, the oldest first. One process does so at a time, or news of a finding could
    /// overtake its review.
    pub fn take_spool(&self, home: &Home) -> Result<()> {
        if files::list(&home.data(FOLDER)).is_empty() {
            return Ok(());
        }
        let _alone =
            files::lock_within(&home.data("spool.lock"), TAKING.timeout()).inspect_err(|_| TAKING.give_up())?;
        for path in files::list(&home.data(FOLDER)) {
            let Some(file) = File::open(&path).ok().filter(|file| file.try_lock().is_ok() && path.exists()) else {
                continue;
            };
            // An empty one is about to be written.
            let Ok(item) = serde_json::from_reader(std::io::BufReader::new(&file)) else { continue };
            self.take(&item)?;
            files::deleted(&path, std::fs::remove_file(&path))?;
        }
        Ok(())
    }

    pub fn take(&self, item: &Item) -> Result<()> {
        match item {
            Item::Review(review) => self.record(review),
            Item::Amendments(amendments) => self.amend(amendments),
            Item::Miss(miss) => self.note_miss(miss),
            Item::Call => self.spend(u64::MAX).map(drop),
        }
    }

    pub fn empty_spool(home: &Home) -> Result<()> {
        if files::list(&home.data(FOLDER)).is_empty() { Ok(()) } else { Store::open(home)?.take_spool(home) }
    }

    /// For a reader of the history, which goes on with what there is if the rest cannot be taken in.
    pub fn read_history(home: &Home) -> Result<Option<Store>> {
        let _ = Store::empty_spool(home);

        Store::read(home)
    }
}
