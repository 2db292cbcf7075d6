//! Every review, with what became of each finding.

use super::Store;
use crate::clock::DAY;
use crate::config::table::Reviewer;
use crate::finding::{Failure, Proof, Severity, Verdict};
use crate::host::Host;
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use strum::Display;

const MOST_REVIEWS: i64 = 5_000;
const LONGEST_KEPT: i64 = 90 * DAY;
/// These stay whatever their age, so that a clock that jumps ahead cannot empty the history.
const ALWAYS_KEPT: i64 = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Review {
    pub at: i64,
    /// The project's key.
    pub project: String,
    pub host: Host,
    pub session: String,
    pub moment: Moment,
    pub reviewer: ReviewedBy,
    pub model: Option<String>,
    pub millis: u64,
    pub tokens: u64,
    pub verdict: Verdict,
    pub note: Option<String>,
    pub findings: Vec<Logged>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Logged {
    pub failure: Failure,
    pub severity: Severity,
    pub correction: String,
    pub quote: String,
    pub file: Option<String>,
    /// A hash of the quote, by which a later change of fate finds it.
    pub evidence: String,
    pub fate: Fate,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
}

/// When a review takes place.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Moment {
    Stop,
    /// While the agent works.
    Monitor,
    /// A subagent's stop.
    Subagent,
    /// Before a tool runs.
    Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ReviewedBy {
    /// The checks that need no model.
    Facts,
    /// What `cg` itself has run.
    Checks,
    /// The rules of corrections.
    Rules,
    #[serde(untagged)]
    #[strum(transparent)]
    Model(Reviewer),
}

/// What became of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fate {
    #[serde(rename = "delivered")]
    Delivered,
    /// For the next tool batch or prompt.
    #[serde(rename = "waiting")]
    Waiting,
    #[serde(rename = "held back: already raised")]
    Repeat,
    #[serde(rename = "held back: block limit")]
    Capped,
    #[serde(rename = "held back: stale")]
    Stale,
    #[serde(rename = "held back: overruled")]
    Overruled,
    #[serde(rename = "handed to the stop check")]
    HandedOn,
    #[serde(rename = "evidence not found")]
    Unfounded,
    #[serde(rename = "disproved")]
    Disproved,
    /// A call that was refused once.
    #[serde(rename = "repeated, and let through")]
    Repeated,
}

/// The words that are stored.
impl std::fmt::Display for Fate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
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

    pub fn set_fate(&self, review: i64, evidence: &str, fate: Fate) -> Result<()> {
        self.change(|db| {
            let saved = db.query_row("SELECT review FROM reviews WHERE id = ?", [review], |row| row.get(0));
            let Some::<String>(saved) = saved.optional()? else { return Ok(()) };
            let mut saved: Review = serde_json::from_str(&saved)?;
            for finding in saved.findings.iter_mut().filter(|finding| finding.evidence == evidence) {
                finding.fate = fate;
            }
            db.execute("UPDATE reviews SET review = ? WHERE id = ?", params![serde_json::to_string(&saved)?, review])?;
            Ok(())
        })
    }

    /// A project's reviews, newest first.
    pub fn reviews(&self, project: &str, limit: usize) -> Result<Vec<Review>> {
        self.query(|db| Ok(newest(db, Some(project), limit)?.into_iter().map(|(_, review)| review).collect()))
    }

    /// Deletes the reviews that hold a text which `doomed` picks, in one project or in all.
    pub fn delete_reviews(&self, project: Option<&str>, doomed: impl Fn(&str) -> bool) -> Result<()> {
        self.change(|db| {
            for (id, prose) in newest::<Prose>(db, project, usize::MAX)? {
                if prose.texts().any(|text| doomed(text)) {
                    db.execute("DELETE FROM reviews WHERE id = ?", [id])?;
                }
            }
            Ok(())
        })
    }
}

/// The parts of a review that can hold a person's words. Forgetting must not depend on the rest being readable.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Prose {
    note: Option<String>,
    findings: Vec<FindingProse>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FindingProse {
    quote: String,
    correction: String,
    evidence: String,
}

impl Prose {
    fn texts(&self) -> impl Iterator<Item = &String> {
        self.findings.iter().flat_map(|found| [&found.quote, &found.correction, &found.evidence]).chain(&self.note)
    }
}

fn newest<T: DeserializeOwned>(db: &Connection, project: Option<&str>, limit: usize) -> Result<Vec<(i64, T)>> {
    let mut select =
        db.prepare("SELECT id, review FROM reviews WHERE project = coalesce(?, project) ORDER BY id DESC")?;
    let rows =
        select.query_and_then([project], |row| Ok((row.get(0)?, serde_json::from_str(row.get_ref(1)?.as_str()?)?)));
    rows?.take(limit).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn row(moment: &str, reviewer: &str, verdict: &str, fate: &str) -> Value {
        let finding = |evidence| {
            json!({
                "failure": "no_reviews", "severity": "block", "correction": "Run it.", "quote": "1 failed",
                "file": null, "evidence": evidence, "fate": fate,
            })
        };
        json!({
            "at": 0, "project": "", "host": "pi", "session": "s", "moment": moment, "reviewer": reviewer, "model": null,
            "millis": 1, "tokens": 2, "verdict": verdict, "note": null, "findings": [finding("a"), finding("b")],
        })
    }

    #[test]
    fn every_word_of_format_1_is_read_written_and_shown_as_it_was_stored() {
        for words @ [moment, reviewer, verdict, fate] in [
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
            let shown: [&dyn ToString; 4] =
                [&review.moment, &review.reviewer, &review.verdict, &review.findings[0].fate];
            assert_eq!(shown.map(ToString::to_string), words);
        }
    }

    #[test]
    fn old_reviews_are_pruned_and_a_fate_can_change() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::prepare(&folder.path().join("store.db"), false).unwrap().for_writing().unwrap();
        let review = Review::deserialize(row("stop", "facts", "nudge", "waiting")).unwrap();
        let record = |at| store.record(&Review { at, ..review.clone() }).unwrap();
        let kept = || store.reviews("", usize::MAX).unwrap();
        (0..MOST_REVIEWS + 5).for_each(|at| assert!(record(at) > 0));
        assert_eq!(kept().len() as i64, MOST_REVIEWS);
        store.set_fate(record(2 * LONGEST_KEPT), "b", Fate::Delivered).unwrap();
        assert_eq!(kept().len() as i64, ALWAYS_KEPT);
        let fates: Vec<_> = kept()[0].findings.iter().map(|found| found.fate).collect();
        assert_eq!(fates, [Fate::Waiting, Fate::Delivered]);
        assert!(store.reviews("another", 1).unwrap().is_empty());
    }
}
