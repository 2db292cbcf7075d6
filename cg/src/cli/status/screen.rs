//! The status on one screen.

use super::{BreakerStatus, HostStatus, LastDay, Status};
use crate::cli::style::{self, BOLD, say};
use crate::model::tiers::Tiers;
use crate::text::{count, grouped, printable};
use crate::{clock, install};

pub(super) fn print(status: &Status) {
    rows("Project", [status.project.clone()]);
    rows("State", [status.pause.as_ref().map_or("watching".into(), ToString::to_string)]);
    rows("Reviewer", reviewers(status).into_iter().chain(outages(&status.breaker)));
    rows("Last day", [last_day(&status.last_day)]);
    rows(
        "Budget",
        [format!(
            "{} of {} model calls in the last hour; at the limit (`max_calls_per_hour`), no model reviews",
            status.calls_last_hour, status.max_calls_per_hour
        )],
    );
    rows("Corrections", [status.corrections.as_ref().map_or("nothing is saved yet".into(), ToString::to_string)]);
    rows("Agents", agents(&status.hosts));
    let in_use = status.tiers.iter().filter(|(reviewer, _)| status.reviewers.contains(reviewer));
    rows("Models", in_use.map(|(reviewer, known)| format!("{reviewer}: {}", tiers(known))));
    status.problems.iter().for_each(|problem| style::warning(problem));
}

/// The label stands beside the first line only.
fn rows(mut label: &str, lines: impl IntoIterator<Item = String>) {
    for line in lines {
        say!("{BOLD}{label:13}{BOLD:#}{}", printable(&line));
        label = "";
    }
}

fn reviewers(status: &Status) -> Vec<String> {
    let Some((first, others)) = status.descriptions.split_first() else {
        return vec!["none, so no model reviews; the agent's claims are still checked against what it ran".into()];
    };
    let others = others.iter().map(|other| format!("if that fails, {other}"));
    std::iter::once(first.clone()).chain(others).collect()
}

fn outages(breaker: &BreakerStatus) -> Vec<String> {
    let mut lines =
        Vec::from_iter(breaker.open.then(|| "Not working: no model reviews the latest session for now.".into()));
    for down in &breaker.down {
        lines.push(format!("{} Next try in {}.", down.cause, clock::span(down.retry_at - clock::now())));
    }
    lines
}

fn last_day(day: &LastDay) -> String {
    format!("{}, {}, {} tokens", count(day.reviews, "review"), count(day.blocks, "block"), grouped(day.tokens))
}

/// Those that have the plugin, or are on this machine without it.
fn agents(hosts: &[HostStatus]) -> Vec<String> {
    let here = hosts.iter().filter(|one| one.installed || one.last_hook.is_some() || install::present(one.host));
    let lines = Vec::from_iter(here.map(hooks));
    if lines.is_empty() { vec!["none was found on this machine".into()] } else { lines }
}

fn hooks(status: &HostStatus) -> String {
    let title = status.host.spec().title;
    let ran = match status.last_hook {
        Some(at) => format!("last called cg {}", clock::ago(at)),
        None if status.installed => "installed, but has not called cg yet".into(),
        None => "cg is not installed in it".into(),
    };
    match status.trusted {
        None => format!("{title}: {ran}"),
        Some(true) => format!("{title}: {ran}; trusted"),
        Some(false) => format!("{title}: {ran}; not trusted: open /hooks in {title}"),
    }
}

fn tiers(tiers: &Tiers) -> String {
    let models = [&tiers.small, &tiers.middle, &tiers.large].map(Option::as_deref);
    let named = if models.iter().all(Option::is_none) {
        "not known yet".to_owned()
    } else {
        let [small, middle, large] = models.map(|model| model.unwrap_or("not known"));
        format!("{small} for small jobs such as reading your prompts, {middle} for middle ones, {large} for large ones")
    };
    if tiers.unplaced.is_empty() { named } else { format!("{named}; of unknown size: {}", tiers.unplaced.join(", ")) }
}
