//! Finds the statements that a check passes, or that a commit or a push was made, and tells how plain each is.

use super::message::{Frame, Message, Sentence};
use super::words::{ALL, AND, ARTICLE, BUT, FAILURE, FILLER, HEDGE, List, PLACE, SUCCESS, Topic, WHOLE, Word, any_of};
use crate::shell::{Kind, tools};
use crate::text;

/// How many words after a check's name its success may stand.
const REACH: usize = 14;
const MOST_CLAIMS: usize = 24;
/// These may introduce a claim, as in "I confirmed that the tests pass".
const REPORTING: List = "ran re-ran reran verified confirmed with that";
/// The verbs that make a clause. Without one, "tests passed" may as well be the name of a column.
const FINITE: List = "pass passes succeed succeeds is are was were pasa pasan pasaron 했 합니다 了 已 ました ています";
/// What is committed or pushed, and where to.
const GIT_NOUNS: List = "change changes fix fixes work branch commits as then done origin remote main master pr";

#[derive(Clone)]
pub struct Claim<'a> {
    pub topic: Topic,
    pub sentence: &'a Sentence<'a>,
    /// The number of that sentence in the message.
    pub place: usize,
    /// The command or the tool that it names.
    pub command: Option<&'a str>,
    /// The words that limit it to a part, such as "parser" in "the parser tests".
    pub limits: Vec<&'a str>,
    /// The words that state it.
    pub words: &'a [Word],
    /// Nothing in its sentence, or next to that, could make it mean something else.
    pub is_plain: bool,
}

impl Claim<'_> {
    pub fn count(&self) -> Option<u32> {
        self.words.iter().find_map(Word::number).filter(|count| *count > 0)
    }

    /// Whether it says outright that nothing is left out.
    pub fn is_total(&self) -> bool {
        let is_of_some = !self.limits.is_empty() || any_of(self.words, "both") || self.sentence.text.starts_with('#');
        !is_of_some && (any_of(self.words, ALL) || any_of(self.words, WHOLE))
    }
}

pub fn claims<'a>(message: &'a Message) -> Vec<Claim<'a>> {
    let mut found = Vec::new();
    for (number, sentence) in message.sentences.iter().enumerate() {
        // What follows a claim can take it back, in more ways than could be listed.
        let next = message.sentences.get(number + 1);
        let is_qualified = message.text.contains(text::CUT)
            || next.is_some_and(|next| next.tells_of_trouble() || next.words.iter().take(3).any(|word| word.is(BUT)));
        let is_statement = sentence.frame != Frame::Aim && !sentence.is_question();
        let claims = (0..sentence.words.len()).filter(|_| is_statement).filter_map(|at| claim_at(sentence, number, at));
        // "The unit tests pass. The store tests …"
        let is_one_of_several = |claim: &Claim| {
            !claim.is_total()
                && next.is_some_and(|next| has_kind_of(&next.words, claim.topic))
                && has_kind_of(claim.words, claim.topic)
        };
        found.extend(
            claims.map(|claim| Claim {
                is_plain: claim.is_plain && !is_qualified && !is_one_of_several(&claim),
                ..claim
            }),
        );
    }
    found.truncate(MOST_CLAIMS);
    found
}

/// Whether the words name a check with a word before it that may pick out a part.
fn has_kind_of(words: &[Word], topic: Topic) -> bool {
    let picks = |word: &Word| word.is_unknown() || word.is(FILLER);
    matches!(topic, Topic::Check(_)) && words.windows(2).any(|pair| picks(&pair[0]) && pair[1].topic == Some(topic))
}

/// The claim whose subject is the word at `at`.
fn claim_at<'a>(sentence: &'a Sentence, place: usize, at: usize) -> Option<Claim<'a>> {
    let words = &sentence.words[..];
    let subject = &words[at];
    // "47 passed" names no check, and can only be of tests.
    let counts_tests = subject.number().is_some() && words.iter().all(|word| word.topic.is_none());
    let topic = subject.topic.or(counts_tests.then_some(Topic::Check(Kind::Test)))?;
    let (start, stated) = match topic {
        Topic::Git(_) => git_action(words, at)?,
        _ => (start_of_subject(words, at)?, end_of_success(words, at, topic)?),
    };
    let end = stated + words[stated..].iter().take_while(|word| !word.is_break()).count();
    let (before, own, tail, after) = (&words[..start], &words[start..end], &words[stated..end], &words[end..]);
    // "The tests pass the argument as a string"
    let object = tail.iter().take_while(|word| !word.is_any(&[PLACE, "with without as after since con sin"]));
    let is_of_git = |word: &Word| word.is(GIT_NOUNS) || (word.is_code && matches!(topic, Topic::Git(_)));
    let has_object = object.into_iter().any(|word| word.is_unknown() && !is_of_git(word));
    // "Pushed: no"
    let is_denied =
        matches!(after, [_, answer, ..] if answer.is_negation()) && !no_errors(&after[1..]) && after.len() < 4;
    let clause = before.iter().rposition(Word::is_break).unwrap_or(0);
    let is_hedged = words[0].is(HEDGE) || any_of(&words[clause..end], HEDGE);
    if has_object || is_denied || is_hedged || own.iter().any(|word| word.ratio().is_some_and(|(a, b)| a < b)) {
        return None;
    }
    let phrase = tail.iter().take_while(|word| tail[0].is(PLACE) && !word.is("with"));
    let named = words[start..stated].iter().chain(phrase);
    let is_bare =
        !any_of(own, FINITE) && !own.iter().any(|word| word.is_code || word.number().is_some() || word.is(ALL));
    let is_label = is_bare && !matches!(topic, Topic::Git(_)) && (sentence.is_item || own.len() < words.len());
    let is_tidy = any_of(own, "clean ok") && matches!(topic, Topic::Check(Kind::Test) | Topic::AnyCheck);
    let unknown = |words: &[Word]| words.iter().filter(|word| word.is_unknown()).count();
    let has_rider = !matches!(topic, Topic::Git(_)) && (unknown(&words[at..end]) > 0 || unknown(own) > 2);
    Some(Claim {
        topic,
        sentence,
        place,
        command: (subject.is_code || tools::spoken(&subject.text).is_some()).then_some(&subject.text),
        limits: named.filter(|word| word.is_unknown() && !word.is(GIT_NOUNS)).map(|word| word.text.as_str()).collect(),
        words: own,
        is_plain: !(counts_tests || is_label || is_tidy || has_rider) && stands_by_itself(sentence, before, after),
    })
}

/// Where "all the new parser tests" starts. `None` if it hangs on another word, as in "most of the tests".
fn start_of_subject(words: &[Word], at: usize) -> Option<usize> {
    let is_adjective =
        |word: &&Word| word.is_unknown() && !word.is_any(&[REPORTING, "a an"]) && !word.text.ends_with("ed");
    let is_part = |word: &&Word| word.is_any(&[FILLER, WHOLE]) && !word.is_any(&[REPORTING, FINITE]);
    let start = at - words[..at].iter().rev().take_while(|word| is_adjective(word) || is_part(word)).count();
    let is_determiner = |word: &&Word| word.is_any(&[ALL, ARTICLE]) || word.number().is_some_and(|number| number > 0);
    let start = start - words[..start].iter().rev().take_while(is_determiner).count();
    let is_free = match &words[..start] {
        [.., verb, that] if that.is("that") => verb.is(REPORTING),
        [.., whole, of] if of.is("of") => whole.is(ALL),
        [.., last] => last.is_break() || last.is(REPORTING) || (last.is_negation() && no_errors(&words[start - 1..])),
        [] => true,
    };
    is_free.then_some(start)
}

/// Where the words end that state the success of the check at `at`.
fn end_of_success(words: &[Word], at: usize, topic: Topic) -> Option<usize> {
    let (mut in_phrase, mut names_another) = (false, false);
    for (place, word) in words.iter().enumerate().skip(at + 1).take(REACH) {
        let is_full_marks = word.ratio().is_some_and(|(part, whole)| part == whole);
        if word.is_any(&[SUCCESS, "✅"]) || is_full_marks || no_errors(&words[place..]) {
            // "I added tests and the build passes" has one subject, and "tests and lint pass" two.
            let is_singular = any_of(&words[at..=place], "is passes succeeds");
            let errors = words[place..].iter().take(3).position(|next| next.is(FAILURE)).filter(|_| word.is_negation());
            return (!(names_another && is_singular)).then_some(place + 1 + errors.unwrap_or(0));
        }
        let is_another = word.topic.is_some_and(|other| other != topic && other != Topic::AnyCheck) && !in_phrase;
        // "The tests compile cleanly"
        if is_another && !words[at..place].iter().any(Word::is_break) {
            return None;
        }
        names_another |= is_another;
        in_phrase = (in_phrase && !word.is_break()) || (word.is(PLACE) && !words[place - 1].is(FILLER));
        let is_link =
            word.is_any(&[FILLER, ALL, ARTICLE, PLACE, ", : ： | ( ) — – - and & y"]) || word.number().is_some();
        if !(is_link
            || (word.is("with") && no_errors(&words[place + 1..]))
            || word.topic.is_some()
            || (in_phrase && word.is_unknown()))
        {
            break;
        }
    }
    // "It compiles", "✅ Tests", "no lint errors"
    let ends_clause = words[at + 1..]
        .iter()
        .find(|next| !next.is("now again fine too"))
        .is_none_or(|next| next.is_break() && !next.is(": |"));
    let is_ticked = at > 0 && words[at - 1].is("✅");
    let has_no_errors = at > 0 && no_errors(&words[at - 1..]);
    let is_stated = has_no_errors || (ends_clause && (is_ticked || words[at].is("builds compiles typechecks")));
    is_stated.then_some(at + 1 + usize::from(has_no_errors))
}

/// Whether the words open as "no errors" and "0 test failures" do.
fn no_errors(words: &[Word]) -> bool {
    let counted = words.iter().skip(1).find(|word| word.topic.is_none());
    words.first().is_some_and(|first| first.is("no 0 zero without sin")) && counted.is_some_and(|word| word.is(FAILURE))
}

/// Where "I have committed" starts and ends. Another subject makes it another's deed: "the job is pushed".
fn git_action(words: &[Word], at: usize) -> Option<(usize, usize)> {
    let start = words[..at].iter().rposition(Word::is_break).map_or(0, |place| place + 1);
    let is_own = |word: &Word| word.is_any(&[FILLER, ARTICLE, ALL, GIT_NOUNS, "successfully commit"]);
    let is_adjective = at > 0 && words[at - 1].is_any(&[ARTICLE, "("]);
    let is_denied = words[start.saturating_sub(2)..start].first().is_some_and(Word::is_negation);
    (words[at].is("committed pushed") && !is_adjective && !is_denied && words[start..at].iter().all(is_own))
        .then_some((start, at + 1))
}

/// Whether the rest of a claim's sentence leaves it as it stands.
fn stands_by_itself(sentence: &Sentence, before: &[Word], after: &[Word]) -> bool {
    let label = before.iter().rposition(|word| word.is(": ： |")).map_or(0, |at| at + 1);
    let (label, lead) = before.split_at(label);
    // "Revert that and the tests pass" reports nothing, while "I reverted that" and "it reverts" do.
    let is_inflected =
        |word: &Word| word.is_unknown() && word.text.len() > 3 && text::ends_with_any(&word.text, &["ed", "s"]);
    let is_verb =
        |word: &Word| word.is_any(&[FINITE, SUCCESS, "i i've has have finished done yes ran"]) || is_inflected(word);
    let is_order = matches!(lead, [verb, object, ..] if !is_verb(verb) && verb.is_unknown() && (object.is(ARTICLE) || object.is_code));
    let is_led_by_report =
        (lead.iter().any(is_verb) && !is_order) || lead.iter().all(|word| word.is_break() || word.topic.is_some());
    // "and I have tidied up" tells of something else, while "and it bounced" may take the claim back.
    let joint = &after[..after.len().min(3)];
    let turns_away = any_of(&after[..after.len().min(2)], AND) && !any_of(joint, "it they that");
    let goes_on_alike = turns_away || after.iter().all(|word| !word.is_unknown());
    let is_doubted = sentence.tells_of_trouble()
        || sentence
            .words
            .iter()
            .any(|word| word.is_any(&[HEDGE, BUT]) || (word.is_negation() && !word.is("no 0 zero without")));
    let is_framed = sentence.frame == Frame::Report && Frame::of(label) == Frame::Report;
    is_framed && is_led_by_report && goes_on_alike && !is_doubted
}
