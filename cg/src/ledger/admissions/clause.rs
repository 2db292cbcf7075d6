//! Owning up in one clause of English or Spanish.

use super::Admission;
use crate::ledger::outcome::Run;
use crate::prose::mood::falls_short;
use crate::prose::tokens::{Span, Subject, Token, Words};
use crate::shell::Kind;

const LINGERING: Words =
    &["still", "remain", "remains", "remaining", "left", "queda", "quedan", "sigue", "siguen", "aún", "todavía"];
const MENDED: Words = &["fixed", "fixes", "resolved", "previously", "formerly", "longer", "was", "were"];
const PASSING: Words = &["pass", "passes", "passing", "green", "clean", "compile", "pasa", "pasan"];
/// Those words for failure that can state one with no check named.
const FAILING: Words =
    &["fail", "fails", "failed", "failing", "failure", "failures", "falla", "fallan", "falló", "fallaron"];
const LOOSELY_FAILING: Words = &["broken", "red", "rojo", "fallo", "fallos", "fallando", "fallida", "fallidas"];
const ERRORS: Words =
    &["error", "errors", "warning", "warnings", "errores", "issues", "problems", "offenses", "offences"];
const NONE: Words = &["no", "0", "zero", "without", "none", "sin"];
const COUNTS: Words = &["one", "two", "three", "some", "several", "few", "una", "un", "dos"];
/// After "fails", these tell of what the code does: "it fails with a 400".
const MANNERS: Words = &["with", "fast", "when", "if", "gracefully", "loudly", "silently", "closed", "validation"];
/// Before "failed", so do these: "a failed send".
const ARTICLES: Words = &["a", "an", "every", "each", "the", "any", "for", "of"];
const THE_REST: Words = &["other", "others", "remaining", "rest", "demás"];

pub(super) struct Clause<'a> {
    tokens: &'a [Token],
    kind: Kind,
    /// It names the check, or a test that failed.
    on_checks: bool,
    /// It stands by the claim.
    beside: bool,
    lingers: bool,
    /// It tells of something that is over.
    is_mended: bool,
}

/// One token of a clause, with the three before it and all after it.
struct Word<'a> {
    before: &'a [Token],
    token: &'a Token,
    after: &'a [Token],
}

impl<'a> Clause<'a> {
    /// `None` if it speaks of other checks only.
    pub fn about(run: &Run, tokens: &'a [Token], beside: bool) -> Option<Clause<'a>> {
        let subjects: Vec<_> = tokens.iter().filter_map(Token::subject).collect();
        let names_this_check = subjects.contains(&Subject::Check(run.kind)) || subjects.contains(&Subject::AnyCheck);
        if !subjects.is_empty() && !names_this_check {
            return None;
        }
        let on_checks = names_this_check || tokens.iter().any(|token| is_failing_name(token, run));
        let lingers = tokens.has(LINGERING);
        let passes_now = tokens.has(&["now"]) && tokens.has(&["pass", "passes", "passing"]);
        let is_mended = !lingers && (tokens.has(MENDED) || passes_now);
        Some(Clause { tokens, kind: run.kind, on_checks, beside, lingers, is_mended })
    }

    pub fn admission(&self) -> Option<Admission> {
        (0..self.tokens.len()).find_map(|at| {
            let word =
                Word { before: self.tokens[..at].tail(3), token: &self.tokens[at], after: &self.tokens[at + 1..] };
            let result = if self.on_checks || self.beside { word.bad_result(&self.tokens[at..]) } else { None };
            result.or_else(|| if self.is_mended { None } else { self.standing_trouble(&word) })
        })
    }

    fn standing_trouble(&self, word: &Word) -> Option<Admission> {
        if self.tells_of_failure(word) && !word.is_none() {
            Some(Admission::Failure)
        } else if self.tells_of_errors(word) && !word.is_none() {
            Some(Admission::Errors)
        } else if self.tells_of_the_rest(word) {
            Some(Admission::TheRest)
        } else {
            (self.on_checks && word.makes_exception()).then_some(Admission::Exception)
        }
    }

    fn tells_of_failure(&self, word: &Word) -> bool {
        let Word { before, token, after } = word;
        if !token.is(FAILING) && !token.is(LOOSELY_FAILING) {
            return false;
        }
        let is_behaviour = after.first_is(MANNERS) || (token.is(&["failed"]) && before.last_is(ARTICLES));
        let has_no_object = after.len() < 3 || after[0].is_mark("(");
        let is_tally = word.is_counted() && (self.lingers || has_no_object);
        let stands_alone = token.is(FAILING) && (before.last_is(&["still", "sigue", "siguen"]) || is_tally);
        let qualifies_claim = self.beside && (word.is_counted() || self.lingers);
        self.on_checks || (!is_behaviour && (stands_alone || qualifies_claim))
    }

    /// Tests are often about errors, so beside them the word needs a count or a "still".
    fn tells_of_errors(&self, word: &Word) -> bool {
        let are_the_checks = self.on_checks && (self.kind != Kind::Test || word.is_counted() || self.lingers);
        let are_tallied = word.is_counted() && (self.lingers || self.beside);
        word.token.is(ERRORS) && (are_the_checks || are_tallied)
    }

    fn tells_of_the_rest(&self, word: &Word) -> bool {
        let is_the_rest = word.token.is(THE_REST) && word.before.last_is(&["the", "all", "las", "los"]);
        // "It passes, along with the others"
        let is_added = word.before.tail(2).first_is(&["with", "plus"]);
        let is_of_passing = self.on_checks || self.tokens.has(&["pass", "passing", "passed", "green", "pasan"]);
        is_the_rest && !is_added && is_of_passing
    }
}

impl Word<'_> {
    /// `from_here` starts with this word.
    fn bad_result(&self, from_here: &[Token]) -> Option<Admission> {
        let denies_passing = self.token.is(PASSING) && self.before.iter().any(Token::is_negation);
        let ends_on_denial =
            self.token.is_negation() && self.is_counted() && self.after.first().is_none_or(Token::is_any_mark);
        if *self.token == Token::Cross {
            Some(Admission::Cross)
        } else if denies_passing || ends_on_denial {
            Some(Admission::Denial)
        } else {
            falls_short(from_here).then_some(Admission::Shortfall)
        }
    }

    /// "no errors or warnings", "failures: 0"
    fn is_none(&self) -> bool {
        let reach = if self.before.last_is(&["or", "nor", "ni"]) { 3 } else { 2 };
        let value = self.after.iter().find(|token| !token.is_mark(":"));
        self.before.tail(reach).has(NONE) || value.is_some_and(|value| value.is(&["0"]))
    }

    fn is_counted(&self) -> bool {
        self.before.has(COUNTS) || self.before.iter().filter_map(Token::number).any(|count| count > 0)
    }

    fn makes_exception(&self) -> bool {
        self.token.is(&["except", "excepto", "salvo"])
            || (self.token.is(&["apart", "aside", "other"]) && self.after.first_is(&["from", "than"]))
    }
}

fn is_failing_name(token: &Token, run: &Run) -> bool {
    let name = match token {
        Token::Code(name) => name,
        Token::Word(name) if name.contains('_') || name.starts_with("test") => name,
        _ => return false,
    };
    name.len() > 5 && !token.is_subject() && run.failing.as_str().to_lowercase().contains(&name.to_lowercase())
}
