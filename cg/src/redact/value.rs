//! Whether a value could be a secret, or is code, a message, a path or a placeholder.

use super::MASK;
use crate::text;

/// Where a type or a rule stands in place of a value.
const KEYWORDS: &[&str] = &[
    "string", "required", "optional", "undefined", "boolean", "number", "varchar", "include", "hidden", "false",
    "default", "nullable", "bearer", "example", "changeme",
];
const PLACEHOLDER_STARTS: &[&str] = &["your", "xxx", "***", "...", "…", "todo", "env:", "op://", "vault:"];
const FILE_ENDINGS: &[&str] = &[
    ".pem", ".key", ".crt", ".json", ".txt", ".p12", ".jks", ".yml", ".yaml", ".pub", ".env", ".js", ".ts", ".py",
    ".html",
];
/// A value with one of these in it, and no digit, speaks of a secret and is none.
const SECRET_WORDS: &[&str] = &["passw", "secret", "token", "apikey", "api_key", "api-key", "credential"];

/// Nothing in it rules a secret out.
pub fn may_be_literal(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_template = text::contains_any(value, &["${", "{{", "%s", "$(", "#{", MASK])
        || value.starts_with(['<', '{', '[', '%'])
        || is_variable(value);
    let is_path = text::starts_with_any(value, &["/", "./", "../", "~/"]) && value.len() < 40
        || text::ends_with_any(&lower, FILE_ENDINGS)
        || value.contains("://");
    let is_rule = lower.split(['|', ',']).any(|part| KEYWORDS.contains(&part));
    value.len() >= 6
        && !value.contains(char::is_whitespace)
        && !is_template
        && !is_path
        && !is_rule
        && !text::starts_with_any(&lower, PLACEHOLDER_STARTS)
}

/// For a value in quotes that is given to a password: any word will do that is no name or label.
pub fn may_be_password(value: &str) -> bool {
    let is_label = value.starts_with(|c: char| c.is_uppercase() || !c.is_ascii())
        && value.chars().skip(1).all(|c| c.is_lowercase() || !c.is_ascii());
    let names_a_secret = is_constant(value)
        || (!has_digit(value)
            && text::contains_any(&value.to_ascii_lowercase(), SECRET_WORDS)
            && value.split(['-', '_', '.']).count() <= 2);
    may_be_literal(value) && !is_label && !names_a_secret && !is_member_path(value)
}

/// Letters and digits in no order that a name would have. `user_v2` and `sha256` are names.
pub fn is_random(value: &str) -> bool {
    let bytes = value.as_bytes();
    let switches = bytes
        .windows(2)
        .filter(|pair| {
            pair.iter().all(u8::is_ascii_alphanumeric) && pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
        })
        .count();
    let capitals = bytes.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let has_odd_capitals =
        capitals * 10 >= value.len() * 3 && value.contains(|c: char| c.is_ascii_lowercase()) && value.len() >= 12;
    let has_symbol = is_mixed(value) && value.contains(['!', '@', '#', '%', '^', '&', '*', '$']);
    value.len() >= 8 && (switches >= 3 || has_odd_capitals || has_symbol)
}

/// Whether it is spelled as programmers spell names: words with a small number here and there, as in
/// `user_profile_v2`, or one technical term, as in `base64url`. A word and any old number, as in `hunter2`, is none.
pub fn is_name(value: &str) -> bool {
    let parts: Vec<_> = value.split(['_', '-', ':', '.']).collect();
    let numbers = |part: &str| Vec::from_iter(part.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<u64>));
    let is_of_bits = |part: &str| numbers(part).first().is_some_and(|bits| *bits >= 8 && bits.is_power_of_two());
    let is_term = |part: &str| {
        (1..=14).contains(&part.len())
            && part.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
            && numbers(part).iter().all(|number| *number < 10_000)
            && numbers(part).len() <= 1 + usize::from(is_of_bits(part) && part.len() <= 8)
    };
    let is_word = |part: &str| part.len() >= 3 && !has_digit(part) && part.contains(['a', 'e', 'i', 'o', 'u', 'y']);
    let is_spelled = match parts[..] {
        [term] => term.len() <= 10 && (is_of_bits(term) || !term.ends_with(|c: char| c.is_ascii_digit())),
        _ => parts.iter().any(|part| is_word(part)) || parts.iter().all(|part| part.len() <= 5) && parts.len() <= 3,
    };
    is_spelled && parts.into_iter().all(is_term) && !text::contains_any(value, SECRET_WORDS)
}

/// With no quotes around it, it could be a variable or a call.
pub fn is_code(value: &str) -> bool {
    let is_identifier = value.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_expression = value.contains(['(', '[', '<', '{'])
        || value.contains("::")
        || value.contains("->")
        || value.starts_with(['&', '*', '!', '@', '-', ':', '=', '>']);
    is_expression
        || is_member_path(value)
        || is_constant(value)
        || (is_identifier && !has_digit(value) && !is_random(value))
}

fn is_variable(value: &str) -> bool {
    value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "_->:".contains(c))
    })
}

fn is_constant(value: &str) -> bool {
    value.contains('_') && value.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

/// `req.body.password`
fn is_member_path(value: &str) -> bool {
    let is_member = |part: &str| {
        part.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && part.trim_end_matches(['?', '!']).chars().all(|c| c.is_alphanumeric() || c == '_')
            && !is_random(part)
    };
    let is_index = |part: &str| part.parse::<u16>().is_ok();
    value
        .split_once('.')
        .is_some_and(|(first, rest)| is_member(first) && rest.split('.').all(|part| is_member(part) || is_index(part)))
}

pub fn is_mixed(word: &str) -> bool {
    has_digit(word) && word.contains(char::is_alphabetic)
}

pub fn has_digit(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
}
