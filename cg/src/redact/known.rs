//! Secrets that are known by value: the settings' key, those in the environment, and those in the workspace's files.

use super::name::{self, Secrecy};
use super::{MASK, value};
use crate::{files, text};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

/// Shorter values would match ordinary words.
const SHORTEST_WORD: usize = 12;
const SHORTEST: usize = 6;
const MAX_FILE: u64 = 256 * 1024;

type Finder = Box<dyn FnOnce() -> Vec<PathBuf> + Send>;

/// The values, and the ways to more that have not been needed yet. Most hooks redact nothing.
static KNOWN: LazyLock<Mutex<(Vec<String>, Vec<Finder>)>> =
    LazyLock::new(|| Mutex::new((in_environment(), Vec::new())));

/// Also hides the key that the settings hold, whatever its shape.
pub fn also_hide(key: &str) {
    if key.len() >= SHORTEST
        && let Ok(mut known) = KNOWN.lock()
    {
        known.0.push(key.to_owned());
    }
}

/// Also hides the secrets in the files that `find` gives.
pub fn also_hide_those_in(find: impl FnOnce() -> Vec<PathBuf> + Send + 'static) {
    if let Ok(mut known) = KNOWN.lock() {
        known.1.push(Box::new(find));
    }
}

pub(super) fn hide(text: &str) -> String {
    let Ok(mut known) = KNOWN.lock() else { return MASK.to_owned() };
    let (values, finders) = &mut *known;
    for find in finders.drain(..) {
        values.extend(
            find().iter().filter_map(|path| files::read_text(path, MAX_FILE).ok()).flat_map(|text| in_file(&text)),
        );
        // One value may hold another.
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    }
    values
        .iter()
        .fold(text.to_owned(), |text, value| if text.contains(value) { text.replace(value, MASK) } else { text })
}

fn in_environment() -> Vec<String> {
    let is_secret = |name: &str| text::ends_with_any(name, &["_KEY", "_TOKEN", "_SECRET", "PASSWORD"]);
    let values = crate::env::all().filter(|(name, _)| is_secret(name)).map(|(_, value)| value);
    values.filter(|value| value.len() >= SHORTEST_WORD && !value.starts_with('/')).collect()
}

/// A `.env` also holds ports, hosts and modes, which must stay readable elsewhere.
fn in_file(content: &str) -> Vec<String> {
    let secret = |line: &str| {
        let Some((name, value)) = line.split_once('=') else {
            // A line of `.pgpass` ends in the password.
            return line.splitn(5, ':').nth(4).filter(|password| is_distinctive(password)).map(str::to_owned);
        };
        let value = unquoted(value.trim());
        let in_url =
            text::between(value, "://", "@").and_then(|login| login.split_once(':')).map(|(_, password)| password);
        let is_named =
            name::secrecy(name.trim().rsplit(' ').next()?).is_some_and(|secrecy| secrecy > Secrecy::Possible);
        let is_key = value::is_random(value) && !value.contains(['.', '/', ':']);
        let is_phrase = is_named && value.contains(' ') && value.len() >= SHORTEST_WORD && !value.contains('$');
        let own = Some(value).filter(|value| is_phrase || ((is_named || is_key) && is_distinctive(value)));
        in_url.filter(|password| is_distinctive(password)).or(own).map(str::to_owned)
    };
    content.lines().filter_map(secret).collect()
}

fn unquoted(value: &str) -> &str {
    let quoted = ["\"", "'"].into_iter().find_map(|quote| Some(value.strip_prefix(quote)?.split_once(quote)?.0));
    quoted.unwrap_or_else(|| value.split(" #").next().unwrap_or(value).trim_end())
}

/// A password such as `postgres` is a word that code has for other reasons.
fn is_distinctive(value: &str) -> bool {
    let is_word = value.chars().all(char::is_alphabetic) || value.chars().all(|c| c.is_ascii_digit());
    value::may_be_literal(value) && (!is_word || value.len() >= SHORTEST_WORD)
}
