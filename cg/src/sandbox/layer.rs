//! Puts a view's files into an overlay's layer, or into a copy of the workspace.

use super::View;
use crate::{files, process};
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// A file as a view has it.
#[derive(Clone, Debug, PartialEq)]
pub struct OverlayFile {
    pub path: PathBuf,
    /// `None` if it is not there.
    pub content: Option<(Mode, Vec<u8>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mode {
    Plain,
    Executable,
    Link,
}

impl Mode {
    pub fn of(data: &fs::Metadata) -> Mode {
        #[cfg(unix)]
        if !data.is_symlink() && std::os::unix::fs::MetadataExt::mode(data) & 0o100 != 0 {
            return Mode::Executable;
        }
        if data.is_symlink() { Mode::Link } else { Mode::Plain }
    }
}

impl OverlayFile {
    /// The file as it is on disk.
    pub fn live(path: &Path) -> OverlayFile {
        let read = || {
            let data = path.symlink_metadata().ok()?;
            if data.is_symlink() {
                return Some((Mode::Link, path.read_link().ok()?.into_os_string().into_encoded_bytes()));
            }
            Some((Mode::of(&data), data.is_file().then(|| fs::read(path).ok())??))
        };
        OverlayFile { path: path.to_owned(), content: read() }
    }
}

/// In a layer, a device with the number 0 hides the file below it.
#[cfg(target_os = "linux")]
pub fn write_layer(view: &View, layer: &Path) -> Result<()> {
    use rustix::fs::{CWD, FileType, Mode as Permissions, mknodat};
    fs::create_dir(layer)?;
    lay(view, layer, |path| Ok(mknodat(CWD, path, FileType::CharacterDevice, Permissions::empty(), 0)?))
}

pub fn write_copy(view: &View, copy: &Path, limit: Duration) -> Result<()> {
    let mut cp = process::command("cp")?;
    cp.args(if cfg!(target_os = "linux") { ["-a", "--reflink=auto"] } else { ["-Rp", "-c"] })
        .arg(&view.workspace)
        .arg(copy);
    let copied = process::run(cp, b"", limit)?;
    ensure!(copied.success, "cannot copy the workspace: {}", copied.stderr.lines().next().unwrap_or_default());
    lay(view, copy, |_| Ok(()))
}

fn lay(view: &View, root: &Path, hide: impl Fn(&Path) -> Result<()>) -> Result<()> {
    let mut files: Vec<_> =
        view.files.iter().filter_map(|file| Some((file.path.strip_prefix(&view.workspace).ok()?, file))).collect();
    // A whiteout with nothing below it would show in its folder, as an entry that cannot be removed.
    files.retain(|(_, file)| file.content.is_some() || file.path.symlink_metadata().is_ok());
    // A file that takes a folder's place comes after what was in the folder.
    files.sort_by_key(|(_, file)| file.content.is_some());
    for (name, file) in files {
        let path = root.join(name);
        let write = || {
            clear_way(root, name)?;
            file.content.as_ref().map_or_else(|| hide(&path), |(mode, bytes)| create(&path, *mode, bytes, &file.path))
        };
        write().with_context(|| format!("cannot lay out {}", name.display()))?;
    }
    Ok(())
}

/// Makes the folders on the way, and removes what is at the end. A link on the way is replaced, never followed.
fn clear_way(root: &Path, name: &Path) -> Result<()> {
    let mut path = root.to_owned();
    let mut parts = name.components().peekable();
    while let Some(part) = parts.next() {
        ensure!(matches!(part, std::path::Component::Normal(_)), "it is outside the workspace");
        path.push(part);
        let is_folder = path.symlink_metadata().is_ok_and(|data| data.is_dir());
        let is_last = parts.peek().is_none();
        match (is_folder, is_last) {
            (true, true) => fs::remove_dir_all(&path)?,
            (true, false) => {}
            (false, true) => files::deleted(&path, fs::remove_file(&path))?,
            (false, false) => {
                files::deleted(&path, fs::remove_file(&path))?;
                fs::create_dir(&path)?;
            }
        }
    }
    Ok(())
}

fn create(path: &Path, mode: Mode, bytes: &[u8], live: &Path) -> Result<()> {
    #[cfg(unix)]
    if mode == Mode::Link {
        return Ok(std::os::unix::fs::symlink(bytes.to_path_lossy(), path)?);
    }
    fs::write(path, bytes)?;
    #[cfg(unix)]
    if mode == Mode::Executable {
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    }
    #[cfg(not(unix))]
    let _ = (mode, bytes.to_path_lossy());
    Ok(fs::File::options().write(true).open(path)?.set_modified(fresh_time(live))?)
}

/// Cargo reuses a build that is newer than the file, and Python a `.pyc` from the same second. Either would run the
/// live code in place of this.
fn fresh_time(live: &Path) -> SystemTime {
    let next_second = files::modified(live).map_or(0, |seconds| seconds.unsigned_abs() + 1);
    SystemTime::now().max(UNIX_EPOCH + Duration::from_secs(next_second))
}
