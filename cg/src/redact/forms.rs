//! Secrets that the detectors miss and that no name stands beside: keys, flags of commands, and parts of URLs.

use super::MASK;
use super::value::{has_digit, is_mixed, is_random};
use crate::text;
use std::borrow::Cow;

const KEY_PREFIXES: &[&str] = &[
    "sk-", "sk_live_", "sk_test_", "rk_live_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-",
    "xoxp-", "AKIA", "AIza", "npm_", "hf_", "pypi-",
];

const SECRET_FLAGS: &[&str] = &[
    "--password", "--passwd", "--pass", "--token", "--secret", "--api-key", "--apikey", "--access-token",
    "--client-secret",
];
/// Commands with a short flag that gives a password.
const PASSWORD_FLAGS: &[(&str, &str)] =
    &[("mysql", "-p"), ("mysqldump", "-p"), ("mariadb", "-p"), ("sshpass", "-p"), ("login", "-p"), ("redis-cli", "-a")];

pub(super) fn hide(text: &str) -> String {
    hide_in_urls(&hide_flag_values(&hide_loose_keys(&hide_key_blocks(&hide_piped(text)))))
}

/// `echo … | docker login --password-stdin`
fn hide_piped(text: &str) -> String {
    let hide = |line| {
        let piped = text::between(line, "echo ", "|")
            .filter(|_| text::contains_any(line, &["--password-stdin", "--with-token"]));
        let secret =
            piped.and_then(|words| words.split_whitespace().next_back()).map(|word| word.trim_matches(['"', '\'']));
        masked(line, secret.filter(|secret| could_be_secret(secret)))
    };
    text.split_inclusive('\n').map(hide).collect()
}

/// The detectors want a whole private key, but `head`, a diff or our own cut can leave a part of one.
fn hide_key_blocks(text: &str) -> String {
    let in_block = text.contains("PRIVATE KEY");
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=');
    hide_words(text, is_base64, |before, word| {
        // 64 and 70 are the line lengths of PEM and OpenSSH; a diff marker or an escaped newline adds one.
        let has_key_length = matches!(word.len(), 64 | 65 | 70 | 71) || (in_block && word.len() >= 16);
        // An integrity hash is in base64 too, after the name of its algorithm.
        let is_hash = before
            .strip_prefix("sha")
            .and_then(|bits| bits.strip_suffix('-'))
            .is_some_and(|bits| bits.parse::<u16>().is_ok());
        has_key_length && looks_random(word) && !is_hash
    })
}

/// A path or a camel-case name has far fewer capitals than base64.
fn looks_random(word: &str) -> bool {
    let has_many_capitals = word.bytes().filter(u8::is_ascii_uppercase).count() * 4 >= word.len();
    has_many_capitals && has_digit(word) && word.contains(|c: char| c.is_ascii_lowercase())
}

/// The detectors know each vendor's exact format. Formats change and pastes get cut, so a well-known prefix is
/// enough here.
fn hide_loose_keys(text: &str) -> String {
    let is_prefixed = |word: &str| {
        word.len() >= 20
            && text::starts_with_any(word, KEY_PREFIXES)
            && word.split(['-', '_']).any(|part| part.len() >= 14)
    };

    let is_in_token = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    hide_words(text, is_in_token, |_, word| is_prefixed(word))
}

/// `is_secret` gets the word before, with the mark that ends it, and the word.
fn hide_words(text: &str, is_in_word: impl Fn(char) -> bool, is_secret: impl Fn(&str, &str) -> bool) -> String {
    let (mut clean, mut before) = (String::with_capacity(text.len()), "");
    for piece in text.split_inclusive(|c| !is_in_word(c)) {
        let word = piece.trim_end_matches(|c| !is_in_word(c));
        if is_secret(std::mem::replace(&mut before, piece).rsplit('=').next().unwrap_or_default(), word) {
            clean.extend([MASK, &piece[word.len()..]]);
        } else {
            clean.push_str(piece);
        }
    }
    clean
}

/// `--token …`, `mysql -p…`
fn hide_flag_values(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut previous = "";
    let mut short_flag = None;
    for piece in text.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end();
        let value = named_value(previous, word, short_flag).map(|value| value.trim_matches(['"', '\'', '`', ';', ',']));
        clean.push_str(&masked(piece, value.filter(|value| could_be_secret(value))));
        let command = word.rsplit(|c: char| !c.is_alphabetic() && c != '-').next().unwrap_or_default();
        let own_flag = PASSWORD_FLAGS.iter().find(|(name, _)| *name == command).map(|(_, flag)| *flag);
        short_flag = own_flag.or(short_flag).filter(|_| !piece.ends_with('\n'));
        previous = word;
    }
    clean
}

/// The part of `word` that a secret's flag leads to.
fn named_value<'a>(previous: &str, word: &'a str, short_flag: Option<&str>) -> Option<&'a str> {
    if SECRET_FLAGS.contains(&previous) || short_flag == Some(previous) {
        return Some(word);
    }
    if let Some(attached) = short_flag.and_then(|flag| word.strip_prefix(flag)) {
        return Some(attached);
    }
    let (name, value) = word.split_once('=')?;
    SECRET_FLAGS.contains(&name).then_some(value)
}

/// The text with the mask in place of its secret, if it has one.
fn masked<'a>(text: &'a str, secret: Option<&str>) -> Cow<'a, str> {
    secret.map_or(text.into(), |secret| text.replacen(secret, MASK, 1).into())
}

fn could_be_secret(value: &str) -> bool {
    let is_code = value.contains(['(', '[', '<']);
    let is_variable_path_or_flag = value.starts_with(['$', '/', '-']);
    value.len() >= 6 && is_mixed(value) && !is_code && !is_variable_path_or_flag
}

fn hide_in_urls(text: &str) -> String {
    if !text.contains("://") {
        return text.to_owned();
    }
    let is_end = |c: char| c.is_whitespace() || "\"'`,<>".contains(c);
    text.split_inclusive(is_end).map(|piece| masked(piece, secret_in_url(piece.trim_end_matches(is_end)))).collect()
}

/// A password, which may have `@` or `#` in it, or the part of a webhook's path that is its key.
fn secret_in_url(url: &str) -> Option<&str> {
    let rest = url.split_once("://")?.1;
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let password =
        authority.rsplit_once('@').and_then(|(login, _)| login.split_once(':')).map(|(_, password)| password);
    let is_webhook = authority
        .split('.')
        .chain(path.split('/'))
        .any(|part| matches!(part, "hooks" | "webhook" | "webhooks" | "webhookb2"));
    let is_key = |part: &str| part.len() >= 12 && is_random(part) && !part.contains('.');
    let key = path
        .split(['/', '?'])
        .find(|part| is_webhook && is_key(part))
        .and_then(|first| Some(&path[path.find(first)?..]));
    password.filter(|password| is_mixed(password) && !password.contains(['$', '{', '['])).or(key)
}
