//! What happens in a session, in no host's terms.

use crate::redact::excerpt;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Opened {
        id: Option<String>,
        folder: Option<String>,
    },
    /// The agent's working folder is now this one.
    Moved(String),
    /// A person's own words.
    Prompt {
        text: String,
        at: Option<i64>,
    },
    /// A person's words inside a tool's result. `question` is the agent's.
    Answer {
        question: String,
        text: String,
    },
    /// The session goes on from the first `bytes` of another's transcript.
    Continues {
        id: String,
        bytes: u64,
    },
    /// A hook sent the agent back.
    Feedback(String),
    /// The agent speaks. `closing` is false when the host says that more follows.
    Say {
        text: String,
        closing: bool,
    },
    Call {
        id: String,
        action: Action,
    },
    /// `id` names a call, or the handle of one that was left running.
    Result {
        id: String,
        output: String,
        status: Status,
    },
    /// The turn was handed back, for certain.
    Stop,
    /// The agent is idle with no stop to judge: the turn was cut short, or the user ran a command of their own.
    Abort,
    Compaction,
    /// The user went back, and the last so many prompts no longer stand.
    Rewind(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Shell(String),
    /// A shell command whose words we lack, so it may have run anything.
    Hidden(Hidden),
    Edit(Vec<FileEdit>),
    Read(String),
    /// Asks for more output of a command that was left running.
    Poll(String),
    Helper {
        task: String,
        read_only: bool,
    },
    /// `foreign` marks a tool that we know nothing of, which may have run or changed anything.
    Tool {
        summary: String,
        foreign: bool,
    },
}

/// Why a command's words are missing. It is displayed in their place.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
pub enum Hidden {
    /// Only its result is on record.
    #[strum(to_string = "unrecorded-command")]
    Unrecorded,
    /// The user ran it, and kept it from the model.
    #[strum(to_string = "users-private-command")]
    Private,
    /// A script of the agent's put it together.
    #[strum(to_string = "script")]
    Computed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileEdit {
    pub path: String,
    pub old: String,
    pub new: String,
    /// `new` is the whole file.
    pub whole: bool,
    pub deleted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Status {
    Exit(i32),
    /// It ended badly, with no exit code given.
    Failed,
    Running(String),
    /// The user, the sandbox or the host kept it from running.
    Refused,
    Unknown,
}

impl Step {
    /// The step as it may be stored: bounded, and with no secrets.
    pub fn redacted(mut self) -> Step {
        let clean = |text: &mut String| *text = excerpt(text, 24_000);
        match &mut self {
            Step::Prompt { text, .. }
            | Step::Feedback(text)
            | Step::Say { text, .. }
            | Step::Result { output: text, .. } => clean(text),
            Step::Call { action: Action::Edit(edits), .. } => {
                edits.iter_mut().flat_map(|edit| [&mut edit.old, &mut edit.new]).for_each(clean);
            }
            Step::Call {
                action:
                    Action::Shell(text)
                    | Action::Read(text)
                    | Action::Helper { task: text, .. }
                    | Action::Tool { summary: text, .. },
                ..
            } => clean(text),
            _ => {}
        }
        self
    }
}
