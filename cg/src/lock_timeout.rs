//! How long this process waits for something that another holds.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

static WAITER: OnceLock<Waiter> = OnceLock::new();

#[derive(Clone, Copy)]
pub enum Waiter {
    /// The agent is waiting.
    Hook,
    Command,
    Worker,
}

/// Something that another process may hold. Once a hook has waited for it in vain, it does not wait again.
pub struct Contended(AtomicBool);

pub fn set(waiter: Waiter) {
    let _ = WAITER.set(waiter);
}

pub fn is_hook() -> bool {
    matches!(WAITER.get(), Some(Waiter::Hook))
}

impl Contended {
    pub const fn new() -> Contended {
        Contended(AtomicBool::new(false))
    }

    pub fn timeout(&self) -> Duration {
        match WAITER.get().copied().unwrap_or(Waiter::Command) {
            Waiter::Hook if self.0.load(Ordering::Relaxed) => Duration::ZERO,
            Waiter::Hook => Duration::from_millis(700),
            Waiter::Command => Duration::from_secs(20),
            Waiter::Worker => Duration::from_secs(600),
        }
    }

    pub fn give_up(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
