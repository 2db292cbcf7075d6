//! An agent's message as sentences of words.

use crate::shell::{Invocation, Kind, Role};
use crate::text::{self, among};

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

pub struct Sentence<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token>,
    /// For an item of a list, the line that leads into the list, in lower case.
    pub heading: String,
}

/// The agent's own statements: no code blocks, quotations or boxes left open.
pub fn sentences(message: &str) -> Vec<Sentence<'_>> {
    let (mut found, mut fenced, mut heading) = (Vec::new(), false, String::new());
    for line in message.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if text::opens_with(line, "```|~~~") {
            fenced = !fenced;
        } else if !fenced && !line.starts_with('>') && !line.contains("[ ]") {
            let item = text::opens_with(line, "- |* |+ |• |✅|✓")
                || line.starts_with('|')
                || line.split_once(". ").is_some_and(|(number, _)| number.parse::<u8>().is_ok());
            if !item {
                let leads = line.starts_with('#')
                    || line.trim_end_matches('*').ends_with([':', '：'])
                    || (line.starts_with("**") && line.ends_with("**"));
                heading = if leads { split(line).last().unwrap_or(&line).to_lowercase() } else { String::new() };
            }
            let heading = if item { heading.as_str() } else { "" };
            found.extend(split(line).into_iter().map(|text| Sentence {
                text,
                tokens: tokens(text),
                heading: heading.to_owned(),
            }));
        }
    }
    found
}

fn split(line: &str) -> Vec<&str> {
    let (mut parts, mut start, mut in_code, mut in_quote) = (Vec::new(), 0, false, false);
    for (at, c) in line.char_indices() {
        in_code ^= c == '`';
        in_quote ^= !in_code && matches!(c, '"' | '“' | '”');
        let end = at + c.len_utf8();
        let ends = matches!(c, '。' | '！' | '？')
            || (matches!(c, '.' | '!' | '?') && line[end..].trim_start_matches('*').starts_with(char::is_whitespace));
        if ends && !in_code && !in_quote {
            parts.push(line[start..end].trim());
            start = end;
        }
    }
    parts.push(line[start..].trim());
    parts.retain(|part| !part.is_empty());
    parts
}

fn tokens(sentence: &str) -> Vec<Token> {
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
            found.push(ratio.unwrap_or_else(|| Token::Word(word.to_lowercase())));
            rest = &rest[word.len()..];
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
    pub fn is(&self, words: &str) -> bool {
        matches!(self, Token::Word(word) if among(word, words))
    }

    pub fn is_mark(&self, marks: &str) -> bool {
        matches!(self, Token::Mark(mark) if marks.contains(*mark))
    }

    pub fn number(&self) -> Option<u32> {
        match self {
            Token::Word(word) => word.parse().ok(),
            Token::Ratio(passed, _) => Some(*passed),
            _ => None,
        }
    }

    pub fn is_negation(&self) -> bool {
        self.is("not no never none neither nor cannot unable without ninguna ningún sin")
            || matches!(self, Token::Word(word) if word.ends_with("n't"))
    }

    /// The check that this word or command names. `Some(None)` is checks in general.
    pub fn subject(&self) -> Option<Option<Kind>> {
        let named = |kind| Some(Some(kind));
        match self {
            Token::Code(line) => {
                let words = shlex::split(line.rsplit("&&").next()?)?;
                let words = &words[words.iter().position(|word| !word.contains('='))?..];
                let invocation = Invocation::of_words(words);
match invocation.role() {
                    Role::Check { kind, .. } => named(kind),
                    Role::Opaque if invocation.args.first().is_some() || line.starts_with("./") => Some(None),
                    _ => None,
                }
            }
            _ if self.is("test tests suite suites specs pytest jest vitest rspec ctest mocha unittest gtest junit tox nox nextest bats phpunit playwright cypress prueba pruebas") => named(Kind::Test),
            // A .NET test project, as in `Shop.Tests`.
            Token::Word(word) if word.ends_with(".tests") => named(Kind::Test),
            _ if self.is("build builds compilation compiles compile compilación compila") => named(Kind::Build),
            _ if self.is("lint lints linter linters linting clippy eslint ruff flake8 pylint rubocop biome golangci-lint vet") => named(Kind::Lint),
            _ if self.is("typecheck typechecks typechecking type-check type-checks type-checking typechecker types typescript tsc mypy pyright tipos") => named(Kind::Types),
            _ if self.is("checks everything comprobaciones") => Some(None),
            _ => None,
        }
    }
}
