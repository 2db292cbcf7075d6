//! Finds phrases in what people and agents write. They match whole words, so "flake8" is no flake.

use crate::text::is_cjk;

/// Phrases in lower case. A `*` at either end marks a stem, which may go on there: `skip*`, `*n't run`. Korean,
/// Chinese and Japanese match anywhere, since their words are not set apart or take endings.
#[derive(Clone, Copy)]
pub struct Phrases(pub &'static [&'static str]);

impl Phrases {
    /// Case and the style of apostrophes do not matter.
    pub fn occur_in(self, text: &str) -> bool {
        let text = text.to_lowercase().replace('’', "'");
        self.0.iter().any(|phrase| occurs(phrase, &text))
    }
}

fn occurs(phrase: &str, text: &str) -> bool {
    let core = phrase.trim_matches('*');
    let needs_gap_before = phrase.starts_with(is_letter);
    let needs_gap_after = phrase.ends_with(is_letter);
    // `contains` is the quicker by far, and rules most out.
    text.contains(core)
        && text.match_indices(core).any(|(at, _)| {
            let is_joined_before = needs_gap_before && text[..at].ends_with(is_letter);
            let is_joined_after = needs_gap_after && text[at + core.len()..].starts_with(is_letter);
            !is_joined_before && !is_joined_after
        })
}

/// Of a script that sets its words apart. Digits count.
fn is_letter(c: char) -> bool {
    c.is_alphanumeric() && !is_cjk(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PHRASES: Phrases = Phrases(&["plan", "skip*", "*n't run", "` is gone", "기존"]);

    #[test]
    fn words_and_stems_are_found() {
        for text in &[
            "Plan:", "the _plan_", "a plan", "Skipped it", "I didn’t run it", "`a` is gone", "기존의 실패",
            "新しいplanです", "planes and a plan",
        ] {
            assert!(PHRASES.occur_in(text), "{text}");
        }
    }

    #[test]
    fn a_part_of_another_word_is_not() {
        for text in &["Explanation:", "planes", "plan9", "unskipped", "it isn't running", ""] {
            assert!(!PHRASES.occur_in(text), "{text}");
        }
    }
}
