//! Why a reviewer gave no answer, and what the user can do about it.

use super::{Reviewer, reset};
use crate::process::{Output, TimedOut};
use crate::{clock, paths::Home, redact, text};
use serde::{Deserialize, Serialize};
use std::fmt;

const DETAIL_CHARACTERS: usize = 240;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    NotSetUp,
    UsageLimit,
    LoggedOut,
    Capacity,
    Network,
    Oversize,
    /// Also an effort or a service tier that the model does not have.
    UnknownModel,
    UnknownFlag,
    Malformed,
    /// It will not run with our tools.
    NoTools,
    /// Its look-ups have led to no answer.
    Unfinished,
    /// A filter would not pass the prompt or the answer on, or the model has refused.
    Moderated,
    Timeout,
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReviewerError {
    pub reviewer: Reviewer,
    pub kind: Kind,
    /// Short and redacted.
    pub detail: String,
    /// When the reviewer said that its limit resets.
    pub retry_at: Option<i64>,
}

/// A [`ReviewerError`] before it is named and redacted.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub kind: Kind,
    pub detail: String,
    pub retry_at: Option<i64>,
    /// After an oversize error, how much of the prompt the server has room for, if it said.
    pub percent_that_fits: Option<usize>,
}

impl Fault {
    pub fn new(kind: Kind, detail: impl ToString) -> Fault {
        let detail = detail.to_string();
        let waits = matches!(kind, Kind::UsageLimit | Kind::Capacity);
        let retry_at = waits.then(|| reset::stated(&detail, &jiff::ZonedDateTime::now())).flatten();
        Fault { kind, detail, retry_at, percent_that_fits: None }
    }

    pub fn other(detail: impl ToString) -> Fault {
        Fault::new(Kind::Other, detail)
    }

    /// For a failure that comes as prose alone.
    pub fn worded(message: &str) -> Fault {
        Fault::new(classify(message), message)
    }

    pub fn exited(output: &Output) -> Fault {
        let said = if output.stderr.trim().is_empty() { output.text() } else { output.stderr.clone() };
        let said = redact::excerpt(said.trim(), 4000);
        // Warnings come before the error, and usage text after it.
        let error = said.lines().position(|line| line.to_lowercase().starts_with("error"));
        let from = error.unwrap_or_else(|| said.lines().count().saturating_sub(3));
        let cause = said.lines().skip(from).take(3).collect::<Vec<_>>().join(" ");
        let status = output.code.map_or("killed".to_owned(), |code| format!("exit {code}"));
        Fault::new(classify(&said), if cause.is_empty() { status } else { format!("{status}: {cause}") })
    }

    pub fn of(self, reviewer: Reviewer) -> ReviewerError {
        let detail = text::label(&redact::excerpt(&self.detail, 4000), DETAIL_CHARACTERS);
        ReviewerError { reviewer, kind: self.kind, detail, retry_at: self.retry_at }
    }
}

impl From<anyhow::Error> for Fault {
    fn from(error: anyhow::Error) -> Fault {
        if error.is::<TimedOut>() { Fault::new(Kind::Timeout, "") } else { Fault::other(format!("{error:#}")) }
    }
}

/// The first row that fits wins, since "at capacity, try a different model" is no unknown model.
const SIGNALS: &[(Kind, &[&str])] = &[
    (
        Kind::UnknownFlag,
        &[
            "unexpected argument", "unknown option", "unknown feature", "unrecognized option", "unknown argument",
            "unknown configuration field", "invalid_json_schema", "instructions are not valid",
        ],
    ),
    (Kind::NoTools, &["mcp server"]),
    (
        Kind::Oversize,
        &[
            "ran out of room", "input_too_large", "context window", "context length", "context_length", "context size",
            "context_size", "prompt is too long", "too many tokens", "request too large", "n_ctx",
        ],
    ),
    (
        Kind::UsageLimit,
        &["usage limit", "usage_limit", "quota", "credit balance", "out of credits", "insufficient credits"],
    ),
    (
        Kind::LoggedOut,
        &[
            "unauthorized", "not logged in", "no api key", "invalid api key", "incorrect api key", "api key not valid",
            "valid api key", "authentication", "/login", "sign in again", "refresh token",
        ],
    ),
    (
        Kind::Capacity,
        &[
            "at capacity", "high demand", "overloaded", "rate limit", "rate_limit", "too many requests",
            "service unavailable",
        ],
    ),
    (
        Kind::Network,
        &[
            "connection failed", "connection error", "connection refused", "unable to connect", "stream disconnected",
            "waiting for network",
        ],
    ),
];
const MODEL_SETTINGS: &[&str] = &["model", "effort", "service_tier", "service tier"];
const REFUSALS: &[&str] = &[
    "not supported", "unsupported", "not found", "not_found", "does not exist", "no model", "unknown", "invalid",
    "not available", "newer version",
];

pub(super) fn classify(message: &str) -> Kind {
    let message = message.to_lowercase();
    let refused = text::contains_any(&message, MODEL_SETTINGS) && text::contains_any(&message, REFUSALS);
    let signal = SIGNALS.iter().find(|(_, phrases)| text::contains_any(&message, phrases)).map(|(kind, _)| *kind);
    let status = || {
        let code = text::number_after(&message, "status").or_else(|| message.split([' ', ':']).next()?.parse().ok())?;
        of_status(u16::try_from(code).ok()?)
    };
    signal.or(refused.then_some(Kind::UnknownModel)).or_else(status).unwrap_or(Kind::Other)
}

pub(super) fn of_status(status: u16) -> Option<Kind> {
    match status {
        401 | 403 => Some(Kind::LoggedOut),
        402 => Some(Kind::UsageLimit),
        413 => Some(Kind::Oversize),
        408 | 409 | 429 | 500..=599 => Some(Kind::Capacity),
        _ => None,
    }
}

impl fmt::Display for ReviewerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}.", self.cause(), self.cure())
    }
}

impl ReviewerError {
    pub(super) fn cause(&self) -> String {
        let cause = match self.kind {
            Kind::NotSetUp => "is not set up",
            Kind::UsageLimit => "hit its usage limit",
            Kind::LoggedOut if self.reviewer == Reviewer::Http => "was refused as unauthorized",
            Kind::LoggedOut => "is not logged in",
            Kind::Capacity => "is at capacity or rate limited",
            Kind::Network => "could not reach its server",
            Kind::Oversize => "ran out of context",
            Kind::UnknownModel => "refused the model or its settings",
            Kind::UnknownFlag => "refused an option",
            Kind::Malformed => "gave a malformed answer",
            Kind::NoTools => "would not run with our tools",
            Kind::Unfinished => "did not come to an answer",
            Kind::Moderated => "was refused by its content filter",
            Kind::Timeout => "timed out",
            Kind::Other => "failed",
        };
        let detail = self.detail.trim_end_matches('.');
        let detail = if detail.is_empty() { String::new() } else { format!(" ({detail})") };
        format!("{} {cause}{detail}", self.reviewer)
    }

    fn cure(&self) -> String {
        let file = Home::find().map_or("config.toml".to_owned(), |home| home.config_file().display().to_string());
        let another = format!("set another `reviewer` in {file}");
        match self.kind {
            Kind::UsageLimit | Kind::Capacity => match self.retry_at.map(|at| at - clock::now()) {
                Some(wait @ 1..) => format!("wait {}, or {another}", clock::span(wait)),
                _ if self.kind == Kind::UsageLimit && self.reviewer == Reviewer::Http => {
                    format!("add credit, wait, or {another}")
                }
                _ => format!("wait, or {another}"),
            },
            Kind::Moderated => format!("choose a `model` that is not moderated, or {another}"),
            Kind::Timeout => format!("raise `review_timeout` or {another}"),
            Kind::Oversize => format!("choose a `model` with a larger window in {file}"),
            _ => self.cure_for_set_up(&file, &another),
        }
    }

    /// For a failure that lies in how this reviewer is set up.
    fn cure_for_set_up(&self, file: &str, another: &str) -> String {
        let name = self.reviewer;
        let another_model = format!("set another `model` under [{name}] in {file}");
        let of_cli = |login: &str| match self.kind {
            Kind::LoggedOut => login.to_owned(),
            Kind::UnknownModel | Kind::Malformed | Kind::Unfinished => another_model.clone(),
            Kind::NoTools => format!("update {name} and let it use the MCP server `cg`, or {another}"),
            Kind::NotSetUp => format!("install {name}, or {another}"),
            Kind::UnknownFlag => format!("update {name}, or {another}"),
            Kind::Network => "check the network and any proxy settings".to_owned(),
            _ => format!("check that `{name}` works by itself, or {another}"),
        };
        match self.reviewer {
            Reviewer::Codex => of_cli("run `codex login`"),
            Reviewer::Claude => of_cli("run `claude auth login`"),
            Reviewer::Pi => of_cli("start `pi` and type /login"),
            Reviewer::OpenCode => of_cli("run `opencode auth login`"),
            Reviewer::Gemini => of_cli("start `gemini` and type /auth"),
            Reviewer::Http => match self.kind {
                Kind::LoggedOut => format!("check `api_key` in {file}"),
                Kind::UnknownModel | Kind::Malformed => another_model,
                Kind::Network => format!("check that the server is running, and `base_url` in {file}"),
                _ => format!("check `base_url` and `model` in {file}"),
            },
            Reviewer::Command => format!("check `reviewer_command` in {file}"),
        }
    }
}
