//! What Claude Code adds to a conversation by itself: queued prompts, instruction files and changes of mode.

use crate::host::wire::Content;
use crate::json::loose;
use crate::step::{Loading, Step};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Attachment {
    #[serde(rename = "type")]
    pub kind: String,
    pub prompt: Content,
    pub origin: Option<Origin>,
    #[serde(deserialize_with = "loose")]
    files: Vec<File>,
    #[serde(deserialize_with = "loose")]
    content: Option<File>,
}

#[derive(Deserialize)]
pub struct Origin {
    pub kind: Option<String>,
}

#[derive(Deserialize)]
struct File {
    path: String,
    content: String,
}

impl Attachment {
    pub fn steps(self) -> Vec<Step> {
        let loaded = |when| move |file: File| Step::Loaded { path: file.path, text: file.content, when };
        match self.kind.as_str() {
            "instructions" => self.files.into_iter().map(loaded(Loading::AtStart)).collect(),
            "nested_memory" => self.content.into_iter().map(loaded(Loading::OnDemand)).collect(),
            "plan_mode" | "plan_mode_reentry" => vec![Step::Planning(true)],
            "plan_mode_exit" => vec![Step::Planning(false)],
            _ => Vec::new(),
        }
    }
}
