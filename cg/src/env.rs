//! The one place that reads the environment, so that a search for its callers finds every variable that counts.

#![expect(clippy::disallowed_methods, reason = "this is the wrapper")]

/// A variable that is set and not blank.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// Every variable whose name and value are text.
pub fn all() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}

/// The names and values of those that are not empty, in order.
pub fn starting_with(prefix: &str) -> std::collections::BTreeMap<String, String> {
    all().filter(|(name, value)| name.starts_with(prefix) && !value.trim().is_empty()).collect()
}
