//! A model's finding counts only if `cg` can find its quote for itself.

use super::brief::Brief;
use crate::finding::normal;
use crate::finding::{Finding, Severity};
use crate::{files, redact::redact, text};
use std::path::Path;

const MAX_FILE: u64 = 2 * 1024 * 1024;
/// Characters that a quote needs to mean something. One of Korean, Chinese or Japanese counts twice.
const SHORTEST: usize = 8;

/// The finding as far as its evidence carries it, or `None` if there is none.
pub fn check(finding: &Finding, brief: &Brief, workspace: Option<&Path>) -> Option<Finding> {
    let quote = finding.evidence();
    let weight: usize = quote.replace("[REDACTED]", "").chars().map(|c| 1 + usize::from(text::is_cjk(c))).sum();
    if weight < SHORTEST || finding.quote.trim().chars().filter(|c| c.is_alphanumeric()).count() < 3 {
        return None;
    }
    let leaves = |file: &str| {
        Path::new(file)
            .components()
            .any(|part| !matches!(part, std::path::Component::Normal(_) | std::path::Component::CurDir))
    };
    let path = finding.file.as_ref().and_then(|file| files::inside(workspace?, file));
    // A deleted file can still be named; one outside the workspace cannot.
    let file = finding
        .file
        .clone()
        .filter(|file| path.is_some() || (!leaves(file) && workspace.is_none_or(|root| !root.join(file).exists())));
    let severity = if contains(&brief.material, &quote) {
        finding.severity
    } else if contains(&brief.unexplained, &quote) {
        Severity::Nudge
    } else if let Some(path) = path.filter(|path| is_in_file(path, &quote)) {
        if brief.unexplained_files.iter().any(|name| path.ends_with(name)) { Severity::Nudge } else { finding.severity }
    } else {
        return None;
    };
    Some(Finding { severity, file, ..finding.clone() })
}

pub fn is_in_file(path: &Path, evidence: &str) -> bool {
    files::read_text(path, MAX_FILE).is_ok_and(|text| {
        contains(&text, evidence) || (evidence.contains("[REDACTED]") && contains(&redact(&text), evidence))
    })
}

/// A quote from a diff may keep its markers, and may leave out the lines of the other side.
pub fn contains(text: &str, evidence: &str) -> bool {
    let without = |marker: char| {
        normal(&text.lines().filter(|line| !line.trim_start().starts_with(marker)).collect::<Vec<_>>().join("\n"))
    };
    normal(text).contains(evidence)
        || text.split_whitespace().collect::<String>().contains(evidence)
        || without('-').contains(evidence)
        || without('+').contains(evidence)
}
