//! Outside text that is bounded, and cannot be read unredacted.

use super::redact;
use crate::text::{self, CUT};
use serde::Deserialize;
use std::sync::OnceLock;

const MARGIN: usize = 400;

/// A bounded piece of outside text that can only be read redacted.
///
/// Most of a long session is dropped unread, so redaction waits for the first read. It sees a margin beyond
/// each cut, so a secret that a cut falls inside is still found.
#[derive(Clone, Default, derive_more::Display, serde_with::SerializeDisplay)]
#[display("{}", self.as_str())]
pub struct Excerpt {
    start: String,
    end: Option<String>,
    limit: usize,
    clean: OnceLock<String>,
}

impl PartialEq for Excerpt {
    fn eq(&self, other: &Excerpt) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Excerpt {
    pub fn new(text: &str, limit: usize) -> Excerpt {
        let window = limit / 2 + MARGIN;
        if text.len() <= 2 * window {
            return Excerpt { start: text.to_owned(), end: None, limit, clean: OnceLock::new() };
        }
        // Half a token would pass the detectors, so one that crosses the margin's edge goes whole.
        let token = |c: char| c.is_ascii_alphanumeric() || "_-+/=.:%".contains(c);
        let start = text::head(text, window).trim_end_matches(token).to_owned();
        let end = text::tail(text, window).trim_start_matches(token).to_owned();
        Excerpt { start, end: Some(end), limit, clean: OnceLock::new() }
    }

    /// Going by the text before redaction, where that is at hand, so as not to pay for it.
    pub fn is_shorter_than(&self, bytes: usize) -> bool {
        self.start.len().max(self.clean.get().map_or(0, String::len)) < bytes
    }

    /// Roughly, and without paying for redaction.
    pub fn size(&self) -> usize {
        self.clean.get().map_or(self.start.len() + self.end.as_ref().map_or(0, String::len), String::len)
    }

    /// Whether a question stands near its end.
    pub fn asks_at_end(&self) -> bool {
        let end = self.clean.get().or(self.end.as_ref()).unwrap_or(&self.start);
        text::tail(end, 400).contains(['?', '？'])
    }

    /// The same text under a lower limit.
    pub fn within(&self, limit: usize) -> Excerpt {
        if self.size() <= limit { self.clone() } else { Excerpt::new(self.as_str(), limit) }
    }

    pub fn as_str(&self) -> &str {
        self.clean.get_or_init(|| {
            let start = redact(&text::printable(&self.start));
            let Some(end) = &self.end else { return text::ends(&start, self.limit).into_owned() };
            let half = self.limit.saturating_sub(CUT.len()) / 2;
            format!("{}{CUT}{}", text::head(&start, half), text::tail(&redact(&text::printable(end)), half))
        })
    }
}

/// The redacted start and end of `text`, in at most `limit` bytes.
pub fn excerpt(text: &str, limit: usize) -> String {
    Excerpt::new(text, limit).as_str().to_owned()
}

impl<'de> Deserialize<'de> for Excerpt {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Excerpt { clean: String::deserialize(deserializer)?.into(), ..Excerpt::default() })
    }
}
