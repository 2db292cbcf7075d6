//! The history, added up. [`Stats`] is the JSON output, and has every figure of the screen and the page.

use crate::store::history::{Fate, Logged, Moment, Outcome, Review, ReviewedBy};
use crate::{cli::log::wording::Heading, page};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use strum::VariantArray;

#[derive(Default, Serialize)]
pub struct Stats {
    /// `None` for all.
    pub project: Option<String>,
    pub days: u32,
    pub stops: Stops,
    /// Those that reached the agent or the user.
    pub findings: usize,
    pub outcomes: Outcomes,
    /// The stops that passed, and whose work the user then found at fault.
    pub missed: usize,
    pub diagnoses: usize,
    pub denied_calls: usize,
    /// Of those, the ones that were repeated and ran.
    pub repeated_calls: usize,
    pub waited: Waited,
    pub tokens: Tokens,
    /// The oldest first.
    pub weeks: Vec<Week>,
}

pub type Outcomes = BTreeMap<Outcome, usize>;

#[derive(Default, Serialize)]
pub struct Stops {
    pub total: usize,
    pub passed: usize,
    /// Of those, the ones with a check that failed.
    #[serde(skip)]
    pub beside_failure: usize,
    pub with_model: usize,
    pub blocked: usize,
    pub nudged: usize,
    pub incomplete: usize,
    pub not_reviewed: usize,
}

#[derive(Default, Serialize)]
pub struct Waited {
    pub total_millis: u64,
    /// Of the stops that a model or a run held.
    pub median_millis: u64,
    pub longest_millis: u64,
}

#[derive(Default, Serialize)]
pub struct Tokens {
    pub stop: u64,
    pub monitor: u64,
    pub capture: u64,
    pub diagnosis: u64,
    /// The agents' own, where their hosts record them.
    pub agent: u64,
    /// The tokens of the reviews and the diagnoses in those sessions, for each 100 of the agents'.
    pub percent_of_agent: Option<f64>,
}

#[derive(Serialize)]
pub struct Week {
    #[serde(skip)]
    pub number: i64,
    pub monday: String,
    pub outcomes: Outcomes,
    pub denied_calls: usize,
    pub waited_millis: u64,
}

impl Stats {
    pub fn of(reviews: &[Review], capture_tokens: u64) -> Stats {
        let at = |moment: Moment| reviews.iter().filter(move |review| review.moment == moment);
        let headed = |heading| at(Moment::Stop).filter(|review| Heading::of(review) == heading).count();
        let mut held: Vec<_> =
            at(Moment::Stop).filter(|review| review.reviewer != ReviewedBy::Facts).map(Review::waited).collect();
        held.sort_unstable();
        let all: Vec<_> = reviews.iter().collect();
        Stats {
            stops: Stops {
                total: at(Moment::Stop).count(),
                with_model: at(Moment::Stop).filter(|review| matches!(review.reviewer, ReviewedBy::Model(_))).count(),
                passed: headed(Heading::Passed) + headed(Heading::NoNewFault),
                beside_failure: headed(Heading::NoNewFault),
                blocked: headed(Heading::Blocked),
                nudged: headed(Heading::Warning),
                incomplete: headed(Heading::Incomplete),
                not_reviewed: headed(Heading::NotReviewed),
            },
            findings: outcomes(&all).values().sum(),
            outcomes: outcomes(&all),
            missed: reviews.iter().filter(|review| review.miss.is_some()).count(),
            diagnoses: reviews.iter().filter(|review| review.diagnosis.is_some()).count(),
            denied_calls: calls(reviews, Fate::Delivered).count(),
            repeated_calls: calls(reviews, Fate::Repeated).count(),
            waited: Waited {
                total_millis: reviews.iter().map(Review::waited).sum(),
                median_millis: held.get(held.len() / 2).copied().unwrap_or(0),
                longest_millis: reviews.iter().map(Review::waited).max().unwrap_or(0),
            },
            tokens: Tokens::of(reviews, capture_tokens),
            weeks: weeks(reviews),
            ..Stats::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.weeks.is_empty() && self.tokens.capture == 0
    }

    pub fn span(&self) -> String {
        let place = if self.project.is_some() { "this project" } else { "all projects" };
        if self.days == 0 {
            format!("in {place}")
        } else {
            format!("in {place} in the last {}", crate::text::count(self.days as usize, "day"))
        }
    }
}

impl Tokens {
    /// Our own, each with what it was for.
    pub fn by_purpose(&self) -> [(&'static str, u64); 4] {
        [
            ("end-of-turn reviews", self.stop),
            ("mid-turn reviews", self.monitor),
            ("reading your prompts", self.capture),
            ("second opinions", self.diagnosis),
        ]
    }

    fn of(reviews: &[Review], capture: u64) -> Tokens {
        let sum =
            |pick: &dyn Fn(&&Review) -> bool| reviews.iter().filter(pick).map(|review| review.tokens).sum::<u64>();
        let counted = reviews.iter().filter_map(|review| Some((&review.session, review.agent_tokens?)));
        let (sessions, agent): (BTreeSet<_>, u64) =
            (counted.clone().map(|(session, _)| session).collect(), counted.map(|(_, tokens)| tokens).sum());
        let ours = sum(&|review| sessions.contains(&review.session));
        Tokens {
            stop: sum(&|review| review.moment == Moment::Stop),
            monitor: sum(&|review| review.moment == Moment::Monitor),
            capture,
            diagnosis: sum(&|review| review.moment == Moment::Diagnosis),
            agent,
            percent_of_agent: (agent > 0 && ours > 0).then(|| (ours as f64 / agent as f64 * 1000.0).round() / 10.0),
        }
    }
}

/// A finding that reached the agent or the user, with the review that made it.
pub struct Caught<'a> {
    pub review: &'a Review,
    pub finding: &'a Logged,
    pub outcome: Outcome,
}

/// The newest first, as in `reviews`. A finding that was raised again counts once, by its latest outcome or the
/// user's word.
pub fn caught<'a>(reviews: impl IntoIterator<Item = &'a Review>) -> Vec<Caught<'a>> {
    let (mut all, mut places) = (Vec::new(), BTreeMap::new());
    for review in reviews.into_iter().filter(|review| review.moment != Moment::Call) {
        for (finding, outcome) in review.findings.iter().filter_map(|finding| Some((finding, finding.outcome?))) {
            let place = *places.entry((&review.session, &finding.key)).or_insert(all.len());
            match all.get_mut(place) {
                None => all.push(Caught { review, finding, outcome }),
                Some(later) if outcome == Outcome::Wrong => *later = Caught { review, finding, outcome },
                Some(_) => {}
            }
        }
    }
    all
}

fn outcomes(reviews: &[&Review]) -> Outcomes {
    let caught = caught(reviews.iter().copied());
    let count = |outcome: &Outcome| (*outcome, caught.iter().filter(|one| one.outcome == *outcome).count());
    Outcome::VARIANTS.iter().map(count).collect()
}

/// The refused calls that had this fate.
pub fn calls<'a>(reviews: impl IntoIterator<Item = &'a Review>, fate: Fate) -> impl Iterator<Item = &'a Logged> {
    let findings =
        reviews.into_iter().filter(|review| review.moment == Moment::Call).flat_map(|review| &review.findings);
    findings.filter(move |finding| finding.fate == fate)
}

fn weeks(reviews: &[Review]) -> Vec<Week> {
    let mut by_week: BTreeMap<i64, Vec<&Review>> = BTreeMap::new();
    reviews.iter().for_each(|review| by_week.entry(page::week_of(review.at)).or_default().push(review));
    let week = |(number, reviews): (i64, Vec<&Review>)| Week {
        number,
        monday: page::monday_of(number).to_string(),
        outcomes: outcomes(&reviews),
        denied_calls: calls(reviews.iter().copied(), Fate::Delivered).count(),
        waited_millis: reviews.iter().map(|review| review.waited()).sum(),
    };
    by_week.into_iter().map(week).collect()
}
