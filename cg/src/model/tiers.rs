//! A small, a middle and a large model for each CLI. No versioned name is written here, since those retire.

use super::Reviewer;
use super::call::{self, QUICK};
use crate::config::{Settings, table::Tier};
use crate::{clock, files, json, paths::Home, words::Phrases};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use std::time::Duration;

const CACHE: &str = "codex-models.json";
/// What the catalogue's descriptions say of each tier, and of a model on its way out.
const SMALL: Phrases =
    Phrases(&["affordable", "cheap*", "easier", "easy", "simpler", "lightweight", "smaller", "smallest"]);
const MIDDLE: Phrases = Phrases(&["everyday", "balanced", "go-to", "workhorse"]);
const LARGE: Phrases = Phrases(&["most capable", "strongest", "frontier", "flagship", "complex*"]);
const OLD: Phrases = Phrases(&["legacy", "previous*", "older", "deprecated"]);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tiers {
    pub small: Option<String>,
    pub middle: Option<String>,
    pub large: Option<String>,
    /// Current models whose description fits no tier.
    pub unplaced: Vec<String>,
}

impl Tiers {
    /// Where no model is known to be large, the middle one stands in.
    pub(super) fn of(&self, tier: Tier) -> Option<String> {
        match tier {
            Tier::Small => self.small.clone(),
            Tier::Middle => self.middle.clone(),
            Tier::Large => self.large.clone().or_else(|| self.middle.clone()),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Cache {
    at: i64,
    tiers: Tiers,
}

/// The tiers from the settings, Claude's aliases and Codex's cached catalogue. Starts no process.
pub fn known(home: &Home, settings: &Settings, reviewer: Reviewer) -> Tiers {
    resolve(settings, reviewer, || cached(home).map(|cache| cache.tiers))
}

/// Like [`known`], but asks Codex when nothing is cached. Writes nothing.
pub(super) fn current(home: &Home, settings: &Settings, reviewer: Reviewer, limit: Duration) -> Tiers {
    static LIVE: OnceLock<Option<Tiers>> = OnceLock::new();
    let live = || LIVE.get_or_init(|| catalogue(limit.min(QUICK))).clone();
    resolve(settings, reviewer, || cached(home).map(|cache| cache.tiers).or_else(live))
}

/// Reads Codex's catalogue, unless that was tried in the last day.
pub fn refresh(home: &Home) {
    let old = cached(home);
    let now = clock::now();
    if old.as_ref().is_some_and(|cache| clock::within(cache.at, now, clock::DAY)) {
        return;
    }
    let Some(tiers) = catalogue(QUICK).or(old.map(|cache| cache.tiers)) else { return };
    files::save_cache(&home.data(CACHE), &Cache { at: now, tiers });
}

fn cached(home: &Home) -> Option<Cache> {
    files::load(&home.data(CACHE))
}

fn resolve(settings: &Settings, reviewer: Reviewer, codex: impl FnOnce() -> Option<Tiers>) -> Tiers {
    let alias = |alias: &str| Some(alias.to_owned());
    let mut tiers = match reviewer {
        Reviewer::Claude => {
            Tiers { small: alias("haiku"), middle: alias("sonnet"), large: alias("opus"), unplaced: vec![] }
        }
        Reviewer::Codex => codex().unwrap_or_default(),
        Reviewer::Pi | Reviewer::OpenCode | Reviewer::Gemini | Reviewer::Http | Reviewer::Command => Tiers::default(),
    };
    let chosen = settings.of_reviewer(reviewer);
    for (model, chosen) in
        [(&mut tiers.small, chosen.small), (&mut tiers.middle, chosen.middle), (&mut tiers.large, chosen.large)]
    {
        if let Some(chosen) = chosen {
            tiers.unplaced.retain(|other| *other != chosen);
            *model = Some(chosen);
        }
    }
    tiers
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Model {
    slug: String,
    #[serde(deserialize_with = "json::loose")]
    description: String,
    #[serde(deserialize_with = "json::loose")]
    visibility: Option<String>,
    #[serde(deserialize_with = "json::loose")]
    priority: i64,
    upgrade: Option<serde_json::Value>,
}

fn catalogue(limit: Duration) -> Option<Tiers> {
    let output = call::query("codex", &["debug", "models"], limit).ok()?;
    let catalogue: serde_json::Value = json::parse(&output.stdout).ok()?;
    Vec::deserialize(&catalogue["models"]).ok().map(place)
}

/// The catalogue has no sizes or prices, so the descriptions decide. Within a tier, Codex's own order does.
fn place(mut models: Vec<Model>) -> Tiers {
    // A name goes into the agent's prelude and onto a command line.
    let is_name = |slug: &str| {
        slug.starts_with(char::is_alphanumeric) && slug.chars().all(|c| c.is_alphanumeric() || "-._/:".contains(c))
    };

    let is_old = |model: &Model| model.upgrade.is_some() || OLD.occur_in(&model.description);
    models.retain(|model| is_name(&model.slug) && model.visibility.as_deref().is_none_or(|shown| shown == "list"));
    models.sort_by_key(|model| (is_old(model), model.priority));
    let mut tiers = Tiers::default();
    for model in &models {
        let tier = if SMALL.occur_in(&model.description) {
            &mut tiers.small
        } else if MIDDLE.occur_in(&model.description) {
            &mut tiers.middle
        } else if LARGE.occur_in(&model.description) {
            &mut tiers.large
        } else {
            tiers.unplaced.extend((!is_old(model)).then(|| model.slug.clone()));
            continue;
        };
        tier.get_or_insert_with(|| model.slug.clone());
    }
    tiers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn current_listed_models_win() {
        let catalogue = serde_json::json!({"models": [
            {"slug": "old", "description": "Legacy model for everyday work", "priority": 1},
            {"slug": "secret", "description": "The most capable", "priority": 2, "visibility": "hide"},
            {"slug": "--flag", "description": "The most capable", "priority": 2},
            {"slug": "second", "description": "For complex work", "priority": 9},
            {"slug": "big", "description": "The most capable", "priority": 3},
            {"slug": "daily", "description": "Fast and balanced", "priority": 4},
            {"slug": "eyes", "description": null, "priority": 5},
        ]});
        let tiers = place(Vec::deserialize(&catalogue["models"]).unwrap());
        let expected = Tiers {
            small: None,
            middle: Some("daily".into()),
            large: Some("big".into()),
            unplaced: vec!["eyes".into()],
        };
        assert_eq!(tiers, expected);
    }
}
