//! Text to search terms. Terms are stored, so a change here needs a migration that rebuilds the index.

use crate::text;
use rust_stemmers::{Algorithm, Stemmer};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

const GRAM: usize = 4;
/// Longer runs are hashes and encoded data.
const LONGEST_WORD: usize = 32;

/// English words that say nothing of the subject, with what is left of "don't" and its like.
const STOP_WORDS: &[&str] = &[
    "about", "above", "actually", "after", "again", "all", "already", "also", "always", "am", "an", "and", "another",
    "any", "anything", "are", "aren", "as", "at", "be", "because", "been", "before", "being", "below", "between",
    "both", "but", "by", "can", "cannot", "could", "couldn", "did", "didn", "do", "does", "doesn", "doing", "don",
    "done", "down", "during", "each", "either", "else", "even", "ever", "every", "few", "for", "from", "further",
    "get", "gets", "go", "going", "good", "got", "had", "has", "hasn", "have", "haven", "having", "he", "her", "here",
    "hers", "him", "his", "hmm", "how", "if", "in", "instead", "into", "is", "isn", "it", "its", "itself", "just",
    "know", "let", "like", "ll", "look", "make", "many", "may", "maybe", "me", "might", "more", "most", "much", "must",
    "my", "need", "needs", "never", "no", "nor", "not", "nothing", "now", "of", "off", "ok", "okay", "on", "once",
    "one", "only", "or", "other", "our", "ours", "out", "over", "own", "please", "put", "quite", "rather", "re",
    "really", "said", "same", "say", "see", "she", "should", "shouldn", "so", "some", "something", "still", "such",
    "sure", "take", "tell", "than", "thank", "thanks", "that", "the", "their", "them", "then", "there", "these",
    "they", "thing", "things", "think", "this", "those", "through", "to", "told", "too", "try", "under", "until", "up",
    "us", "use", "used", "using", "ve", "very", "want", "was", "wasn", "way", "we", "well", "were", "what", "when",
    "where", "whether", "which", "while", "who", "whom", "whose", "why", "will", "with", "without", "won", "would",
    "wouldn", "yeah", "yes", "yet", "you", "your", "yours",
];

/// Korean particles and verb endings.
const ENDINGS: &[&str] = &[
    "해주세요", "해줘", "하고", "에서", "으로", "에는", "은", "는", "을", "를", "이", "가", "에", "의", "도", "만",
    "로", "해",
];

/// For a stem, its line of `synonyms.txt`: words that programmers use for one subject.
static SUBJECTS: LazyLock<HashMap<Cow<str>, &str>> = LazyLock::new(|| {
    let stemmer = &Stemmer::create(Algorithm::English);
    let lines = include_str!("synonyms.txt").lines();
    lines.flat_map(|line| line.split(' ').map(move |word| (stemmer.stem(word), line))).collect()
});

/// Hashed terms and how often each occurs.
#[derive(Default)]
pub struct Terms {
    /// Word stems, and pairs of Korean, Chinese and Japanese characters.
    pub stems: BTreeMap<i64, usize>,
    /// Runs of four letters, which match typos, compounds and the endings of other languages.
    pub grams: BTreeMap<i64, usize>,
    /// The subjects that the words belong to, so that "remove" finds "delete".
    pub subjects: BTreeMap<i64, usize>,
    /// The number of stems, repeats included.
    pub length: usize,
}

impl Terms {
    pub fn of(text: &str) -> Terms {
        let stemmer = Stemmer::create(Algorithm::English);
        let mut terms = Terms::default();
        for word in words(text) {
            if word.starts_with(text::is_cjk) {
                for pair in runs(without_ending(word), 2) {
                    terms.note(pair, [pair]);
                }
                continue;
            }
            let word = word.to_lowercase();
            if (2..=LONGEST_WORD).contains(&word.chars().count()) && !is_stop_word(&word) {
                terms.note(&stemmer.stem(&word), runs(&format!(" {word} "), GRAM));
            }
        }
        terms
    }

    fn note<'a>(&mut self, stem: &str, grams: impl IntoIterator<Item = &'a str>) {
        // 47 bits fit SQLite's six-byte integers. The lowest tells a stem from a gram.
        let hash = |term: &str| (text::fingerprint(term).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 18 << 1).cast_signed();
        self.length += 1;
        *self.stems.entry(hash(stem)).or_default() += 1;
        if let Some(subject) = SUBJECTS.get(stem) {
            *self.subjects.entry(hash(subject)).or_default() += 1;
        }
        for gram in grams {
            *self.grams.entry(hash(gram) | 1).or_default() += 1;
        }
    }
}

fn is_stop_word(word: &str) -> bool {
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.iter().copied().collect());
    SET.contains(word)
}

/// Splits at anything but letters and digits, inside camelCase, and where the script changes.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let ends = |before: char, c: char| {
            !c.is_alphanumeric()
                || text::is_cjk(before) != text::is_cjk(c)
                || (before.is_lowercase() && c.is_uppercase())
        };
        let end = rest.chars().zip(rest.char_indices().skip(1)).find(|(before, (_, c))| ends(*before, *c));
        let (word, after) = rest.split_at(end.map_or(rest.len(), |(_, (at, _))| at));
        rest = after;
        Some(word).filter(|word| !word.is_empty())
    })
}

/// Korean joins particles and verb endings to a word, where they would outnumber its own pairs.
fn without_ending(word: &str) -> &str {
    let mut stems = ENDINGS.iter().filter_map(|ending| word.strip_suffix(ending));
    stems.find(|stem| stem.chars().count() >= 2).unwrap_or(word)
}

/// Each run of `size` characters, or the whole of a shorter word.
fn runs(word: &str, size: usize) -> impl Iterator<Item = &str> {
    let starts = || word.char_indices().map(|(at, _)| at);
    starts().zip(starts().skip(size).chain([word.len()])).map(|(start, end)| &word[start..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_scripts_are_split() {
        let found: Vec<_> = words("fetchOrders(order_id) API를 校验").collect();
        assert_eq!(found, ["fetch", "Orders", "order", "id", "API", "를", "校验"]);
    }

    #[test]
    fn endings_and_filler_do_not_count() {
        assert_eq!(Terms::of("Please don't log the orders").stems, Terms::of("logging ORDER").stems);
    }
}
