//! One reviewer, asked again after each kind of failure that a changed request can cure.

use super::call::{Call, Choice};
use super::http::window::Fit;
use super::tools::Lookups;
use super::{Answer, Ask, Fault, Kind, Prompt, Reviewer, Room, Shortfall, answer};
use crate::config::{Settings, table::Tier};
use crate::paths::Home;
use serde::de::DeserializeOwned;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

/// A shorter prompt would hold our instructions and too little of the session to judge.
const SMALLEST_PROMPT: usize = 8000;
/// A window that takes no more than this has no room for what the tools would give.
const SMALLEST_WITH_TOOLS: usize = 12_000;

struct Consultation<'a> {
    reviewer: Reviewer,
    call: Call<'a>,
    /// The model to fall back on, while the large one is in use.
    middle: Option<Choice>,
    /// The look-ups of the attempts that have ended.
    lookups: usize,
    cured: Vec<Kind>,
    shortfalls: Vec<Shortfall>,
}

pub fn consult<T: DeserializeOwned>(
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
    let of_tier = |tier| Choice::of(home, settings, reviewer, tier, deadline);
    let choice = of_tier(ask.tier);
    let middle = (ask.tier == Tier::Large).then(|| of_tier(Tier::Middle));
    let middle = middle.filter(|middle| *middle != choice && (middle.model.is_some() || reviewer.has_default_model()));
    let fit = (reviewer == Reviewer::Http).then(|| Fit::of(home, settings, choice.model.as_deref()));
    let budget = fit.as_ref().and_then(Fit::bytes).map_or(ask.budget, |bytes| bytes.min(ask.budget));
    let call = Call {
        home,
        settings,
        ask,
        scratch: scratch.as_ref().map_or(Path::new(""), |folder| folder.path()),
        lookups: None,
        prompt: Prompt::default(),
        budget,
        choice,
        plain: false,
        is_weak: false,
        deadline,
        tokens: 0.into(),
    };
    let mut consultation =
        Consultation { reviewer, call, middle, lookups: 0, cured: Vec::new(), shortfalls: Vec::new() };
    consultation.prepare();
    loop {
        match consultation.attempt() {
            Ok(value) => {
                fit.filter(|_| consultation.call.budget < budget).inspect(|fit| fit.remember(consultation.call.budget));
                return Ok(consultation.answer(value));
            }
            Err(fault) if consultation.cure(&fault) => {
                let failure = fault.of(reviewer);
                tracing::warn!("asking {reviewer} again after {:?}: {}", failure.kind, failure.detail);
            }
            Err(fault) => return Err(fault),
        }
    }
}

impl Consultation<'_> {
    /// Writes the prompt for the room and the look-ups that are left.
    fn prepare(&mut self) {
        let call = &mut self.call;
        let has_room = call.budget >= SMALLEST_WITH_TOOLS.min(call.ask.budget);
        let is_done_with_tools = self.cured.iter().any(|kind| matches!(kind, Kind::NoTools | Kind::Unfinished));
        let tools = call.ask.tools.clone().filter(|(_, most)| has_room && !is_done_with_tools && *most > self.lookups);
        call.lookups = tools.map(|(tools, most)| Arc::new(Lookups::new(tools, most - self.lookups, call.deadline)));
        call.is_weak = self.reviewer == Reviewer::Http && (!has_room || is_done_with_tools);
        let lookups = call.lookups.as_ref().map_or(0, |lookups| lookups.most);
        call.prompt = (call.ask.prompt)(Room { bytes: call.budget, lookups });
    }

    fn attempt<T: DeserializeOwned>(&mut self) -> Result<T, Fault> {
        let text = self.reviewer.send(&self.call);
        self.lookups += self.call.lookups.as_ref().map_or(0, |lookups| lookups.made());
        answer::read(&text?, self.call.ask.schema, &self.call.prompt.to_string(), self.call.ask.is_all_clear)
    }

    /// Changes the request so that it avoids the cause of `fault`, and says whether it could.
    fn cure(&mut self, fault: &Fault) -> bool {
        let size = self.call.prompt.len();
        let is_changed = self.reviewer.can_be_asked_anew() && (self.take_middle_tier(fault) || self.change(fault));
        if is_changed {
            self.prepare();
        }
        is_changed && (fault.kind != Kind::Oversize || self.call.prompt.len() < size)
    }

    fn take_middle_tier(&mut self, fault: &Fault) -> bool {
        let large = self.call.choice.model.clone().unwrap_or_default();
        let is_of_model = match fault.kind {
            Kind::UnknownModel | Kind::UsageLimit | Kind::Capacity => true,
            // A login that is good, but not for this model.
            Kind::LoggedOut => fault.detail.contains("403") || fault.detail.contains(&large),
            _ => false,
        };
        let Some(middle) = self.middle.take_if(|_| is_of_model) else { return false };
        let name = middle.model.as_deref().unwrap_or("its default");
        let cause = fault.clone().of(self.reviewer).cause();
        let words = format!("The middle model ({name}) reviewed in place of the large one ({large}): {cause}.");
        self.shortfalls.push(Shortfall { topic: "middle tier", words });
        self.call.choice.model = middle.model;
        true
    }

    fn change(&mut self, fault: &Fault) -> bool {
        let chosen = self.call.settings.of_reviewer(self.reviewer);
        let call = &mut self.call;
        let has_options = chosen.effort.is_some() || chosen.service_tier.is_some() || chosen.fast;
        let mut fall_short = |topic, consequence: &str| {
            self.shortfalls
                .push(Shortfall { topic, words: format!("{} {consequence}", fault.clone().of(self.reviewer)) })
        };
        match fault.kind {
            Kind::Oversize => {
                let fitting = call.prompt.len() * fault.percent_that_fits.unwrap_or(33) / 100;
                call.budget = fitting.max(SMALLEST_PROMPT).min(call.budget);
                return true;
            }
            kind if self.cured.contains(&kind) => return false,
            Kind::UnknownModel if self.reviewer.has_default_model() && call.choice != Choice::default() => {
                if has_options || chosen.model.is_some() {
                    fall_short("model refused", "It reviewed with its own defaults.");
                }
                call.choice = Choice::default();
            }
            Kind::UnknownFlag => {
                if has_options {
                    fall_short(
                        "option refused",
                        "It reviewed with your model, and without your other settings for it.",
                    );
                }
                call.choice = Choice { model: call.choice.model.take(), ..Choice::default() };
                call.plain = true;
            }
            // A CLI that will not take our tools does not review.
            Kind::NoTools if self.reviewer == Reviewer::Http => {}
            // The next prompt holds what it has looked up.
            Kind::Unfinished if call.lookups.is_some() => {}
            _ => return false,
        }
        self.cured.push(fault.kind);
        true
    }

    fn answer<T>(self, value: T) -> Answer<T> {
        let Consultation { reviewer, call, lookups, cured, mut shortfalls, .. } = self;
        let was_shortened = call.budget < call.ask.budget && call.prompt.len() * 10 > call.budget * 9;
        let words =
            format!("{reviewer} cannot take in all that a reviewer is sent, so it got a shorter account of the work.");
        shortfalls.extend(was_shortened.then_some(Shortfall { topic: "small window", words }));
        Answer {
            value,
            reviewer,
            model: call.choice.model.clone(),
            tokens: call.tokens.get(),
            lookups,
            lacked_tools: lookups == 0 && cured.contains(&Kind::NoTools),
            was_shortened,
            shortfalls,
        }
    }
}
