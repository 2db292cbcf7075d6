//! Files that are private to the user, replaced whole or not at all, and read as people save them.

use anyhow::{Context, Result, ensure};
use serde::{Serialize, de::DeserializeOwned};
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The path with its links resolved, as far as it exists.
pub fn real_so_far(path: &Path) -> PathBuf {
    let resolved =
        path.ancestors().find_map(|part| Some((dunce::canonicalize(part).ok()?, path.strip_prefix(part).ok()?)));
    resolved.map_or_else(|| path.to_owned(), |(real, rest)| real.iter().chain(rest).collect())
}

pub fn create_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens `path` for appending, making it and its folders if need be.
pub fn open_private(path: &Path) -> Result<File> {
    open_with(path, OpenOptions::new().create(true).append(true).read(true))
}

/// Makes a new file that can be written over, and its folders if need be.
pub fn create_private(path: &Path) -> Result<File> {
    open_with(path, OpenOptions::new().create_new(true).write(true))
}

fn open_with(path: &Path, options: &mut OpenOptions) -> Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    let opened = options.open(path).or_else(|_| create_dir(parent(path)).and_then(|()| options.open(path)));
    opened.with_context(|| format!("cannot write {}", path.display()))
}

/// Appends in one write and returns where that write ended, which is exact under parallel writers too.
pub fn append(path: &Path, bytes: &[u8]) -> Result<u64> {
    let mut file = open_private(path)?;
    file.write_all(bytes)
        .and_then(|()| file.stream_position())
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Writes beside `path` and renames, so that a reader or a kill never meets half a file.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    write_beside(path, bytes, |file| Ok(file.persist(path).map(drop)?))
}

/// As [`replace`], for a working file that a power cut may cost. On ext4 a rename over a file waits for the disk.
pub fn swap(path: &Path, bytes: &[u8]) -> Result<()> {
    write_beside(path, bytes, |file| {
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            if path.is_file() && renameat_with(CWD, file.path(), CWD, path, RenameFlags::EXCHANGE).is_ok() {
                return file.close();
            }
        }
        match file.persist(path) {
            // Windows lets nothing take the place of a file that another process has open, but lets it be written.
            Err(error) if cfg!(windows) && path.is_file() => fs::write(path, bytes).map_err(|_| error.error),
            result => Ok(result.map(drop)?),
        }
    })
}

fn write_beside(
    path: &Path,
    bytes: &[u8],
    put_in_place: impl FnOnce(tempfile::NamedTempFile) -> io::Result<()>,
) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = parent(path);
        let open = || tempfile::NamedTempFile::new_in(folder);
        let mut file = open().or_else(|_| create_dir(folder).and_then(|()| open()))?;
        file.as_file_mut().write_all(bytes)?;
        put_in_place(file)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    swap(path, &serde_json::to_vec(value)?)
}

/// As [`save`], for a file that only spares later work. A failure is logged.
pub fn save_cache(path: &Path, value: &impl Serialize) {
    save(path, value).unwrap_or_else(|error| tracing::warn!("{error:#}"));
}

/// Reads one of our own working files. They can all be made again, so a damaged one counts as absent.
pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

#[derive(Debug, derive_more::Display, derive_more::Error)]
#[display("another process holds {}", _0.display())]
pub struct Busy(#[error(not(source))] PathBuf);

/// Holds an exclusive lock until the result is dropped or its holder is killed. Fails with [`Busy`] after `limit`.
pub fn lock_within(path: &Path, limit: Duration) -> Result<File> {
    let file = open_private(path)?;
    let began = Instant::now();
    while let Err(error) = file.try_lock() {
        ensure!(matches!(error, fs::TryLockError::WouldBlock), "cannot lock {}: {error}", path.display());
        ensure!(began.elapsed() < limit, Busy(path.to_owned()));
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(file)
}

/// Like [`lock_within`], but gives `None` at once when another process holds it.
pub fn try_lock(path: &Path) -> Option<File> {
    open_private(path).ok().filter(|file| file.try_lock().is_ok())
}

/// Opens a regular file. A pipe or a device could hang the reader for ever.
pub fn open_regular(path: &Path) -> Result<File> {
    let cannot = || format!("cannot read {}", path.display());
    ensure!(fs::metadata(path).with_context(cannot)?.is_file(), "{}: it is not a regular file", cannot());
    File::open(path).with_context(cannot)
}

/// Opens whatever is there without waiting for a pipe's writer, and without following a link at its end.
pub fn open_at_once(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    {
        let flags = rustix::fs::OFlags::NONBLOCK | rustix::fs::OFlags::NOFOLLOW;
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, flags.bits().cast_signed());
    }
    options.read(true).open(path)
}

/// The file's bytes as UTF-8 with no byte order mark.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = open_regular(path)?;
    ensure!(file.metadata()?.len() <= limit, "{} is over the limit of {} KiB", path.display(), limit / 1024);
    let mut bytes = Vec::new();
    crate::decode::stream(file).read_to_end(&mut bytes).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(crate::decode::lines(&read_bytes(path, limit)?))
}

/// The entries of a folder in name order; none if it cannot be read.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The files below a folder, down to `depth` folders.
pub fn walk(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let below = |path: PathBuf| match (path.is_dir(), depth) {
        (false, _) => vec![path],
        (true, 0) => vec![],
        (true, _) => walk(&path, depth - 1),
    };
    list(folder).into_iter().flat_map(below).collect()
}

pub fn modified(path: &Path) -> Option<i64> {
    Some(jiff::Timestamp::try_from(fs::metadata(path).ok()?.modified().ok()?).ok()?.as_second())
}

/// The real path, or the path as given when it does not exist.
pub fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// The real path of `name`, if it exists and no `..` or link takes it out of `root`.
pub fn inside(root: &Path, name: impl AsRef<Path>) -> Option<PathBuf> {
    dunce::canonicalize(root.join(name)).ok().filter(|path| path.starts_with(real(root)))
}

/// Removes a folder with all that is in it, read-only folders included.
pub fn remove_tree(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder).or_else(|_| {
        open_up(folder);
        fs::remove_dir_all(folder)
    })
}

fn open_up(folder: &Path) {
    if folder.symlink_metadata().is_ok_and(|data| data.is_dir()) {
        let _ = set_permissions(folder, 0o700);
        list(folder).iter().for_each(|inner| open_up(inner));
    }
}

/// Where no link can be made, a file holds its target, as git has it.
pub fn link(target: &Path, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    #[cfg(not(unix))]
    fs::write(path, target.as_os_str().as_encoded_bytes())
}

#[cfg(unix)]
pub fn permissions(data: &fs::Metadata) -> u16 {
    (std::os::unix::fs::MetadataExt::mode(data) & 0o777) as u16
}

#[cfg(not(unix))]
pub fn permissions(_: &fs::Metadata) -> u16 {
    0o644
}

/// It does nothing on Windows.
pub fn set_permissions(path: &Path, bits: u16) -> io::Result<()> {
    #[cfg(unix)]
    return fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(bits.into()));
    #[cfg(not(unix))]
    fs::metadata(path).map(|_| _ = bits)
}

/// What is gone already needs no deleting.
pub fn deleted(path: &Path, result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot delete {}", path.display())),
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
