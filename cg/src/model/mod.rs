//! All that knows how a model is called: which reviewers are tried, in what order, and for how long.

mod answer;
mod call;
mod claude;
mod codex;
mod command;
mod failure;
mod http;
mod pi;
mod reset;
pub mod tiers;

pub use failure::{Failure, Kind};

use crate::config::{Config, table::REVIEWERS};
use crate::{host::Host, paths::Home};
use call::{Call, Choice, Reply};
use failure::Fault;
use serde::de::DeserializeOwned;
use std::path::Path;
use std::time::{Duration, Instant};

/// Set to 1 for every child. Hooks do nothing under it, so a reviewer is never reviewed.
pub const NESTED: &str = "CORRECTIONGUY_NESTED";
/// The reviewers that `auto` looks for, in order of preference.
const CLIS: [&str; 3] = ["codex", "claude", "pi"];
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
    /// The whole redacted prompt in at most that many bytes. Called again with less after an oversize error.
    pub prompt: &'a dyn Fn(usize) -> String,
}

pub struct Answer<T> {
    pub value: T,
    pub reviewer: &'static str,
    pub model: Option<String>,
    pub tokens: u64,
    /// Why it answered with its own defaults and not with the user's settings.
    pub refused: Option<Failure>,
}

pub struct Outcome<T> {
    pub answer: Option<Answer<T>>,
    /// One for each reviewer that was tried and gave no answer.
    pub failures: Vec<Failure>,
}

/// The reviewers to try, in order. Starts no process.
pub fn chain(config: &Config, host: Option<Host>, purpose: Purpose) -> Vec<&'static str> {
    match config.text("reviewer").unwrap_or("auto") {
        "auto" => automatic(CLIS.into_iter().filter(|name| which::which(name).is_ok()).collect(), host, purpose),
        list => list.split(',').filter_map(|name| REVIEWERS.into_iter().find(|known| *known == name)).collect(),
    }
}

fn automatic(mut installed: Vec<&'static str>, host: Option<Host>, purpose: Purpose) -> Vec<&'static str> {
    let own = host.map(Host::name).filter(|own| installed.contains(own));
    // The host's vendor has seen the prompt already, so capture shows it to nobody new.
    if let Some(own) = own.filter(|_| purpose == Purpose::Capture) {
        return vec![own];
    }
    installed.sort_by_key(|name| Some(*name) == own);
    installed
}

/// Tries each reviewer until one answers, all inside `review_timeout`.
pub fn ask<T: DeserializeOwned>(home: &Home, config: &Config, chain: &[&'static str], ask: &Ask) -> Outcome<T> {
    let end = Instant::now() + Duration::from_secs(config.number("review_timeout"));
    let mut failures = Vec::new();
    for (place, &reviewer) in chain.iter().enumerate() {
        let left = end.saturating_duration_since(Instant::now());
        // One that hangs must leave time for the next.
        let share = if place + 1 < chain.len() { left * 2 / 3 } else { left };
        match consult(home, config, reviewer, ask, Instant::now() + share) {
            Ok(answer) => return Outcome { answer: Some(answer), failures },
            Err(fault) => failures.push(fault.of(reviewer)),
        }
    }
    Outcome { answer: None, failures }
}

/// One reviewer, asked once more after each kind of failure that a changed request can cure.
fn consult<T: DeserializeOwned>(
    home: &Home,
    config: &Config,
    reviewer: &'static str,
    ask: &Ask,
    deadline: Instant,
) -> Result<Answer<T>, Fault> {
    if let Some(gap) = gap(config, reviewer) {
        return Err(gap);
    }
    let scratch = tempfile::Builder::new().prefix("cg-").tempdir().map_err(Fault::other)?;
    let mut call = Call {
        config,
        host: ask.host,
        workspace: ask.workspace.filter(|folder| ask.purpose != Purpose::Capture && folder.is_dir()),
        scratch: scratch.path(),
        schema: ask.schema,
        prompt: (ask.prompt)(ask.budget),
        choice: Choice::of(home, config, reviewer, ask.purpose, deadline),
        plain: false,
        deadline,
    };
    let (mut cured, mut refused) = (Vec::new(), None);
    loop {
        let fault = match send(reviewer, &call) {
            Ok(Reply { text, tokens }) => {
                let value = answer::read(&text, ask.schema, &call.prompt)?;
                return Ok(Answer { value, reviewer, model: call.choice.model, tokens, refused });
            }
            Err(fault) => fault,
        };
        // A server has no default model to fall back on.
        let has_default = reviewer != "http";
        let is_refusal = fault.kind == Kind::UnknownModel && call.choice.is_users;
        match fault.kind {
            kind if cured.contains(&kind) || reviewer == "command" => return Err(fault),
            Kind::Oversize => {
                let fitting = call.prompt.len() * fault.percent_that_fits.unwrap_or(33) / 100;
                call.prompt = (ask.prompt)(fitting.max(SMALLEST_PROMPT).min(ask.budget));
            }
            Kind::UnknownModel if has_default && call.choice != Choice::default() => call.choice = Choice::default(),
            Kind::UnknownFlag => {
                call.plain = true;
                call.choice = Choice { model: call.choice.model.filter(|_| !has_default), ..Choice::default() };
            }
            _ => return Err(fault),
        }
        cured.push(fault.kind);
        let failure = fault.of(reviewer);
        tracing::warn!("asking {reviewer} again after {:?}: {}", failure.kind, failure.detail);
        refused = refused.or(is_refusal.then_some(failure));
    }
}

fn send(reviewer: &str, call: &Call) -> Result<Reply, Fault> {
    match reviewer {
        "codex" => codex::send(call),
        "claude" => claude::send(call),
        "pi" => pi::send(call),
        "http" => http::send(call),
        _ => command::send(call),
    }
}

/// What a reviewer lacks before it can be tried at all.
fn gap(config: &Config, reviewer: &str) -> Option<Fault> {
    let unset = |name| config.text(name).is_none().then(|| Fault::new(Kind::NotSetUp, format!("`{name}` is not set")));
    match reviewer {
        "http" => unset("base_url"),
        "command" => unset("reviewer_command"),
        cli => which::which(cli).is_err().then(|| Fault::new(Kind::NotSetUp, format!("`{cli}` is not on the PATH"))),
    }
}

/// Who gets to see the session, for the first notice.
pub fn describe(config: &Config, reviewer: &str) -> String {
    let reach = if config.on("yolo") { "can open files and run commands itself" } else { "can open files itself" };
    match reviewer {
        "codex" => format!("codex ({}), which {reach}", codex::vendor()),
        "claude" => format!("claude (Anthropic, or the provider set in Claude Code), which {reach}"),
        "pi" => format!("pi (the provider set in Pi), which {reach}"),
        "http" => format!("http (the server at {})", http::server(config)),
        _ => "command (your `reviewer_command`)".to_owned(),
    }
}

/// Whether a reviewer looks ready, without calling a model. An error comes with its cure.
pub fn check(config: &Config, reviewer: &str) -> Result<String, String> {
    let checked = gap(config, reviewer).map_or(Ok(()), Err).and_then(|()| match reviewer {
        "codex" => codex::check(),
        "claude" => claude::check(),
        "pi" => call::version("pi"),
        "http" => http::check(config),
        _ => Ok("`reviewer_command` is set".to_owned()),
    });
    checked.map_err(|fault| fault.of(reviewer).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auto_reviews_with_another_vendor_and_captures_with_the_hosts_own() {
        let order = |host, purpose| automatic(CLIS.to_vec(), Some(host), purpose).join(" ");
        assert_eq!(order(Host::Claude, Purpose::Stop), "codex pi claude");
        assert_eq!(order(Host::Codex, Purpose::Monitor), "claude pi codex");
        assert_eq!(order(Host::Claude, Purpose::Capture), "claude");
        assert_eq!(order(Host::Cursor, Purpose::Capture), "codex claude pi");
        assert_eq!(automatic(vec!["codex"], Some(Host::Pi), Purpose::Capture), ["codex"]);
    }
}
