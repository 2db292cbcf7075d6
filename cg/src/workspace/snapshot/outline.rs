//! All that is kept of a file such as `.env`: which variables it sets.

use std::collections::BTreeMap;

/// Each variable's name, with one byte drawn from its value. That shows nearly every change, and gives no value away.
pub type Outline = BTreeMap<String, u8>;

pub fn of(bytes: &[u8]) -> Outline {
    let variable = |line: &str| {
        let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
        let (name, value) = (name.trim(), value.trim().trim_matches(['"', '\'']));
        // A line of a key in base64 may end in `=` too.
        let is_name = name.len() <= 60 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_plain = is_name && (name == name.to_uppercase() || name == name.to_lowercase());
        (is_plain && !value.trim_matches('=').is_empty())
            .then(|| (name.to_owned(), crate::text::fingerprint(value) as u8))
    };
    crate::decode::lines(bytes).lines().filter_map(variable).collect()
}
