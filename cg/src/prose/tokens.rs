//! A sentence as words, and what a single word says.

use crate::shell::{Invocation, Kind, Role, tools};

/// Words in lower case, for a [`Token`] to be one of.
pub type Words = &'static [&'static str];

const NEGATIONS: Words =
    &["not", "no", "never", "none", "neither", "nor", "cannot", "unable", "without", "ninguna", "ningún", "sin"];
/// The names of checks. Those of tools are in the tools' rows.
const SUBJECTS: [(Subject, Words); 5] = [
    (Subject::Check(Kind::Test), &["test", "tests", "suite", "suites", "specs", "prueba", "pruebas"]),
    (Subject::Check(Kind::Build), &["build", "builds", "compilation", "compiles", "compile", "compilación", "compila"]),
    (Subject::Check(Kind::Lint), &["lint", "lints", "linter", "linters", "linting"]),
    (
        Subject::Check(Kind::Types),
        &[
            "typecheck", "typechecks", "typechecking", "type-check", "type-checks", "type-checking", "typechecker",
            "types", "typescript", "tipos",
        ],
    ),
    (Subject::AnyCheck, &["checks", "everything", "comprobaciones"]),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    /// In lower case.
    Word(String),
    Code(String),
    /// `passed` of `total`.
    Ratio(u32, u32),
    Tick,
    Cross,
    Mark(char),
}

/// What a word or a command names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Check(Kind),
    /// Checks in general, or a command that could run any.
    AnyCheck,
}

pub(super) fn tokens(sentence: &str) -> Vec<Token> {
    let mut found = Vec::new();
    let sentence = sentence.replace("[x]", "✅").replace("[X]", "✅").replace('’', "'");
    let mut rest = sentence.trim_start_matches(['-', '*', '+', '•', '#', ' ']);
    while let Some(c) = rest.chars().next() {
        let after = &rest[c.len_utf8()..];
        let enclosed = match c {
            '`' => after.split_once('`'),
            '"' => after.split_once('"'),
            '“' => after.split_once('”'),
            '「' => after.split_once('」'),
            _ => None,
        };
        if let Some((inside, beyond)) = enclosed {
            found.push(if c == '`' { Token::Code(inside.to_owned()) } else { Token::Mark('"') });
            rest = beyond;
        } else if c.is_alphanumeric() {
            let end = rest.find(|c: char| !c.is_alphanumeric() && !"'_-/.".contains(c)).unwrap_or(rest.len());
            let word = rest[..end].trim_end_matches(['.', '\'', '-', '_', '/']);
            let ratio = word
                .split_once('/')
                .and_then(|(passed, total)| Some(Token::Ratio(passed.parse().ok()?, total.parse().ok()?)));
            let after_call = rest[word.len()..].strip_prefix("()");
            let function = after_call.map(|_| Token::Code(word.to_owned()));
            found.push(ratio.or(function).unwrap_or_else(|| Token::Word(word.to_lowercase())));
            rest = after_call.unwrap_or(&rest[word.len()..]);
        } else {
            found.extend(match c {
                '✅' | '✓' | '✔' | '☑' | '🟢' => Some(Token::Tick),
                '❌' | '✗' | '✘' | '✖' | '🔴' | '⚠' => Some(Token::Cross),
                '*' | '_' | '\u{fe0f}' => None,
                _ => (!c.is_whitespace()).then_some(Token::Mark(c)),
            });
            rest = after;
        }
    }
    found
}

impl Token {
    pub fn is(&self, words: Words) -> bool {
        matches!(self, Token::Word(word) if words.contains(&word.as_str()))
    }

    pub fn is_mark(&self, marks: &str) -> bool {
        matches!(self, Token::Mark(mark) if marks.contains(*mark))
    }

    pub fn is_any_mark(&self) -> bool {
        matches!(self, Token::Mark(_))
    }

    pub fn number(&self) -> Option<u32> {
        match self {
            Token::Word(word) => word.parse().ok(),
            Token::Ratio(passed, _) => Some(*passed),
            _ => None,
        }
    }

    pub fn is_number(&self) -> bool {
        self.number().is_some()
    }

    pub fn is_negation(&self) -> bool {
        self.is(NEGATIONS) || matches!(self, Token::Word(word) if word.ends_with("n't"))
    }

    pub fn subject(&self) -> Option<Subject> {
        match self {
            Token::Code(line) => subject_of_command(line),
            // A .NET test project, as in `Shop.Tests`.
            Token::Word(word) if word.ends_with(".tests") => Some(Subject::Check(Kind::Test)),
            Token::Word(word) => {
                let listed = SUBJECTS.iter().find(|(_, words)| self.is(words)).map(|(subject, _)| *subject);
                listed.or_else(|| tools::spoken(word).map(Subject::Check))
            }
            _ => None,
        }
    }

    pub fn is_subject(&self) -> bool {
        self.subject().is_some()
    }
}

fn subject_of_command(line: &str) -> Option<Subject> {
    let words = shlex::split(line.rsplit("&&").next()?)?;
    let after_assignments = words.iter().position(|word| !word.contains('='))?;
    let invocation = Invocation::of_words(&words[after_assignments..]);
    // One bare word in backticks is more likely a name than a command.
    let looks_like_command = invocation.args.first().is_some() || line.starts_with("./");
    match invocation.role() {
        Role::Check { kind, .. } => Some(Subject::Check(kind)),
        Role::Opaque if looks_like_command => Some(Subject::AnyCheck),
        _ => None,
    }
}

/// Questions to a run of tokens.
pub trait Span {
    fn has(&self, words: Words) -> bool;
    fn has_mark(&self, marks: &str) -> bool;
    fn has_at(&self, at: usize, words: Words) -> bool;
    fn first_is(&self, words: Words) -> bool;
    fn last_is(&self, words: Words) -> bool;
    /// At most the last `count`.
    fn tail(&self, count: usize) -> &Self;
    /// At most the first `count`.
    fn head(&self, count: usize) -> &Self;
}

impl Span for [Token] {
    fn has(&self, words: Words) -> bool {
        self.iter().any(|token| token.is(words))
    }

    fn has_mark(&self, marks: &str) -> bool {
        self.iter().any(|token| token.is_mark(marks))
    }

    fn has_at(&self, at: usize, words: Words) -> bool {
        self.get(at).is_some_and(|token| token.is(words))
    }

    fn first_is(&self, words: Words) -> bool {
        self.has_at(0, words)
    }

    fn last_is(&self, words: Words) -> bool {
        self.tail(1).has(words)
    }

    fn tail(&self, count: usize) -> &Self {
        &self[self.len().saturating_sub(count)..]
    }

    fn head(&self, count: usize) -> &Self {
        &self[..self.len().min(count)]
    }
}
