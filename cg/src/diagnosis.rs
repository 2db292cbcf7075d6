//! A second model's account of why a symptom is still there.

use crate::redact::excerpt;
use crate::text;
use serde::{Deserialize, Deserializer, Serialize};

const LONGEST_PART: usize = 1500;

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Diagnosis {
    #[serde(deserialize_with = "not_blank")]
    #[schemars(length(max = 1200))]
    pub cause: String,
    #[serde(default, deserialize_with = "crate::json::loose")]
    #[schemars(length(max = 800))]
    pub fix: String,
    /// The cheapest observation that would test the cause.
    #[serde(default, deserialize_with = "crate::json::loose")]
    #[schemars(length(max = 800))]
    pub experiment: String,
    /// `None` if the model gave none that is known.
    #[serde(default, deserialize_with = "crate::json::loose")]
    #[schemars(with = "Confidence")]
    pub confidence: Option<Confidence>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, schemars::JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

impl Diagnosis {
    /// With each part redacted and on one line, so that none can pose as words of ours.
    pub fn cleaned(self) -> Diagnosis {
        let clean = |part: &str| text::without_our_tags(&text::one_line(&excerpt(part, LONGEST_PART)));
        Diagnosis { cause: clean(&self.cause), fix: clean(&self.fix), experiment: clean(&self.experiment), ..self }
    }
}

/// Each part that it has, on a line that begins with a line break.
impl std::fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sureness = self.confidence.map(|confidence| format!(" ({confidence} confidence)")).unwrap_or_default();
        write!(f, "\n- Likely cause{sureness}: {}", self.cause)?;
        let parts = [("To test that", &self.experiment), ("Fix", &self.fix)];
        parts
            .iter()
            .filter(|(_, words)| !words.is_empty())
            .try_for_each(|(name, words)| write!(f, "\n- {name}: {words}"))
    }
}

fn not_blank<'de, D: Deserializer<'de>>(field: D) -> Result<String, D::Error> {
    crate::json::not_blank(field, "it names no cause")
}
