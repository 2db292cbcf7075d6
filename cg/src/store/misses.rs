//! The stops that passed, and whose work the user then found at fault. Each miss is a part of its stop's review.

use super::Store;
use super::history::{self, Moment, Review};
use crate::finding::Verdict;
use anyhow::Result;
use rusqlite::params;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Miss {
    pub at: i64,
    /// What the user said, and what they had asked for. Both are redacted.
    pub words: String,
    pub request: String,
    /// They said that a fix had not worked.
    #[serde(rename = "still_broken")]
    pub is_still_broken: bool,
}

/// A miss, and the session and the time by which its review is found.
#[derive(Serialize, Deserialize)]
pub struct MissAt {
    pub session: String,
    pub passed_at: i64,
    pub miss: Miss,
}

impl Store {
    pub fn note_miss(&self, MissAt { session, passed_at, miss }: &MissAt) -> Result<()> {
        self.change(|db| {
            let mut select = db.prepare("SELECT id, review FROM reviews WHERE at = ? ORDER BY id")?;
            let rows = select.query_and_then([passed_at], history::numbered)?.collect::<Result<Vec<(_, Review)>>>()?;
            let is_it = |review: &Review| {
                (review.moment, review.verdict) == (Moment::Stop, Verdict::Pass)
                    && review.session == *session
                    && review.miss.is_none()
            };
            let Some((row, review)) = rows.into_iter().rfind(|(_, review)| is_it(review)) else { return Ok(()) };
            history::replace(db, row, &Review { miss: Some(miss.clone()), ..review })
        })
    }

    /// A project's latest, the newest first.
    pub fn misses(&self, project: &str, most: u32) -> Result<Vec<Miss>> {
        let sql = r#"SELECT id, review FROM reviews WHERE project = ? AND at >= ? AND instr(review, '"miss":{') ORDER BY id DESC LIMIT ?"#;
        self.query(|db| {
            let mut select = db.prepare(sql)?;
            let rows =
                select.query_and_then(params![project, history::oldest_kept(), most], history::numbered::<Review>)?;
            Ok(rows.collect::<Result<Vec<_>>>()?.into_iter().filter_map(|(_, review)| review.miss).collect())
        })
    }
}
