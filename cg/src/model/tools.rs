//! The tools that a model may call during one request, and the limits on its look-ups.

use crate::redact::excerpt;
use serde_json::Value;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The time that is kept back for the answer: this share of what the reviewer has, and at most so long.
const SHARE_FOR_ANSWER: u32 = 4;
const LONGEST_ANSWER: Duration = Duration::from_secs(60);
/// From so many look-ups left, each answer says how many.
const FEW: usize = 5;
const ANSWER_NOW: &str = "Answer now with the JSON, from what you have seen.";

pub trait Tools: Send + Sync {
    fn offered(&self) -> Vec<Tool>;

    /// Answers a call by `end`. An error is for the model, and says what to do instead.
    fn call(&self, name: &str, arguments: &Value, end: Instant) -> anyhow::Result<String>;
}

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// A JSON schema.
    pub parameters: Value,
}

/// The tools for one attempt at an answer.
pub struct Lookups {
    pub tools: Arc<dyn Tools>,
    pub most: usize,
    asked: AtomicUsize,
    made: AtomicUsize,
    /// No look-up goes on after this.
    end: Instant,
}

impl Lookups {
    pub fn new(tools: Arc<dyn Tools>, most: usize, deadline: Instant) -> Lookups {
        let for_answer = (deadline.saturating_duration_since(Instant::now()) / SHARE_FOR_ANSWER).min(LONGEST_ANSWER);
        Lookups { tools, most, asked: AtomicUsize::new(0), made: AtomicUsize::new(0), end: deadline - for_answer }
    }

    pub fn made(&self) -> usize {
        self.made.load(Relaxed)
    }

    pub fn are_over(&self) -> bool {
        self.asked.load(Relaxed) >= self.most || Instant::now() >= self.end
    }

    /// The text for the model, as an answer or as an error. At either limit it is told to answer.
    pub fn call(&self, name: &str, arguments: &Value) -> Result<String, String> {
        let Some(left) = self.most.checked_sub(self.asked.fetch_add(1, Relaxed) + 1) else {
            return Err(format!("[No look-up is left. {ANSWER_NOW}]"));
        };
        if Instant::now() >= self.end {
            return Err(format!("[The time for look-ups is over. {ANSWER_NOW}]"));
        }
        self.made.fetch_add(1, Relaxed);
        let answer = self.tools.call(name, arguments, self.end);
        let remark = match left {
            _ if Instant::now() >= self.end => format!("[The time for look-ups is over. {ANSWER_NOW}]"),
            0 => format!("[That was your last look-up. {ANSWER_NOW}]"),
            1..=FEW => format!("[Look-ups left: {left}.]"),
            _ => String::new(),
        };
        answer.map(|text| text + &remark).map_err(|error| format!("{}\n{remark}", excerpt(&format!("{error:#}"), 2000)))
    }
}
