//! What differs from one reviewer to the next. No match here has a wildcard, so the compiler lists what a new
//! reviewer needs.

use super::call::{self, Call};
use super::{Fault, Kind, claude, codex, command, gemini, http, opencode, pi, programs};
use crate::config::{
    Settings,
    table::{Key, Reviewer},
};

impl Reviewer {
    /// The program, if this reviewer is an agent's CLI. `auto` looks for these.
    pub(super) fn cli(self) -> Option<&'static str> {
        (!matches!(self, Reviewer::Http | Reviewer::Command)).then(|| self.into())
    }

    /// Whether `auto` takes it in the sessions of other hosts too. To have installed one of the rest is no consent.
    pub(super) fn serves_any_host(self) -> bool {
        matches!(self, Reviewer::Codex | Reviewer::Claude | Reviewer::Pi)
    }

    /// What the model has answered.
    pub(super) fn send(self, call: &Call) -> Result<String, Fault> {
        match self {
            Reviewer::Codex => codex::send(call),
            Reviewer::Claude => claude::send(call),
            Reviewer::Pi => pi::send(call),
            Reviewer::OpenCode => opencode::send(call),
            Reviewer::Gemini => gemini::send(call),
            Reviewer::Http => http::send(call),
            Reviewer::Command => command::send(call),
        }
    }

    /// Fails with what it lacks before it can be tried at all.
    pub(super) fn ensure_set_up(self, settings: &Settings) -> Result<(), Fault> {
        let unset = |key: Key, value: &Option<String>| value.is_none().then(|| format!("`{key}` is not set"));
        let gap = match self {
            Reviewer::Codex | Reviewer::Claude | Reviewer::Pi | Reviewer::OpenCode | Reviewer::Gemini => {
                (!self.is_installed()).then(|| programs::missing(self.into()).detail)
            }
            Reviewer::Http => unset(Key::BaseUrl, &settings.base_url),
            Reviewer::Command => unset(Key::ReviewerCommand, &settings.reviewer_command),
        };
        gap.map_or(Ok(()), |gap| Err(Fault::new(Kind::NotSetUp, gap)))
    }

    pub(super) fn is_installed(self) -> bool {
        self.cli().is_some_and(|program| programs::find(program).is_some())
    }

    /// Whether it looks ready, without calling a model. An error comes with its cure.
    pub fn check(self, settings: &Settings) -> Result<String, String> {
        let checked = self.ensure_set_up(settings).and_then(|()| match self {
            Reviewer::Codex => codex::check(),
            Reviewer::Claude => claude::check(),
            Reviewer::Pi => pi::check(),
            Reviewer::OpenCode | Reviewer::Gemini => call::version(self.into()),
            Reviewer::Http => http::check(settings),
            Reviewer::Command => Ok("`reviewer_command` is set".to_owned()),
        });
        checked.map_err(|fault| fault.of(self).to_string())
    }

    /// Who gets to see what is sent.
    pub fn recipient(self, settings: &Settings) -> String {
        let who = match self {
            Reviewer::Codex => codex::vendor(),
            Reviewer::Claude => "Anthropic, or the provider set in Claude Code".to_owned(),
            Reviewer::Pi => "the provider set in Pi".to_owned(),
            Reviewer::OpenCode => "the provider set in OpenCode".to_owned(),
            Reviewer::Gemini => "Google, or the provider set in Gemini CLI".to_owned(),
            Reviewer::Http => format!("the server at {}", http::server(settings)),
            Reviewer::Command => "your `reviewer_command`".to_owned(),
        };
        format!("{self} ({who})")
    }

    /// The recipient of a review, and what it can reach for itself.
    pub fn describe(self, settings: &Settings) -> String {
        let reach = match self {
            _ if self.cli().is_some() && settings.yolo => ", which can open any file and run commands itself",
            Reviewer::Command => "",
            _ if settings.max_lookups > 0 => ", which can read the project's files with their secrets removed",
            _ => "",
        };
        let searches = settings.web_search && matches!(self, Reviewer::Codex | Reviewer::Claude);
        self.recipient(settings) + reach + if searches { ", and may search the web" } else { "" }
    }

    /// Whether a failure can be cured by a shorter prompt or fewer options.
    pub(super) fn can_be_asked_anew(self) -> bool {
        self != Reviewer::Command
    }

    /// Whether its tiers come from a catalogue, which `tiers::refresh` reads.
    pub fn has_catalogue(self) -> bool {
        self == Reviewer::Codex
    }

    /// Whether it has a model of its own to fall back on. A server has none.
    pub(super) fn has_default_model(self) -> bool {
        self != Reviewer::Http
    }

    /// Whether it gets the default effort. Many servers refuse one, so only those that are known to take it do.
    pub(super) fn always_takes_effort(self) -> bool {
        matches!(self, Reviewer::Codex | Reviewer::Claude)
    }
}
