//! The copy of `cg` that the hooks run. A package manager moves and deletes its files as it likes, and npm's command
//! starts Node first, so the hooks depend on neither.

use super::build::Build;
use super::remove;
use crate::{files, paths, paths::Home};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

/// Names the program that the launcher runs.
const POINTER: &str = "bin/installed";

fn place(home: &Home, folder: &str) -> PathBuf {
    files::real_so_far(&home.data("bin")).join(folder).join("cg").with_extension(std::env::consts::EXE_EXTENSION)
}

pub fn path(home: &Home) -> PathBuf {
    place(home, "cg-current")
}

/// The program that `cg install` has set up for the hooks, whether it is still there or not.
pub fn pointed_at(home: &Home) -> Option<PathBuf> {
    Some(files::read_text(&home.data(POINTER), 8192).ok()?.lines().next()?.into())
}

pub(super) fn is_in_place(home: &Home) -> bool {
    pointed_at(home).is_some_and(|program| program.is_file())
}

pub(super) fn is_download(home: &Home, program: &Path) -> bool {
    paths::stored::downloads(home).iter().any(|folder| program.starts_with(files::real(folder)))
}

/// Makes the hooks run a copy of this build. Where the data folder allows no programs, they run the build itself.
pub(super) fn keep(home: &Home, build: &Build) -> Result<()> {
    let (current, spare) = (path(home), place(home, "cg-previous"));
    let copy = || -> Result<()> {
        [&current, &spare].into_iter().filter_map(|path| path.parent()).try_for_each(files::create_dir)?;
        remove(&spare)?;
        reflink_copy::reflink_or_copy(&build.file, &spare)?;
        files::set_permissions(&spare, 0o700)?;
        Ok(std::fs::File::options().append(true).open(&spare)?.sync_all()?)
    };
    copy().with_context(|| format!("cannot copy {} to {}", build.file.display(), spare.display()))?;
    let program = if Build::of(home, &spare, None).is_some() {
        exchange(&spare, &current).with_context(|| format!("cannot write {}", current.display()))?;
        &current
    } else {
        remove(&spare)?;
        &build.file
    };
    point_at(home, program)
}

pub(super) fn point_at(home: &Home, program: &Path) -> Result<()> {
    files::replace(&home.data(POINTER), format!("{}\n", program.display()).as_bytes())
}

/// Lets the launcher choose for itself again.
pub(super) fn release(home: &Home) -> Result<()> {
    remove(&home.data(POINTER))
}

/// Puts `new` in the place of `current`. The old file lives on at `new` where a running worker needs it: on Linux to
/// start its helpers from, and on Windows because it cannot be deleted.
fn exchange(new: &Path, current: &Path) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, new, CWD, current, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    if cfg!(windows) && current.exists() {
        let aside = current.with_extension("old");
        std::fs::rename(current, &aside)?;
        return std::fs::rename(new, current).and_then(|()| std::fs::rename(&aside, new));
    }
    std::fs::rename(new, current)
}
