//! `cg status`: how things stand, on one screen.

use super::Here;
use super::style::{self, BOLD, say};
use crate::finding::Verdict;
use crate::host::Host;
use crate::install::{self, Trust};
use crate::model::{self, Purpose, Reviewer, tiers};
use crate::watch::{health, pause};
use crate::{clock, session::Session, store::Store, text::printable};
use anyhow::Result;
use serde_json::{Value, json};

pub fn run(as_json: bool, here: &Here) -> Result<()> {
    let Here { home, project, config } = here;
    let mut problems = config.problems.clone();
    let read = || -> Result<_> {
        let Some(store) = Store::read(home)? else { return Ok(Default::default()) };
        Ok((store.reviews(&project.key, 5000)?, store.calls_last_hour()?, Some(store.counts(project)?)))
    };
    let (mut reviews, calls, counts) =
        read().inspect_err(|error| problems.push(format!("{error:#}"))).unwrap_or_default();
    reviews.retain(|review| clock::within(review.at, clock::now(), clock::DAY));
    let blocks = reviews.iter().filter(|review| review.verdict == Verdict::Block).count();
    let tokens: u64 = reviews.iter().map(|review| review.tokens).sum();
    let outages = Session::latest_breaker(home, project).outages().to_vec();
    let last_host =
        Host::all().filter_map(|host| Some((health::last_run(home, host)?, host))).max().map(|(_, host)| host);
    let chain = model::chain(&config.settings, last_host, Purpose::Stop);
    let open =
        !chain.is_empty() && chain.iter().all(|name| outages.iter().any(|outage| outage.failure.reviewer == *name));
    let trusted = |host| Some(install::trust(host)?.ok()? == Trust::Trusted);
    let tiers = [Reviewer::Claude, Reviewer::Codex].map(|name| (name, tiers::known(home, &config.settings, name)));
    let pause = pause::current(home, project);
    let limit = config.settings.max_calls_per_hour;
    if as_json {
        let host = |host: Host| {
            let trusted = trusted(host);
            json!({"host": host, "installed": install::installed(host), "last_hook": health::last_run(home, host), "trusted": trusted})
        };
        let down = outages.iter().map(|outage| json!({"reviewer": outage.failure.reviewer, "cause": outage.failure.to_string(), "retry_at": outage.retry_at()}));
        let tiers = tiers.map(|(name, t)| {
            (name.to_string(), json!({"small": t.small, "middle": t.middle, "large": t.large, "unplaced": t.unplaced}))
        });
        return style::json(&json!({
            "project": project.key,
            "paused": pause.is_some(),
            "paused_until": pause.and_then(|pause| pause.until),
            "reviewers": chain,
            "breaker": {"open": open, "down": Value::from_iter(down)},
            "hosts": Value::from_iter(Host::all().map(host)),
            "last_day": {"reviews": reviews.len(), "blocks": blocks, "tokens": tokens},
            "calls_last_hour": calls,
            "max_calls_per_hour": limit,
            "corrections": counts,
            "tiers": Value::from_iter(tiers),
            "problems": problems,
        }));
    }
    let row = |name: &str, value: &str| say!("{BOLD}{name:13}{BOLD:#}{}", printable(value));
    row("Project", &project.key);
    row("State", &pause.map_or("watching".into(), |pause| pause.to_string()));
    let described: Vec<_> = chain.iter().map(|name| name.describe(&config.settings)).collect();
    row(
        "Reviewer",
        &if chain.is_empty() {
            "none; claims are checked against what ran".into()
        } else {
            described.join("\n             then ")
        },
    );
    row("Breaker", if open { "open in the latest session: no model reviews it for now" } else { "closed" });
    for outage in &outages {
        row("", &format!("{} Next try in {}.", outage.failure, clock::span(outage.at + outage.wait - clock::now())));
    }
    row(
        "Last day",
        &format!(
            "{}, {}, {tokens} tokens",
            crate::text::count(reviews.len(), "review"),
            crate::text::count(blocks, "block")
        ),
    );
    row("Budget", &format!("{calls} of {limit} model calls in the last hour"));
    row("Corrections", &counts.map_or("nothing is saved yet".into(), |counts| counts.to_string()));
    for host in Host::all() {
        let ran = health::last_run(home, host).map(|at| format!("last ran {}", clock::ago(at)));
        let ran = ran
            .unwrap_or_else(|| if install::installed(host) { "installed, never ran" } else { "not installed" }.into());
        let trust = trusted(host)
            .map_or("", |trusted| if trusted { "; trusted" } else { "; not trusted: open /hooks in Codex" });
        row(if host == Host::Claude { "Hooks" } else { "" }, &format!("{}: {ran}{trust}", host.spec().title));
    }
    for (place, (name, tiers)) in tiers.into_iter().enumerate() {
        let named =
            [tiers.small, tiers.middle, tiers.large].map(|model| model.unwrap_or_else(|| "?".into())).join(" / ");
        let unplaced = if tiers.unplaced.is_empty() {
            String::new()
        } else {
            format!("; not placed: {}", tiers.unplaced.join(", "))
        };
        row(
            if place == 0 { "Tiers" } else { "" },
            &format!("{name}: {}{unplaced}", if named == "? / ? / ?" { "not known yet" } else { &named }),
        );
    }
    problems.iter().for_each(|problem| style::warning(problem));
    Ok(())
}
