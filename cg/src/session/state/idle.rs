//! The times when the agent did not work, so that what changed then is the user's.

use super::keep_last;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::time::SystemTime;

const MOST_SPANS: usize = 20;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Idle {
    stopped_at: Option<SystemTime>,
    /// From each stop to the next prompt.
    #[serde(rename = "idle")]
    pub spans: Vec<Range<SystemTime>>,
}

impl Idle {
    /// An agent that is sent back, or has work in the background, is not idle.
    pub fn note_stop(&mut self, is_idle: bool) {
        self.stopped_at = is_idle.then(SystemTime::now);
    }

    pub(super) fn end(&mut self) {
        self.spans.extend(self.stopped_at.take().map(|stop| stop..SystemTime::now()));
        keep_last(&mut self.spans, MOST_SPANS);
    }
}
