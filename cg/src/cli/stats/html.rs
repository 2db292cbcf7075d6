//! The figures as a page, with the findings, misses and waits that they count.

use super::sum::{self, Caught, Stats, Tokens, Week};
use crate::cli::log::wording;
use crate::page::{self, Bar, Page, escape};
use crate::store::history::{Fate, Logged, Outcome, Review};
use crate::{clock, text};
use std::collections::BTreeMap;

const MOST_LISTED: usize = 200;
/// The rest of a list is folded away.
const MOST_UNFOLDED: usize = 10;
const MOST_RULES: usize = 8;
const MOST_WAITS: usize = 5;

const EMPTY: &str = "Once a coding agent has worked here, this page lists each fault that was found and what came of \
    it, the faults that were missed, how long the agent waited, and the tokens that the reviews used.";

/// `reviews` has the newest first.
pub fn page(stats: &Stats, reviews: &[Review]) -> String {
    let body = if stats.is_empty() {
        format!("<p>{EMPTY}</p>\n")
    } else {
        let turns = page::section("Turns", "", &format!("<p>{}.</p>\n", escape(&super::turns(stats))))
            + &page::section("", super::LEGEND, "");
        let listed = [findings, misses, refusals, waits].map(|section| section(stats, reviews));
        turns + &listed.concat() + &tokens(stats)
    };
    let place = stats.project.as_deref().map(|project| format!(" in {}", text::file_name(project)));
    let page = Page {
        title: &format!("What Correction Guy caught{}", place.unwrap_or_default()),
        summary: &super::summary(stats),
        body: &body,
        footer: "Times are local. The page quotes your requests and your code, so read it before you share it.",
    };
    page.render()
}

fn findings(stats: &Stats, reviews: &[Review]) -> String {
    if stats.findings == 0 {
        return page::section("Findings", "No fault was found.", "");
    }
    let bar =
        |(outcome, count): (&Outcome, &usize)| Bar::counted(&outcome.to_string(), wording::title(*outcome), *count);
    let bars = |outcomes: &sum::Outcomes| Vec::from_iter(outcomes.iter().map(bar));
    let items = Vec::from_iter(sum::caught(reviews).iter().map(|caught| finding(stats, caught)));
    page::section("Findings", "The faults that were found, by what came of each.", &page::bars(&bars(&stats.outcomes)))
        + &list(&items)
        + &page::weeks("Findings by week", &by_week(stats, |week| bars(&week.outcomes)), &|total| total.to_string())
}

fn finding(stats: &Stats, Caught { review, finding, outcome }: &Caught) -> String {
    let Logged { id, failure, correction, why, quote, proof, .. } = finding;
    let lead = if *outcome == Outcome::Wrong { "Your reason" } else { "Why" };
    let why = why.as_ref().map(|why| format!("<p>{lead}: {}</p>", page::prose(why))).unwrap_or_default();
    let proof = proof.as_ref().map(|proof| {
        let output = escape(&format!("$ {}\n{}", proof.command, proof.output));
        format!("<details><summary>The run that proved it</summary><pre>{output}</pre></details>")
    });
    format!(
        "<article class=\"{outcome}\"><h3>#{id} {} <span class=\"tag\">{}</span></h3><p>{}</p>{why}\
         <p>Evidence{}: <code>{}</code></p>{}<p class=\"note\">{}</p>{}</article>\n",
        failure.title(),
        wording::title(*outcome),
        page::prose(correction),
        escape(&finding.place()),
        escape(&text::label(quote, 300)),
        proof.unwrap_or_default(),
        page::prose(&wording::outcome(&Logged { outcome: Some(*outcome), ..(*finding).clone() })),
        circumstances(stats, review, review.request.as_deref())
    )
}

fn misses(stats: &Stats, reviews: &[Review]) -> String {
    let item = |review: &Review| {
        let miss = review.miss.as_ref()?;
        let request = Some(miss.request.as_str()).filter(|request| !request.is_empty());
        let words = escape(&text::label(&miss.words, 400));
        let circumstances = circumstances(stats, review, request);
        Some(format!("<article class=\"other\"><p>You then said: <q>{words}</q></p>{circumstances}</article>\n"))
    };
    let items = Vec::from_iter(reviews.iter().filter_map(item));
    page::section("Missed", &format!("{}.", super::missed(stats)), &list(&items))
}

/// When, where and for what request a review took place.
fn circumstances(stats: &Stats, review: &Review, request: Option<&str>) -> String {
    let parts = [
        Some(clock::local(review.at)),
        stats.project.is_none().then(|| text::file_name(&review.project).to_owned()),
        Some(review.host.spec().title.to_owned()),
        review.branch.as_ref().map(|branch| format!("branch {branch}")),
        request.map(|request| format!("you had said “{}”", text::label(request, 200))),
    ];
    format!("<p class=\"note\">{}</p>", escape(&Vec::from_iter(parts.into_iter().flatten()).join(" · ")))
}

fn list(items: &[String]) -> String {
    let (listed, left_out) = items.split_at(items.len().min(MOST_LISTED));
    let (open, folded) = listed.split_at(listed.len().min(MOST_UNFOLDED));
    let mut html = open.concat();
    if !folded.is_empty() {
        html += &format!("<details><summary>{} more</summary>\n{}</details>\n", folded.len(), folded.concat());
    }
    if !left_out.is_empty() {
        html += &page::section("", &format!("The oldest {} are left out; `cg log` has them.", left_out.len()), "");
    }
    html
}

fn refusals(stats: &Stats, reviews: &[Review]) -> String {
    let mut by_correction: BTreeMap<&str, usize> = BTreeMap::new();
    sum::calls(reviews, Fate::Delivered).for_each(|call| *by_correction.entry(&call.correction).or_default() += 1);
    let mut bars: Vec<_> =
        by_correction.iter().map(|(words, count)| Bar::counted("refused", &text::label(words, 40), *count)).collect();
    bars.sort_by_key(|bar| std::cmp::Reverse(bar.value));
    bars.truncate(MOST_RULES);
    page::section("Rules", &format!("{}.", super::refused(stats)), &page::bars(&bars))
}

fn waits(stats: &Stats, reviews: &[Review]) -> String {
    let mut longest = Vec::from_iter(reviews.iter().filter(|review| review.waited() >= 1000));
    longest.sort_by_key(|review| std::cmp::Reverse(review.waited()));
    let item = |review: &&Review| {
        let checks = review.runs.iter().map(|ran| ran.to_string());
        let what = Vec::from_iter(checks.chain([format!("review {}", wording::review(review))])).join(" · ");
        format!(
            "<article class=\"waited\"><h3>{}</h3><p>{}</p>{}</article>\n",
            wording::time(review.waited()),
            page::prose(&what),
            circumstances(stats, review, review.request.as_deref())
        )
    };
    let items = String::from_iter(longest.iter().take(MOST_WAITS).map(item));
    let bar = |millis: u64| Bar { shown: wording::time(millis), ..Bar::counted("waited", "Waited", millis as usize) };
    page::section("Waiting", &format!("{}.", super::waiting(stats)), "")
        + &page::weeks("", &by_week(stats, |week| vec![bar(week.waited_millis)]), &wording::time)
        + &if items.is_empty() { items } else { page::section("The longest waits", "", &items) }
}

fn tokens(stats: &Stats) -> String {
    let Tokens { agent, .. } = stats.tokens;
    let purposes = stats.tokens.by_purpose().into_iter().chain((agent > 0).then_some(("the agent's own work", agent)));
    let bar = |(purpose, tokens): (&str, u64)| Bar {
        shown: text::grouped(tokens),
        ..Bar::counted("tokens", &format!("For {purpose}"), tokens as usize)
    };
    let note = format!("As the models' programs reported them. {}.", super::agents_share(stats));
    page::section("Tokens", &note, &page::bars(&Vec::from_iter(purposes.map(bar))))
}

fn by_week(stats: &Stats, bars: impl Fn(&Week) -> Vec<Bar>) -> BTreeMap<i64, Vec<Bar>> {
    stats.weeks.iter().map(|week| (week.number, bars(week))).collect()
}
