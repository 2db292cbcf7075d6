//! One review as the lines of a screen.

use super::wording;
use crate::cli::style::{self, BOLD, DIM, WARN};
use crate::store::history::{Fate, Logged, Moment, Outcome, Review};
use crate::{clock, runs::TrialResult, text::label};

/// The width of the column of labels.
const INDENT: usize = 13;

pub fn lines(review: &Review) -> Vec<String> {
    let mut lines = vec![heading(review)];
    let mut add = |name: &str, words: &str| lines.push(row(name, words));
    if let Some(asked) = review.report.as_ref().or(review.request.as_ref()) {
        add("You said", &label(asked, 200));
    }
    review.runs.iter().for_each(|ran| add("Check", &label(&ran.to_string(), 400)));
    if review.moment != Moment::Call {
        add("Review", &wording::review(review));
    }
    review.note.iter().for_each(|note| add("Note", &label(note, 600)));
    review.diagnosis.iter().for_each(|diagnosis| add("Opinion", diagnosis.to_string().trim_start()));
    review.miss.iter().for_each(|miss| add("Missed", &format!("you then said: {}", label(&miss.words, 400))));
    let of_finding = if review.moment == Moment::Call { of_call } else { of_finding };
    lines.extend(review.findings.iter().flat_map(of_finding));
    lines
}

fn heading(review: &Review) -> String {
    let passed = TrialResult::Passed.to_string();
    let (result, colour) = match wording::verdict(review) {
        Some(verdict) => style::heading(verdict, review.runs.iter().all(|ran| ran.result == passed)),
        None if review.diagnosis.is_some() => ("second opinion", WARN),
        None => ("found too late", WARN),
    };
    let branch = review.branch.as_ref().map(|branch| format!(", on branch {}", label(branch, 80))).unwrap_or_default();
    format!(
        "{DIM}{}{DIM:#}  {colour}{result}{colour:#}  {}, {}{branch}",
        clock::local(review.at),
        review.host.spec().title,
        wording::moment(review.moment)
    )
}

fn of_finding(logged: &Logged) -> Vec<String> {
    let Logged { id, failure, correction, quote, .. } = logged;
    let mut lines = vec![
        row(&format!("Finding #{id}"), &format!("{BOLD}{}:{BOLD:#} {}", failure.title(), label(correction, 700))),
        row("", &format!("Evidence{}: «{}»", logged.place(), label(quote, 200))),
    ];
    let lead = if logged.outcome == Some(Outcome::Wrong) { "Your reason" } else { "Why" };
    lines.extend(logged.why.iter().map(|why| row("", &format!("{lead}: {}", label(why, 1200)))));
    lines.extend(logged.proof.iter().map(|proof| row("", &format!("Proved by:{proof}"))));
    lines.push(row("Outcome", &wording::outcome(logged)));
    lines
}

fn of_call(logged: &Logged) -> Vec<String> {
    let outcome = if logged.fate == Fate::Delivered { "It was not run.".into() } else { wording::outcome(logged) };
    vec![
        row(&format!("Call #{}", logged.id), &label(&logged.quote, 200)),
        row("Rule", &format!("\"{}\"", label(&logged.correction, 400))),
        row("Outcome", &outcome),
    ]
}

fn row(name: &str, words: &str) -> String {
    let words = words.replace('\n', &format!("\n  {:INDENT$}", ""));
    format!("  {DIM}{name:width$}{DIM:#} {words}", width = INDENT - 1)
}
