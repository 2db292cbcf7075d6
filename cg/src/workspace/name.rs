//! A file's name in a snapshot: its path from the project's root, or its whole path if it is outside.

use crate::{files, paths, project::Project};
use bstr::{BString, ByteSlice, ByteVec};
use std::path::{Path, PathBuf};

/// Bytes, since a name need not be UTF-8. Folders are parted by `/` on every system.
pub type Name = BString;

pub fn of<'a>(path: &'a Path, root: &'a Path) -> Name {
    // As bytes, since parsing each path of a large walk costs as much as its system call.
    let plain = |path| {
        let bytes = Vec::from_path_lossy(path);
        if cfg!(windows) { bytes.replace("\\", "/").into() } else { bytes }
    };
    let whole = plain(path);
    match whole.strip_prefix(&*plain(root)) {
        Some([]) => Name::default(),
        Some([b'/', rest @ ..]) => rest.into(),
        _ => whole.into_owned().into(),
    }
}

pub fn path(name: &[u8], root: &Path) -> PathBuf {
    root.join(name.to_path_lossy())
}

/// The name of what lies at `rest` in `folder`.
pub fn below(folder: &[u8], rest: &[u8]) -> Name {
    if folder.is_empty() { rest.into() } else { [folder, b"/", rest].concat().into() }
}

/// What is left of `name` below `folder`.
pub fn within<'a>(name: &'a [u8], folder: &[u8]) -> Option<&'a [u8]> {
    if folder.is_empty() {
        Some(name).filter(|name| !name.to_path_lossy().is_absolute())
    } else {
        name.strip_prefix(folder)?.strip_prefix(b"/")
    }
}

/// The folders that hold `name`, the innermost first.
pub fn folders_above(name: &[u8]) -> impl Iterator<Item = Name> {
    name.rfind_iter("/").filter(|end| *end > 0).map(|end| name[..end].into())
}

/// Where a path of the ledger's lies on disk.
pub fn resolve(recorded: &str, project: &Project) -> PathBuf {
    let whole = project.folder.join(paths::expand(recorded));
    // An edit through a link changes its target. Of a deleted file, only the folder can be resolved.
    let in_real_folder = whole.parent().zip(whole.file_name()).map(|(folder, name)| real_folder(folder).join(name));
    match in_real_folder {
        Some(path) if !path.is_symlink() && cfg!(target_os = "linux") => path,
        // Elsewhere the name's case may differ too.
        path => files::real(&path.unwrap_or(whole)),
    }
}

/// A session's many edits lie in few folders.
fn real_folder(folder: &Path) -> PathBuf {
    thread_local!(static KNOWN: std::cell::RefCell<std::collections::HashMap<PathBuf, PathBuf>> = Default::default());
    KNOWN.with_borrow_mut(|known| known.entry(folder.to_owned()).or_insert_with(|| files::real(folder)).clone())
}

/// A `*` stays within one folder.
pub fn matching(pattern: &str) -> Option<globset::GlobMatcher> {
    Some(globset::GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher())
}
