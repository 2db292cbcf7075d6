//! `cg log`: this project's reviews.

use super::Here;
use super::style::{self, BAD, DIM, GOOD, WARN, say};
use crate::store::Store;
use crate::{clock, text::label};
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
    let reviews =
        Store::read(&here.home)?.map_or(Ok(Vec::new()), |store| store.reviews(&here.project.key, args.limit))?;
    if args.json {
        return style::json(&json!({"reviews": reviews}));
    }
    if reviews.is_empty() {
        say!("No review has run in this project yet. `cg doctor` checks that the hooks are in place.");
    }
    for review in reviews.iter().rev() {
        let colour = match review.verdict.as_str() {
            "pass" => GOOD,
            "block" => BAD,
            _ => WARN,
        };
        let model = review.model.as_ref().map(|model| format!(" ({})", label(model, 60))).unwrap_or_default();
        let (time, seconds) = (clock::iso(review.at), review.millis as f64 / 1000.0);
        say!(
            "{DIM}{time}{DIM:#}  {colour}{:5}{colour:#}  {} {}, by {}{model}, {seconds:.1} s, {} tokens",
            review.verdict,
            review.host,
            review.moment,
            review.reviewer,
            review.tokens
        );
        review.note.iter().for_each(|note| say!("    {}", label(note, 600)));
        for finding in &review.findings {
            say!("    {} ({}): {}", finding.failure, finding.fate, label(&finding.correction, 400));
            say!("      {DIM}«{}»{DIM:#}", label(&finding.quote, 200));
        }
    }
    Ok(())
}
