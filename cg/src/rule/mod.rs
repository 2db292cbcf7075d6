//! A correction's rules: data that says which calls it is about. Nothing here does IO, or runs anything.

mod attempt;
mod context;
mod cues;
pub mod index;
pub mod lines;
mod matching;
mod read;
mod targets;
mod trees;
mod wording;
mod written;

pub use attempt::{Attempt, Site};
pub use context::{Checkout, Head, Location, Meaning, RuleContext};
pub use cues::{Cues, Haystack};

use crate::shell::shape::Shape;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

/// For one correction.
pub const MOST_RULES: usize = 3;

/// All its fields must match. The items of a list are alternatives, and an empty one asks nothing.
#[serde_with::apply(Vec => #[serde(skip_serializing_if = "Vec::is_empty")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    pub on: On,
    pub run: Vec<String>,
    pub path: Vec<String>,
    pub tool: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    pub branch: Vec<String>,
    #[serde(skip_serializing_if = "Unless::is_empty")]
    pub unless: Unless,
    pub action: Sanction,
}

/// Any of these excuses a call.
#[serde_with::apply(Vec => #[serde(skip_serializing_if = "Vec::is_empty")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Unless {
    pub run: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    pub ran: Vec<String>,
    pub changed: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum On {
    #[default]
    Run,
    Write,
    Tool,
    Stop,
}

/// The mildest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Sanction {
    #[default]
    Remind,
    Deny,
    Forbid,
}

impl Rule {
    pub fn refuses(&self) -> bool {
        self.action > Sanction::Remind
    }

    /// With the other commands that do the same as its own. `said` are the words of its correction.
    pub fn with_twins(&self, said: &str) -> Rule {
        let mut rule = self.clone();
        for shapes in [&mut rule.run, &mut rule.unless.run, &mut rule.unless.ran] {
            let parsed: Vec<_> = shapes.iter().filter_map(|shape| Shape::parse(shape).ok()).collect();
            shapes.extend(parsed.iter().flat_map(|shape| shape.twins(said)));
        }
        rule
    }

    /// All that its fields say.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let Unless { run, text, ran, changed } = &self.unless;
        let lists = [&self.run, &self.path, &self.tool, &self.branch, run, ran, changed];
        lists.into_iter().flatten().chain(&self.text).chain(text).map(String::as_str)
    }

    /// Whether both are about the same calls.
    pub fn is_like(&self, other: &Rule) -> bool {
        *self == Rule { action: self.action, ..other.clone() }
    }

    /// The same for rules that are alike.
    pub fn fingerprint(&self) -> u64 {
        let mildest = Rule { action: Sanction::Remind, ..self.clone() };
        crate::text::fingerprint(&serde_json::to_string(&mildest).unwrap_or_default())
    }
}

impl Unless {
    fn is_empty(&self) -> bool {
        *self == Unless::default()
    }
}
