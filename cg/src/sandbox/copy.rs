//! Copies a folder for a stage, with its links, permissions and times. Sockets, pipes and devices are left out.

use crate::files;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

const LONGEST: Duration = Duration::from_secs(120);

pub fn tree(from: &Path, to: &Path) -> Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    // There one call clones a whole folder.
    if cfg!(target_os = "macos") && reflink_copy::reflink(from, to).is_ok() {
        return Ok(());
    }
    entry(from, to, Instant::now() + LONGEST)
}

fn entry(from: &Path, to: &Path, deadline: Instant) -> Result<()> {
    ensure!(Instant::now() < deadline, "the project could not be copied within {} s", LONGEST.as_secs());
    let Ok(data) = from.symlink_metadata() else { return Ok(()) };
    let copied = if data.is_dir() {
        fs::create_dir(to).with_context(|| format!("cannot copy {}", from.display()))?;
        let inner = files::list(from);
        inner
            .par_iter()
            .try_for_each(|inner| entry(inner, &to.join(inner.file_name().unwrap_or_default()), deadline))?;
        keep_time(to, &data).and_then(|()| fs::set_permissions(to, data.permissions()))
    } else if data.is_symlink() {
        from.read_link().and_then(|target| files::link(&target, to))
    } else if data.is_file() {
        reflink_copy::reflink_or_copy(from, to).and_then(|_| keep_time(to, &data))
    } else {
        Ok(())
    };
    match copied {
        // The user's own shell could not read it either.
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => Ok(()),
        other => other.with_context(|| format!("cannot copy {}", from.display())),
    }
}

/// Builds go by these times.
fn keep_time(copy: &Path, original: &fs::Metadata) -> std::io::Result<()> {
    fs::File::open(copy)?.set_modified(original.modified()?)
}
