//! Which of a session's long-lived processes are alive. Each holds a lock, which the system drops however it ends.

use super::Session;
use crate::files;
use anyhow::Result;
use std::fs::File;
use std::path::PathBuf;

#[derive(Clone, Copy)]
pub enum Role {
    /// The worker that judges the stop, or makes the diagnosis, with this ticket.
    Worker(u64),
    /// A stop hook for which runs or a review are due.
    StopHook,
    /// A worker that reads a prompt, until it has acted on that.
    Reader,
    /// Any wake hook.
    Waker,
}

/// Says that a process is there, until it is dropped. Several may hold the same.
pub struct Presence {
    _lock: File,
}

impl Session {
    pub fn announce(&self, role: Role) -> Result<Presence> {
        let lock = files::open_private(&self.lock_of(role))?;
        lock.lock_shared()?;
        Ok(Presence { _lock: lock })
    }

    pub fn has_alive(&self, role: Role) -> bool {
        File::open(self.lock_of(role)).is_ok_and(|lock| lock.try_lock().is_err())
    }

    pub fn clear_ticket(&self, ticket: u64) {
        let _ = std::fs::remove_file(self.lock_of(Role::Worker(ticket)));
    }

    fn lock_of(&self, role: Role) -> PathBuf {
        match role {
            Role::Worker(ticket) => self.file(&format!("review-{ticket}.lock")),
            Role::StopHook => self.file("review.lock"),
            Role::Reader => self.file("reading.lock"),
            Role::Waker => self.file("wake.lock"),
        }
    }
}
