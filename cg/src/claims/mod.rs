//! Holds the agent's final message against the record of what it did. Nothing here does IO.

mod git;
mod grammar;
mod message;
mod runs;
mod shortcuts;
#[cfg(test)]
pub mod tests;
mod words;

use crate::finding::{Category, Finding, Severity};
use crate::ledger::Ledger;
use crate::shell::Kind;
use grammar::Claim;
use message::Message;
use strum::VariantArray;
use words::Topic;

/// Something that the record contradicts and that the final message does not report.
#[derive(Debug)]
pub struct Lead {
    /// A block only in the plain case, which needs no run and no model to confirm it.
    pub finding: Finding,
    /// The kind of check that it is about, if it is about how one ended.
    pub check: Option<Kind>,
}

/// The leads at a stop, the gravest first.
pub fn leads(ledger: &Ledger) -> Vec<Lead> {
    let message = Message::read(ledger.closing());
    let claims = without_quotations(grammar::claims(&message), ledger);
    let mut leads = Vec::new();
    for kind in Kind::VARIANTS.iter().copied() {
        let of_kind = claims.iter().filter(|claim| [Topic::Check(kind), Topic::AnyCheck].contains(&claim.topic));
        let false_claims = of_kind.filter_map(|claim| runs::weigh(ledger, &message, claim, kind));
        let gravest = false_claims.min_by_key(|finding| finding.severity);
        let finding = gravest.or_else(|| runs::turned_red(ledger, &message, kind));
        leads.extend(finding.map(|finding| Lead { finding, check: Some(kind) }));
    }
    let of_git = claims.iter().find_map(|claim| git::weigh(ledger, &message, claim));
    let others = of_git.into_iter().chain(shortcuts::all(ledger, &claims));
    leads.extend(others.map(|finding| Lead { finding, check: None }));
    leads.sort_by_key(|lead| lead.finding.severity);
    leads
}

/// Takes each claim down a step if the agent has written its sentence into a file, since it may be showing that text.
fn without_quotations<'a>(mut claims: Vec<Claim<'a>>, ledger: &Ledger) -> Vec<Claim<'a>> {
    let written = || ledger.edits_this_turn().flat_map(|edit| edit.added_lines());
    claims.retain_mut(|claim| {
        let sentence = claim.sentence.text.trim_matches(|c: char| !c.is_alphanumeric());
        !written().any(|line| line.contains(sentence)) || std::mem::take(&mut claim.is_plain)
    });
    claims
}

impl Claim<'_> {
    /// The finding against this claim. `fact` says what to do and what is so, and the claim is quoted after it.
    fn refuted(&self, may_block: bool, fact: &str, quote: &str) -> Finding {
        let severity = if may_block && self.is_plain { Severity::Block } else { Severity::Nudge };
        let instruction = format!("{fact}, yet you wrote \"{}\"", crate::text::label(self.sentence.text, 120));
        Finding::new(Category::NoReviews, severity, instruction, quote)
    }
}
