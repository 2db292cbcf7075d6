//! How the user starts `cg`.

use super::{Home, quoted};
use crate::files;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// The name of the npm package and of the Homebrew formula.
const PACKAGE: &str = "correctionguy";
const LONGEST_SHIM: u64 = 16 * 1024;

/// How the user can run this very program. Someone who installed only the plugin has no `cg` on the PATH.
pub fn program() -> String {
    let Ok(own) = std::env::current_exe().map(|path| files::real(&path)) else { return "cg".into() };
    let is_ours = |found: PathBuf| files::real(&found) == own || is_of_package(&found) || has_installed(&found);
    if command_on_path().is_some_and(is_ours) { "cg".into() } else { quoted(&own) }
}

/// What `cg` means in the user's shell, whichever program that is. `npx` and `npm run` add their `.bin` folders to the
/// PATH for one command only.
pub fn command_on_path() -> Option<PathBuf> {
    let lasts = |path: &PathBuf| path.parent().is_some_and(|folder| !folder.ends_with("node_modules/.bin"));
    which::which_all_global("cg").ok()?.find(|path| path.is_absolute() && lasts(path))
}

/// Whether a package manager made this command for our package: a link into it, or a script that names it.
pub fn is_of_package(command: &Path) -> bool {
    let names_it = |script: String| script.replace('\\', "/").contains(&format!("node_modules/{PACKAGE}/"));
    let links_to_it = command.is_symlink() && files::real(command).iter().any(|part| part == PACKAGE);
    links_to_it || files::read_text(command, LONGEST_SHIM).is_ok_and(names_it)
}

/// Whether the hooks' copy of `cg` came from this command.
fn has_installed(command: &Path) -> bool {
    #[derive(Deserialize)]
    struct Origin {
        command: PathBuf,
    }
    let origin = Home::find().ok().and_then(|home| files::load::<Origin>(&home.origin_file()));
    origin.is_some_and(|origin| files::real(&origin.command) == files::real(command))
}
