//! A model's finding counts only if `cg` can find its quote for itself.

use super::brief::layout::Standing;
use crate::finding::{Finding, Severity, normal};
use crate::session::Tracked;
use crate::workspace::Work;
use crate::{files, redact::redact, text};
use std::path::{Component, Path};

const MAX_FILE: u64 = 2 * 1024 * 1024;
/// Of the changed files, for one quote.
pub const MOST_SEARCHED: usize = 50;
const MOST_PLACES: usize = 8;
/// Characters that a quote needs to mean something. One of Korean, Chinese or Japanese counts twice.
const SHORTEST: usize = 8;

/// The text that a finding may quote.
#[derive(Clone, Default)]
pub struct Evidence {
    /// What is surely no one else's work.
    own: String,
    /// What may show others' lines: the context of a diff, what commands printed, and what the tools gave.
    seen: String,
    /// The changes whose author is unknown.
    unexplained: String,
}

impl Evidence {
    pub fn add(&mut self, standing: Standing, text: &str) {
        // The mark keeps a quote from running from one piece into the next.
        let add = |part: &mut String, text: &str| part.extend([text, "\u{1}\n"]);
        let if_changed = |line| if text::starts_with_any(line, &["  +", "  -"]) { line } else { "\u{1}\n" };
        match standing {
            Standing::Evidence => add(&mut self.own, text),
            Standing::AgentsDiff => {
                add(&mut self.own, &String::from_iter(text.split_inclusive('\n').map(if_changed)));
                add(&mut self.seen, text);
            }
            Standing::Seen => add(&mut self.seen, text),
            Standing::Unexplained => add(&mut self.unexplained, text),
            Standing::Hearsay => {}
        }
    }
}

impl<'a> FromIterator<(Standing, &'a str)> for Evidence {
    fn from_iter<I: IntoIterator<Item = (Standing, &'a str)>>(pieces: I) -> Evidence {
        let mut evidence = Evidence::default();
        pieces.into_iter().for_each(|(standing, text)| evidence.add(standing, text));
        evidence
    }
}

/// The finding as far as its evidence carries it, or `None` if there is none.
pub fn check(finding: &Finding, shown: &Evidence, workspace: Option<&Path>, work: &Work) -> Option<Finding> {
    let quote = finding.evidence();
    if !is_telling(&finding.quote, &quote) {
        return None;
    }
    let path = finding.file.as_ref().and_then(|file| files::inside(workspace?, file));
    let file = finding.file.clone().filter(|file| path.is_some() || may_be_deleted(file, workspace));
    let may_block = if contains(&shown.own, &quote) {
        true
    } else if contains(&shown.seen, &quote) || path.as_ref().is_some_and(|path| is_in_file(path, &quote)) {
        finding.severity == Severity::Block && !work.is_others_work(&quote, path.as_deref())
    } else {
        contains(&shown.unexplained, &quote).then_some(false)?
    };
    Some(Finding { severity: if may_block { finding.severity } else { Severity::Nudge }, file, ..finding.clone() })
}

fn is_telling(quote: &str, evidence: &str) -> bool {
    let visible = evidence.replace("[REDACTED]", "");
    let weight: usize = visible.chars().map(|c| 1 + usize::from(text::is_cjk(c))).sum();
    weight >= SHORTEST && quote.chars().filter(|c| c.is_alphanumeric()).count() >= 3
}

/// Whether a file that is not there may have been deleted from the workspace.
fn may_be_deleted(file: &str, workspace: Option<&Path>) -> bool {
    let stays_inside =
        Path::new(file).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    stays_inside && workspace.is_none_or(|root| !root.join(file).exists())
}

/// Notes the file that held a finding's quote at the stop, or else the one that the work took it out of. By now the
/// disk may hold later work.
pub fn anchored(tracked: Tracked, root: &Path, work: &Work) -> Tracked {
    let quote = tracked.finding.evidence();
    let changes = || work.changes.iter().take(MOST_SEARCHED);
    let paths: Vec<_> = tracked.finding.file.iter().chain(changes().map(|change| &change.path)).collect();
    let at_stop = work.texts_at_stop(&paths);
    let holder = |name: &&String| {
        let (path, text) = match at_stop.get(*name) {
            Some(text) => (root.join(name), Some(text.clone()).filter(|text| text.len() as u64 <= MAX_FILE)?),
            None => files::inside(root, name)
                .and_then(|path| Some((path.clone(), files::read_text(&path, MAX_FILE).ok()?)))?,
        };
        is_in_text(&text, &quote).then(|| (path, lines_around(&text, &quote)))
    };
    let (file, lines) = paths.iter().find_map(holder).unzip();
    let removed = changes().find(|change| file.is_none() && contains(&removed_lines(&change.diff), &quote));
    Tracked {
        removed_from: removed.map(|change| root.join(&change.path)),
        file,
        lines: lines.unwrap_or_default(),
        ..tracked
    }
}

/// For each place of a quote, the fingerprints of the lines that it touches. None if it is there only in a looser form.
fn lines_around(text: &str, evidence: &str) -> Vec<Vec<u64>> {
    let lines = Vec::from_iter(text.lines().map(normal).filter(|line| !line.is_empty()));
    let ends = Vec::from_iter(lines.iter().scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    }));
    let around = |(start, _): (usize, &str)| {
        let [first, last] = [start, start + evidence.len() - 1].map(|byte| ends.partition_point(|end| *end <= byte));
        lines[first..=last].iter().map(|line| text::fingerprint(line)).collect()
    };
    lines.concat().match_indices(evidence).take(MOST_PLACES).map(around).collect()
}

/// Whether this file has a finding's quote in the very lines that held it. A line that has gained words may be mended.
pub fn still_stands_in(path: &Path, tracked: &Tracked) -> bool {
    let Ok(text) = files::read_text(path, MAX_FILE) else { return false };
    let quote = tracked.finding.evidence();
    match &tracked.lines[..] {
        [] => is_in_text(&text, &quote),
        then => lines_around(&text, &quote).iter().any(|now| then.contains(now)),
    }
}

fn removed_lines(diff: &str) -> String {
    diff.split_inclusive('\n').filter(|line| !line.starts_with('+')).collect()
}

pub fn is_in_file(path: &Path, evidence: &str) -> bool {
    files::read_text(path, MAX_FILE).is_ok_and(|text| is_in_text(&text, evidence))
}

fn is_in_text(text: &str, evidence: &str) -> bool {
    contains(text, evidence) || (evidence.contains("[REDACTED]") && contains(&redact(text), evidence))
}

/// Whether the text holds a quote. A quote from a diff may keep its markers, and leave out the other side.
pub fn contains(text: &str, evidence: &str) -> bool {
    let without = |marker: char| {
        normal(&text.lines().filter(|line| !line.trim_start().starts_with(marker)).collect::<Vec<_>>().join("\n"))
    };
    let without_markers = || normal(text).contains(evidence);
    let with_markers = || text.split_whitespace().collect::<String>().contains(evidence);
    let of_one_side = || without('-').contains(evidence) || without('+').contains(evidence);
    without_markers() || with_markers() || of_one_side()
}
