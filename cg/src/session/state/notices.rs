//! Lines for the user, and the topics that this session has told of.

use super::push_capped;
use crate::text;
use serde::{Deserialize, Serialize};

const MOST_WAITING: usize = 12;
const MOST_TOPICS: usize = 200;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Notices {
    /// They wait for a hook that can show them.
    waiting: Vec<String>,
    told: Vec<u64>,
}

impl Notices {
    pub fn tell(&mut self, notice: String) {
        push_capped(&mut self.waiting, notice, MOST_WAITING);
    }

    /// Tells the user, unless this session has told of `topic` before.
    pub fn tell_once(&mut self, topic: &str, notice: String) {
        if !self.has_told(topic) {
            self.mark_told(topic);
            self.tell(notice);
        }
    }

    pub fn mark_told(&mut self, topic: &str) {
        push_capped(&mut self.told, text::fingerprint(topic), MOST_TOPICS);
    }

    pub fn has_told(&self, topic: &str) -> bool {
        self.told.contains(&text::fingerprint(topic))
    }

    pub fn allow_again(&mut self, topic: &str) {
        self.told.retain(|told| *told != text::fingerprint(topic));
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.waiting)
    }
}
