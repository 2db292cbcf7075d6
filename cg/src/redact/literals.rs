//! A literal beside a secret's name. No language is parsed: all of them put a few marks between the two.

use super::name::{self, Secrecy};
use super::{MASK, value};
use crate::text;
use std::ops::Range;

/// How far after a name its value may start.
const REACH: usize = 90;
const LONGEST_VALUE: usize = 400;
const QUOTES: [char; 3] = ['"', '\'', '`'];
/// The words that may stand between a name and the value that it is given.
const LINKS: &[&str] = &[
    "value", "default", "defaultValue", "string", "str", "String", "is", "was", "to", "by", "BY", "or", "as", "b", "r",
    "u", "L", "with", "WITH", "for", "now", "static", "from", "Some", "new", "unwrap_or", "unwrap_or_else", "orElse",
    "into", "_", "body",
];

/// A name in its text.
struct Named<'a> {
    secrecy: Secrecy,
    name: &'a str,
    /// The character before it.
    opener: Option<char>,
    after: &'a str,
}

pub(super) fn hide(text: &str) -> String {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let mut clean = String::with_capacity(text.len());
    let mut done = 0;
    let mut start = 0;
    for piece in text.split_inclusive(|c| !is_in_name(c)) {
        let name = piece.trim_end_matches(|c| !is_in_name(c) || c == '.');
        let end = start + name.len();
        if start >= done
            && (2..80).contains(&name.len())
            && let Some(secrecy) = name::secrecy(name)
            && let Some(secret) =
                (Named { secrecy, name, opener: text[..start].chars().next_back(), after: &text[end..] }).secret()
        {
            clean.extend([&text[done..end + secret.start], MASK]);
            done = end + secret.end;
        }
        start += piece.len();
    }
    clean + &text[done..]
}

impl Named<'_> {
    /// Its place in `after`.
    fn secret(&self) -> Option<Range<usize>> {
        let is_quoted = self.opener.is_some_and(|c| QUOTES.contains(&c));
        let start = usize::from(is_quoted && self.after.starts_with(QUOTES))
            + if self.after.starts_with("\\\"") { 2 } else { 0 };
        let at = self.value_start(start);
        let glue = &self.after[start..at];
        let given = match self.quoted_at(at) {
            Some(inside) => Some(inside).filter(|inside| self.takes_quoted(glue, &self.after[inside.clone()])),
            None => self.bare_at(at, glue),
        };
        let found = given.or_else(|| self.random_literal_near(start)).or_else(|| self.default_in_block(start));
        // A key may be that of a cache or a table, and a token that of a parser.
        found.filter(|place| self.secrecy == Secrecy::Certain || !value::is_name(&self.after[place.clone()]))
    }

    /// Past the marks and the linking words. It goes on to the next line only where the value must be there.
    fn value_start(&self, mut at: usize) -> usize {
        while at < REACH {
            let rest = &self.after[at..];
            let word =
                &rest[..text::head(rest, 20).find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(0)];
            let is_link =
                LINKS.contains(&word) && rest[word.len()..].starts_with([' ', '=', ':', '(', '>', '"', '\'', '|']);
            let next_line =
                || rest.strip_prefix('\n').map(|line| text::head(line, 60).trim_start_matches([' ', '\t', '+', '-']));
            let goes_on = || {
                next_line()
                    .is_some_and(|line| text::starts_with_any(line, &["value", "default", "<string>", "<value>"]))
            };
            // A formatter has put the literal on a line of its own, or YAML has it as a block.
            let is_wrapped = || {
                let glue = self.after[..at].trim_end();
                text::ends_with_any(glue, &[": >", ": >-", ": |", ": |-"])
                    || (glue.ends_with(['=', ':'])
                        && next_line().is_some_and(|line| line.starts_with(['"', '\'']) && !line.contains(':')))
            };
            at += match rest.chars().next() {
                _ if is_link => word.len(),
                _ if rest.starts_with("</key>") || rest.starts_with("static") && self.after[..at].ends_with('\'') => 6,
                Some('\'') if rest.starts_with("'static") => 1,
                Some('\n') if goes_on() => 1 + rest[1..].find(|c: char| c.is_alphabetic()).unwrap_or(0),
                Some('\n') if is_wrapped() => rest.len() - rest[1..].trim_start_matches([' ', '\t', '+']).len(),
                Some('-') if text::starts_with_any(rest, &["--body ", "--value"]) => 2,
                Some('<') if rest.starts_with("<string>") || rest.starts_with("<-") => 1,
                Some('-') if self.after[..at].ends_with([':', '<', '>', '|']) => 1,
                Some('.') if rest[1..].starts_with(char::is_alphabetic) && self.after[..at].ends_with(')') => 1,
                Some('\\') if rest[1..].starts_with(QUOTES) => 1,
                Some('@') if rest[1..].starts_with('"') => 1,
                Some(' ' | '\t' | '=' | ':' | '>' | ',' | '|' | '?' | '(' | ')' | ']' | '&' | '!') => 1,
                Some('[') if rest.starts_with("[]") => 2,
                _ => break,
            };
        }
        at
    }

    fn quoted_at(&self, at: usize) -> Option<Range<usize>> {
        let quote = self.after[at..].chars().next().filter(|c| QUOTES.contains(c))?;
        let line = text::head(&self.after[at + 1..], LONGEST_VALUE).lines().next()?;
        Some(at + 1..at + 1 + line.split_once(quote)?.0.trim_end_matches('\\').len())
    }

    fn takes_quoted(&self, glue: &str, value: &str) -> bool {
        // After a comma it may be the next item of a list, and in brackets the name of what is looked up.
        let is_in_list = glue.trim_start().starts_with(',')
            && !(self.is_variable() && self.opener.is_some_and(|c| QUOTES.contains(&c)));
        let is_argument = glue.trim_end().ends_with('(')
            && !glue.contains(['=', '.'])
            && !self.name.contains("set")
            && !self.name.contains("with");
        let is_phrase = self.name.to_ascii_lowercase().ends_with("passphrase")
            && value.starts_with(char::is_lowercase)
            && value.split(' ').count() >= 4
            && !value.contains("passphrase");
        match self.secrecy {
            _ if glue.is_empty() => false,
            Secrecy::Certain if !is_in_list && !is_argument => value::may_be_password(value) || is_phrase,
            Secrecy::Likely if !is_in_list && !is_argument => {
                value::may_be_password(value)
                    && (value::is_random(value) || (value::is_mixed(value) && !value.contains('_')))
            }
            _ => self.is_random_enough(value),
        }
    }

    fn bare_at(&self, at: usize, glue: &str) -> Option<Range<usize>> {
        let rest = text::head(&self.after[at..], LONGEST_VALUE);
        let ends = |c: char| {
            c.is_whitespace() || "\"'`;,<\\".contains(c) || (c == '&' && self.opener.is_some_and(|c| "?&".contains(c)))
        };
        let whole = rest.split(ends).next()?;
        let word = whole.trim_end_matches(['.', ')', '}', ':']);
        let ends_line = rest[word.len()..].trim_start_matches(' ').chars().next().is_none_or(|c| "\n\r#".contains(c));
        let is_given = glue.contains(['=', ':', '>']) && !text::contains_any(glue, &["::", "(", ",", "==", "|", "&"]);
        let is_told = glue.split_whitespace().any(|word| matches!(word, "is" | "was" | "to" | "--body" | "--value"));
        let is_setting =
            (self.is_variable() && matches!(glue, "=" | ": " | ":-")) || (glue == ">" && self.opener == Some('<'));
        let is_plain_word = word.bytes().all(|byte| byte.is_ascii_lowercase())
            && word.len() >= 12
            && ends_line
            && matches!(glue, "=" | ": ");
        let is_secret = match self.secrecy {
            _ if glue.is_empty() || !value::may_be_literal(word) => false,
            // A runner's line on a test.
            _ if self.name == "PASS" && glue != "=" => false,
            // A shell has taken the quotes off.
            Secrecy::Certain if glue == ", " && self.is_variable() => value::is_random(word) && !value::is_code(word),
            Secrecy::Certain if (is_setting || is_plain_word) && word.chars().all(char::is_alphabetic) => {
                value::may_be_password(word) && word.chars().all(char::is_lowercase) || value::is_random(word)
            }
            _ if value::is_code(word) => false,
            Secrecy::Certain if is_given || is_told => {
                is_setting || value::is_random(word) || (value::has_digit(word) && !is_numbered_name(word))
            }
            Secrecy::Likely if is_given || is_told => {
                value::is_random(word) || (value::is_mixed(word) && (is_setting || is_told))
            }
            Secrecy::Certain if glue.trim().is_empty() => {
                value::is_random(word) || (value::is_mixed(word) && (ends_line || self.is_variable()))
            }
            _ => (is_given || is_told) && self.is_random_enough(word),
        };
        is_secret.then_some(at..at + word.len())
    }

    /// `env.get("KEY", "…")` with more between, or a login's second argument.
    fn random_literal_near(&self, start: usize) -> Option<Range<usize>> {
        let line = text::head(&self.after[start..], REACH).split(['\n', ';', '{', '}']).next()?;
        let is_in_code =
            line.starts_with([' ', '(', ')', ']', ':', '=', ',']) && text::head(line, 30).contains(['(', '=']);
        let mut openings = line.match_indices(QUOTES).step_by(2).filter(|_| is_in_code);
        openings.find_map(|(at, _)| {
            self.quoted_at(start + at).filter(|inside| self.is_random_enough(&self.after[inside.clone()]))
        })
    }

    /// `variable "db_password" { type = string, default = "…" }`
    fn default_in_block(&self, start: usize) -> Option<Range<usize>> {
        let block = text::head(self.after[start..].strip_prefix(" {")?, LONGEST_VALUE).split('}').next()?;
        let (before, given) = block.split_once("default ")?;
        let inside =
            self.quoted_at(start + " {default ".len() + before.len() + given.find(|c| c != ' ' && c != '=')?)?;
        self.takes_quoted("=", &self.after[inside.clone()]).then_some(inside)
    }

    /// Beside a mere `key`, a hash or an id is as likely as a secret.
    fn is_random_enough(&self, value: &str) -> bool {
        let is_id =
            value.chars().all(|c| c.is_ascii_hexdigit() || c == '-') && (value.contains('-') || value.len() < 32);
        value::may_be_literal(value)
            && value::is_random(value)
            && !value.contains(['(', ' '])
            && (self.secrecy > Secrecy::Possible || !(is_id || value.contains([':', '/', '.'])))
    }

    fn is_variable(&self) -> bool {
        !self.name.contains(char::is_lowercase)
    }
}

/// `password2`, `newSecret1`
fn is_numbered_name(word: &str) -> bool {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    word.len() == stem.len() + 1 && !value::has_digit(stem) && name::secrecy(stem).is_some()
}
