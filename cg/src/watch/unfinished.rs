//! The log's entry for a review that has not ended. It counts only if the review is cut short.

use crate::paths::Home;
use crate::session::Cancellation;
use crate::store::history::{Review, ReviewedBy};
use crate::store::spool::{InCaseOfKill, Item};
use anyhow::Result;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How often the entry's time is brought up to date. A kill gives no warning.
const TICK: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) struct Unfinished(Arc<Mutex<Option<Held>>>);

struct Held {
    file: InCaseOfKill,
    row: Review,
    began: Instant,
}

impl Unfinished {
    pub fn begin(home: &Home, row: Review, began: Instant) -> Result<Unfinished> {
        let file = InCaseOfKill::put(home, &Item::Review(row.clone().into()))?;
        let unfinished = Unfinished(Arc::new(Mutex::new(Some(Held { file, row, began }))));
        let ticking = unfinished.clone();
        std::thread::spawn(move || {
            while ticking.change(|_| ()) {
                std::thread::sleep(TICK);
            }
        });
        Ok(unfinished)
    }

    pub fn set_reviewer(&self, reviewer: ReviewedBy) {
        self.change(|row| row.reviewer = reviewer);
    }

    /// Makes it count, with this cause in place of a kill. With none the session has been forgotten, and it goes too.
    pub fn cancel(&self, cause: Option<Cancellation>) {
        self.change(|row| row.note = cause.map(|cause| cause.to_string()));
        self.take().filter(|_| cause.is_some()).into_iter().for_each(|held| held.file.keep());
    }

    /// Puts the entry of the review that has ended in its place, and returns whether that has worked.
    pub fn conclude(&self, item: &Item) -> bool {
        self.take().is_some_and(|mut held| held.file.replace(item).map(|()| held.file.keep()).is_ok())
    }

    /// Returns whether the entry is still held.
    fn change(&self, change: impl FnOnce(&mut Review)) -> bool {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(Held { file, row, began }) = held.as_mut() else { return false };
        change(row);
        row.millis = began.elapsed().as_millis() as u64;
        let _ = file.replace(&Item::Review(row.clone().into()));
        true
    }

    fn take(&self) -> Option<Held> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}
