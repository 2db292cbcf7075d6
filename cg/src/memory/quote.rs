//! A correction as the agent reads it.

use crate::correction::{Correction, Origin};
use crate::{clock, text};

/// Characters that are shown whole.
pub const LONGEST_RECALLED: usize = 500;
pub const LONGEST_STANDING: usize = 2000;

/// Nothing if there is no correction.
pub fn block<'a>(opening: &str, corrections: impl IntoIterator<Item = &'a Correction>, longest: usize) -> String {
    let lines: String = corrections.into_iter().map(|correction| line(correction, longest)).collect();
    if lines.is_empty() { lines } else { format!("{opening}{lines}") }
}

/// An item of a list, on a new line.
pub fn line(correction: &Correction, longest: usize) -> String {
    let notes = [
        (correction.at != 0 || correction.origin != Origin::Team).then(|| clock::date(correction.at).to_string()),
        (correction.times > 1).then(|| format!("said {} times", correction.times)),
        (correction.origin == Origin::AgentShell).then(|| "saved from an agent's shell".into()),
        (correction.origin == Origin::Team).then(|| "team's, from project file".into()),
    ];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    format!("\n- {}: {}", notes.join(", "), words(correction, longest))
}

/// As the rule that has refused a call: whose it is, and its words.
pub fn as_rule(correction: &Correction) -> String {
    let day = || clock::date(correction.at).strftime(" on %-d %B %Y").to_string();
    let day = if correction.at == 0 { String::new() } else { day() };
    let whose = match correction.origin {
        Origin::Team => "in the team's .correctionguy.toml".to_owned(),
        Origin::AgentShell => format!("that was saved from an agent's shell{day}"),
        _ => format!("that the user saved{day}"),
    };
    format!("a rule {whose}: {}", words(correction, LONGEST_STANDING))
}

fn words(correction: &Correction, longest: usize) -> String {
    let gloss = correction.gloss.as_ref().map(|gloss| format!(" (as a model reads it: {})", safe(gloss, 200)));
    format!("\"{}\"{}", safe(&correction.text, longest), gloss.unwrap_or_default())
}

/// One line that cannot close the tag in which a host wraps it.
fn safe(words: &str, longest: usize) -> String {
    let mut line = text::label(words, longest);
    // One visible character can be made of any number of marks.
    if let Some((end, _)) = line.char_indices().nth(longest * 7 / 5) {
        let fitting = unicode_segmentation::UnicodeSegmentation::graphemes(&line[..end], true).count();
        line = text::shorten(&line, fitting - 1).into_owned();
    }
    line.replace("</system", "<\\/system").replace("</hook", "<\\/hook")
}
