//! Makes a copy at another path stand by itself. Else its tools would run the original's code, or fail to read it.

use crate::sandbox::{Toolchains, copy};
use crate::tree::{Met, Walk};
use crate::{files, paths, text};
use anyhow::Result;
use bstr::{ByteSlice, ByteVec};
use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

/// Files in which an installer or git has written where the project lies.
const NAMING_THE_ROOT: &[&str] = &[".pth", ".egg-link", "pyvenv.cfg", "direct_url.json", "gitdir", ".modules.yaml"];
const LARGEST_SCRIPT: u64 = 1 << 20;
/// Each names a folder in the home folder, or the home folder itself.
const HOME_VARIABLES: &[&str] =
    &["HOME", "CARGO_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "GOCACHE"];

/// What a stage has of Go's build cache. Go cannot do with one that is read-only.
#[derive(Clone, Copy, PartialEq)]
pub enum GoCache {
    Linked,
    Cloned,
    Empty,
}

/// Each copy lies below one root at its original's whole path, so that the ways between them stay the same.
pub struct Mirror {
    root: PathBuf,
    originals: Vec<PathBuf>,
}

impl Mirror {
    pub fn new(root: PathBuf, originals: &[&Path]) -> Mirror {
        Mirror { root, originals: originals.iter().map(|folder| folder.to_path_buf()).collect() }
    }

    pub fn of(&self, original: &Path) -> PathBuf {
        self.root.join(PathBuf::from_iter(original.components().filter(|part| matches!(part, Component::Normal(_)))))
    }

    pub fn with_original_paths(&self, output: &str) -> String {
        output.replace(&*self.root.to_string_lossy(), "")
    }

    /// Points the copies' links, scripts and editable installs at the copies.
    pub fn relocate(&self) {
        let visit = |path: &Path, met: Met| {
            let mended = match met {
                Met::File(entry) if entry.file_type().is_ok_and(|kind| kind.is_symlink()) => self.relink(path),
                Met::File(_) => self.mend(path),
                // A walk passes over `.git`, which in a worktree is a file.
                Met::Repository if path.join(".git").is_file() => self.rewrite(&path.join(".git")),
                _ => Ok(()),
            };
            mended.unwrap_or_else(|error| tracing::debug!("{} still names the original: {error}", path.display()));
            ControlFlow::Continue(())
        };
        let walk = Walk { visit: &visit, takes_all: true, is_large: true, avoids: Path::new("") };
        self.originals.iter().for_each(|folder| _ = walk.run(&self.of(folder)));
    }

    fn mend(&self, path: &Path) -> Result<()> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let folder = path.parent().unwrap_or(path);
        let is_launcher =
            folder.ends_with(".bin") || (folder.ends_with("bin") && folder.with_file_name("pyvenv.cfg").exists());
        if is_launcher || text::ends_with_any(&name, NAMING_THE_ROOT) || name.starts_with("__editable__") {
            self.rewrite(path)?;
        } else if name.ends_with(".rs") && !folder.ancestors().any(|above| above.join("CACHEDIR.TAG").exists()) {
            // A test that Cargo has built holds the original's path.
            let (file, now) = (fs::File::open(path)?, SystemTime::now());
            file.set_modified(file.metadata()?.modified()?.max(now))?;
        }
        Ok(())
    }

    fn rewrite(&self, path: &Path) -> Result<()> {
        let data = path.symlink_metadata()?;
        let old = if data.is_file() && data.len() <= LARGEST_SCRIPT { fs::read(path)? } else { Vec::new() };
        let new = self.with_own_paths(&old);
        if new != old && !old.contains(&0) {
            fs::remove_file(path)?;
            fs::write(path, new)?;
            fs::set_permissions(path, data.permissions())?;
        }
        Ok(())
    }

    /// A relative link that leaves the copies leads where it did.
    fn relink(&self, link: &Path) -> Result<()> {
        let target = link.read_link()?;
        let original = Path::new("/").join(link.strip_prefix(&self.root)?);
        let whole = paths::without_dots(&original.with_file_name(&target));
        let is_copied = |path: &Path| self.originals.iter().any(|folder| path.starts_with(folder));
        let new = match is_copied(&whole) {
            true if target.is_relative() => return Ok(()),
            true => self.of(&whole),
            false => Some(files::real(&whole)).filter(|real| is_copied(real)).map_or(whole, |real| self.of(&real)),
        };
        fs::remove_file(link)?;
        Ok(files::link(&new, link)?)
    }

    /// A folder whose name only starts or ends like a copied one is left alone.
    fn with_own_paths(&self, text: &[u8]) -> Vec<u8> {
        let is_in_name =
            |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte));
        let mut starts = Vec::new();
        for folder in self.originals.iter().map(|folder| Vec::from_path_lossy(folder)) {
            let is_whole = |at: &usize| !is_in_name(text[..*at].last()) && !is_in_name(text.get(at + folder.len()));
            starts.extend(text.find_iter(&folder).filter(is_whole));
        }
        starts.sort_unstable();
        let mut moved = text.to_owned();
        starts.iter().rev().for_each(|at| moved.insert_str(*at, Vec::from_path_lossy(&self.root)));
        moved
    }

    pub fn redirect(&self, variables: &mut BTreeMap<&str, String>) {
        let home = paths::user_home();
        for (name, value) in variables {
            *value = if HOME_VARIABLES.contains(name) && Path::new(value).starts_with(&home) {
                self.of(value.as_ref()).to_string_lossy().into_owned()
            } else {
                self.with_own_paths(value.as_bytes()).into_string_lossy()
            };
        }
    }

    /// Makes a home folder with links to the toolchains. Under Seatbelt the real one is there but cannot be read, which
    /// tools take worse than a missing file.
    pub fn furnish_home(&self, toolchains: &Toolchains, go_cache: GoCache) -> Result<()> {
        let home = paths::user_home();
        fs::create_dir_all(self.of(&home))?;
        let place = |path: &Path| {
            let place = self.of(path);
            place.parent().map_or(Ok(()), fs::create_dir_all).map(|()| place)
        };
        for path in toolchains.folders.iter().chain(&toolchains.files).filter(|path| path.starts_with(&home)) {
            match place(path)? {
                place if place.exists() => {}
                _ if path.ends_with("go-build") && go_cache == GoCache::Empty => {}
                place if path.ends_with("go-build") && go_cache == GoCache::Cloned => copy::tree(path, &place)?,
                place => files::link(path, &place)?,
            }
        }
        toolchains.settings.iter().try_for_each(|(path, text)| Ok(fs::write(place(path)?, text)?))
    }
}
