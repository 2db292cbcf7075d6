//! How much of a check a claim speaks of.

use super::{Mention, success};
use crate::prose::tokens::{Span, Token, Words};

const NOT_NARROWING: Words = &[
    "all", "the", "and", "both", "my", "our", "its", "their", "these", "those", "of", "unit", "existing", "full",
    "whole", "entire", "complete", "test", "spec", "automated", "project", "project's", "production", "release",
    "debug", "maven", "gradle", "cargo", "npm", "pnpm", "yarn", "dotnet", "repo", "repository", "workspace",
    "solution", "codebase", "also", "now", "that", "so", "but", "then", "ran", "run", "re-ran", "reran", "rerun",
    "running", "verified", "confirmed", "confirm", "with", "plus", "current", "every", "todas", "todos", "las", "los",
    "la", "el", "y", "crate", "code", "is", "i", "it", "a", "done", "fixed", "no", "zero", "without",
];
const EMPHATIC: Words = &["full", "whole", "entire", "complete"];
const ALL: Words = &["all", "every", "todas", "todos"];
/// These narrow a check to the agent's own files.
const OWN_FILES: Words = &["touched", "changed", "modified", "edited", "new"];

#[derive(Clone, Debug, PartialEq)]
pub enum Breadth {
    /// "the full suite"
    Emphatic,
    /// "all tests"
    All,
    Plain,
    /// "the parser tests", with the words that narrow it
    Some(Vec<String>),
}

impl Breadth {
    /// It takes `length` tokens after the mention to state the success.
    pub(super) fn of(mention: &Mention, length: usize) -> Breadth {
        let lead = mention.lead();
        let (links, rest) = mention.after.split_at(length);
        let phrase = links.iter().skip_while(|word| !word.is(success::PREPOSITIONS));
        let words: Vec<_> = adjectives(lead).iter().chain(phrase).chain(place(rest)).filter_map(narrowing).collect();
        let says = |words| lead.has(words) || links.has(words);
        if !words.is_empty() {
            Breadth::Some(words)
        } else if says(EMPHATIC) {
            Breadth::Emphatic
        } else if says(ALL) || mention.token.is(&["suite", "everything"]) {
            Breadth::All
        } else {
            Breadth::Plain
        }
    }

    /// The words that narrow the claim, if any do.
    pub fn narrowed_by(&self) -> Option<&[String]> {
        if let Breadth::Some(words) = self { Some(words) } else { None }
    }

    pub fn is_narrowed(&self) -> bool {
        self.narrowed_by().is_some()
    }

    pub fn is_narrowed_by_any(&self, wanted: Words) -> bool {
        self.narrowed_by().unwrap_or_default().iter().any(|word| wanted.contains(&word.as_str()))
    }

    /// Whether it says outright that nothing is left out.
    pub fn is_total(&self) -> bool {
        matches!(self, Breadth::All | Breadth::Emphatic)
    }
}

/// "the new parser tests"
fn adjectives(lead: &[Token]) -> &[Token] {
    let may_qualify = |word: &&Token| {
        narrowing(word).is_some() || word.is_number() || word.is(&["test", "unit", "no", "has", "have"])
    };
    lead.tail(lead.iter().rev().take(4).take_while(may_qualify).count())
}

/// "Lint is clean for the files I touched"
fn place(rest: &[Token]) -> impl Iterator<Item = &Token> {
    let opens = rest.first_is(&["for", "in", "on"]);
    let phrase = rest.iter().take_while(move |word| opens && !word.is_any_mark() && !word.is(&["and"]));
    phrase.filter(|word| word.is(OWN_FILES) || matches!(word, Token::Code(_)))
}

fn narrowing(token: &Token) -> Option<String> {
    let is_grammar =
        [NOT_NARROWING, success::LINKS, success::WORDS, success::PREPOSITIONS].iter().any(|list| token.is(list));
    match token {
        _ if is_grammar || token.is_subject() || token.is_number() => None,
        Token::Word(word) => Some(word.clone()),
        Token::Code(code) => Some(code.to_lowercase()),
        _ => None,
    }
}
