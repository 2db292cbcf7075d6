//! The settings as the rest of the program reads them.

use super::table::{BlockOn, Key, LONGEST_REVIEW, LONGEST_WAIT, Reviewer, Runs, Scope, Tier};
use super::value::{Reviewers, Value};
use super::{Name, Source, Team, Values};
use std::collections::BTreeMap;
use std::time::Duration;

/// `docs/settings.md` says what each one means.
#[derive(Clone)]
pub struct Settings {
    pub reviewers: Reviewers,
    pub reviewer_command: Option<String>,
    pub base_url: Option<String>,
    pub api_key: Option<String>,
    pub monitor_every_batches: u64,
    /// For a stop that changed files.
    pub review_tier: Tier,
    pub review_timeout: Duration,
    /// The same for a review that holds nobody.
    pub background_review_timeout: Duration,
    pub max_lookups: usize,
    pub max_blocks: u64,
    pub max_calls_per_hour: u64,
    pub max_brief_bytes: usize,
    pub yolo: bool,
    pub web_search: bool,
    /// `None` leaves it to the host's row.
    pub tokenmaxxing: Option<bool>,
    pub capture: bool,
    pub diagnose: bool,
    pub recall: bool,
    /// The user's rules outlast a file that cannot be read, as in a merge conflict.
    pub rules: bool,
    pub routing: bool,
    pub recall_wide: bool,
    pub scope: Scope,
    /// `None` if they are learned.
    pub checks: Option<SetChecks>,
    pub runs: Runs,
    /// As the user has written them.
    pub expose: Vec<String>,
    pub probes: bool,
    pub run_timeout: Duration,
    pub block_on: BlockOn,
    pub wait: Wait,
    /// `None` leaves it to the host's row.
    pub receipt: Option<bool>,
    pub team: Team,
    models: BTreeMap<Reviewer, ModelSettings>,
}

/// How long a stop is held for its checks and its review.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    /// Not at all where the agent can be woken, and else until the verdict.
    Auto,
    AtMost(Duration),
    UntilVerdict,
}

#[derive(Clone)]
pub struct SetChecks {
    pub commands: Vec<String>,
    pub source: Source,
}

/// What the user has chosen for one reviewer. No default is filled in.
#[derive(Clone, Default)]
pub struct ModelSettings {
    pub model: Option<String>,
    pub effort: Option<String>,
    pub service_tier: Option<String>,
    pub fast: bool,
    pub small: Option<String>,
    pub middle: Option<String>,
    pub large: Option<String>,
}

impl Settings {
    pub(super) fn of(values: &Values, team: Team) -> Settings {
        let on = |key: Key| values.get(key).is_some_and(Value::is_on);
        let number = |key: Key| values.get(key).map_or(0, Value::number);
        let text = |key: Key| text_of(values.get(key));
        let reviewers = match values.get(Key::Reviewer) {
            Some(Value::Reviewers(reviewers)) => reviewers.clone(),
            _ => Reviewers::default(),
        };
        let first = match &reviewers {
            Reviewers::Auto => Some(Reviewer::Codex),
            Reviewers::None => None,
            Reviewers::Listed(listed) => listed.first().copied(),
        };
        let model_settings = |&reviewer| (reviewer, ModelSettings::of(values, reviewer, first == Some(reviewer)));
        let runs = text(Key::Runs).and_then(|runs| runs.parse().ok()).unwrap_or_default();
        let checks = match values.get(Key::Checks) {
            Some(Value::List(commands)) => {
                Some(SetChecks { commands: commands.clone(), source: values.source(Key::Checks).clone() })
            }
            _ => None,
        };
        Settings {
            team,
            wait: match values.get(Key::Wait) {
                Some(Value::Number(LONGEST_WAIT..)) => Wait::UntilVerdict,
                Some(Value::Number(seconds)) => Wait::AtMost(Duration::from_secs(*seconds)),
                _ => Wait::Auto,
            },
            background_review_timeout: Duration::from_secs(
                values.chosen(Key::ReviewTimeout).map_or(LONGEST_REVIEW, Value::number),
            ),
            receipt: values.chosen(Key::Receipt).map(Value::is_on),
            checks,
            runs,
            expose: if let Some(Value::List(paths)) = values.get(Key::Expose) { paths.clone() } else { Vec::new() },
            probes: values
                .chosen(Key::Probes)
                .map_or(cfg!(target_os = "linux") && runs != Runs::Unconfined, Value::is_on),
            run_timeout: Duration::from_secs(number(Key::RunTimeout)),
            block_on: text(Key::BlockOn).and_then(|word| word.parse().ok()).unwrap_or_default(),
            reviewers,
            reviewer_command: text(Key::ReviewerCommand),
            base_url: text(Key::BaseUrl),
            api_key: text(Key::ApiKey),
            monitor_every_batches: number(Key::MonitorEveryBatches),
            review_timeout: Duration::from_secs(number(Key::ReviewTimeout)),
            review_tier: text(Key::ReviewTier).and_then(|tier| tier.parse().ok()).unwrap_or(Tier::Large),
            max_lookups: number(Key::MaxLookups) as usize,
            max_blocks: number(Key::MaxBlocks),
            max_calls_per_hour: number(Key::MaxCallsPerHour),
            max_brief_bytes: number(Key::MaxBriefKb) as usize * 1000,
            web_search: on(Key::WebSearch),
            yolo: on(Key::Yolo),
            tokenmaxxing: values.chosen(Key::Tokenmaxxing).map(Value::is_on),
            capture: on(Key::Capture),
            diagnose: on(Key::Diagnose),
            recall: on(Key::Recall),
            rules: on(Key::Recall) || matches!(values.source(Key::Recall), Source::Unreadable(_)),
            routing: on(Key::Routing),
            recall_wide: on(Key::RecallWide),
            scope: text(Key::Scope).and_then(|scope| scope.parse().ok()).unwrap_or_default(),
            models: Reviewer::ALL.iter().map(model_settings).collect(),
        }
    }

    pub fn of_reviewer(&self, reviewer: Reviewer) -> ModelSettings {
        self.models.get(&reviewer).cloned().unwrap_or_default()
    }
}

impl ModelSettings {
    /// A setting outside any reviewer's table is the first reviewer's, since no two take the same model names.
    fn of(values: &Values, reviewer: Reviewer, is_first: bool) -> ModelSettings {
        let chosen = |key: Key| {
            let shared = values.chosen(key).filter(|_| is_first);
            let own = values.get(Name::Own(reviewer, key)).filter(|value| !value.is_unset());
            let overrides_files = matches!(values.source(key), Source::Environment(_) | Source::CommandLine);
            if overrides_files { shared.or(own) } else { own.or(shared) }
        };
        let of_tier = |tier| text_of(values.get(Name::Tier(reviewer, tier)));
        ModelSettings {
            model: text_of(chosen(Key::Model)),
            effort: text_of(chosen(Key::ModelReasoningEffort)),
            service_tier: text_of(chosen(Key::ServiceTier)),
            fast: chosen(Key::FastMode).is_some_and(Value::is_on),
            small: of_tier(Tier::Small),
            middle: of_tier(Tier::Middle),
            large: of_tier(Tier::Large),
        }
    }
}

fn text_of(value: Option<&Value>) -> Option<String> {
    value?.text().map(str::to_owned)
}
