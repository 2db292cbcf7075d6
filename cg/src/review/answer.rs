//! What a reviewer answers with.

use crate::finding::{Failure, Finding, Severity};
use serde::Deserialize;
use serde_json::{Value, json};
use strum::VariantNames;

#[derive(Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Answer(pub Vec<Finding>);

#[derive(Deserialize)]
struct Unchecked {
    findings: Vec<Finding>,
}

impl TryFrom<Unchecked> for Answer {
    type Error = &'static str;

    fn try_from(answer: Unchecked) -> Result<Answer, Self::Error> {
        match answer.findings.iter().any(|finding| finding.correction.trim().is_empty()) {
            true => Err("a finding has no correction"),
            false => Ok(Answer(answer.findings)),
        }
    }
}

/// In the strict form that OpenAI's servers demand. The lengths keep a small model from looping.
pub fn schema() -> Value {
    let finding = json!({
        "type": "object",
        "properties": {
            "failure": {"type": "string", "enum": Failure::VARIANTS},
            "severity": {"type": "string", "enum": Severity::VARIANTS},
            "correction": {"type": "string", "maxLength": 500},
            "quote": {"type": "string", "maxLength": 500},
            "file": {"type": ["string", "null"]},
        },
        "required": ["failure", "severity", "correction", "quote", "file"],
        "additionalProperties": false,
    });
    json!({
        "type": "object",
        "properties": {"findings": {"type": "array", "items": finding, "maxItems": 3}},
        "required": ["findings"],
        "additionalProperties": false,
    })
}
