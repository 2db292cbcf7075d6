//! All that knows how a model is called: which reviewers are tried, in what order, and for how long.

mod answer;
mod call;
mod claude;
mod codex;
mod command;
mod error;
mod gemini;
mod http;
mod opencode;
mod pi;
mod reset;
mod reviewer;
pub mod schema;
pub mod tiers;

pub use crate::config::table::Reviewer;
pub use error::{Kind, ReviewerError};

use crate::config::{Reviewers, Settings};
use crate::{host::Host, paths::Home};
use call::{Call, Choice, Reply};
use error::Fault;
use http::window::Fit;
use serde::de::DeserializeOwned;
use std::path::Path;
use std::time::Instant;

/// Set to 1 for every child. Hooks do nothing under it, so a reviewer is never reviewed.
pub const NESTED: &str = "CORRECTIONGUY_NESTED";
/// A shorter prompt would hold our instructions and too little of the session to judge.
const SMALLEST_PROMPT: usize = 8000;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Purpose {
    Stop,
    Monitor,
    /// Also serves `cg report`.
    Capture,
}

pub struct Ask<'a> {
    pub purpose: Purpose,
    pub host: Option<Host>,
    /// With none, the model gets no tools and an empty working folder.
    pub workspace: Option<&'a Path>,
    pub schema: &'a serde_json::Value,
    pub budget: usize,
    /// An end that comes before that of `review_timeout`.
    pub deadline: Option<Instant>,
    /// The whole redacted prompt in at most that many bytes. Called again with less after an oversize error.
    pub prompt: &'a dyn Fn(usize) -> String,
}

pub struct Answer<T> {
    pub value: T,
    pub reviewer: Reviewer,
    pub model: Option<String>,
    pub tokens: u64,
    /// How it fell short of the user's settings, if it did.
    pub shortfall: Option<String>,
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
        match consult(home, settings, reviewer, ask, Instant::now() + share) {
            Ok(answer) => return Outcome { answer: Some(answer), failures },
            Err(fault) => failures.push(fault.of(reviewer)),
        }
    }
    Outcome { answer: None, failures }
}

/// One reviewer, asked once more after each kind of failure that a changed request can cure, and until the prompt fits.
fn consult<T: DeserializeOwned>(
    home: &Home,
    settings: &Settings,
    reviewer: Reviewer,
    ask: &Ask,
    deadline: Instant,
) -> Result<Answer<T>, Fault> {
    reviewer.ensure_set_up(settings)?;
    // With no program there is no guard either, which would remove the folder after a kill.
    let scratch = (reviewer != Reviewer::Http).then(|| tempfile::Builder::new().prefix("cg-").tempdir());
    let scratch = scratch.transpose().map_err(Fault::other)?;
    let choice = Choice::of(home, settings, reviewer, ask.purpose, deadline);
    let fit = (reviewer == Reviewer::Http).then(|| Fit::of(home, settings, choice.model.as_deref()));
    let first_budget = fit.as_ref().and_then(Fit::bytes).map_or(ask.budget, |bytes| bytes.min(ask.budget));
    let mut call = Call {
        home,
        settings,
        host: ask.host,
        workspace: ask.workspace.filter(|folder| ask.purpose != Purpose::Capture && folder.is_dir()),
        scratch: scratch.as_ref().map_or(Path::new(""), |folder| folder.path()),
        schema: ask.schema,
        prompt: (ask.prompt)(first_budget),
        budget: first_budget,
        choice,
        plain: false,
        deadline,
    };
    let mut cured = Vec::new();
    let mut refused = None;
    loop {
        let fault = match reviewer.send(&call) {
            Ok(Reply { text, tokens }) => {
                let value = answer::read(&text, ask.schema, &call.prompt)?;
                fit.filter(|_| call.budget < first_budget).inspect(|fit| fit.remember(call.budget));
                let shortfall = shortfall(reviewer, refused, &call, ask);
                return Ok(Answer { value, reviewer, model: call.choice.model, tokens, shortfall });
            }
            Err(fault) => fault,
        };
        let is_refusal = fault.kind == Kind::UnknownModel && call.choice.is_users;
        let is_worth_asking =
            reviewer.can_be_asked_anew() && (fault.kind == Kind::Oversize || !cured.contains(&fault.kind));
        if !(is_worth_asking && change_request(&mut call, reviewer, &fault, ask)) {
            return Err(fault);
        }
        cured.push(fault.kind);
        let failure = fault.of(reviewer);
        tracing::warn!("asking {reviewer} again after {:?}: {}", failure.kind, failure.detail);
        refused = refused.or(is_refusal.then_some(failure));
    }
}

fn shortfall(reviewer: Reviewer, refused: Option<ReviewerError>, call: &Call, ask: &Ask) -> Option<String> {
    let was_shortened = call.budget < ask.budget && call.prompt.len() * 10 > call.budget * 9;
    let size = || format!("{reviewer} has too small a window for the whole brief, so it got a shorter one.");
    refused.map(|refusal| format!("{refusal} It reviewed with its own defaults.")).or_else(|| was_shortened.then(size))
}

/// Returns whether `call` now avoids the cause of `fault`.
fn change_request(call: &mut Call, reviewer: Reviewer, fault: &Fault, ask: &Ask) -> bool {
    match fault.kind {
        Kind::Oversize => {
            let fitting = call.prompt.len() * fault.percent_that_fits.unwrap_or(33) / 100;
            call.budget = fitting.max(SMALLEST_PROMPT).min(call.budget);
            let before = std::mem::replace(&mut call.prompt, (ask.prompt)(call.budget));
            return call.prompt.len() < before.len();
        }
        Kind::UnknownModel if reviewer.has_default_model() && call.choice != Choice::default() => {
            call.choice = Choice::default();
        }
        Kind::UnknownFlag => {
            let model = call.choice.model.take().filter(|_| !reviewer.has_default_model());
            call.choice = Choice { model, ..Choice::default() };
            call.plain = true;
        }
        _ => return false,
    }
    true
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
