//! The instruction and memory files that the host says it gave the agent.

use crate::redact::Excerpt;
use crate::step::Loading;
use serde::{Deserialize, Serialize};

pub const INSTRUCTION_BYTES: usize = 64_000;
const MOST_FILES: usize = 100;
const ALL_BYTES: usize = 200_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Loaded {
    pub files: Vec<LoadedFile>,
    /// The host lists all that it loads, so nothing needs looking up.
    pub is_whole: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LoadedFile {
    pub path: String,
    pub text: Excerpt,
}

impl Loaded {
    pub(super) fn add(&mut self, path: String, text: &str, when: Loading) {
        self.is_whole |= when == Loading::AtStart;
        let text = Excerpt::new(text, INSTRUCTION_BYTES);
        let has_room =
            self.files.len() < MOST_FILES && self.files.iter().map(|file| file.text.size()).sum::<usize>() < ALL_BYTES;
        match self.files.iter_mut().find(|file| file.path == path) {
            Some(file) => file.text = text,
            None if has_room => self.files.push(LoadedFile { path, text }),
            None => {}
        }
    }
}
