//! `cg log`: this project's reviews.

use super::Here;
use super::style::{self, BOLD, DIM, say};
use crate::clock;
use crate::store::Store;
use crate::store::history::{Outcome, Review};
use crate::text::{self, label};
use anyhow::Result;
use serde_json::json;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cg log --limit 5")]
pub struct Args {
    /// How many of the newest to show
    #[arg(long, short = 'n', default_value_t = 50)]
    limit: usize,
    /// Print the reviews as JSON, newest first
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    let store = Store::read_history(&here.home)?;
    let reviews = store.map_or(Ok(Vec::new()), |store| store.reviews(Some(&here.project.key), args.limit))?;
    if args.json {
        return style::json(&json!({"reviews": reviews}));
    }
    if reviews.is_empty() {
        say!("No review has run in this project yet. `cg doctor` checks that the hooks are in place.");
    }
    reviews.iter().rev().for_each(print);
    Ok(())
}

fn print(review: &Review) {
    let Review { verdict, moment, reviewer, tokens, .. } = review;
    let time = clock::iso(review.at);
    let colour = style::of(*verdict);
    let host = review.host.name();
    let model = review.model.as_ref().map(|model| format!(" ({})", label(model, 60))).unwrap_or_default();
    let seconds = review.millis as f64 / 1000.0;
    let lookups = review.lookups.filter(|made| *made > 0).map(|made| format!(", {}", text::count(made, "look-up")));
    let held =
        review.waited_millis.map(|_| format!(" (the agent was held for {:.1} s)", review.waited() as f64 / 1000.0));
    let held = held.unwrap_or_default();
    let cost = format!("{seconds:.1} s{held}, {tokens} tokens{}", lookups.unwrap_or_default());
    say!("{DIM}{time}{DIM:#}  {colour}{verdict:5}{colour:#}  {host} {moment}, by {reviewer}{model}, {cost}");
    if let Some(note) = &review.note {
        say!("    {}", label(note, 600));
    }
    review.report.iter().for_each(|report| say!("    on: {}", label(report, 200)));
    review
        .diagnosis
        .iter()
        .for_each(|diagnosis| say!("{}", diagnosis.to_string().replace('\n', "\n    ").trim_start_matches('\n')));
    review.miss.iter().for_each(|miss| say!("    {BOLD}missed{BOLD:#}; you then said: {}", label(&miss.words, 400)));
    for finding in &review.findings {
        let outcome = finding.outcome.map(|outcome| format!(" {BOLD}{outcome}{BOLD:#}")).unwrap_or_default();
        say!(
            "    #{}{outcome} {} ({}): {}",
            finding.id,
            finding.failure,
            finding.fate,
            label(&finding.correction, 400)
        );
        say!("      {DIM}«{}»{DIM:#}", label(&finding.quote, 200));
        let lead = if finding.outcome == Some(Outcome::Wrong) { "wrong, since" } else { "why" };
        finding.why.iter().for_each(|why| say!("      {lead}: {}", label(why, 1000)));
        if let Some(proof) = &finding.proof {
            say!("      proved by{}", proof.to_string().replace('\n', "\n    "));
        }
    }
}
