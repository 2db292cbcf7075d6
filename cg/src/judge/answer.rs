//! What a reviewer answers with. The lengths in the schema keep a small model from looping.

use crate::finding::Probe;
use crate::finding::{Category, Finding, Severity};
use crate::json::loose;
use crate::model;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Whether a reviewer's findings may come with scripts that prove them.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Offer {
    #[default]
    Nothing,
    Probes,
}

#[derive(Deserialize, JsonSchema)]
pub struct Answer {
    #[schemars(length(max = 3))]
    pub findings: Vec<Reported>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Reported {
    failure: Category,
    severity: Severity,
    #[serde(deserialize_with = "not_blank")]
    #[schemars(length(max = 500))]
    correction: String,
    #[serde(default, deserialize_with = "loose")]
    #[schemars(length(max = 900))]
    why: String,
    #[schemars(length(max = 500))]
    quote: String,
    #[serde(default)]
    file: Option<String>,
    #[serde(default, deserialize_with = "loose")]
    #[schemars(length(max = 4000))]
    probe: Option<String>,
    #[serde(default, deserialize_with = "loose")]
    #[schemars(length(max = 200))]
    expect: Option<String>,
}

impl Reported {
    pub fn into_parts(self) -> (Finding, Option<Probe>) {
        let bare = Finding::new(self.failure, self.severity, self.correction, &self.quote);
        let finding = Finding { why: Some(self.why), file: self.file, ..bare };
        let probe = self
            .probe
            .filter(|script| !script.trim().is_empty())
            .map(|script| Probe { script, expect: self.expect.unwrap_or_default().trim().to_owned() });
        (finding.cleaned(), probe)
    }
}

pub fn schema(offer: Offer) -> Value {
    model::schema::of::<Answer>(if offer == Offer::Nothing { &["probe", "expect"] } else { &[] })
}

pub fn is_all_clear(answer: &Value) -> bool {
    crate::json::items(&answer["findings"]).is_empty()
}

fn not_blank<'de, D: Deserializer<'de>>(field: D) -> Result<String, D::Error> {
    crate::json::not_blank(field, "a finding has no correction")
}
