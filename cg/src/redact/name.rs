//! What a name says of the value that it is given.

const PASSWORDS: &[&str] = &[
    "password", "passwd", "passphrase", "pwd", "pass", "pw", "secret", "salt", "pepper", "requirepass", "identified",
    "apikey",
];
const KEYS: &[&str] = &["key", "token"];
/// Before "key" or "token", these make it a secret for certain.
const QUALIFIERS: &[&str] = &[
    "api", "access", "secret", "private", "auth", "signing", "encryption", "license", "licence", "app", "client",
    "master", "account", "refresh", "bearer", "bot", "admin", "service", "deploy",
];
const LOGINS: &[&str] =
    &["auth", "authorization", "authenticate", "credential", "credentials", "login", "getconnection", "sign"];
/// At the end of a name, these make it something about a secret.
const ABOUT: &[&str] = &[
    "file", "path", "dir", "url", "uri", "name", "field", "label", "error", "message", "type", "id", "env", "var",
    "header", "length", "len", "size", "count", "regex", "pattern", "prefix", "hint", "algorithm", "param", "column",
    "selector",
];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Secrecy {
    /// A secret may be near, but only one that looks random is taken for it.
    Possible,
    /// `token`, which is also a word of parsers.
    Likely,
    Certain,
}

pub fn secrecy(name: &str) -> Option<Secrecy> {
    let lower = name.to_ascii_lowercase();
    if !crate::text::contains_any(
        &lower,
        &[
            "pass", "pw", "secret", "key", "token", "salt", "pepper", "auth", "credential", "login", "getconnection",
            "identified", "sign", "sessionid", "sessid",
        ],
    ) {
        return None;
    }
    let words = words(name);
    let (last, before) = words.split_last()?;
    let is_password =
        |word: &String| PASSWORDS.contains(&word.as_str()) || word.ends_with("password") || word.ends_with("secret");
    let is_key = |word: &String| KEYS.contains(&word.as_str());
    let is_qualified = before.last().is_some_and(|word| QUALIFIERS.contains(&word.as_str()));
    if ABOUT.contains(&last.as_str()) {
        None
    } else if (is_password(last) && lower != "pass" && lower != "pwd") || (is_key(last) && is_qualified) {
        Some(Secrecy::Certain)
    } else if crate::text::ends_with_any(last, &["token", "sessid"])
        || matches!(name, "sessionid" | "JSESSIONID")
        || is_password(last)
        || (is_key(last) && name.ends_with("_KEY"))
        || before.iter().any(|word| word.ends_with("password") || word == "secret")
    {
        Some(Secrecy::Likely)
    } else {
        let is_login = |word: &str| LOGINS.contains(&word);
        (words.iter().any(|word| is_key(word) || is_login(word)) || lower.rsplit('.').next().is_some_and(is_login))
            .then_some(Secrecy::Possible)
    }
}

/// `dbPassword2`, `DB_PASSWORD` and `db.password` have the same words.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (previous, c) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        if c.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
