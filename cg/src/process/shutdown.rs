//! Ends the long-lived processes of one data folder, so that none writes there after an uninstall.
//!
//! Each holds a lock on one file, and leaves once that file is gone. No process id is involved, so no other program
//! can be hit.

use crate::{files, paths::Home};
use anyhow::{Result, ensure};
use std::fs::File;
use std::time::{Duration, Instant};

const LOCK: &str = "running.lock";
const POLL: Duration = Duration::from_millis(200);
const LIMIT: Duration = Duration::from_secs(10);

/// Makes this process exit, with status 0, when [`request`] is called. Its guards then end its children.
pub fn listen(home: &Home) {
    let path = home.data(LOCK);
    let Some(lock) = files::open_private(&path).ok().filter(|lock| lock.try_lock_shared().is_ok()) else { return };
    let _ = std::thread::Builder::new().spawn(move || {
        let _held = lock;
        while path.try_exists().unwrap_or(true) {
            std::thread::sleep(POLL);
        }
        std::process::exit(0);
    });
}

/// Returns once all that listen have ended.
pub fn request(home: &Home) -> Result<()> {
    let path = home.data(LOCK);
    let Ok(lock) = File::open(&path) else { return Ok(()) };
    let began = Instant::now();
    loop {
        // A hook that starts meanwhile makes the file anew.
        files::deleted(&path, std::fs::remove_file(&path))?;
        if !matches!(lock.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
            return Ok(());
        }
        ensure!(
            began.elapsed() < LIMIT,
            "a review is still running and did not end when asked. Close your coding agents, and run this again"
        );
        std::thread::sleep(POLL / 10);
    }
}
