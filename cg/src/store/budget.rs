//! The count of model calls, over all sessions.

use super::{Store, spool};
use crate::clock::{self, HOUR};
use crate::paths::Home;
use anyhow::Result;

impl Store {
    /// Counts one call, unless that many were made in the last hour.
    pub fn spend(&self, allowed_per_hour: u64) -> Result<bool> {
        self.change(|db| {
            let now = clock::now();
            // After the clock is set back, earlier calls count for one more hour: no fresh budget, no long wait.
            db.execute("UPDATE calls SET at = ?1 WHERE at > ?1", [now])?;
            db.execute("DELETE FROM calls WHERE at <= ?", [now - HOUR])?;
            let made: i64 = db.query_row("SELECT count(*) FROM calls", [], |row| row.get(0))?;
            let allowed = made.unsigned_abs() < allowed_per_hour;
            if allowed {
                db.execute("INSERT INTO calls VALUES (?)", [now])?;
            }
            Ok(allowed)
        })
    }

    /// As [`Store::spend`]. A review is not lost because another process holds the store: its call is counted later.
    pub fn open_and_spend(home: &Home, allowed_per_hour: u64) -> Result<bool> {
        match Store::open(home).and_then(|store| store.take_spool(home).and_then(|()| store.spend(allowed_per_hour))) {
            Err(error) if super::is_busy(&error) => {
                let counted = Store::read(home).ok().flatten().and_then(|store| store.calls_last_hour().ok());
                let is_allowed = counted.unwrap_or(0) + spool::calls(home) < allowed_per_hour;
                if is_allowed { spool::put(home, &spool::Item::Call).map(|()| true) } else { Ok(false) }
            }
            other => other,
        }
    }

    pub fn calls_last_hour(&self) -> Result<u64> {
        self.value("SELECT count(*) FROM calls WHERE at > ?", [clock::now() - HOUR]).map(i64::unsigned_abs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_budget_holds_when_the_clock_jumps() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::prepare(&folder.path().join("store.db"), false).unwrap();
        let move_clock = |by: i64| store.db.execute("UPDATE calls SET at = at - ?", [by]).unwrap();
        assert_eq!([0, 2, 2, 2].map(|allowed| store.spend(allowed).unwrap()), [false, true, true, false]);
        move_clock(-1000 * HOUR);
        assert_eq!((store.spend(2).unwrap(), store.calls_last_hour().unwrap()), (false, 2));
        move_clock(2 * HOUR);
        assert_eq!((store.spend(2).unwrap(), store.calls_last_hour().unwrap()), (true, 1));
    }
}
