//! Every review, with what became of each finding.

mod entry;

pub use entry::{Amendment, Fate, Logged, LoggedRun, Moment, Outcome, Review, ReviewedBy};

use super::Store;
use crate::clock::{self, DAY};
use anyhow::Result;
use rusqlite::{Connection, params};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

const MOST_REVIEWS: i64 = 5_000;
pub const DAYS_KEPT: u32 = 90;
const LONGEST_KEPT: i64 = DAYS_KEPT as i64 * DAY;

impl Review {
    /// Gives each finding that lacks them its number and its first outcome.
    fn complete(&mut self, db: &Connection) -> Result<()> {
        for finding in self.findings.iter_mut().filter(|finding| finding.id == 0) {
            let first =
                if self.moment == Moment::Call { None } else { entries_of(db, &finding.key)?.into_iter().next() };
            let mut earlier = first.iter().flat_map(|(_, review)| &review.findings);
            if let Some(first) = earlier.find(|first| first.key == finding.key && first.id != 0) {
                finding.id = first.id;
                continue;
            }
            finding.id =
                db.query_row("UPDATE numbering SET findings = findings + 1 RETURNING findings", [], |row| row.get(0))?;
            finding.outcome = finding.fate.first_outcome().filter(|_| self.moment != Moment::Call);
        }
        Ok(())
    }
}

impl Store {
    /// Adds a review, and prunes old ones.
    pub fn record(&self, review: &Review) -> Result<()> {
        self.change(|db| {
            let mut review = review.clone();
            review.complete(db)?;
            let row = params![review.at, review.project, serde_json::to_string(&review)?];
            db.execute("INSERT INTO reviews (at, project, review) VALUES (?, ?, ?)", row)?;
            let id = db.last_insert_rowid();
            db.execute("DELETE FROM reviews WHERE id <= ?", [id - MOST_REVIEWS])?;
            prune(db)
        })
    }

    /// Gives a fate to a finding's last entry, and an outcome to its first.
    pub fn amend(&self, amendments: &[Amendment]) -> Result<()> {
        self.change(|db| {
            for Amendment { key, fate, outcome, has_sent_back } in amendments {
                let mut entries = entries_of(db, key)?.into_iter();
                let is_first = fate.is_none() || entries.len() == 1;
                let Some((row, mut review)) = (if fate.is_some() { entries.next_back() } else { entries.next() })
                else {
                    continue;
                };
                for finding in review.findings.iter_mut().filter(|finding| finding.key == *key) {
                    finding.fate = fate.unwrap_or(finding.fate);
                    // The user's word is the last.
                    if is_first && !matches!(finding.outcome, Some(Outcome::Wrong | Outcome::Overruled)) {
                        finding.outcome = outcome.or(finding.fate.first_outcome());
                    }
                }
                review.let_go &= !has_sent_back;
                replace(db, row, &review)?;
            }
            Ok(())
        })
    }

    /// Marks the finding with that number as wrong, and returns it if there is one.
    pub fn mark_wrong(&self, id: i64, why: Option<&str>) -> Result<Option<Logged>> {
        self.change(|db| {
            for (row, mut review) in newest::<Review>(db, None, usize::MAX)?.into_iter().rev() {
                let Some(finding) = review.findings.iter_mut().find(|finding| finding.id == id) else { continue };
                let was_wrong = finding.outcome.replace(Outcome::Wrong) == Some(Outcome::Wrong);
                finding.why = why.map(Into::into).or(finding.why.take().filter(|_| was_wrong));
                let marked = finding.clone();
                replace(db, row, &review)?;
                return Ok(Some(marked));
            }
            Ok(None)
        })
    }

    pub fn prune_history(&self) -> Result<()> {
        self.query(prune)
    }

    pub fn note_capture(&self, project: &str, tokens: u64) -> Result<()> {
        let row = params![clock::now(), project, tokens.cast_signed()];
        self.query(|db| Ok(db.execute("INSERT INTO captures VALUES (?, ?, ?)", row).map(drop)?))
    }

    /// The tokens that capture has used, in one project or in all.
    pub fn capture_tokens(&self, project: Option<&str>, since: i64) -> Result<u64> {
        let sql = "SELECT total(tokens) FROM captures WHERE project = coalesce(?, project) AND at >= ?";
        self.value(sql, params![project, since]).map(|tokens: f64| tokens as u64)
    }

    /// The reviews of one project or of all, newest first.
    pub fn reviews(&self, project: Option<&str>, limit: usize) -> Result<Vec<Review>> {
        let is_kept = |review: &Review| review.at >= oldest_kept();
        self.query(|db| Ok(newest(db, project, limit)?.into_iter().map(|(_, review)| review).filter(is_kept).collect()))
    }

    /// Deletes the reviews, or just their misses and requests, that hold a text which `doomed` picks, in one project or in all.
    pub fn delete_reviews(&self, project: Option<&str>, doomed: impl Fn(&str) -> bool) -> Result<()> {
        self.change(|db| {
            for (id, prose) in newest::<Prose>(db, project, usize::MAX)? {
                if prose.texts().any(&doomed) {
                    db.execute("DELETE FROM reviews WHERE id = ?", [id])?;
                    continue;
                }
                let parts = [
                    ("$.miss", prose.miss.values().filter_map(Value::as_str).any(&doomed)),
                    ("$.request", prose.request.as_deref().is_some_and(&doomed)),
                ];
                for (part, _) in parts.into_iter().filter(|(_, is_doomed)| *is_doomed) {
                    db.execute("UPDATE reviews SET review = json_remove(review, ?) WHERE id = ?", params![part, id])?;
                }
            }
            Ok(())
        })
    }
}

pub(super) fn oldest_kept() -> i64 {
    clock::now() - LONGEST_KEPT
}

fn prune(db: &Connection) -> Result<()> {
    for table in ["reviews", "captures"] {
        db.execute(&format!("DELETE FROM {table} WHERE at < ?"), [oldest_kept()])?;
    }
    Ok(())
}

/// The reviews that have the finding with this key, the oldest first.
fn entries_of(db: &Connection, key: &str) -> Result<Vec<(i64, Review)>> {
    let mut select = db.prepare_cached("SELECT id, review FROM reviews WHERE instr(review, ?) ORDER BY id")?;

    select.query_and_then([format!(r#""evidence":"{key}""#)], numbered)?.collect()
}

pub(super) fn replace(db: &Connection, id: i64, review: &Review) -> Result<()> {
    db.execute("UPDATE reviews SET review = ? WHERE id = ?", params![serde_json::to_string(review)?, id])?;
    Ok(())
}

/// Numbers the findings of a store of format 1. A row that cannot be read stays as it is.
pub(super) fn number_all_findings(db: &Connection) -> Result<()> {
    let mut select = db.prepare("SELECT id, review FROM reviews ORDER BY id")?;
    let rows: Vec<(i64, String)> = select.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    for (id, mut review) in rows.iter().filter_map(|(id, row)| Some((*id, serde_json::from_str::<Review>(row).ok()?))) {
        review.complete(db)?;
        replace(db, id, &review)?;
    }
    Ok(())
}

/// The parts of a review that can hold a person's words. Forgetting must not depend on the rest being readable.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Prose {
    note: Option<String>,
    findings: Vec<FindingProse>,
    report: Option<String>,
    request: Option<String>,
    diagnosis: Map<String, Value>,
    miss: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FindingProse {
    why: String,
    quote: String,
    correction: String,
}

impl Prose {
    fn texts(&self) -> impl Iterator<Item = &str> {
        let of_findings = self.findings.iter().flat_map(|found| [&found.quote, &found.correction, &found.why]);
        let of_parts = self.diagnosis.values().filter_map(Value::as_str);
        of_findings.chain(&self.note).chain(&self.report).map(String::as_str).chain(of_parts)
    }
}

fn newest<T: DeserializeOwned>(db: &Connection, project: Option<&str>, limit: usize) -> Result<Vec<(i64, T)>> {
    let mut select =
        db.prepare("SELECT id, review FROM reviews WHERE project = coalesce(?, project) ORDER BY id DESC")?;
    select.query_and_then([project], numbered)?.take(limit).collect()
}

/// A row's id and the review in it.
pub(super) fn numbered<T: DeserializeOwned>(row: &rusqlite::Row) -> Result<(i64, T)> {
    Ok((row.get(0)?, serde_json::from_str(row.get_ref(1)?.as_str()?)?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn row(moment: &str, reviewer: &str, verdict: &str, fate: &str) -> Value {
        let finding = |evidence| {
            json!({
                "failure": "no_reviews", "severity": "block", "correction": "Run it.", "quote": "1 failed",
                "id": 0, "outcome": null, "file": null, "evidence": evidence, "fate": fate,
            })
        };
        json!({
            "at": 0, "project": "", "host": "pi", "session": "s", "moment": moment, "reviewer": reviewer, "model": null,
            "millis": 1, "tokens": 2, "verdict": verdict, "note": null, "findings": [finding("a"), finding("b")],
        })
    }

    #[test]
    fn every_word_of_format_1_is_read_and_written_as_it_was_stored() {
        for [moment, reviewer, verdict, fate] in [
            ["stop", "facts", "pass", "delivered"],
            ["monitor", "codex", "nudge", "waiting"],
            ["stop", "claude", "block", "held back: already raised"],
            ["stop", "pi", "not reviewed", "held back: block limit"],
            ["stop", "http", "pass", "held back: stale"],
            ["stop", "command", "pass", "held back: overruled"],
            ["stop", "facts", "pass", "handed to the stop check"],
            ["stop", "facts", "pass", "evidence not found"],
        ] {
            let stored = row(moment, reviewer, verdict, fate);
            let review = Review::deserialize(&stored).unwrap();
            assert_eq!(json!(review), stored);
        }
    }

    #[test]
    fn old_reviews_are_pruned_and_a_fate_can_change() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::prepare(&folder.path().join("store.db"), false).unwrap().for_writing().unwrap();
        let review = Review::deserialize(row("stop", "facts", "nudge", "waiting")).unwrap();
        let record =
            |age| store.record(&Review { at: clock::now() - age, findings: Vec::new(), ..review.clone() }).unwrap();
        let kept = || store.reviews(None, usize::MAX).unwrap();
        record(400 * DAY);
        assert_eq!(store.db.query_row("SELECT count(*) FROM reviews", [], |row| row.get::<_, i64>(0)).unwrap(), 0);
        (0..MOST_REVIEWS + 5).for_each(record);
        assert_eq!(kept().len() as i64, MOST_REVIEWS);
        store.record(&Review { at: clock::now(), ..review.clone() }).unwrap();
        store
            .amend(&[Amendment { key: "b".into(), fate: Some(Fate::Delivered), outcome: None, has_sent_back: false }])
            .unwrap();
        let fates: Vec<_> = kept()[0].findings.iter().map(|found| found.fate).collect();
        assert_eq!(fates, [Fate::Waiting, Fate::Delivered]);
        assert!(store.reviews(Some("another"), 1).unwrap().is_empty());
    }
}
