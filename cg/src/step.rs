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
    /// The workspace has these folders too.
    Roots(Vec<String>),
    /// The steps that follow happened at this time, in milliseconds since 1970.
    Time(i64),
    /// A person's own words.
    Prompt {
        text: String,
        at: Option<i64>,
    },
    /// A person's words inside a tool's result. `question` is the agent's.
    Answer {
        question: String,
        text: String,
        /// False for one of the agent's own options.
        is_typed: bool,
    },
    /// What a command or a skill of this name tells the agent to do.
    Expansion {
        name: String,
        text: String,
    },
    /// The user has approved this plan.
    Plan(String),
    /// Whether the host now lets the agent plan only, and not edit.
    Planning(bool),
    /// The host has given the agent an instruction or memory file.
    Loaded {
        path: String,
        text: String,
        when: Loading,
    },
    /// This call has started a subagent.
    Spawned {
        call: String,
        subagent: String,
    },
    /// Steps of a subagent, which is named by its own id or by that of the call that started it.
    Delegated {
        subagent: String,
        steps: Vec<Step>,
    },
    /// The next call is a command that the user typed.
    UsersCommand,
    /// Something happened here that could not be read.
    Gap,
    /// Something happened here while the project was paused, and is left out.
    Paused {
        /// It was a call, so what is known of runs and edits may be out of date.
        hides_work: bool,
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
    /// The agent's model has read and written so many more tokens, the cached ones included.
    Tokens(u64),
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
    Subagent {
        task: String,
        read_only: bool,
    },
    /// Changes the agent's to-do list.
    Todos(TodoChange),
    /// The final message, given as a call because the user asked for it as data.
    Reply(String),
    /// `foreign` marks a tool that we know nothing of, which may have run or changed anything.
    Tool {
        summary: String,
        foreign: bool,
    },
}

impl Action {
    /// Whether a call of this kind can change a file, whatever its words are.
    pub fn can_change_files(&self) -> bool {
        match self {
            Action::Shell(_) | Action::Hidden(_) | Action::Edit(_) | Action::Subagent { .. } => true,
            Action::Read(_) | Action::Poll(_) | Action::Todos(_) | Action::Reply(_) => false,
            Action::Tool { foreign, .. } => *foreign,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Loading {
    /// With all the others that hold for the whole session.
    AtStart,
    /// When the agent came near it.
    OnDemand,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TodoChange {
    Replace(Vec<Todo>),
    /// Adds these, or changes those with the same id.
    Merge(Vec<Todo>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Todo {
    /// Empty until the host has given it one.
    pub id: String,
    /// Empty in a change that keeps the text.
    pub text: String,
    pub progress: Option<Progress>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Progress {
    Pending,
    Begun,
    Done,
    Dropped,
}

/// So many bytes are kept of one prompt.
pub const LONGEST_PROMPT: usize = 200_000;

/// Stands for a prompt that has no words.
pub const IMAGE_ONLY: &str = "[The user sent an image and no words. The image is not shown here.]";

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

impl FileEdit {
    /// An edit of this file, of which nothing else is known.
    pub fn at(path: impl Into<String>) -> FileEdit {
        FileEdit { path: path.into(), ..FileEdit::default() }
    }
}

impl Status {
    /// Whether a signal or a timeout ended it, which says nothing of how it would have ended.
    pub fn is_kill(&self) -> bool {
        matches!(self, Status::Exit(..0 | 124 | 130 | 137 | 143))
    }
}

impl Step {
    /// The step as it may be stored: bounded, and with no secrets.
    pub fn redacted(mut self) -> Step {
        let clean = |text: &mut String| *text = excerpt(text, 24_000);
        match &mut self {
            Step::Prompt { text, .. } => *text = excerpt(text, LONGEST_PROMPT),
            Step::Feedback(text)
            | Step::Say { text, .. }
            | Step::Expansion { text, .. }
            | Step::Result { output: text, .. } => clean(text),
            Step::Call { action: Action::Edit(edits), .. } => {
                edits.iter_mut().flat_map(|edit| [&mut edit.old, &mut edit.new]).for_each(clean);
            }
            Step::Call {
                action:
                    Action::Shell(text)
                    | Action::Reply(text)
                    | Action::Read(text)
                    | Action::Subagent { task: text, .. }
                    | Action::Tool { summary: text, .. },
                ..
            } => clean(text),
            Step::Call { action: Action::Todos(TodoChange::Replace(todos) | TodoChange::Merge(todos)), .. } => {
                todos.iter_mut().for_each(|todo| clean(&mut todo.text));
            }
            Step::Answer { question, text, .. } => [question, text].into_iter().for_each(clean),
            Step::Delegated { steps, .. } => *steps = std::mem::take(steps).into_iter().map(Step::redacted).collect(),
            _ => {}
        }
        self
    }
}
