//! Colours, and the ways to print. anstream drops the colours where there is no terminal.

use crate::{redact::redact, text::printable};
use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Prints a line. A closed pipe, as in `cg log | head`, is no fault. Outside text goes through `printable` first.
macro_rules! say {
    ($($arg:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(anstream::stdout(), $($arg)*);
    }};
}
pub(super) use say;

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    say!("{}", serde_json::to_string(value)?);
    Ok(())
}

/// A line beside a command's output, which may be going to another program.
pub fn remark(message: &str) {
    anstream::eprintln!("{}", redact(&printable(message)));
}

pub fn warning(message: &str) {
    anstream::eprintln!("{WARN}warning:{WARN:#} {}", redact(&printable(message)));
}

pub fn error(message: &str) {
    anstream::eprintln!("{BAD}error:{BAD:#} {}", redact(&printable(message)));
}
