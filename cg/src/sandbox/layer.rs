//! Puts a stage's own files into an overlay's layer, or into a copy of the workspace.

use crate::files;
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, btree_map};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The paths at which a stage differs from the disk, or must not follow it.
pub type Layout = BTreeMap<PathBuf, Entry>;

/// A folder and a file have their permissions.
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Absent,
    Folder(u16),
    Link(PathBuf),
    File(u16, Body),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Bytes(Arc<[u8]>),
    /// Those of this file.
    Stored(PathBuf),
}

impl Body {
    pub fn read(&self) -> Option<Arc<[u8]>> {
        match self {
            Body::Bytes(bytes) => Some(bytes.clone()),
            Body::Stored(path) => fs::read(path).ok().map(Into::into),
        }
    }
}

/// Lays out what lies in `folder` as a layer over it. There a device with the number 0 hides the file below it.
#[cfg(target_os = "linux")]
pub fn write_layer(layout: &Layout, folder: &Path, layer: &Path) -> Result<()> {
    use rustix::fs::{CWD, FileType, Mode, mknodat};
    fs::create_dir(layer)?;
    lay(layout, folder, layer, |path| Ok(mknodat(CWD, path, FileType::CharacterDevice, Mode::empty(), 0)?))
}

/// Lays out what lies in `folder` in a copy of it.
pub fn write_over(layout: &Layout, folder: &Path, copy: &Path) -> Result<()> {
    lay(layout, folder, copy, |_| Ok(()))
}

fn lay(layout: &Layout, folder: &Path, root: &Path, hide: impl Fn(&Path) -> Result<()>) -> Result<()> {
    let mut folders = BTreeMap::new();
    let mut last_leaf: Option<&Path> = None;
    for (live, entry) in layout {
        let Some(name) = live.strip_prefix(folder).ok().filter(|name| !name.as_os_str().is_empty()) else { continue };
        // Nothing lies below what is no folder. The layout's order puts a folder's content right after it.
        if last_leaf.is_some_and(|leaf| live.starts_with(leaf)) {
            continue;
        }
        last_leaf = (!matches!(entry, Entry::Folder(_))).then_some(live);
        // A whiteout with nothing below it would show in its folder, as an entry that cannot be removed.
        if *entry == Entry::Absent && !is_there(folder, name) && !is_there(root, name) {
            continue;
        }
        let path = root.join(name);
        let mut write = || {
            make_way(folder, root, name, &mut folders)?;
            match entry {
                Entry::Folder(permissions) => {
                    open_folder(&path)?;
                    folders.insert(path.clone(), *permissions);
                    Ok(())
                }
                Entry::Absent => remove(&path).and_then(|()| hide(&path)),
                Entry::Link(target) => remove(&path).and_then(|()| Ok(files::link(target, &path)?)),
                Entry::File(permissions, body) => remove(&path).and_then(|()| create(&path, *permissions, body, live)),
            }
        };
        write().with_context(|| format!("cannot lay out {}", name.display()))?;
    }
    // Last, and the inner first, since one may be read-only.
    Ok(folders.iter().rev().try_for_each(|(path, permissions)| files::set_permissions(path, *permissions))?)
}

/// Whether something has this name, with no link on the way to it.
fn is_there(root: &Path, name: &Path) -> bool {
    let is_folder = |above: &Path| root.join(above).symlink_metadata().is_ok_and(|data| data.is_dir());
    root.join(name).symlink_metadata().is_ok() && name.ancestors().skip(1).all(is_folder)
}

/// Makes the folders on the way to `name`, and notes the permissions that each is to end with.
fn make_way(live: &Path, root: &Path, name: &Path, folders: &mut BTreeMap<PathBuf, u16>) -> Result<()> {
    ensure!(name.components().all(|part| matches!(part, Component::Normal(_))), "it is outside the project");
    for above in Vec::from_iter(name.ancestors().skip(1)).into_iter().rev() {
        if let btree_map::Entry::Vacant(place) = folders.entry(root.join(above)) {
            let live = live.join(above).symlink_metadata().ok().filter(fs::Metadata::is_dir);
            open_folder(place.key())?;
            place.insert(live.map_or(0o755, |data| files::permissions(&data)));
        }
    }
    Ok(())
}

/// Leaves a folder there that can be written in. A link in its place is replaced, never followed.
fn open_folder(path: &Path) -> Result<()> {
    if !path.symlink_metadata().is_ok_and(|data| data.is_dir()) {
        remove(path)?;
        fs::create_dir(path)?;
    }
    Ok(files::set_permissions(path, 0o700)?)
}

fn remove(path: &Path) -> Result<()> {
    let is_folder = path.symlink_metadata().is_ok_and(|data| data.is_dir());
    files::deleted(path, if is_folder { files::remove_tree(path) } else { fs::remove_file(path) })
}

fn create(path: &Path, permissions: u16, body: &Body, live: &Path) -> Result<()> {
    match body {
        Body::Bytes(bytes) => fs::write(path, bytes)?,
        Body::Stored(stored) => drop(reflink_copy::reflink_or_copy(stored, path)?),
    }
    fs::File::options().write(true).open(path)?.set_modified(fresh_time(live))?;
    Ok(files::set_permissions(path, permissions)?)
}

/// Cargo reuses a build that is newer than the file, and Python a `.pyc` from the same second. Either would run the
/// live code in place of this.
fn fresh_time(live: &Path) -> SystemTime {
    let next_second = files::modified(live).map_or(0, |seconds| seconds.unsigned_abs() + 1);
    SystemTime::now().max(UNIX_EPOCH + Duration::from_secs(next_second))
}
