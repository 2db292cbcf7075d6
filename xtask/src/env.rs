//! The one place that reads the environment.

use std::ffi::OsString;

/// A variable that is set and not empty.
#[expect(clippy::disallowed_methods, reason = "this is the wrapper")]
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
