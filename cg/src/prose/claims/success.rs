//! The words that state a check's success, after its name or before it.

use super::Mention;
use crate::prose::mood::no_errors;
use crate::prose::tokens::{Span, Token, Words};
use crate::words::Phrases;

pub(super) const WORDS: Words = &[
    "pass", "passes", "passed", "passing", "green", "succeeds", "succeeded", "succeed", "successful", "successfully",
    "clean", "cleanly", "ok", "okay", "pasa", "pasan", "pasaron", "pasó", "pasando", "pasado", "verde",
    "correctamente", "limpio", "limpia", "exitosa", "exitosas", "exitosamente",
];
/// What may stand between a check's name and the word for its success.
pub(super) const LINKS: Words = &[
    "is", "are", "all", "now", "still", "also", "both", "again", "each", "have", "has", "been", "was", "were", "run",
    "runs", "ran", "continue", "continues", "to", "remain", "remains", "stay", "stays", "came", "come", "comes",
    "reports", "reported", "shows", "finds", "found", "gives", "returns", "back", "completed", "completes", "finished",
    "finishes", "fully", "currently", "and", "check", "checks", "checking", "cases", "case", "step", "task", "script",
    "scripts", "project", "projects", "file", "files", "binary", "target", "targets", "job", "module", "modules",
    "class", "classes", "result", "results", "status", "it", "they", "which", "that", "everything", "está", "están",
    "estan", "han", "ha", "en", "todas", "todos", "ahora", "ya", "siguen", "se", "ejecutan", "ejecutaron", "unitarias",
    "unitarios", "e2e", "existentes",
];
pub(super) const PREPOSITIONS: Words = &["in", "on", "for", "of", "under", "across", "from", "de", "del"];
/// Words for success that have another sense too, such as to hand over.
const AMBIGUOUS: Words = &["pass", "passes", "passed", "passing", "clean", "pasa", "pasan", "pasando", "ok"];
/// What may follow one of those when it means success.
const AFTER_PASS: Words = &[
    "and", "with", "without", "now", "again", "on", "in", "locally", "cleanly", "successfully", "too", "as", "after",
    "for", "so", "except", "but", "including", "across", "under", "here", "fine", "at", "since", "using", "via",
    "plus", "both", "consistently", "reliably", "correctly", "unchanged", "no", "y", "con", "sin", "en",
    "correctamente", "ahora", "todas", "todos",
];
const ADJECTIVES: Words = &["successful", "green", "ok", "okay", "clean", "exitosa", "exitosas", "verde"];
const ADVERBS: Words = &["successfully", "cleanly", "correctamente"];
/// These tie an adjective to the check.
const COPULAS: Words =
    &["is", "are", "was", "were", "stay", "stays", "remain", "remains", "all", "now", "está", "están"];
const FAILING: Words = &["fail", "fails", "failed", "failing", "but"];
/// Checks' names that are verbs: "it compiles".
const CHECK_VERBS: Words = &["builds", "compiles", "typechecks", "type-checks"];
const WHAT_BUILDS: Words = &[
    "it", "everything", "project", "crate", "code", "app", "now", "still", "and", "workspace", "all", "todo",
    "proyecto",
];
const HOW_IT_BUILDS: Words = &["fine", "now", "again", "without", "with", "sin"];
/// What may stand between a tick and a check's name.
const AFTER_TICK: Words = &["all", "the", "unit", "full", "test", "go", "cargo"];
/// Beside these, a tick says that tests were written or dealt with.
const NOT_RUN: Words = &["added", "updated", "written", "not", "skipped"];
const PASSING_HEADINGS: Phrases = Phrases(&["pass*", "verified", "validated", "green"]);
const FAILING_HEADINGS: Phrases = Phrases(&["not", "cannot", "*n't", "fail*"]);

/// How far after a check's name its success may stand.
const REACH: usize = 14;
/// How many other words a phrase such as "for the parser" or "(12 of them)" may hold.
const PHRASE_WORDS: usize = 5;

/// "tests pass", "lint: ✅": how many of the tokens after the mention it takes to state its success.
pub(super) fn after(mention: &Mention) -> Option<usize> {
    let after = mention.after;
    let mut left_in_phrase = 0;
    for (at, token) in after.iter().enumerate().take(REACH) {
        let between = &after[..at];
        let rest = &after[at + 1..];
        let in_phrase = left_in_phrase > 0;
        let full_marks = matches!(token, Token::Ratio(passed, total) if passed == total && closes(rest));
        if full_marks || no_errors(&after[at..]) {
            return Some(at + 1);
        }
        if *token == Token::Tick {
            return (!in_phrase).then_some(at + 1);
        }
        if token.is(WORDS) {
            return is_of_the_check(mention, at, in_phrase).then_some(at + 1);
        }
        // In "the test project builds", the success is the build's.
        let continues_list = between.last_is(&["and"]) || between.tail(1).has_mark(",&");
        if token.is(CHECK_VERBS) && !continues_list {
            return None;
        }
        // "the web tests and the Go API tests pass"
        let opens_second_subject = token.is(&["the"]) && between.last_is(&["and"]) && rest.head(4).has(&["tests"]);
        if token.is(PREPOSITIONS) || token.is_mark("(") || opens_second_subject {
            left_in_phrase = PHRASE_WORDS;
        } else if token.is_mark(")") {
            left_in_phrase = 0;
        } else if !is_link(mention, token, rest) {
            if !in_phrase || token.is(FAILING) {
                return None;
            }
            left_in_phrase -= 1;
        }
    }
    None
}

fn is_link(mention: &Mention, token: &Token, rest: &[Token]) -> bool {
    let is_linking_word = token.is(LINKS) || token.is(&["the", "type"]) || token.is_mark(":|-—–→=,&");
    // "the suite with no failures"
    let leads_to_no_errors = token.is(&["with"]) && no_errors(rest) && mention.token.is(&["suite", "suites"]);
    is_linking_word || leads_to_no_errors || token.is_number() || token.is_subject()
}

/// Whether the word for success at `at` after the mention speaks of the check, and in that sense.
fn is_of_the_check(mention: &Mention, at: usize, in_phrase: bool) -> bool {
    let between = &mention.after[..at];
    let word = &mention.after[at];
    let rest = &mention.after[at + 1..];
    let goes_on_as_verb = rest.first_is(AFTER_PASS) && !hands_over(rest);
    let ends_well = closes(rest) || matches!(rest[0], Token::Ratio(..)) || goes_on_as_verb;
    let means_success = ends_well || !word.is(AMBIGUOUS);

    // "a test for a successful login", "test successful logins"
    let has_verb = between.has(COPULAS) || between.has_mark(":|—–");
    let opens_object = between.is_empty() && mention.token.is(&["test", "prueba"]) && !closes(rest);
    let describes_other = word.is(ADJECTIVES) && ((in_phrase && !has_verb) || opens_object);
    let is_of_other_verb = word.is(ADVERBS) && in_phrase;
    let means_tidy = mention.token.is(&["everything"]) && word.is(&["clean", "ok", "okay"]);
    means_success && !describes_other && !is_of_other_verb && !means_tidy
}

/// Whether the clause ends before `rest`.
fn closes(rest: &[Token]) -> bool {
    rest.first().is_none_or(|next| matches!(next, Token::Mark(_) | Token::Tick) && !next.is_mark("\""))
}

/// Whether the words after "pass" name what is passed: "in a timeout", "in the delay as seconds", "both `a` and `b`".
fn hands_over(rest: &[Token]) -> bool {
    match rest {
        [word, Token::Code(_), ..] => word.is(&["both"]) || (word.is(&["in"]) && rest.len() > 3),
        [word, next, ..] if word.is(&["in"]) => {
            next.is(&["a", "an", "its", "their"]) || (next.is(&["the"]) && rest.has_at(3, &["as"]))
        }
        _ => false,
    }
}

/// As [`after`], for a success that is stated before the mention or by it.
pub(super) fn before(mention: &Mention, heading: &str) -> Option<usize> {
    let is_marked = is_label(mention) && (is_ticked(mention) || is_passed(mention));
    if is_marked || is_verb(mention) || is_listed(mention, heading) {
        return Some(0);
    }
    // "no lint errors"
    let has_no_faults = mention.before.last_is(&["no", "zero", "0"])
        && mention.after.first_is(&["errors", "warnings", "failures", "issues"]);
    has_no_faults.then_some(1)
}

/// Nothing more is said of it.
fn is_label(Mention { after, .. }: &Mention) -> bool {
    closes(after) || after.first_is(&["and"]) || (after.first_is(&["check", "checks"]) && closes(&after[1..]))
}

/// "✅ Tests"
fn is_ticked(mention: &Mention) -> bool {
    let is_plain = |word: &Token| *word == Token::Tick || word.is(AFTER_TICK) || word.is_number() || word.is_mark("|");
    let lead = mention.lead();
    lead.contains(&Token::Tick) && lead.iter().all(is_plain) && !mention.after.has(NOT_RUN)
}

/// "passes the tests", "passing all tests"
fn is_passed(mention: &Mention) -> bool {
    let lead = mention.lead();
    let near = lead.tail(4);
    near.has(&["passes", "pasa", "pasan"])
        || (near.has(&["pass", "passing", "passed"]) && lead.has(&["all", "its", "their"]))
}

/// "it compiles"
fn is_verb(mention: &Mention) -> bool {
    let is_check_verb = mention.token.is(CHECK_VERBS) || mention.token.is(&["compila"]);
    let has_no_object = is_label(mention) || mention.after.first_is(HOW_IT_BUILDS);
    is_check_verb && has_no_object && mention.before.last_is(WHAT_BUILDS)
}

/// A command by itself, in a list under "Verified:".
fn is_listed(mention: &Mention, heading: &str) -> bool {
    let stands_alone = mention.before.is_empty() && mention.after.iter().all(Token::is_any_mark);
    let is_command = matches!(mention.token, Token::Code(_));
    is_command && stands_alone && PASSING_HEADINGS.occur_in(heading) && !FAILING_HEADINGS.occur_in(heading)
}
