//! Where a path lies, as seen from the working folder.

use crate::facts::edits::Edit;
use crate::step::FileEdit;
use crate::text;

const SCRATCH_STARTS: &[&str] = &["/tmp", "/private/", "/var/", "~", "$"];
const SCRATCH_FOLDERS: &[&str] = &["/.claude/", "/.codex/", "\\Temp\\"];

pub(super) fn locate(edit: &FileEdit, folder: &str) -> Edit {
    let inside = relative(&edit.path, folder);
    let path = crate::redact::excerpt(inside.unwrap_or(&edit.path), 400);
    Edit::new(edit, path, inside.is_some() || !is_scratch(&edit.path))
}

/// The path from the working folder, unless it is outside.
pub(super) fn relative<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let is_absolute = path.starts_with(['/', '~', '\\', '$']) || path.get(1..2) == Some(":");
    if !is_absolute {
        return Some(path.trim_start_matches("./"));
    }
    let rest = path.strip_prefix(folder.trim_end_matches(['/', '\\'])).filter(|_| !folder.is_empty())?;
    if rest.is_empty() { Some(".") } else { rest.strip_prefix(['/', '\\']) }
}

/// Whether `path` is neither in the working folder nor above it.
pub(super) fn is_beside(path: &str, folder: &str) -> bool {
    match relative(path, folder) {
        Some(path) => path.starts_with("../") && !path.trim_matches(['.', '/']).is_empty(),
        None => !folder.is_empty() && !folder.starts_with(path) && !path.starts_with(['~', '$']),
    }
}

pub(super) fn is_scratch(path: &str) -> bool {
    text::starts_with_any(path, SCRATCH_STARTS) || text::contains_any(path, SCRATCH_FOLDERS)
}
