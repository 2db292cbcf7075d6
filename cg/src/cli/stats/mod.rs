//! `cg stats`: what was caught, what came of it, and what it cost.

mod html;
mod sum;

use super::Here;
use super::style::{self, BOLD, say};
use crate::store::history::DAYS_KEPT;
use crate::{
    clock, files,
    store::Store,
    text::{self, count},
};
use anyhow::Result;
use std::path::PathBuf;
use sum::Stats;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cg stats --days 7 --html stats.html")]
pub struct Args {
    /// How far back to look; 0 is all that is kept, which is 90 days
    #[arg(long, value_name = "N", default_value_t = 30)]
    days: u32,
    /// Every project
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write a page with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    super::ensure_is_no_folder(args.html.as_deref())?;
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
    let Stats { stops, tokens, .. } = stats;
    let [stop, monitor, capture, diagnosis] =
        [tokens.stop, tokens.monitor, tokens.capture, tokens.diagnosis].map(text::grouped);
    let outcomes: Vec<_> = stats.outcomes.iter().map(|(outcome, count)| format!("{count} {outcome}")).collect();
    let rows = [
        ("Findings", outcomes.join(", ")),
        (
            "Stops",
            format!(
                "{} blocked, {} nudged, {} incomplete, {} skipped or not reviewed; {} asked a model",
                stops.blocked, stops.nudged, stops.incomplete, stops.not_reviewed, stops.with_model
            ),
        ),
        ("Missed", missed(stats)),
        ("Calls", format!("{} refused, {} then repeated and let through", stats.denied_calls, stats.repeated_calls)),
        ("Waited", waiting(stats)),
        (
            "Tokens",
            format!("{stop} at stops, {monitor} for the monitor, {capture} for capture, {diagnosis} for diagnoses"),
        ),
        ("Agent", agents_share(stats)),
    ];
    rows.iter().for_each(|(label, line)| say!("{BOLD}{label:10}{BOLD:#}{line}"));
}

fn summary(stats: &Stats) -> String {
    if stats.is_empty() {
        return format!("Nothing is on record {}. `cg doctor` checks that the hooks are in place.", stats.span());
    }
    format!("{} and {} {}.", count(stats.stops.total, "stop"), count(stats.findings, "finding"), stats.span())
}

fn missed(stats: &Stats) -> String {
    format!("{} of {} that passed drew a complaint from you", stats.missed, count(stats.stops.passed, "stop"))
}

fn waiting(stats: &Stats) -> String {
    let [total, median, longest] =
        [stats.waited.total_millis, stats.waited.median_millis, stats.waited.longest_millis].map(time);
    format!("{total} in all; a median of {median} for a model or a run, and {longest} at most")
}

fn agents_share(Stats { tokens, .. }: &Stats) -> String {
    let share =
        tokens.percent_of_agent.map(|percent| format!("; the reviews of those sessions used {percent}% as many"));
    match tokens.agent {
        0 => "no count of its own tokens is on record".into(),
        agent => format!("{} tokens of its own{}", text::grouped(agent), share.unwrap_or_default()),
    }
}

fn time(millis: u64) -> String {
    if millis < 60_000 {
        format!("{:.1} s", millis as f64 / 1000.0)
    } else {
        format!("{:.0} min", millis as f64 / 60_000.0)
    }
}
