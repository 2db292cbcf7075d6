//! A result as a terminal shows it.

use super::judged::{Judged, Showing};
use crate::cli::log::wording::Heading;
use crate::cli::style::{BOLD, DIM, say};
use crate::finding::Finding;
use crate::judge::Subject;
use crate::store::history::ReviewedBy;
use crate::text;

/// `turn` numbers it among several.
pub fn print(judged: &Judged, turn: Option<usize>) {
    let (verdict, colour) = (heading(judged).words().to_uppercase(), heading(judged).colour());
    let turn = turn.map(|number| format!("turn {number}, ")).unwrap_or_default();
    say!("\n{colour}{verdict}{colour:#}  {DIM}{turn}{}{DIM:#}", method(judged));
    print_details(judged);
}

fn heading(judged: &Judged) -> Heading {
    Heading::of_verdict(judged.verdict, judged.runs.iter().all(|ran| ran.showing == Showing::Passed))
}

/// All that stands below the verdict.
pub fn print_details(judged: &Judged) {
    if !judged.message.is_empty() {
        say!("  {DIM}agent said{DIM:#}  {}", judged.message);
    }
    judged
        .runs
        .iter()
        .for_each(|ran| say!("  {DIM}check       {DIM:#}{}", text::one_line(&text::printable(&ran.clause))));
    if let Some(reason) = &judged.skipped {
        say!("  {DIM}skipped     {DIM:#}{reason}");
    }
    let colour = heading(judged).colour();
    for finding in judged.findings.iter().map(|tracked| &tracked.finding) {
        say!("\n  {colour}{}{colour:#}{}", finding.category.title(), finding.place());
        say!("  {BOLD}{}{BOLD:#}", text::printable(&finding.instruction));
        finding.why.iter().for_each(|why| say!("  {DIM}why       {DIM:#}  {why}"));
        text::printable(&finding.quote).lines().for_each(|line| say!("  {DIM}evidence  {DIM:#}  {line}"));
        finding.proof.iter().for_each(|proof| say!("  {DIM}proof{DIM:#}{proof}"));
    }
    print_ignored(&judged.disproved, "the reviewer's own test script did not show the fault");
    print_ignored(&judged.unfounded, "the text that the reviewer quotes was not found");
}

fn print_ignored(findings: &[Finding], reason: &str) {
    for finding in findings {
        say!("  {DIM}Ignored, because {reason}: {}{DIM:#}", text::printable(&finding.to_string()));
    }
}

/// How the work was checked, as "checked against the session's record, with no model".
pub fn method(judged: &Judged) -> String {
    let way = |by: &ReviewedBy| match by {
        // A branch has no session.
        ReviewedBy::Facts => (judged.subject != Subject::Branch).then(|| "against the session's record".to_owned()),
        ReviewedBy::Rules => Some("against the saved rules".to_owned()),
        ReviewedBy::Checks => Some("by running the code".to_owned()),
        ReviewedBy::Model(reviewer) => Some(format!("by a model ({reviewer})")),
    };
    let ways = match &Vec::from_iter(judged.reviewed_by.iter().filter_map(way))[..] {
        [] => return "nothing was run, and no model reviewed it".to_owned(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    };
    match judged.short_sight {
        Some(sight) => format!("checked {ways} {sight}"),
        None if judged.reviewed_by.iter().any(|by| matches!(by, ReviewedBy::Model(_))) => format!("checked {ways}"),
        None => format!("checked {ways}, with no model"),
    }
}
