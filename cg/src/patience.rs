//! How long this process waits for something that another holds.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

static PATIENCE: OnceLock<Patience> = OnceLock::new();

#[derive(Clone, Copy)]
pub enum Patience {
    /// The agent is waiting.
    Hook,
    Command,
    Worker,
}

/// Something that another process may hold. Once a hook has waited for it in vain, it does not wait again.
pub struct Held(AtomicBool);

pub fn set(patience: Patience) {
    let _ = PATIENCE.set(patience);
}

pub fn is_hook() -> bool {
    matches!(PATIENCE.get(), Some(Patience::Hook))
}

impl Held {
    pub const fn new() -> Held {
        Held(AtomicBool::new(false))
    }

    pub fn patience(&self) -> Duration {
        match PATIENCE.get().copied().unwrap_or(Patience::Command) {
            Patience::Hook if self.0.load(Ordering::Relaxed) => Duration::ZERO,
            Patience::Hook => Duration::from_millis(700),
            Patience::Command => Duration::from_secs(20),
            Patience::Worker => Duration::from_secs(600),
        }
    }

    pub fn give_up(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
