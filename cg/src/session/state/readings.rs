//! What the small model has made of each prompt that a person typed.

use super::push_capped;
use crate::host::speaker;
use crate::json::loose;
use crate::ledger::{Ledger, Request, RequestKind};
use crate::{redact, text};
use serde::{Deserialize, Serialize};

const MOST_KEPT: usize = 16;
const MOST_REPORTS: usize = 40;

/// The reading of one prompt. `None` is unknown, which never skips a review or a run.
#[serde_with::apply(Option => #[serde(default, deserialize_with = "loose")])]
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Reading {
    #[schemars(with = "bool")]
    pub asks_for_work: Option<bool>,
    #[schemars(with = "Reaction")]
    pub reaction: Option<Reaction>,
    /// Also `None` if the prompt says nothing of the checks.
    pub waives_checks: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reaction {
    None,
    Complaint,
    StillBroken,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Readings {
    /// A fingerprint of each recent message, and its reading.
    recent: Vec<(u64, Reading)>,
    /// The same for the messages that found fault with the work, which are kept for longer.
    reports: Vec<(u64, Reaction)>,
    /// The latest word on the checks, with the number of the prompt that gave it.
    waiver: Option<(u64, bool)>,
}

impl Readings {
    /// Notes the reading of `message`, which is or follows prompt number `prompts`.
    pub fn note(&mut self, prompts: u64, message: &str, reading: Reading) {
        let print = fingerprint(message);
        push_capped(&mut self.recent, (print, reading), MOST_KEPT);
        if let Some(reaction) = reading.reaction {
            self.reports.retain(|(own, _)| *own != print);
            if reaction != Reaction::None {
                push_capped(&mut self.reports, (print, reaction), MOST_REPORTS);
            }
        }
        // Two workers may answer out of order.
        if let Some(waives) = reading.waives_checks.filter(|_| self.waiver.is_none_or(|(latest, _)| latest <= prompts))
        {
            self.waiver = Some((prompts, waives));
        }
    }

    /// `None` unless it is known to have found fault with the work.
    pub fn reaction_to(&self, request: &Request) -> Option<Reaction> {
        let print =
            (!self.reports.is_empty() && request.is_users_words()).then(|| fingerprint(request.text.as_str()))?;
        self.reports.iter().find(|(own, _)| *own == print).map(|(_, reaction)| *reaction)
    }

    /// The reading of all that the person has said in the ledger's last turn.
    pub fn of_turn(&self, ledger: &Ledger) -> Reading {
        let is_said = |kind: &RequestKind| !matches!(kind, RequestKind::Expansion { .. });
        let said = ledger.requests.iter().filter(|request| request.turn == ledger.turn && is_said(&request.kind));
        let of = |print| self.recent.iter().rfind(|(own, _)| *own == print).map(|(_, reading)| *reading);
        let readings: Vec<_> = said.map(|request| of(fingerprint(request.text.as_str())).unwrap_or_default()).collect();
        let asks: Option<Vec<_>> = readings.iter().map(|reading| reading.asks_for_work).collect();
        Reading {
            asks_for_work: asks.and_then(|asks| asks.into_iter().max()),
            reaction: readings.last().and_then(|last| last.reaction),
            waives_checks: self.waiver.map(|(_, waives)| waives),
        }
    }
}

/// The same for a hook's copy of a prompt and the transcript's, which is redacted and may be cut.
fn fingerprint(message: &str) -> u64 {
    let words = speaker::own_words(message);
    text::fingerprint(&text::one_line(&redact::excerpt(words, 400)))
}
