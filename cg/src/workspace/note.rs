//! What the brief says of a changed file, and which files get no more than that.

use crate::redact::secret_files::{is_lockfile, is_secret_file};
use crate::text;

const GENERATED_ENDINGS: &[&str] =
    &[".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py", ".g.dart", ".pyc"];
/// Files here are often not written by hand, so their diffs come after the others.
const MINOR_MARKS: &[&str] = &["/node_modules/", "/dist/", "/vendor/", ".snap", ".svg", ".generated."];

#[derive(Clone, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Note {
    New,
    Changed,
    Deleted,
    #[strum(to_string = "moved from {from}")]
    Moved {
        from: String,
    },
    #[strum(to_string = "only its mode changed")]
    Mode,
    #[strum(to_string = "only its line endings or its encoding changed")]
    Encoding,
    Lockfile,
    Generated,
    #[strum(to_string = "may hold secrets")]
    MayHoldSecrets,
    #[strum(to_string = "binary or large")]
    BinaryOrLarge,
    #[strum(to_string = "changed; its content before or after is not on record")]
    NotKept,
    #[strum(to_string = "changed; too many files to show each")]
    NamedOnly,
    #[strum(to_string = "changed; no diff, since a part of that may be from a pause")]
    Paused,
    /// The diff is of the agent's edit calls, and not of the file.
    #[strum(to_string = "recorded edits")]
    Recorded,
    #[strum(to_string = "committed on another branch, and not in the working tree")]
    Elsewhere,
}

/// Why a file gets a line in place of a diff, going by its name. An edit by hand is never taken for a generator's.
pub fn summary_only(path: &str, is_edited_by_hand: bool) -> Option<Note> {
    let name = text::file_name(path);
    if is_secret_file(path) {
        Some(Note::MayHoldSecrets)
    } else if is_lockfile(name) {
        Some(Note::Lockfile)
    } else {
        (!is_edited_by_hand && text::ends_with_any(name, GENERATED_ENDINGS)).then_some(Note::Generated)
    }
}

/// Whether a file opens with one of the conventional marks of a generator.
pub fn is_generated(content: &str) -> bool {
    let is_mark =
        |line: &str| line.contains("@generated") || (line.contains("enerated ") && line.contains("DO NOT EDIT"));
    text::head(content, 400).lines().any(is_mark)
}

pub fn is_minor(path: &str) -> bool {
    text::contains_any(&format!("/{path}"), MINOR_MARKS)
}
