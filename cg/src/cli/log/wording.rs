//! The history in plain words. What is stored, and printed as JSON, has names of its own that never change.

use crate::cli::style;
use crate::finding::Verdict;
use crate::runs::TrialResult;
use crate::store::history::{Fate, Logged, Moment, Outcome, Review, ReviewedBy};
use crate::text::{self, label};
use anstyle::Style;

/// The word at the head of an entry. `--verdict` goes by it, and `cg stats` and `cg status` count by it.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Heading {
    Passed,
    /// A pass beside a check that fails, as an old failure does.
    NoNewFault,
    /// Also a block that did not send the agent back, as none does in the middle of a turn.
    Warning,
    Blocked,
    Incomplete,
    NotReviewed,
    /// All its findings were dropped before the agent heard of them.
    NotPassedOn,
    Refused,
    LetThrough,
    SecondOpinion,
}

impl Heading {
    pub fn of(review: &Review) -> Heading {
        let is_dropped = |finding: &Logged| matches!(finding.fate, Fate::Stale | Fate::SessionEnded | Fate::RunAgain);
        let passed = TrialResult::Passed.to_string();
        match review.verdict {
            Verdict::Block if review.moment == Moment::Call => Heading::Refused,
            _ if review.moment == Moment::Call => Heading::LetThrough,
            _ if review.diagnosis.is_some() => Heading::SecondOpinion,
            _ if !review.findings.is_empty() && review.findings.iter().all(is_dropped) => Heading::NotPassedOn,
            Verdict::Block if review.let_go || review.moment == Moment::Monitor => Heading::Warning,
            verdict => Heading::of_verdict(verdict, review.runs.iter().all(|ran| ran.result == passed)),
        }
    }

    pub fn of_verdict(verdict: Verdict, have_checks_passed: bool) -> Heading {
        match verdict {
            Verdict::Pass if have_checks_passed => Heading::Passed,
            Verdict::Pass => Heading::NoNewFault,
            Verdict::Nudge => Heading::Warning,
            Verdict::Block => Heading::Blocked,
            Verdict::Incomplete => Heading::Incomplete,
            Verdict::NotReviewed => Heading::NotReviewed,
        }
    }

    pub fn words(self) -> String {
        self.to_string().replace('-', " ")
    }

    pub fn colour(self) -> Style {
        match self {
            Heading::Passed => style::GOOD,
            Heading::Blocked | Heading::Refused => style::BAD,
            _ => style::WARN,
        }
    }
}

pub fn moment(moment: Moment) -> &'static str {
    match moment {
        Moment::Stop => "at the end of a turn",
        Moment::Monitor => "in the middle of a turn",
        Moment::Subagent => "on a subagent's report",
        Moment::Call => "about to break a rule",
        Moment::Diagnosis => "looking for the cause of a problem",
    }
}

/// Who reviewed, and what that took.
pub fn review(review: &Review) -> String {
    let model = review.model.as_ref().map(|model| format!(" ({})", label(model, 60))).unwrap_or_default();
    let who = match review.reviewer {
        ReviewedBy::Model(reviewer) => format!("by {reviewer}{model}"),
        ReviewedBy::Facts if review.runs.is_empty() && review.verdict == Verdict::Pass => {
            "of the agent's claims alone, with no model and no check run by cg".to_owned()
        }
        ReviewedBy::Facts | ReviewedBy::Checks | ReviewedBy::Rules => "with no model".to_owned(),
    };
    let waited = match review.waited() {
        waited if waited == review.millis => "while the agent waited".to_owned(),
        0 => "in the background".to_owned(),
        waited => format!("of which the agent waited {}", time(waited)),
    };
    let tokens = (review.tokens > 0).then(|| format!("{} tokens", text::grouped(review.tokens)));
    let lookups = review.lookups.filter(|made| *made > 0).map(|made| text::count(made, "look-up") + " in the project");
    let parts = [who, format!("{}, {waited}", time(review.millis))];
    Vec::from_iter(parts.into_iter().chain(tokens).chain(lookups)).join(" · ")
}

pub fn time(millis: u64) -> String {
    if millis < 120_000 {
        format!("{:.1} s", millis as f64 / 1000.0)
    } else {
        format!("{:.0} min", millis as f64 / 60_000.0)
    }
}

/// What came of a finding, as one or two sentences.
pub fn outcome(logged: &Logged) -> String {
    match logged.outcome {
        Some(Outcome::Open) => format!("Open. {}", fate(logged.fate)),
        Some(outcome) => format!("{}. {}", title(outcome), meaning(outcome)),
        None if logged.fate.first_outcome().is_some() => {
            format!("Found again; see its first entry. {}", fate(logged.fate))
        }
        None => fate(logged.fate).to_owned(),
    }
}

pub fn title(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Fixed => "Fixed",
        Outcome::Disputed => "Disputed",
        Outcome::Overruled => "Overruled",
        Outcome::Wrong => "Wrong",
        Outcome::Open => "Open",
    }
}

pub fn meaning(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Fixed => "A later review no longer found it.",
        Outcome::Disputed => "The agent changed nothing, and the next review let it go.",
        Outcome::Overruled => "You answered it with /actually.",
        Outcome::Wrong => "You marked it as wrong.",
        Outcome::Open => "It has not been seen fixed.",
    }
}

fn fate(fate: Fate) -> &'static str {
    match fate {
        Fate::Delivered => "The agent was told.",
        Fate::Waiting => "The agent has not been told yet.",
        Fate::Repeat => "Found again; see its first entry. The agent had been told already.",
        Fate::Capped => "The agent was not sent back, since it had been as often as `max_blocks` allows.",
        Fate::Declined => "The agent was told, and left it as it is.",
        Fate::Stale => "Dropped before the agent was told, since the files or the session had moved on.",
        Fate::Overruled => "Not passed on, since you overruled it.",
        Fate::RunAgain => "The files had changed before the agent could be told, so it is left to the next run.",
        Fate::SessionEnded => "The session had ended before the agent could be told.",
        Fate::HandedOn => "Left to the review at the end of the turn.",
        Fate::Unfounded => "Dropped, since the text that the reviewer quoted is not there.",
        Fate::Disproved => "Dropped, since the reviewer's own test script showed no fault.",
        Fate::Repeated => "The agent made the call again, so it ran.",
    }
}
