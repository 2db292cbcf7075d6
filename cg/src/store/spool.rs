//! History that is not in the store yet: a hook had no time, another process held the store, or a review has not ended.

use super::Store;
use super::history::{Amendment, Review};
use crate::{files, paths::Home};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

const FOLDER: &str = "spool";

#[derive(Serialize, Deserialize)]
pub enum Item {
    Review(Review),
    Amendments(Vec<Amendment>),
    /// A model call, to be counted.
    Call,
}

/// An item that counts only if this process is killed while it holds it.
pub struct InCaseOfKill {
    path: PathBuf,
    _lock: File,
}

pub fn put(home: &Home, item: &Item) -> Result<()> {
    write(home, item).map(drop)
}

impl InCaseOfKill {
    pub fn put(home: &Home, item: &Item) -> Result<InCaseOfKill> {
        write(home, item).map(|(path, lock)| InCaseOfKill { path, _lock: lock })
    }
}

impl Drop for InCaseOfKill {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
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

fn write(home: &Home, item: &Item) -> Result<(PathBuf, File)> {
    let path = home.data(FOLDER).join(format!("{:020}-{}", jiff::Timestamp::now().as_nanosecond(), std::process::id()));
    let mut file = files::lock_within(&path, std::time::Duration::from_millis(200))?;
    file.write_all(&serde_json::to_vec(item)?)?;
    Ok((path, file))
}

impl Store {
    /// Takes in the items that nobody holds, the oldest first.
    pub fn take_spool(&self, home: &Home) -> Result<()> {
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
