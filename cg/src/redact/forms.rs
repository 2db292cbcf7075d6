//! Forms of secrets that the detectors miss.

use super::MASK;
use crate::text;
use regex_lite::Regex;
use std::borrow::Cow;
use std::sync::OnceLock;

const KEY_PREFIXES: &[&str] = &[
    "sk-", "sk_live_", "sk_test_", "rk_live_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-",
    "xoxp-", "AKIA", "AIza", "npm_", "hf_", "pypi-",
];
const ANNOUNCEMENTS: &[&str] = &["password is", "passphrase is", "token is", "secret is", "API key is", "api key is"];
/// How the names of secret variables end.
const SECRET_NAMES: &[&str] = &["PASS", "PASSWD", "PASSWORD", "_PWD", "SALT", "SECRET", "TOKEN", "_KEY"];
const SECRET_FLAGS: &[&str] = &[
    "--password", "--passwd", "--pass", "--token", "--secret", "--api-key", "--apikey", "--access-token",
    "--client-secret",
];
/// Commands whose `-p` gives a password.
const WITH_PASSWORD_FLAG: &[&str] = &["mysql", "mysqldump", "mariadb", "sshpass", "login"];

/// Forms in source and configuration files. Each is the words that a line must hold in
/// lower case, so that few patterns are ever compiled, and a pattern whose group is the secret.
const IN_CODE: [(&[&str], &str); 6] = [
    // `api_key: str = "…"`
    (
        &["passw", "secret", "key", "token"],
        r#"(?i)(?:passw(?:or)?d|secret|(?:api|access|secret)_?key|token)(?:: *[\w&.\[\]|' ]{1,24})? *:?= *["']([\w!@#%^&*+=/.-]{6,})["']"#,
    ),
    (&["define("], r#"define\( *["']?\w*(?:PASSWORD|SECRET|_KEY|_SALT|TOKEN)["']?, *["']?([^\s"'$()]{6,})["')]"#),
    // A password with `@` or `#` in it.
    (&["://"], r#"://[\w.%-]*:([^\s/"'`,${<]*[A-Za-z][^\s/"'`,]*)@"#),
    (&[";pwd=", "accountkey=", "accesskey="], r#"(?i)(?:;pwd|AccountKey|SharedAccessKey)=([^\s;"'${<]{6,})"#),
    (&["env "], r"ENV +\w*(?:PASSWORD|SECRET|_KEY|TOKEN) +([^\s$/]\S{5,})"),
    (&["password>", "secret>", "key>", "token>"], r"(?i)<(?:password|secret|api_?key|token)>([^\s<${]{6,})</"),
];

pub(super) fn hide(text: &str) -> String {
    hide_in_code(&hide_named_values(&hide_loose_keys(&hide_key_blocks(text))))
}

/// The detectors want a whole private key, but `head`, a diff or our own cut can leave a part of one.
fn hide_key_blocks(text: &str) -> String {
    let in_block = text.contains("PRIVATE KEY");
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=');
    hide_words(text, is_base64, |_, word| {
        // 64 and 70 are the line lengths of PEM and OpenSSH; a diff marker or an escaped newline adds one.
        let has_key_length = matches!(word.len(), 64 | 65 | 70 | 71) || (in_block && word.len() >= 16);
        has_key_length && looks_random(word)
    })
}

/// A path or a camel-case name has far fewer capitals than base64.
fn looks_random(word: &str) -> bool {
    let has_many_capitals = word.bytes().filter(u8::is_ascii_uppercase).count() * 4 >= word.len();
    has_many_capitals && has_digit(word) && word.contains(|c: char| c.is_ascii_lowercase())
}

/// The detectors know each vendor's exact format. Formats change and pastes get cut, so a well-known prefix, or
/// "the password is", is enough here.
fn hide_loose_keys(text: &str) -> String {
    let is_prefixed = |word: &str| {
        word.len() >= 20
            && text::starts_with_any(word, KEY_PREFIXES)
            && word.split(['-', '_']).any(|part| part.len() >= 14)
    };
    let announces = |before: &str| {
        let before = before.trim_end_matches([' ', '"', '\'', '`', ':']);
        text::ends_with_any(before, ANNOUNCEMENTS)
    };
    let is_in_token = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    hide_words(text, is_in_token, |before, word| {
        word.len() >= 7 && (is_prefixed(word) || (is_mixed(word) && announces(before)))
    })
}

/// `is_secret` gets the text so far and the next word.
fn hide_words(text: &str, is_in_word: impl Fn(char) -> bool, is_secret: impl Fn(&str, &str) -> bool) -> String {
    let mut clean = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c| !is_in_word(c)) {
        let word = piece.trim_end_matches(|c| !is_in_word(c));
        if is_secret(&clean, word) {
            clean.extend([MASK, &piece[word.len()..]]);
        } else {
            clean.push_str(piece);
        }
    }
    clean
}

/// A shell line or an `.env` file names its secrets: `PGPASSWORD=…`, `--token …`, `mysql -p…`.
fn hide_named_values(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut previous = "";
    let mut takes_p = false;
    for piece in text.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end();
        let value = named_value(previous, word, takes_p).map(|value| value.trim_matches(['"', '\'', '`', ';', ',']));
        match value.filter(|value| could_be_secret(value)) {
            Some(value) => clean.push_str(&piece.replacen(value, MASK, 1)),
            None => clean.push_str(piece),
        }
        let command = || word.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        takes_p = !piece.ends_with('\n') && (takes_p || WITH_PASSWORD_FLAG.contains(&command()));
        previous = word;
    }
    clean
}

/// The part of `word` that a secret's name or flag leads to.
fn named_value<'a>(previous: &str, word: &'a str, takes_p: bool) -> Option<&'a str> {
    if SECRET_FLAGS.contains(&previous) || (takes_p && previous == "-p") {
        return Some(word);
    }
    if takes_p && let Some(attached) = word.strip_prefix("-p") {
        return Some(attached);
    }
    let (name, value) = word.split_once('=')?;
    (text::ends_with_any(name, SECRET_NAMES) || SECRET_FLAGS.contains(&name)).then_some(value)
}

fn could_be_secret(value: &str) -> bool {
    let is_code = value.contains(['(', '[', '<']);
    let is_variable_path_or_flag = value.starts_with(['$', '/', '-']);
    value.len() >= 6 && is_mixed(value) && !is_code && !is_variable_path_or_flag
}

fn hide_in_code(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let may_set_value = line.contains(['=', '@', '<', '(']) || line.contains("ENV ");
        clean.push_str(&if may_set_value { hide_in_line(line) } else { line.into() });
    }
    clean
}

fn hide_in_line(line: &str) -> Cow<'_, str> {
    static PATTERNS: [OnceLock<Regex>; IN_CODE.len()] = [const { OnceLock::new() }; IN_CODE.len()];
    let lower = line.to_ascii_lowercase();
    let mut line = Cow::from(line);
    for ((hints, form), pattern) in IN_CODE.iter().zip(&PATTERNS) {
        if !text::contains_any(&lower, hints) {
            continue;
        }
        let pattern = pattern.get_or_init(|| Regex::new(form).expect("every pattern is tested"));
        let values = pattern.captures_iter(&line).filter_map(|found| found.get(1));
        // Without a digit it is more likely a name or a placeholder.
        let secrets: Vec<_> = values.filter(|value| has_digit(value.as_str())).map(|value| value.range()).collect();
        for secret in secrets.into_iter().rev() {
            line.to_mut().replace_range(secret, MASK);
        }
    }
    line
}

fn is_mixed(word: &str) -> bool {
    has_digit(word) && word.contains(char::is_alphabetic)
}

fn has_digit(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
}
