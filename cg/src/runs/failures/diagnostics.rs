//! Reads the errors of compilers, type checkers, linters and formatters. A warning fails nothing, and is left out.

use super::{Failure, Sort, pattern};
use crate::text;

/// With one of these, a line is only a remark.
const REMARKS: &[&str] = &["warning", "note", "help", "info"];

pub fn read(lines: &[&str]) -> Vec<Failure> {
    let on_one_line = lines.iter().filter_map(|line| with_place_first(line).or_else(|| unformatted(line)));
    on_one_line.chain(lines.array_windows().filter_map(with_arrow)).chain(eslint(lines)).collect()
}

/// `FILE:LINE:COLUMN: MESSAGE` and its kin, as gcc, Go, mypy, pyright, tsc and ruff's short form have it.
fn with_place_first(line: &str) -> Option<Failure> {
    let has_number = line.as_bytes().array_windows().any(|[mark, next]| b":(".contains(mark) && next.is_ascii_digit());
    let text = has_number.then(|| line.strip_prefix("vet: ").unwrap_or(line))?;
    let with_severity =
        pattern!(r"^\s*([^\s:(][^:]*?\.\w+)(?::\d+(?::\d+)?|\(\d+,\d+\))(?::| -) (?:fatal )?error\b:? ?(.*)$");
    // With neither a severity nor a column, it is a line of a traceback or of a test's log.
    let with_column = pattern!(r"^([^\s:]+\.\w+):\d+:\d+: (\S.*)$");
    let parts = text
        .contains("error")
        .then(|| with_severity.captures(text))
        .flatten()
        .or_else(|| with_column.captures(text))?;
    let (file, message) = (&parts[1], &parts[2]);
    let is_lint = pattern!(r"^[A-Z]{1,5}\d{3,4} ").is_match(message) && !message.starts_with("TS");
    let (sort, tool) = match () {
        () if text::starts_with_any(message, REMARKS) => return None,
        () if is_lint => (Sort::Lint, "ruff"),
        () if message.starts_with("TS") => (Sort::CompileError, "tsc"),
        () => (Sort::CompileError, "compiler"),
    };
    Some(Failure::new(sort, tool, file, &message.replace("[*] ", ""), line))
}

/// A message with its place on the next line, as rustc, clippy and ruff have it.
fn with_arrow([line, next]: &[&str; 2]) -> Option<Failure> {
    let place = next.trim_start().strip_prefix("--> ")?;
    let file = place.trim_end_matches(|c: char| c.is_numeric() || c == ':');
    let is_message = !line.is_empty() && !line.starts_with(' ') && !text::starts_with_any(line, REMARKS);
    let (sort, tool) = if line.starts_with("error") { (Sort::CompileError, "rustc") } else { (Sort::Lint, "ruff") };
    is_message.then(|| Failure::new(sort, tool, file, &line.replace("[*] ", ""), &format!("{line}\n{next}")))
}

/// A file's name, and below it a line for each problem. Warnings count where there is a limit on them.
fn eslint(lines: &[&str]) -> Vec<Failure> {
    let has_too_many_warnings = lines.iter().any(|line| line.starts_with("ESLint found too many warnings"));
    let mut file = "";
    let mut found = Vec::new();
    for line in lines {
        if !line.starts_with(' ') {
            file = line;
        } else if line.trim_start().starts_with(char::is_numeric)
            && let Some(parts) = pattern!(r"^\s+\d+:\d+\s+(error|warning)\s+(.*)$").captures(line)
            && (&parts[1] == "error" || has_too_many_warnings)
        {
            found.push(Failure::new(
                Sort::Lint,
                "eslint",
                file,
                &text::one_line(&parts[2]),
                &format!("{file}\n{line}"),
            ));
        }
    }
    found
}

/// A file that rustfmt, ruff, black or Prettier would change.
fn unformatted(line: &str) -> Option<Failure> {
    let starts = ["Diff in ", "Would reformat: ", "would reformat ", "[warn] "];
    let rest = starts.iter().find_map(|start| line.strip_prefix(start))?;
    let file = pattern!(r"^(\S+\.\w+)(?::\d+:| at line \d+:)?$").captures(rest)?;
    Some(Failure::new(Sort::Lint, "formatter", &file[1], "", line))
}
