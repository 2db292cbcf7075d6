//! Where a path lies, as seen from the session's folder. Paths are text here, since they may be another system's.

use crate::ledger::edits::Edit;
use crate::step::FileEdit;
use crate::text;

const SCRATCH_STARTS: &[&str] = &["/tmp", "/private/", "/var/", "~", "$"];
const SCRATCH_FOLDERS: &[&str] = &["/.claude/", "/.codex/", "/Temp/"];

/// The session's folder, and the one that a command runs in.
#[derive(Clone)]
pub struct Place<'a> {
    folder: String,
    roots: &'a [String],
    /// From `folder` if it is inside. Empty for `folder` itself.
    here: String,
}

impl<'a> Place<'a> {
    pub fn new(folder: Option<&'a str>, moved_to: Option<&str>) -> Place<'a> {
        let folder = folder.unwrap_or_default();
        let folder = if has_drive(folder) { in_one_form(folder) } else { folder.to_owned() };
        let start = Place { folder, roots: &[], here: String::new() };
        moved_to.map_or_else(|| start.clone(), |to| start.after_cd(to))
    }

    /// These folders are the workspace too.
    pub fn with_roots(self, roots: &'a [String]) -> Place<'a> {
        Place { roots, ..self }
    }

    pub(super) fn after_cd(&self, to: &str) -> Place<'a> {
        let here = self.resolve(to);
        Place { here: if here == "." { String::new() } else { here }, ..self.clone() }
    }

    /// The path from the session's folder, or the whole path if it is outside.
    pub(super) fn resolve(&self, path: &str) -> String {
        let path = &if has_drive(&self.folder) { in_one_form(path) } else { path.to_owned() };
        let from_here =
            if is_absolute(path) || self.here.is_empty() { path.to_owned() } else { format!("{}/{path}", self.here) };
        let mut plain = without_dots(&from_here);
        if plain.starts_with("..") && (self.folder.starts_with('/') || has_drive(&self.folder)) {
            plain = without_dots(&format!("{}/{plain}", self.folder));
        }
        self.inside(&plain).unwrap_or(&plain).to_owned()
    }

    pub(super) fn locate(&self, edit: &FileEdit) -> Edit {
        let path = if edit.path.is_empty() { String::new() } else { self.resolve(&edit.path) };
        Edit::new(edit, crate::redact::excerpt(&path, 400), !is_scratch(&path) || self.is_in_other_root(&path))
    }

    /// The folder that commands run in, if it is outside the session's.
    pub(super) fn outside(&self) -> Option<&str> {
        Some(self.here.as_str()).filter(|here| is_absolute(here) || here.starts_with(".."))
    }

    /// Whether commands run neither in the session's folder nor above it.
    pub(super) fn is_beside(&self) -> bool {
        let is_beside = |here: &str| {
            !self.folder.starts_with(here) && !here.starts_with(['~', '$']) && !here.trim_matches(['.', '/']).is_empty()
        };
        let outside = self.outside().filter(|here| !self.is_in_other_root(here));
        outside.is_some_and(|here| is_beside(here) && (!self.folder.is_empty() || !is_absolute(here)))
    }

    fn is_in_other_root(&self, path: &str) -> bool {
        self.roots.iter().any(|root| Place::new(Some(root), None).inside(path).is_some())
    }

    fn inside<'p>(&self, path: &'p str) -> Option<&'p str> {
        let folder = self.folder.trim_end_matches(['/', '\\']);
        let (start, rest) = path.split_at_checked(folder.len()).filter(|_| !self.folder.is_empty())?;
        if !(start == folder || has_drive(folder) && start.eq_ignore_ascii_case(folder)) {
            return None;
        }
        if rest.is_empty() { Some(".") } else { rest.strip_prefix(['/', '\\']) }
    }
}

/// Of a resolved path.
pub fn is_scratch(path: &str) -> bool {
    is_absolute(path) && (text::starts_with_any(path, SCRATCH_STARTS) || text::contains_any(path, SCRATCH_FOLDERS))
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '~', '\\', '$']) || has_drive(path)
}

fn has_drive(path: &str) -> bool {
    path.get(1..2) == Some(":")
}

/// `C:\a`, `c:/a`, Git Bash's `/c/a` and a URI's `/c:/a` are all `C:/a`.
fn in_one_form(path: &str) -> String {
    let path = path.replace('\\', "/");
    let path = match path.as_bytes() {
        [b'/', _, b':', ..] => path[1..].to_owned(),
        [b'/', drive] | [b'/', drive, b'/', ..] if drive.is_ascii_alphabetic() => {
            format!("{}:{}", &path[1..2], &path[2..])
        }
        _ => path,
    };
    if has_drive(&path) { path[..1].to_uppercase() + &path[1..] } else { path }
}

fn without_dots(path: &str) -> String {
    let plain = crate::paths::without_dots(path.as_ref()).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if plain.is_empty() { ".".to_owned() } else { plain }
}
