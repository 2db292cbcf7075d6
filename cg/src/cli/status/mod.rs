//! `cg status`: how things stand. [`Status`] is the JSON output, and the screen is printed from it alone.

mod screen;

use super::log::wording::Heading;
use super::{Here, style};
use crate::clock;
use crate::host::Host;
use crate::install::{self, Trust};
use crate::model::tiers::{self, Tiers};
use crate::model::{self, Purpose, Reviewer};
use crate::pause::{self, Pause};
use crate::session::{Breaker, Session};
use crate::store::{Store, corrections::Counts, history::Moment};
use crate::watch::health;
use anyhow::Result;
use serde::{Serialize, Serializer};

#[derive(Serialize)]
struct Status {
    project: String,
    paused: bool,
    paused_until: Option<i64>,
    #[serde(skip)]
    pause: Option<Pause>,
    reviewers: Vec<Reviewer>,
    /// Each of those in words.
    #[serde(skip)]
    descriptions: Vec<String>,
    breaker: BreakerStatus,
    hosts: Vec<HostStatus>,
    last_day: LastDay,
    calls_last_hour: u64,
    max_calls_per_hour: u64,
    /// `None` while there is no store.
    corrections: Option<Counts>,
    #[serde(serialize_with = "as_map")]
    tiers: Vec<(Reviewer, Tiers)>,
    problems: Vec<String>,
}

#[derive(Serialize)]
struct BreakerStatus {
    /// Every reviewer is down.
    open: bool,
    down: Vec<Down>,
}

#[derive(Serialize)]
struct Down {
    reviewer: Reviewer,
    cause: String,
    retry_at: i64,
}

#[derive(Serialize)]
struct HostStatus {
    host: Host,
    installed: bool,
    last_hook: Option<i64>,
    /// `None` for a host that asks for no trust, or could not be asked.
    trusted: Option<bool>,
}

#[derive(Default, Serialize)]
struct LastDay {
    reviews: usize,
    blocks: usize,
    tokens: u64,
}

/// What the store tells.
#[derive(Default)]
struct Stored {
    last_day: LastDay,
    calls_last_hour: u64,
    corrections: Option<Counts>,
}

pub fn run(as_json: bool, here: &Here) -> Result<()> {
    let status = gather(here);
    if as_json {
        return style::json(&status);
    }
    screen::print(&status);
    Ok(())
}

fn gather(here: &Here) -> Status {
    let Here { home, project, config } = here;
    let settings = &config.settings;
    let mut problems = config.problems.clone();
    let stored = stored(here).inspect_err(|error| problems.push(format!("{error:#}"))).unwrap_or_default();
    let hosts: Vec<_> = Host::all().map(|host| host_status(here, host)).collect();
    let last_host = hosts.iter().filter_map(|status| Some((status.last_hook?, status.host))).max();
    let first_installed = || hosts.iter().find(|status| status.installed).map(|status| status.host);
    let chain = model::chain(settings, last_host.map(|(_, host)| host).or_else(first_installed), Purpose::Stop);
    let pause = pause::current(home, project);
    let routing_hosts = Host::all().map(Host::spec).filter(|spec| spec.routes_subagents);
    let with_tiers = routing_hosts.filter_map(|spec| spec.own_reviewer);
    Status {
        project: project.key.clone(),
        paused: pause.is_some(),
        paused_until: pause.as_ref().and_then(|pause| pause.until),
        pause,
        breaker: breaker_status(&Session::latest_state(home, project).breaker, &chain),
        descriptions: chain.iter().map(|reviewer| reviewer.describe(settings)).collect(),
        reviewers: chain,
        hosts,
        last_day: stored.last_day,
        calls_last_hour: stored.calls_last_hour,
        max_calls_per_hour: settings.max_calls_per_hour,
        corrections: stored.corrections,
        tiers: with_tiers.map(|reviewer| (reviewer, tiers::known(home, settings, reviewer))).collect(),
        problems,
    }
}

fn stored(here: &Here) -> Result<Stored> {
    let Some(store) = Store::read_history(&here.home)? else { return Ok(Stored::default()) };
    let mut reviews = store.reviews(Some(&here.project.key), usize::MAX)?;
    reviews.retain(|review| review.moment != Moment::Call && clock::within(review.at, clock::now(), clock::DAY));
    let last_day = LastDay {
        reviews: reviews.len(),
        blocks: reviews.iter().filter(|review| Heading::of(review) == Heading::Blocked).count(),
        tokens: reviews.iter().map(|review| review.tokens).sum::<u64>()
            + store.capture_tokens(Some(&here.project.key), clock::now() - clock::DAY)?,
    };
    Ok(Stored { last_day, calls_last_hour: store.calls_last_hour()?, corrections: Some(store.counts(&here.project)?) })
}

fn host_status(here: &Here, host: Host) -> HostStatus {
    HostStatus {
        host,
        installed: install::installed(host),
        last_hook: health::last_run(&here.home, host),
        trusted: install::trust(host).and_then(Result::ok).map(|trust| trust == Trust::Trusted),
    }
}

fn breaker_status(breaker: &Breaker, chain: &[Reviewer]) -> BreakerStatus {
    let down = breaker.outages().iter().map(|outage| Down {
        reviewer: outage.failure.reviewer,
        cause: outage.failure.to_string(),
        retry_at: outage.retry_at(),
    });
    let open = !chain.is_empty() && chain.iter().all(|reviewer| breaker.outage_of(*reviewer).is_some());
    BreakerStatus { open, down: down.collect() }
}

fn as_map<S: Serializer>(tiers: &[(Reviewer, Tiers)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(tiers.iter().map(|(reviewer, tiers)| (reviewer, tiers)))
}
