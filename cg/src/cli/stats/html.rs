//! The figures as a page.

use super::sum::{Stats, Tokens, Week};
use crate::page::{self, Bar, Page};
use crate::store::history::{Fate, Outcome, Review};
use crate::store::misses::Miss;
use crate::{clock, text};
use std::collections::BTreeMap;

const MOST_RULES: usize = 8;
const MOST_MISSES: usize = 10;

pub fn page(stats: &Stats, reviews: &[Review]) -> String {
    let sections = [findings(stats), misses(stats, reviews), refusals(stats, reviews), waiting(stats), tokens(stats)];
    let page = Page {
        title: "What Correction Guy caught",
        summary: &super::summary(stats).replace('`', ""),
        body: &if stats.is_empty() { String::new() } else { sections.concat() },
        footer: "A finding counts as fixed when a later stop no longer shows it. The page may quote your messages.",
    };
    page.render()
}

fn findings(stats: &Stats) -> String {
    let bar = |(outcome, count): (&Outcome, &usize)| Bar::counted(&outcome.to_string(), &outcome.to_string(), *count);
    let bars = |outcomes: &super::sum::Outcomes| Vec::from_iter(outcomes.iter().map(bar));
    if stats.findings == 0 {
        return page::section("Findings", "There were none.", "");
    }
    page::section("Findings by outcome", "", &page::bars(&bars(&stats.outcomes)))
        + &page::weeks("Findings by week", &by_week(stats, |week| bars(&week.outcomes)), &|total| total.to_string())
}

/// `reviews` has the newest first.
fn misses(stats: &Stats, reviews: &[Review]) -> String {
    let item = |miss: &Miss| {
        format!("<li>{}: <q>{}</q></li>\n", clock::date(miss.at), page::escape(&text::label(&miss.words, 300)))
    };
    let items = String::from_iter(reviews.iter().filter_map(|review| review.miss.as_ref()).take(MOST_MISSES).map(item));
    let list = if items.is_empty() { items } else { format!("<ul>\n{items}</ul>\n") };
    page::section("Missed", &format!("{}.", super::missed(stats)), &list)
}

fn refusals(stats: &Stats, reviews: &[Review]) -> String {
    let mut by_correction: BTreeMap<&str, usize> = BTreeMap::new();
    super::sum::calls(reviews, Fate::Delivered)
        .for_each(|call| *by_correction.entry(&call.correction).or_default() += 1);
    let mut bars: Vec<_> =
        by_correction.iter().map(|(words, count)| Bar::counted("refused", &text::label(words, 40), *count)).collect();
    bars.sort_by_key(|bar| std::cmp::Reverse(bar.value));
    bars.truncate(MOST_RULES);
    let note = format!(
        "{} refused by a rule, and {} then repeated.",
        text::count(stats.denied_calls, "call"),
        stats.repeated_calls
    );
    page::section("Refused calls", &note, &page::bars(&bars))
}

fn waiting(stats: &Stats) -> String {
    let bar = |millis: u64| Bar { shown: super::time(millis), ..Bar::counted("waited", "Waited", millis as usize) };
    page::section("Waiting", &format!("{}.", super::waiting(stats)), "")
        + &page::weeks("", &by_week(stats, |week| vec![bar(week.waited_millis)]), &super::time)
}

fn tokens(stats: &Stats) -> String {
    let Tokens { stop, monitor, capture, diagnosis, agent, .. } = stats.tokens;
    let agent = (agent > 0).then_some(("The agent", agent));
    let purposes = [("Stops", stop), ("Monitor", monitor), ("Capture", capture), ("Diagnoses", diagnosis)]
        .into_iter()
        .chain(agent);
    let bars = Vec::from_iter(purposes.map(|(purpose, tokens)| Bar::counted("tokens", purpose, tokens as usize)));
    let note = format!("As the reviewers and the hosts reported them. The agent: {}.", super::agents_share(stats));
    page::section("Tokens", &note, &page::bars(&bars))
}

fn by_week(stats: &Stats, bars: impl Fn(&Week) -> Vec<Bar>) -> BTreeMap<i64, Vec<Bar>> {
    stats.weeks.iter().map(|week| (week.number, bars(week))).collect()
}
