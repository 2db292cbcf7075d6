//! Walks a tree of folders as git sees it, and tells of what it ignores too. No link is followed and no pipe opened.

use crate::{files, paths, project};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;
use std::fs::DirEntry;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

/// Version control's own folders.
const HISTORIES: &[&str] = &[".git", ".jj", ".hg", ".svn", ".sl"];
/// These are ignored even where no ignore file says so.
const NEVER_WORK: &[&str] = &["node_modules", "__pycache__", ".DS_Store"];
/// A folder with one of these is a cache or a virtual environment.
const NOT_WORK_MARKS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];
const LARGEST_IGNORE_FILE: u64 = 4 << 20;

/// What a walk comes upon.
pub enum Met<'a> {
    /// Anything but a folder.
    File(&'a DirEntry),
    /// A folder that is entered.
    Folder,
    /// A folder with a `.git`. It is met as a [`Met::Folder`] too, unless it is the top.
    Repository,
    /// A file, or a folder that is not entered.
    Ignored,
}

pub struct Walk<'a> {
    pub visit: &'a (dyn Fn(&Path, Met) -> ControlFlow<()> + Sync),
    /// Nothing is ignored.
    pub takes_all: bool,
    /// Threads cost more than they save on a small tree.
    pub is_large: bool,
    /// A folder to pass by in silence.
    pub avoids: &'a Path,
}

/// The ignore files that hold in a folder, the innermost first.
struct Rules<'a> {
    own: Gitignore,
    outer: Option<&'a Rules<'a>>,
}

impl Walk<'_> {
    /// Each repository goes by its own ignore files. It breaks off if `visit` does.
    pub fn run(&self, top: &Path) -> ControlFlow<()> {
        self.folder(top, None)
    }

    /// `outer` is `None` at the top.
    fn folder(&self, folder: &Path, outer: Option<&Rules>) -> ControlFlow<()> {
        let entries: Vec<_> =
            std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| (entry.file_name(), entry)).collect();
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        if outer.is_some() {
            if !self.takes_all && NOT_WORK_MARKS.iter().any(|mark| has(mark)) {
                return (self.visit)(folder, Met::Ignored);
            }
            (self.visit)(folder, Met::Folder)?;
        }
        if has(".git") {
            (self.visit)(folder, Met::Repository)?;
        }
        let rules =
            if self.takes_all { Rules { own: Gitignore::empty(), outer: None } } else { Rules::of(folder, outer, has) };
        let mut folders = Vec::new();
        for (name, entry) in entries.iter().filter(|(name, _)| !is_history(name.as_encoded_bytes())) {
            let (path, is_folder) = (folder.join(name), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            if !self.takes_all && (is_never_work(name) || rules.ignore(&path, is_folder)) {
                (self.visit)(&path, Met::Ignored)?;
            } else if !is_folder {
                (self.visit)(&path, Met::File(entry))?;
            } else if path != self.avoids {
                folders.push(path);
            }
        }
        // Each entry holds its folder open.
        drop(entries);
        let enter = |inner: &PathBuf| self.folder(inner, Some(&rules));
        if self.is_large { folders.par_iter().try_for_each(enter) } else { folders.iter().try_for_each(enter) }
    }
}

/// The ignored file or folder that is `path` or holds it, as a walk from `top` would find. It lists no folder.
pub fn ignored_part(top: &Path, path: &Path) -> Option<PathBuf> {
    fn below(folder: &Path, outer: Option<&Rules>, mut rest: std::path::Iter) -> Option<PathBuf> {
        let has = |name: &str| folder.join(name).symlink_metadata().is_ok();
        if outer.is_some() && NOT_WORK_MARKS.iter().any(|mark| has(mark)) {
            return Some(folder.to_owned());
        }
        let name = rest.next()?;
        let (inner, rules) = (folder.join(name), Rules::of(folder, outer, has));
        let is_folder = rest.clone().next().is_some() || inner.symlink_metadata().is_ok_and(|data| data.is_dir());
        if is_never_work(name) || rules.ignore(&inner, is_folder) {
            Some(inner)
        } else {
            below(&inner, Some(&rules), rest)
        }
    }
    below(top, None, path.strip_prefix(top).ok()?.iter())
}

/// Whether a folder of this name is version control's own.
pub fn is_history(name: &[u8]) -> bool {
    HISTORIES.iter().any(|history| name == history.as_bytes())
}

fn is_never_work(name: &std::ffi::OsStr) -> bool {
    NEVER_WORK.iter().any(|never| name == *never)
}

impl<'a> Rules<'a> {
    /// `has` says whether the folder has an entry of some name.
    fn of(folder: &Path, outer: Option<&'a Rules>, has: impl Fn(&str) -> bool) -> Rules<'a> {
        let outer = outer.filter(|_| !has(".git"));
        let mut sources = if outer.is_none() { exclude_files(folder) } else { Vec::new() };
        sources.extend(has(".gitignore").then(|| folder.join(".gitignore")));
        Rules { own: matcher(folder, &sources), outer }
    }

    fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let matched = self.own.matched(path, is_folder);
        if matched.is_none() {
            self.outer.is_some_and(|outer| outer.ignore(path, is_folder))
        } else {
            matched.is_ignore()
        }
    }
}

/// A later file overrides an earlier one.
fn matcher(folder: &Path, sources: &[PathBuf]) -> Gitignore {
    if sources.is_empty() {
        return Gitignore::empty();
    }
    let mut builder = GitignoreBuilder::new(folder);
    for text in sources.iter().filter_map(|source| files::read_text(source, LARGEST_IGNORE_FILE).ok()) {
        // Git too passes over a line that is no pattern.
        text.lines().for_each(|line| drop(builder.add_line(None, line)));
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// The ignore files that lie outside a repository's tree: the one that its settings or the user's name, and its own.
fn exclude_files(root: &Path) -> Vec<PathBuf> {
    let named = project::git_setting(root, "excludesfile").map(|path| root.join(paths::expand(&path)));
    let own = project::common_folder(root).join("info/exclude");
    named.or_else(ignore::gitignore::gitconfig_excludes_path).into_iter().chain([own]).collect()
}
