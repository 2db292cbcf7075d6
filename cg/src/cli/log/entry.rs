//! One review as the lines of a screen.

use super::wording::{self, Heading};
use crate::cli::style::{BOLD, DIM};
use crate::store::history::{Fate, Logged, Moment, Outcome, Review};
use crate::{clock, finding::Proof, text::label};

/// The width of the column of labels.
const INDENT: usize = 13;
const MOST_PROOF_LINES: usize = 8;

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
    let heading = Heading::of(review);
    let (result, colour) = (heading.words(), heading.colour());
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
    lines.extend(logged.proof.iter().map(|proof| row("", &format!("Proved by:{}", shortened(proof)))));
    lines.push(row("Outcome", &wording::outcome(logged)));
    lines
}

/// The end of its output, where a runner sums up. The JSON has all of it.
fn shortened(proof: &Proof) -> Proof {
    let lines = Vec::from_iter(proof.output.lines().filter(|line| !line.trim().is_empty()));
    let (left_out, shown) = lines.split_at(lines.len().saturating_sub(MOST_PROOF_LINES));
    let cut = if left_out.is_empty() { "" } else { "…\n" };
    Proof { output: format!("{cut}{}", shown.join("\n")), ..proof.clone() }
}

fn of_call(logged: &Logged) -> Vec<String> {
    let outcome = if logged.fate == Fate::Delivered { "It was not run.".into() } else { wording::outcome(logged) };
    vec![
        row(&format!("Finding #{}", logged.id), &format!("The agent tried `{}`.", label(&logged.quote, 200))),
        row("Rule", &format!("\"{}\"", label(&logged.correction, 400))),
        row("Outcome", &outcome),
    ]
}

fn row(name: &str, words: &str) -> String {
    let words = words.replace('\n', &format!("\n  {:INDENT$}", ""));
    format!("  {DIM}{name:width$}{DIM:#} {words}", width = INDENT - 1)
}
