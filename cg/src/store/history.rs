//! Every review, with what became of each finding.

use super::Store;
use crate::clock::DAY;
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

const MOST_REVIEWS: i64 = 5_000;
const LONGEST_KEPT: i64 = 90 * DAY;
/// These stay whatever their age, so that a clock that jumps ahead cannot empty the history.
const ALWAYS_KEPT: i64 = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    pub at: i64,
    /// The project's key.
    pub project: String,
    pub host: String,
    pub session: String,
    pub moment: String,
    pub reviewer: String,
    pub model: Option<String>,
    pub millis: u64,
    pub tokens: u64,
    pub verdict: String,
    pub note: Option<String>,
    pub findings: Vec<Logged>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Logged {
    pub failure: String,
    pub severity: String,
    pub correction: String,
    pub quote: String,
    pub file: Option<String>,
    pub evidence: String,
    pub fate: String,
}

impl Store {
    /// Adds a review, prunes old ones and returns the new one's number.
    pub fn record(&self, review: &Review) -> Result<i64> {
        self.change(|db| {
            let row = params![review.at, review.project, serde_json::to_string(review)?];
            db.execute("INSERT INTO reviews (at, project, review) VALUES (?, ?, ?)", row)?;
            let id = db.last_insert_rowid();
            db.execute("DELETE FROM reviews WHERE id <= ?", [id - MOST_REVIEWS])?;
            let old = [review.at.saturating_sub(LONGEST_KEPT), id - ALWAYS_KEPT];
            db.execute("DELETE FROM reviews WHERE at < ? AND +id <= ?", old)?;
            Ok(id)
        })
    }

    pub fn set_fate(&self, review: i64, evidence: &str, fate: &str) -> Result<()> {
        self.change(|db| {
            let saved = db.query_row("SELECT review FROM reviews WHERE id = ?", [review], |row| row.get(0));
            let Some::<String>(saved) = saved.optional()? else { return Ok(()) };
            let mut saved: Review = serde_json::from_str(&saved)?;
            for finding in saved.findings.iter_mut().filter(|finding| finding.evidence == evidence) {
                finding.fate = fate.to_owned();
            }
            db.execute("UPDATE reviews SET review = ? WHERE id = ?", params![serde_json::to_string(&saved)?, review])?;
            Ok(())
        })
    }

    /// A project's reviews, newest first.
    pub fn reviews(&self, project: &str, limit: usize) -> Result<Vec<Review>> {
        self.query(|db| Ok(newest(db, Some(project), limit)?.into_iter().map(|(_, review)| review).collect()))
    }

    /// Deletes the reviews that `doomed` picks, in one project or in all.
    pub fn delete_reviews(&self, project: Option<&str>, doomed: impl Fn(&Review) -> bool) -> Result<()> {
        self.change(|db| {
            for (id, _) in newest(db, project, usize::MAX)?.iter().filter(|(_, review)| doomed(review)) {
                db.execute("DELETE FROM reviews WHERE id = ?", [id])?;
            }
            Ok(())
        })
    }
}

fn newest(db: &Connection, project: Option<&str>, limit: usize) -> Result<Vec<(i64, Review)>> {
    let mut select =
        db.prepare("SELECT id, review FROM reviews WHERE project = coalesce(?, project) ORDER BY id DESC")?;
    let rows =
        select.query_and_then([project], |row| Ok((row.get(0)?, serde_json::from_str(row.get_ref(1)?.as_str()?)?)));
    rows?.take(limit).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_reviews_are_pruned_and_a_fate_can_change() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::prepare(&folder.path().join("store.db"), false).unwrap().for_writing().unwrap();
        let findings = ["a", "b"].map(|evidence| Logged { evidence: evidence.into(), ..Logged::default() }).to_vec();
        let record = |at| store.record(&Review { at, findings: findings.clone(), ..Review::default() }).unwrap();
        let kept = || store.reviews("", usize::MAX).unwrap();
        (0..MOST_REVIEWS + 5).for_each(|at| assert!(record(at) > 0));
        assert_eq!(kept().len() as i64, MOST_REVIEWS);
        store.set_fate(record(2 * LONGEST_KEPT), "b", "delivered").unwrap();
        assert_eq!(kept().len() as i64, ALWAYS_KEPT);
        assert_eq!(kept()[0].findings.iter().map(|found| &found.fate).collect::<Vec<_>>(), ["", "delivered"]);
        assert!(store.reviews("another", 1).unwrap().is_empty());
    }
}
