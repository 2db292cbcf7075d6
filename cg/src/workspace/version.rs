//! One file at one time, and what tells two such versions apart.

use crate::git::Blob;
use crate::redact::{is_secret_file, redact};
use crate::{files, text};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::time::Duration;

pub const MAX_FILE: usize = 512 * 1024;
const LOCKFILE_ENDINGS: &[&str] =
    &[".lock", ".lockb", "-lock.json", "-lock.yaml", ".lock.json", "go.sum", "shrinkwrap.json"];
const GENERATED_ENDINGS: &[&str] =
    &[".min.js", ".min.css", ".map", ".pb.go", "_pb2.py", ".g.dart", ".snap", ".svg", ".pyc"];
const GENERATED_FOLDERS: &[&str] = &["/node_modules/", "/dist/", "/vendor/", "/.venv/", "/__pycache__/"];
/// Near a file's start, these say that a program wrote it.
const GENERATED_MARKS: &[&str] = &["@generated", "DO NOT EDIT"];

/// What the brief says of a changed file.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Note {
    New,
    Changed,
    Deleted,
    Lockfile,
    Generated,
    #[strum(to_string = "may hold secrets")]
    MayHoldSecrets,
    #[strum(to_string = "binary or large")]
    BinaryOrLarge,
    /// The diff is of the agent's edit calls, and not of the file.
    #[strum(to_string = "recorded edits")]
    Recorded,
}

/// A file at one time. The default is a file that does not exist.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Version {
    hash: Option<String>,
    /// Redacted. `None` if it is binary, too large or a store of secrets.
    pub text: Option<String>,
}

impl Version {
    pub fn on_disk(root: &Path, name: &str) -> Version {
        let Ok(data) = root.join(name).symlink_metadata() else { return Version::default() };
        // A link may point anywhere, so it is never followed.
        let readable = files::inside(root, name).filter(|_| data.is_file() && data.len() <= MAX_FILE as u64);
        match readable.and_then(|path| std::fs::read(path).ok()) {
            Some(bytes) => Version::of(name, &bytes),
            None => Version { hash: Some(format!("{} {:?}", data.len(), data.modified().ok())), text: None },
        }
    }

    fn of(name: &str, bytes: &[u8]) -> Version {
        let text = (!bytes.contains(&0) && summary_only(name).is_none())
            .then(|| redact(&String::from_utf8_lossy(bytes).replace("\r\n", "\n")));
        Version { hash: Some(text::sha256(bytes)), text }
    }

    pub fn committed(name: &str, blob: &Blob) -> Version {
        match blob {
            Blob::Bytes(bytes) => Version::of(name, bytes),
            Blob::Unread => Version { hash: Some("large".into()), text: None },
            Blob::Absent => Version::default(),
        }
    }

    pub fn is_same_as(&self, other: &Version) -> bool {
        self.hash == other.hash
    }

    fn exists(&self) -> bool {
        self.hash.is_some()
    }

    /// A file that does not exist compares as an empty one.
    fn comparable(&self) -> Option<&str> {
        if self.exists() { self.text.as_deref() } else { Some("") }
    }
}

/// What has changed, with the diff where there is one to show. `None` if nothing has.
pub fn compare(path: &str, old: &Version, new: &Version) -> Option<(Note, String)> {
    if old.is_same_as(new) {
        return None;
    }
    let Some((before, after)) = old.comparable().zip(new.comparable()) else {
        let note = if new.exists() { Note::BinaryOrLarge } else { Note::Deleted };
        return Some((summary_only(path).unwrap_or(note), String::new()));
    };
    // A mark that the agent adds to a file must not hide its edit.
    let first_text = if old.exists() { before } else { after };
    if text::contains_any(text::head(first_text, 400), GENERATED_MARKS) {
        return Some((Note::Generated, String::new()));
    }
    let note = match (old.exists(), new.exists()) {
        (false, _) => Note::New,
        (true, false) => Note::Deleted,
        (true, true) => Note::Changed,
    };
    let diff = similar::TextDiff::configure().timeout(Duration::from_millis(500)).diff_lines(before, after);
    Some((note, diff.unified_diff().context_radius(4).missing_newline_hint(false).to_string()))
}

/// Why a file gets a line in place of a diff.
pub fn summary_only(path: &str) -> Option<Note> {
    let name = path.rsplit('/').next().unwrap_or(path);

    let has_generated_name = text::ends_with_any(name, GENERATED_ENDINGS) || name.contains(".generated.");
    if text::ends_with_any(name, LOCKFILE_ENDINGS) {
        Some(Note::Lockfile)
    } else if has_generated_name || text::contains_any(&format!("/{path}"), GENERATED_FOLDERS) {
        Some(Note::Generated)
    } else {
        is_secret_file(path).then_some(Note::MayHoldSecrets)
    }
}
