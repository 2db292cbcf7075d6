//! All that knows how a model is called: which reviewers are tried, in what order, and for how long.

mod answer;
mod call;
mod claude;
mod codex;
mod command;
mod consult;
mod error;
mod gemini;
mod http;
pub mod mcp;
mod opencode;
mod pi;
mod programs;
mod reset;
mod reviewer;
pub mod schema;
pub mod tiers;
mod tools;

pub use crate::config::table::Reviewer;
pub use error::{Kind, ReviewerError};
pub use tools::{Tool, Tools};

use crate::config::{Reviewers, Settings, table::Tier};
use crate::{host::Host, paths::Home};
use error::Fault;
use serde::de::DeserializeOwned;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

/// Set to 1 for every child. Hooks do nothing under it, so a reviewer is never reviewed.
pub const NESTED: &str = "CORRECTIONGUY_NESTED";

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Purpose {
    Stop,
    Monitor,
    /// Also serves `cg report`.
    Capture,
}

pub struct Ask<'a> {
    pub tier: Tier,
    pub host: Option<Host>,
    /// Where `yolo` and the user's own command start. With none, the model may not search the web either.
    pub workspace: Option<&'a Path>,
    /// With how many calls it may make.
    pub tools: Option<(Arc<dyn Tools>, usize)>,
    pub schema: &'a serde_json::Value,
    pub budget: usize,
    /// An end that comes before that of `review_timeout`.
    pub deadline: Option<Instant>,
    /// The redacted prompt. It is called again whenever the room has changed.
    pub prompt: &'a dyn Fn(Room) -> Prompt,
    /// Whether an answer vouches for the work, as only a model may that has read the whole prompt.
    pub is_all_clear: fn(&serde_json::Value) -> bool,
}

/// What a prompt may take, and offer.
#[derive(Clone, Copy)]
pub struct Room {
    pub bytes: usize,
    /// With none, it must not speak of tools.
    pub lookups: usize,
}

#[derive(Clone, Default, derive_more::Display)]
#[display("{standing}{case}")]
pub struct Prompt {
    /// The start, which is the same in every request of its kind. Vendors cache it where it is the system prompt.
    pub standing: String,
    pub case: String,
}

impl Prompt {
    pub fn len(&self) -> usize {
        self.standing.len() + self.case.len()
    }
}

impl<'a> Ask<'a> {
    /// A question for the small model, which has no tools.
    pub fn plain(
        host: Option<Host>,
        schema: &'a serde_json::Value,
        budget: usize,
        prompt: &'a dyn Fn(Room) -> Prompt,
    ) -> Ask<'a> {
        let is_all_clear = |_: &_| false;
        Ask {
            tier: Tier::Small,
            host,
            workspace: None,
            tools: None,
            schema,
            budget,
            deadline: None,
            prompt,
            is_all_clear,
        }
    }
}

pub struct Answer<T> {
    pub value: T,
    pub reviewer: Reviewer,
    pub model: Option<String>,
    pub tokens: u64,
    pub lookups: usize,
    /// Its server has no function calls, so it has had the prompt alone.
    pub lacked_tools: bool,
    /// It got less than the prompt's budget, and needed more.
    pub was_shortened: bool,
    /// How it fell short of the user's settings.
    pub shortfalls: Vec<Shortfall>,
}

/// Something that the user is told once.
#[derive(Clone)]
pub struct Shortfall {
    pub topic: &'static str,
    pub words: String,
}

pub struct Outcome<T> {
    pub answer: Option<Answer<T>>,
    /// One for each reviewer that was tried and gave no answer.
    pub failures: Vec<ReviewerError>,
}

/// The reviewers to try, in order. Starts no process.
pub fn chain(settings: &Settings, host: Option<Host>, purpose: Purpose) -> Vec<Reviewer> {
    let installed = || Reviewer::ALL.iter().copied().filter(|reviewer| reviewer.is_installed()).collect();
    match &settings.reviewers {
        Reviewers::Auto => automatic(installed(), host, purpose),
        Reviewers::None => Vec::new(),
        Reviewers::Listed(listed) => listed.clone(),
    }
}

fn automatic(mut installed: Vec<Reviewer>, host: Option<Host>, purpose: Purpose) -> Vec<Reviewer> {
    let own = host.and_then(|host| host.spec().own_reviewer).filter(|own| installed.contains(own));
    // The host's vendor has seen the prompt already, so capture shows it to nobody new.
    if let Some(own) = own.filter(|_| purpose == Purpose::Capture) {
        return vec![own];
    }
    installed.retain(|reviewer| reviewer.serves_any_host() || Some(*reviewer) == own);
    installed.sort_by_key(|reviewer| Some(*reviewer) == own);
    installed
}

/// Tries each reviewer until one answers, all inside `review_timeout`.
pub fn ask<T: DeserializeOwned>(home: &Home, settings: &Settings, chain: &[Reviewer], ask: &Ask) -> Outcome<T> {
    let end = Instant::now() + settings.review_timeout;
    let end = ask.deadline.map_or(end, |deadline| deadline.min(end));
    let mut failures = Vec::new();
    for (place, &reviewer) in chain.iter().enumerate() {
        let left = end.saturating_duration_since(Instant::now());
        // One that hangs must leave time for the next.
        let share = if place + 1 < chain.len() { left * 2 / 3 } else { left };
        match consult::consult(home, settings, reviewer, ask, Instant::now() + share) {
            Ok(answer) => return Outcome { answer: Some(answer), failures },
            Err(fault) => failures.push(fault.of(reviewer)),
        }
    }
    Outcome { answer: None, failures }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auto_reviews_with_another_vendor_and_captures_with_the_hosts_own() {
        use Reviewer::{Claude, Codex, Pi};
        let order = |host, purpose| automatic(vec![Codex, Claude, Pi], Some(host), purpose);
        assert_eq!(order(Host::Claude, Purpose::Stop), [Codex, Pi, Claude]);
        assert_eq!(order(Host::Codex, Purpose::Monitor), [Claude, Pi, Codex]);
        assert_eq!(order(Host::Claude, Purpose::Capture), [Claude]);
        assert_eq!(order(Host::Cursor, Purpose::Capture), [Codex, Claude, Pi]);
        assert_eq!(automatic(vec![Codex], Some(Host::Pi), Purpose::Capture), [Codex]);
    }

    #[test]
    fn auto_takes_opencode_and_gemini_last_and_only_as_the_host() {
        use Reviewer::{Gemini, OpenCode, Pi};
        let order = |host| automatic(vec![Pi, OpenCode, Gemini], host, Purpose::Stop);
        assert_eq!(order(Some(Host::OpenCode)), [Pi, OpenCode]);
        assert_eq!(order(Some(Host::Gemini)), [Pi, Gemini]);
        assert_eq!([order(Some(Host::Claude)), order(None)], [[Pi], [Pi]]);
    }
}
