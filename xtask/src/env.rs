//! The one place that reads the environment.

use std::ffi::OsString;

/// A variable that is set and not empty.
#[expect(clippy::disallowed_methods, reason = "this is the wrapper")]
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// A program under this process's own environment.
#[expect(clippy::disallowed_methods, reason = "a real reviewer needs the login of whoever runs this")]
pub fn command(program: &std::path::Path) -> std::process::Command {
    std::process::Command::new(program)
}
