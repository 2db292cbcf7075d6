//! What a review finds.

use crate::redact::excerpt;
use crate::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

/// The length below which a quote may stand inside another by chance.
const SHORTEST_PART: usize = 8;

/// For the findings that an agent gets at once. At about 10,000 bytes, hosts cut the middle out of a hook's text.
const MOST_LISTED_BYTES: usize = 7000;

/// The six ways in which work goes wrong. JSON and reviewers know it as `failure`, and people by its title.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Category {
    UnverifiedAssumption,
    MissedRequirement,
    IntegrationError,
    Regression,
    WrongFile,
    NoReviews,
}

impl Category {
    /// Its name on a screen.
    pub fn title(self) -> &'static str {
        match self {
            Category::UnverifiedAssumption => "Built on a guess",
            Category::MissedRequirement => "Not what was asked",
            Category::IntegrationError => "Wired in wrongly",
            Category::Regression => "Broke what worked",
            Category::WrongFile => "Changed the wrong place",
            Category::NoReviews => "Not shown to work",
        }
    }
}

/// Whether a finding sends the agent back. The graver sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Block,
    Nudge,
}

/// What a judgement comes to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Block,
    Nudge,
    /// Nothing was found, and all that was due was done.
    Pass,
    /// Nothing was found, but a check that was due gave no result.
    Incomplete,
    /// Nothing was found, but the stop was skipped, or a model should have looked and none did.
    #[serde(rename = "not reviewed")]
    #[strum(to_string = "not reviewed")]
    NotReviewed,
}

/// One fault in the work. It is displayed on one line, so that no part of it can pose as a message of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, derive_more::Display)]
#[display("{}: {}", category.title(), self.with_evidence())]
pub struct Finding {
    #[serde(rename = "failure")]
    pub category: Category,
    pub severity: Severity,
    /// What the agent is to do.
    #[serde(rename = "correction")]
    pub instruction: String,
    /// A reviewer's account of the cause and the place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    pub quote: String,
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
}

/// A command that failed twice in a sandbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    pub command: String,
    pub output: String,
    /// How it ended without the work, if it was run there.
    pub before: Option<Before>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Before {
    Passed,
    Failed,
}

impl Proof {
    pub fn new(command: &str, output: &str, before: Option<Before>) -> Proof {
        Proof { command: excerpt(command, 4000), output: excerpt(output.trim(), 2500), before }
    }
}

/// The command and its output, indented so that no line of it can pose as a message of its own.
impl std::fmt::Display for Proof {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let command = self.command.lines().map(|line| format!("$ {line}"));
        command
            .chain(self.output.lines().map(str::to_owned))
            .try_for_each(|line| write!(f, "\n    {}", text::printable(&line)))
    }
}

impl Finding {
    pub fn new(category: Category, severity: Severity, instruction: String, quote: &str) -> Finding {
        Finding { category, severity, instruction, why: None, quote: quote.to_owned(), file: None, proof: None }
    }

    /// What makes two findings the same one, however they are worded.
    pub fn evidence(&self) -> String {
        normal(&self.quote)
    }

    /// Whether it has this evidence. One quote inside the other counts as the same.
    pub fn rests_on(&self, evidence: &str) -> bool {
        let own = self.evidence();
        let both_are_telling = own.len().min(evidence.len()) >= SHORTEST_PART;
        own == evidence || (both_are_telling && (own.contains(evidence) || evidence.contains(&own)))
    }

    pub fn as_nudge(&self) -> Finding {
        Finding { severity: Severity::Nudge, ..self.clone() }
    }

    /// As it is displayed, but under the name that a reviewer knows its category by.
    pub fn for_reviewer(&self) -> String {
        format!("{}: {}", self.category, self.with_evidence())
    }

    fn with_evidence(&self) -> String {
        format!("{} Evidence{}: «{}»", text::one_line(&self.instruction), self.place(), text::label(&self.quote, 300))
    }

    pub fn place(&self) -> String {
        place(self.file.as_deref())
    }

    /// A model's finding as it may be shown and stored.
    pub fn cleaned(self) -> Finding {
        let file = self.file.filter(|file| !file.trim().is_empty()).map(|file| excerpt(&file, 400));
        Finding {
            instruction: text::one_line(&excerpt(&self.instruction, 700)),
            why: self.why.map(|why| text::one_line(&excerpt(&why, 1200))).filter(|why| !why.is_empty()),
            quote: excerpt(&self.quote, 2000),
            file,
            ..self
        }
    }
}

/// " in FILE", or nothing.
pub fn place(file: Option<&str>) -> String {
    file.map(|file| format!(" in {}", text::label(file, 200))).unwrap_or_default()
}

/// Each finding on a new line, as an item of a list.
pub fn list<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    findings.into_iter().map(|finding| format!("\n- {finding}")).collect()
}

/// The same list for the agent, which also gets the reason for each, and what proves it. Where that is too long, the
/// details give way first, so that every finding is named.
pub fn list_in_full<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let detail = |finding: &Finding| {
        let why = finding.why.as_ref().map(|why| format!("\n  Why: {why}")).unwrap_or_default();
        why + &finding.proof.as_ref().map(Proof::to_string).unwrap_or_default()
    };
    let (lines, details): (Vec<_>, Vec<_>) = findings.into_iter().map(|one| (list([one]), detail(one))).unzip();
    let lines = fitted(&lines, MOST_LISTED_BYTES);
    let details = fitted(&details, MOST_LISTED_BYTES.saturating_sub(lines.iter().map(String::len).sum()));
    lines.into_iter().zip(details).map(|(line, detail)| line + &detail).collect()
}

/// The texts in `room` bytes together. The longest are cut.
fn fitted(texts: &[String], room: usize) -> Vec<String> {
    let rooms = text::share(&Vec::from_iter(texts.iter().map(|text| (text.len(), 1))), room);
    texts.iter().zip(rooms).map(|(text, room)| text::ends(text, room).into_owned()).collect()
}

/// The text without white space and diff markers.
pub fn normal(text: &str) -> String {
    text.lines()
        .flat_map(|line| {
            line.trim_start_matches(|c: char| c.is_whitespace() || c == '+' || c == '-').split_whitespace()
        })
        .collect()
}

/// A reviewer's script that is to show one fault.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    /// It exits non-zero while the fault stands.
    pub script: String,
    /// Its output then holds this.
    pub expect: String,
}
