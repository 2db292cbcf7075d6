//! Ends a worker whose review is no longer wanted. The guards of its runs and of its reviewer then end those.

use super::Watch;
use crate::session::Session;
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

/// How often a process that waits on another looks at the session's state.
pub(super) const POLL: Duration = Duration::from_millis(40);

/// Once it has been dropped, the process is safe from it.
pub(super) struct Watchdog {
    dismiss: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Watchdog {
    /// The process exits as soon as `is_unwanted` has returned true.
    pub fn start(watch: &Watch, is_unwanted: impl Fn(&Session) -> bool + Send + 'static) -> Watchdog {
        let session = Session::in_folder(&watch.home, &watch.session.name());
        let (dismiss, dismissed) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            while dismissed.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
                if is_unwanted(&session) {
                    std::process::exit(0);
                }
            }
        });
        Watchdog { dismiss, thread: Some(thread) }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.dismiss.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
