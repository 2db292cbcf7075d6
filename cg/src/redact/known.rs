//! Secrets that are known by value: the settings' key, those in the environment, and those in the workspace's files.

use super::name::{self, Secrecy};
use super::{Stores, mask_of, value};
use crate::{files, text};
use serde::{Deserialize, Serialize};
use std::sync::{LazyLock, Mutex};

/// Shorter values would match ordinary words.
const SHORTEST_WORD: usize = 12;
const SHORTEST: usize = 6;
const MAX_FILE: u64 = 256 * 1024;

/// The one that this process redacts with. An [`Excerpt`](super::Excerpt) is redacted only when it is read.
static INSTALLED: LazyLock<Mutex<Redactor>> =
    LazyLock::new(|| Mutex::new(Redactor { values: in_environment(), unread: Vec::new() }));

/// The secrets that are known by value, and where to find more. It is plain data, so another process can be given it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Redactor {
    values: Vec<String>,
    /// They are read when they are first needed, since most hooks redact nothing.
    unread: Vec<Stores>,
}

impl Redactor {
    /// Hides the key that the settings hold, whatever its shape.
    pub fn of_key(key: &str) -> Redactor {
        Redactor { values: Vec::from_iter((key.len() >= SHORTEST).then(|| key.to_owned())), unread: Vec::new() }
    }

    pub fn of(stores: impl Into<Vec<Stores>>) -> Redactor {
        Redactor { values: Vec::new(), unread: stores.into() }
    }

    /// Has this process hide its secrets too.
    pub fn install(self) {
        if let Ok(mut installed) = INSTALLED.lock() {
            installed.values.extend(self.values);
            installed.unread.extend(self.unread);
        }
    }

    /// Reads the files of secrets now. That may take threads, so it must come before any that redact.
    pub fn read_now() {
        hide("");
    }

    fn hide(&mut self, text: &str) -> String {
        for stores in self.unread.drain(..) {
            let contents = stores.files().into_iter().filter_map(|path| files::read_text(&path, MAX_FILE).ok());
            self.values.extend(contents.flat_map(|content| in_file(&content)));
            // One value may hold another.
            self.values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        }
        let hide = |text: String, value: &String| {
            if text.contains(value) { text.replace(value, &mask_of(value)) } else { text }
        };
        self.values.iter().fold(text.to_owned(), hide)
    }
}

pub(super) fn hide(text: &str) -> String {
    INSTALLED.lock().map_or_else(|_| mask_of(text), |mut installed| installed.hide(text))
}

fn in_environment() -> Vec<String> {
    let is_secret = |name: &str| text::ends_with_any(name, &["_KEY", "_TOKEN", "_SECRET", "PASSWORD"]);
    let values = crate::env::all().filter(|(name, _)| is_secret(name)).map(|(_, value)| value);
    values.filter(|value| value.len() >= SHORTEST_WORD && !value.starts_with('/')).collect()
}

/// The secrets in a file. A `.env` also holds ports, hosts and modes, which must stay readable elsewhere.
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

/// Whether a value can be hidden wherever it stands. A password such as `postgres` is a word that code has for other reasons.
fn is_distinctive(value: &str) -> bool {
    let is_word = value.chars().all(char::is_alphabetic) || value.chars().all(|c| c.is_ascii_digit());
    value::may_be_literal(value) && (!is_word || value.len() >= SHORTEST_WORD)
}
