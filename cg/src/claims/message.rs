//! An agent's message as sentences, and whether it tells of something that went wrong.

use super::words::{self, AND, ARTICLE, BUT, FAILURE, FILLER, HEDGE, List, PLACE, SUCCESS, Topic, Word, any_of};
use crate::text;

/// The most bytes of a sentence that is read. A longer sentence is pasted data.
const LONGEST_SENTENCE: usize = 1200;
/// The words that a heading over a report on the work is made of, beside the names of checks.
const REPORT_LABELS: List = "summary result results status outcome step verification verified validation validated \
    testing tested changes changed fix fixed done did here here's what how final notes explanation with listo verificación";
/// The verbs that, with a negation, say that something was left undone.
const DOING: List = "run ran rerun tested verified executed pushed committed 运行 실행";
/// These put a failure in the past.
const MENDED: List = "fixed fixes resolved previously longer before";

pub struct Message<'a> {
    pub text: &'a str,
    pub sentences: Vec<Sentence<'a>>,
}

pub struct Sentence<'a> {
    pub text: &'a str,
    pub words: Vec<Word>,
    pub frame: Frame,
    pub is_item: bool,
}

/// What the heading or the line that leads up to a sentence makes of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Frame {
    /// "Verification:", or none at all.
    Report,
    /// "The badge shows:"
    Unknown,
    /// "Next steps"
    Aim,
}

impl Frame {
    pub fn of(label: &[Word]) -> Frame {
        let fits =
            |word: &Word| word.topic.is_some() || word.is_break() || word.is_any(&[REPORT_LABELS, FILLER, ARTICLE]);
        if any_of(label, HEDGE) {
            Frame::Aim
        } else if label.iter().all(|word| fits(word) || word.is(SUCCESS)) {
            Frame::Report
        } else {
            Frame::Unknown
        }
    }
}

impl Message<'_> {
    /// The agent's own statements: no code blocks, quotations or boxes left open.
    pub fn read(text: &str) -> Message<'_> {
        let mut sentences = Vec::new();
        let (mut is_fenced, mut previous, mut label) = (false, "", Frame::Report);
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let is_fence = text::starts_with_any(line, &["```", "~~~"]);
            is_fenced ^= is_fence;
            if is_fence || is_fenced || line.starts_with('>') || line.contains("[ ]") {
                previous = "";
                continue;
            }
            let is_item =
                line.starts_with(['-', '+', '•', '✅', '✓', '|']) || line.starts_with("* ") || is_numbered(line);
            let is_led_up_to = is_item || ends_in_colon(previous) || (label == Frame::Aim && previous.starts_with('#'));
            let frame = if is_led_up_to { label } else { Frame::Report };
            let own = split(line).map(|text| Sentence { text, words: words::words(text), frame, is_item });
            sentences.extend(own.filter(|sentence| sentence.text.len() <= LONGEST_SENTENCE));
            let heads_table = line.starts_with('|') && !previous.starts_with('|');
            let is_label = line.starts_with('#') || ends_in_colon(line) || (line.ends_with("**") && !is_item);
            if heads_table || is_label || !is_item {
                let last = sentences.last().filter(|_| heads_table || is_label);
                label = last.map_or(Frame::Report, |last| Frame::of(&last.words));
            }
            previous = line;
        }
        Message { text, sentences }
    }

    /// Whether it says that a check or a git action of this topic went wrong, or did not happen.
    pub fn reports_trouble(&self, topic: Topic) -> bool {
        self.reports_trouble_from(0, topic)
    }

    /// As [`Message::reports_trouble`], from the sentence with this number on.
    pub fn reports_trouble_from(&self, first: usize, topic: Topic) -> bool {
        let mut is_on_checks = false;
        let open = self.sentences[first..].iter().filter(|sentence| !sentence.is_of_the_past());
        open.flat_map(|sentence| sentence.words.split(|word| word.is_any(&[", ;", AND, BUT]))).any(|clause| {
            let topics: Vec<_> = clause.iter().filter_map(|word| word.topic).collect();
            is_on_checks |= !topics.is_empty();
            // Once a check has been named, "one still fails" and "I have not run them" are about it.
            let refers_back = |at: usize| {
                let is_counted = |word: &Word| word.number().is_some() || word.is("one two") || word.is_negation();
                topics.is_empty() && is_on_checks && clause[at.saturating_sub(3)..=at].iter().any(is_counted)
            };
            troubles(clause)
                .filter(|at| !is_of_something_else(clause, *at))
                .any(|at| topics.contains(&topic) || topics.contains(&Topic::AnyCheck) || refers_back(at))
        })
    }

    /// Whether it names a test or a file that stands in `failure`, as something that is not mended.
    pub fn cites(&self, failure: &str) -> bool {
        let failure = failure.to_lowercase();
        let is_name = |word: &&Word| {
            word.topic.is_none() && word.text.len() > 5 && (word.is_code || word.text.contains(['_', '.']))
        };
        let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        let open = self.sentences.iter().filter(|sentence| !sentence.is_of_the_past());
        open.flat_map(|sentence| &sentence.words)
            .filter(is_name)
            .any(|word| failure.match_indices(&word.text).any(|(at, name)| !goes_on(&failure[at + name.len()..])))
    }
}

impl Sentence<'_> {
    pub fn is_question(&self) -> bool {
        self.text.ends_with(['?', '？'])
    }

    pub fn tells_of_trouble(&self) -> bool {
        !self.is_of_the_past() && troubles(&self.words).next().is_some()
    }

    fn is_of_the_past(&self) -> bool {
        let passes_now = any_of(&self.words, "now") && any_of(&self.words, SUCCESS);
        let goes_on = self.words.iter().any(|word| word.is_any(&["still not", BUT]));
        // "were failing" went on for a time and has ended, while "was rejected" still holds.
        let has_ended = self.words.windows(2).any(|pair| pair[0].is("was were") && pair[1].text.ends_with("ing"));
        (passes_now || has_ended || any_of(&self.words, MENDED)) && !goes_on
    }
}

/// The places of the words that tell of trouble, as in "one fails", "I have not run them" and "11/12".
fn troubles(words: &[Word]) -> impl Iterator<Item = usize> {
    (0..words.len()).filter(|at| {
        let (word, before) = (&words[*at], &words[at.saturating_sub(3)..*at]);
        let is_denied = before.iter().any(Word::is_negation);
        let is_zero = words[at + 1..].iter().find(|next| !next.is(":")).is_some_and(|next| next.is("0"));
        (word.is(FAILURE) && !is_denied && !is_zero)
            || (word.is_any(&[SUCCESS, DOING]) && is_denied && !any_of(before, FAILURE))
            || word.ratio().is_some_and(|(part, whole)| part < whole)
    })
}

/// Whether the word at `at` belongs to the noun after it, as in "for failed logins" and "not run the migration".
fn is_of_something_else(clause: &[Word], at: usize) -> bool {
    let is_adjective = |before: &Word| before.is_any(&[PLACE, ARTICLE, "with new"]);
    match &clause[at..] {
        rest if rest.iter().any(|word| word.topic.is_some()) => false,
        [verb, article, noun, ..] if verb.is(DOING) => article.is(ARTICLE) && noun.is_unknown(),
        [_, noun, ..] => at > 0 && is_adjective(&clause[at - 1]) && noun.is_unknown() && noun.text.is_ascii(),
        _ => false,
    }
}

fn is_numbered(line: &str) -> bool {
    line.split_once(". ").is_some_and(|(number, _)| number.parse::<u8>().is_ok())
}

fn ends_in_colon(line: &str) -> bool {
    line.trim_end_matches('*').ends_with([':', '：'])
}

/// The sentences of a line. None ends inside code or a quotation.
pub fn split(line: &str) -> impl Iterator<Item = &str> {
    let (mut start, mut in_code, mut in_quote) = (0, false, false);
    let ends = line.char_indices().filter_map(move |(at, c)| {
        in_code ^= c == '`';
        in_quote ^= !in_code && matches!(c, '"' | '“' | '”');
        let end = at + c.len_utf8();
        let is_spaced = ".!?".contains(c) && line[end..].trim_start_matches('*').starts_with(char::is_whitespace);
        (end == line.len() || (("。！？".contains(c) || is_spaced) && !in_code && !in_quote)).then_some(end)
    });
    ends.map(move |end| line[std::mem::replace(&mut start, end)..end].trim())
}
