//! A job's summary, in GitHub's Markdown.
//!
//! Outside text always stands as code. Backslashes would not do: GitHub finds links, mentions and emoji such as
//! `:white_check_mark:` after it has taken them away.

use super::place::Place;
use super::report::{Report, title_of_check};
use crate::cli::log::wording::Heading;
use crate::finding::{Finding, Severity};
use crate::text;

pub fn of(report: &Report) -> String {
    let mut parts = vec![format!("## Correction Guy\n\n**{}**", report.outcome.headline())];
    parts.extend(report.scope.clone());
    parts.extend(report.error.as_deref().map(span));
    parts.extend(report.findings.iter().flat_map(|(finding, place)| of_finding(finding, place.as_ref())));
    let checks =
        report.checks.iter().map(|(showing, clause)| format!("**{}:** {}", title_of_check(*showing), span(clause)));
    parts.extend(list("Checks", checks));
    parts.extend(list("Warnings", report.warnings.iter().map(|warning| span(warning))));
    parts.join("\n\n") + "\n"
}

fn of_finding(finding: &Finding, place: Option<&Place>) -> Vec<String> {
    let verdict = if finding.severity == Severity::Block { Heading::Blocked } else { Heading::Warning };
    let mut parts = vec![format!("### {} ({})", finding.category.title(), verdict.words())];
    parts.extend(place.map(|place| format!("In {}", span(&place.to_string()))));
    parts.push(span(&finding.instruction));
    parts.extend(finding.why.iter().map(|why| format!("Why: {}", span(why))));
    parts.push(format!("Evidence:\n\n{}", block(&finding.quote)));
    let proof = finding.proof.iter().map(|proof| block(&format!("$ {}\n{}", proof.command, proof.output)));
    parts.extend(proof.map(|proof| format!("Proof:\n\n{proof}")));
    parts
}

fn list(heading: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let items = String::from_iter(items.map(|item| format!("\n- {item}")));
    (!items.is_empty()).then(|| format!("### {heading}\n{items}"))
}

/// Text as code on one line.
fn span(text: &str) -> String {
    let text = text::one_line(&text::printable(text));
    let marks = "`".repeat(most_backticks(&text) + 1);
    format!("{marks} {text} {marks}")
}

fn block(text: &str) -> String {
    let text = text::printable(text);
    let fence = "`".repeat(most_backticks(&text).max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}

/// The length of the longest run of them. Only a longer one can enclose it.
fn most_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_can_leave_its_code() {
        assert_eq!(span("`a`` <img>\n\n# b`"), "``` `a`` <img> # b` ```");
        assert_eq!(block("a\n````\n# b"), "`````text\na\n````\n# b\n`````");
        // The two runs become one when the control character goes.
        assert_eq!(block("``\u{7}``"), "`````text\n````\n`````");
    }
}
