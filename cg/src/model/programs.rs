//! Finds a reviewer's program. A host that was started from the desktop has a bare PATH.

use super::{Fault, Kind};
use crate::{env, files, paths};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

/// Where the CLIs' own installers, npm and its kin put programs, below the home folder.
const IN_HOME: &[&str] = &[
    ".local/bin", ".claude/local", ".opencode/bin", ".bun/bin", ".volta/bin", ".npm-global/bin", ".cargo/bin",
    ".local/share/pnpm", "Library/pnpm", ".local/share/mise/shims", ".asdf/shims", "AppData/Roaming/npm",
];
/// The desktop of macOS leaves Homebrew's off the PATH.
const OF_HOMEBREW: &[&str] = &["/opt/homebrew/bin", "/usr/local/bin"];

pub fn find(name: &str) -> Option<PathBuf> {
    let off_path = || which::which_in_global(name, Some(std::env::join_paths(usual_folders()).ok()?)).ok()?.next();
    which::which(name).ok().or_else(|| (!usual_folders().is_empty()).then(off_path)?)
}

pub fn missing(name: &str) -> Fault {
    Fault::new(Kind::NotSetUp, format!("`{name}` is not on the PATH"))
}

/// The PATH, and after it the usual folders.
pub fn path() -> Option<OsString> {
    let own = env::variable("PATH").map(|path| Vec::from_iter(std::env::split_paths(&path))).unwrap_or_default();
    std::env::join_paths(own.iter().chain(usual_folders().iter().filter(|folder| !own.contains(folder)))).ok()
}

/// Those that exist. A hook asks more than once.
fn usual_folders() -> &'static [PathBuf] {
    static FOLDERS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
        let home = paths::user_home();
        let of_nvm = files::list(&home.join(".nvm/versions/node")).into_iter().rev().map(|version| version.join("bin"));
        let of_homebrew = OF_HOMEBREW.iter().filter(|_| cfg!(target_os = "macos")).map(PathBuf::from);
        let usual = IN_HOME.iter().map(|folder| home.join(folder)).chain(of_homebrew).chain(of_nvm);
        usual.filter(|folder| folder.is_absolute() && folder.is_dir()).collect()
    });
    &FOLDERS
}
