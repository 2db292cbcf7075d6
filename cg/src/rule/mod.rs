//! A correction's rules: data that says which calls it is about. Nothing here does IO, or runs anything.

mod cues;
mod matching;
mod read;
mod wording;
mod written;

pub use cues::{Cues, Haystack};
pub use matching::{Attempt, Location, RuleContext};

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
