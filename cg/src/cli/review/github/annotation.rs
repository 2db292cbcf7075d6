//! The workflow commands that put errors and warnings on a job and on a pull request's lines.

use super::place::Place;
use super::report::{Outcome, Report, title_of_check};
use crate::cli::review::judged::Showing;
use crate::finding::{Finding, Severity};
use crate::text;
use std::fmt;

/// The runner drops what a message has past 4,096 characters.
const LONGEST_MESSAGE: usize = 4000;

/// It is displayed as one line, whatever its texts hold.
pub struct Annotation<'a> {
    level: Level,
    title: &'static str,
    place: Option<&'a Place>,
    message: String,
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Level {
    Error,
    Warning,
}

/// The findings come first, since GitHub shows only ten annotations of each level.
pub fn all_of(report: &Report) -> Vec<Annotation<'_>> {
    let plain = |level, title, message: &str| Annotation { level, title, place: None, message: message.to_owned() };
    let findings = report.findings.iter().map(|(finding, place)| of_finding(finding, place.as_ref()));
    let checks = report.checks.iter().filter_map(|(showing, clause)| {
        let level = match showing {
            // A break is among the findings.
            Showing::Passed | Showing::Broken => return None,
            Showing::NewTestsFail => Level::Error,
            Showing::OldFailure | Showing::NoTests | Showing::NoResult => Level::Warning,
        };
        Some(plain(level, title_of_check(*showing), clause))
    });
    let warnings = report.warnings.iter().map(|warning| plain(Level::Warning, "Warning", warning));
    let error = report.error.iter().map(|error| plain(Level::Error, "Not reviewed", error));
    let gap = (report.outcome == Outcome::Incomplete).then(|| {
        plain(
            Level::Error,
            "Incomplete",
            "The job fails because this change could not be checked in full. The warnings say why.",
        )
    });
    findings.chain(checks).chain(warnings).chain(error).chain(gap).collect()
}

fn of_finding<'a>(finding: &Finding, place: Option<&'a Place>) -> Annotation<'a> {
    let level = if finding.severity == Severity::Block { Level::Error } else { Level::Warning };
    let why = finding.why.as_ref().map(|why| format!("\nWhy: {why}")).unwrap_or_default();
    let proof = finding.proof.as_ref().map(ToString::to_string).unwrap_or_default();
    let message = format!("{}{why}\nEvidence: {}{proof}", finding.instruction, finding.quote);
    Annotation { level, title: finding.category.title(), place, message }
}

impl fmt::Display for Annotation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "::{} title={}", self.level, property(&format!("Correction Guy: {}", self.title)))?;
        if let Some(Place { file, line }) = self.place {
            write!(f, ",file={}", property(file))?;
            line.iter().try_for_each(|line| write!(f, ",line={line}"))?;
        }
        // The log shows the message on several lines, and would style one that began with its own mark, `##[`.
        let message = text::printable(&self.message).replace("\n##[", "\n ##[");
        write!(f, "::{}", data(&text::ends(&message, LONGEST_MESSAGE)))
    }
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_can_end_a_property_or_the_line() {
        let place = Place { file: "a,line=9::b%0A\r\n.py".into(), line: Some(3) };
        let message = "100%\r\n::error::x\n##[error]y\x1b[2J".into();
        assert_eq!(
            Annotation { level: Level::Warning, title: "Title", place: Some(&place), message }.to_string(),
            "::warning title=Correction Guy%3A Title,file=a%2Cline=9%3A%3Ab%250A%0D%0A.py,line=3\
             ::100%25%0A::error::x%0A ##[error]y"
        );
    }
}
