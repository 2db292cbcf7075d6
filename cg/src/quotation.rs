//! Finds a person's words in other texts, so that `cg forget` reaches every copy and every excerpt of them.

use aho_corasick::AhoCorasick;

/// Two texts that share this many letters and digits in a row quote each other.
const SHARED_RUN: usize = 24;
/// A text with fewer letters and digits turns up in others by chance.
const DISTINCTIVE: usize = 10;

/// Words to look for, whatever their case, spacing, punctuation and JSON escapes.
pub struct Quotation {
    letters: String,
    needles: Option<AhoCorasick>,
}

impl Quotation {
    pub fn of(words: &str) -> Quotation {
        let letters = letters(words);
        let all: Vec<_> = letters.chars().collect();
        let runs = all.windows(all.len().clamp(1, SHARED_RUN)).map(String::from_iter);
        Quotation { needles: AhoCorasick::new(runs).ok(), letters }
    }

    /// A quotation of a name, of which a part means nothing.
    pub fn exactly(name: &str) -> Quotation {
        Quotation { needles: AhoCorasick::new([letters(name)]).ok(), letters: letters(name) }
    }

    /// Whether a file holds the words or a long run of them, by chance or not.
    pub fn is_in(&self, bytes: &[u8]) -> bool {
        self.needles.as_ref().is_none_or(|needles| needles.is_match(&letters(&String::from_utf8_lossy(bytes))))
    }

    /// Whether a text is the words, is a part of them or shares a long run with them, and not by chance.
    pub fn is_quoted_by(&self, text: &str) -> bool {
        let other = letters(text);
        let is_part = other.len() >= DISTINCTIVE && self.letters.contains(&other);
        !other.is_empty()
            && (other == self.letters || is_part || (self.letters.len() >= DISTINCTIVE && self.is_in(text.as_bytes())))
    }
}

/// The text in lower case, without white space and ASCII punctuation.
fn letters(text: &str) -> String {
    let plain = text.replace("\\n", "").replace("\\t", "").replace("\\r", "");
    plain.chars().filter(|c| !c.is_whitespace() && !c.is_ascii_punctuation()).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::Quotation;

    const WORDS: &str = "Never deploy on a Friday,\nand always ask \"Ops\" first.";

    #[test]
    fn a_copy_an_excerpt_and_a_json_string_quote_the_words() {
        let json = serde_json::json!({"text": WORDS}).to_string();
        for text in [WORDS, "never deploy on a friday", "It said: deploy on a Friday, and always ask.", &json] {
            assert!(Quotation::of(WORDS).is_quoted_by(text), "{text}");
        }
    }

    #[test]
    fn a_shared_word_does_not_but_a_file_that_holds_short_words_is_found() {
        assert!(!Quotation::of(WORDS).is_quoted_by("Deploy the docs on Monday."));
        assert!(!Quotation::of("Tabs").is_quoted_by("Close the other tabs."));
        assert!(Quotation::of("Tabs").is_in(b"\xff{\"text\":\"Tabs\"}"));
    }
}
