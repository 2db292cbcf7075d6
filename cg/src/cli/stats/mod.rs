//! `cg stats`: what was caught, what came of it, and what it cost.

mod html;
mod sum;

use super::Here;
use super::log::wording;
use super::style::{self, BOLD, DIM, say};
use crate::store::history::DAYS_KEPT;
use crate::{
    clock, files,
    store::Store,
    text::{self, count},
};
use anyhow::Result;
use std::path::PathBuf;
use sum::{Stats, Stops};

const LEGEND: &str = "A turn is incomplete if a check gave no result. A finding is disputed if the agent left it and \
    the next review let it go, overruled by /actually, and wrong by `cg wrong`. A mid-turn review looks in during long work.";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cg stats --days 7 --html stats.html")]
pub struct Args {
    /// How far back to look; 0 is all that is kept, which is 90 days
    #[arg(long, value_name = "N", default_value_t = 30)]
    days: u32,
    /// Count every project, not only this one
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write a page that lists each finding, miss and long wait
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    super::ensure_may_hold_page(args.html.as_deref())?;
    let project = (!args.all).then_some(here.project.key.as_str());
    let since = if args.days == 0 { 0 } else { clock::now() - i64::from(args.days) * clock::DAY };
    let (mut reviews, capture_tokens) = match Store::read_history(&here.home)? {
        Some(store) => (store.reviews(project, usize::MAX)?, store.capture_tokens(project, since)?),
        None => Default::default(),
    };
    reviews.retain(|review| review.at >= since);
    let stats = Stats {
        project: project.map(Into::into),
        days: args.days.min(DAYS_KEPT),
        ..Stats::of(&reviews, capture_tokens)
    };
    if let Some(file) = &args.html {
        files::replace(file, html::page(&stats, &reviews).as_bytes())?;
    }
    if args.json {
        return style::json(&stats);
    }
    print(&stats);
    args.html.iter().for_each(|file| say!("Wrote {}.", file.display()));
    Ok(())
}

fn print(stats: &Stats) {
    say!("{}", summary(stats));
    if stats.is_empty() {
        return;
    }
    let outcomes = Vec::from_iter(stats.outcomes.iter().map(|(outcome, count)| format!("{count} {outcome}")));
    let tokens = stats.tokens.by_purpose().map(|(purpose, tokens)| format!("{} for {purpose}", text::grouped(tokens)));
    let rows = [
        ("Turns", turns(stats)),
        ("Findings", outcomes.join(", ")),
        ("Missed", missed(stats)),
        ("Rules", refused(stats)),
        ("Waiting", waiting(stats)),
        ("Tokens", tokens.join(", ")),
        ("", agents_share(stats)),
    ];
    rows.iter().for_each(|(label, line)| say!("{BOLD}{label:10}{BOLD:#}{line}"));
    say!("{DIM}{LEGEND}{DIM:#}");
}

fn summary(stats: &Stats) -> String {
    if stats.is_empty() {
        return format!("Nothing has been reviewed {}. If an agent has been at work, run `cg doctor`.", stats.span());
    }
    let (turns, findings) = (count(stats.stops.total, "time"), count(stats.findings, "finding"));
    format!("The agent ended a turn {turns} {}, and {findings} reached it or you.", stats.span())
}

fn turns(Stats { stops, .. }: &Stats) -> String {
    let Stops { total, passed, beside_failure, with_model, blocked, nudged, incomplete, not_reviewed } = *stops;
    let too_late = total - (passed + blocked + nudged + incomplete + not_reviewed);
    let too_late =
        if too_late > 0 { format!(", {too_late} with findings that were not passed on") } else { String::new() };
    let failing =
        if beside_failure > 0 { format!(" ({beside_failure} beside a failing check)") } else { String::new() };
    format!(
        "{passed} passed{failing}, {blocked} blocked, {nudged} with a warning, {incomplete} incomplete, \
         {not_reviewed} not reviewed{too_late}. A model reviewed {with_model} of the {total}"
    )
}

fn missed(stats: &Stats) -> String {
    format!("You went on to complain about {} of the {} that passed", stats.missed, count(stats.stops.passed, "turn"))
}

fn refused(stats: &Stats) -> String {
    let refused = count(stats.denied_calls, "call");
    match stats.repeated_calls {
        0 => format!("Your rules refused {refused}"),
        repeated => format!("Your rules refused {refused}. The agent then got {repeated} through by trying again"),
    }
}

fn waiting(Stats { waited, .. }: &Stats) -> String {
    let [total, median, longest] =
        [waited.total_millis, waited.median_millis, waited.longest_millis].map(wording::time);
    format!(
        "The agent waited {total} in all, and {longest} at most. Where a check or a model ran, the median was {median}"
    )
}

fn agents_share(Stats { tokens, .. }: &Stats) -> String {
    let share = tokens.percent_of_agent.map(|percent| {
        format!(", and the reviews of those sessions used {percent}% as many, without the reading of your prompts")
    });
    match tokens.agent {
        0 => "No count of the agent's own tokens is on record".into(),
        agent => format!("The agent used {} tokens of its own{}", text::grouped(agent), share.unwrap_or_default()),
    }
}
