//! `cg log`: this project's reviews.

mod entry;
pub(super) mod wording;

use super::Here;
use super::style::{self, say};
use crate::finding::Verdict;
use crate::host::Host;
use crate::session::Session;
use crate::store::{Store, history::Review};
use crate::{clock, paths, text};
use anyhow::Result;
use serde_json::json;
use strum::VariantArray;
use wording::Heading;

#[derive(clap::Args)]
#[command(
    after_help = "Times are local, and the newest entry comes last. Entries are kept for 90 days.\n\nExamples:\n  cg log --limit 5\n  cg log --verdict blocked,warning --since 2d\n  cg log --branch main --search \"npm test\""
)]
pub struct Args {
    /// Show at most this many of the newest entries that match
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50)]
    limit: usize,
    #[command(flatten)]
    filter: Filter,
    /// Print the entries as JSON, newest first
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args, Default, PartialEq)]
struct Filter {
    /// Only entries with this heading, such as blocked, warning, passed or not-reviewed; separate several with commas
    #[arg(long, value_name = "WORD", value_delimiter = ',', value_parser = verdict)]
    verdict: Vec<Heading>,
    /// Only entries since a date such as 2027-03-31, or from the last 30m, 2h, 7d and so on
    #[arg(long, value_name = "WHEN", value_parser = since)]
    since: Option<i64>,
    /// Only work on this git branch
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Only the work of this coding agent
    #[arg(long, value_name = "AGENT", ignore_case = true)]
    host: Option<Host>,
    /// Only entries that hold this text, in upper or lower case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    search: Option<String>,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    let (store, project) = (Store::read_history(&here.home)?, Some(here.project.key.as_str()));
    let is_filtered = args.filter != Filter::default();
    // One more than is shown tells whether any are left out.
    let most = if is_filtered { usize::MAX } else { args.limit.saturating_add(1) };
    let mut reviews = store.map_or(Ok(Vec::new()), |store| store.reviews(project, most))?;
    let kept = reviews.len();
    reviews.retain(|review| args.filter.takes(review));
    let has_older = reviews.len() > args.limit;
    reviews.truncate(args.limit);
    if args.json {
        return style::json(&json!({"reviews": reviews}));
    }
    let program = paths::program();
    let is_underway = Session::is_reviewing_in(&here.home, &here.project);
    if kept == 0 && !is_underway {
        say!("No review is on record for this project. If an agent has just worked here, run `{program} doctor`.");
    } else if has_older {
        say!("Older entries are left out. To see more, raise --limit.\n");
    } else if reviews.is_empty() && kept > 0 {
        say!("Nothing matches. Without a filter, `{program} log` has {kept}.");
    }
    for (number, review) in reviews.iter().rev().enumerate() {
        say!("{}{}", if number == 0 { "" } else { "\n" }, entry::lines(review).join("\n"));
    }
    if is_underway {
        say!("{}A review is still under way. It is listed once it has ended.", if kept == 0 { "" } else { "\n" });
    }
    Ok(())
}

impl Filter {
    fn takes(&self, review: &Review) -> bool {
        let holds = |wanted: &String| {
            let wanted = text::one_line(wanted).to_lowercase();
            let shown = anstream::adapter::strip_str(&entry::lines(review).join(" ")).to_string();
            text::one_line(&shown).to_lowercase().contains(&wanted)
        };
        (self.verdict.is_empty() || self.verdict.contains(&Heading::of(review)))
            && self.since.is_none_or(|since| review.at >= since)
            && self.branch.as_ref().is_none_or(|branch| review.branch.as_ref() == Some(branch))
            && self.host.is_none_or(|host| review.host == host)
            && self.search.as_ref().is_none_or(holds)
    }
}

/// Reads a heading, or a verdict as the JSON names it.
fn verdict(word: &str) -> Result<Heading, String> {
    let word = word.trim().to_lowercase().replace(['-', '_'], " ");
    let of_json = || Verdict::VARIANTS.iter().find(|verdict| verdict.to_string() == word);
    let heading = Heading::VARIANTS.iter().copied().find(|heading| heading.words() == word);
    heading.or_else(|| Some(Heading::of_verdict(*of_json()?, true))).ok_or_else(|| {
        format!("use one of {}", Vec::from_iter(Heading::VARIANTS.iter().map(ToString::to_string)).join(", "))
    })
}

fn since(when: &str) -> Result<i64, String> {
    let when = when.trim();
    // A bare number could be days as well as minutes.
    let span = || clock::duration(when).ok().filter(|_| when.parse::<f64>().is_err());
    let moment = clock::parse_date(when).or_else(|| Some(clock::now() - span()?));
    moment.ok_or("give a date such as 2027-03-31, or a length of time with its unit, such as 30m, 2h or 7d".into())
}
