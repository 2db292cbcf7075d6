//! The hosts, with a row of traits for each. xtask compiles this folder too, for the manifests and the launcher, so
//! it imports nothing of ours but the table of settings.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod pi;
mod spec;

pub use spec::*;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

/// The name of the plugin and of its marketplace.
pub const PLUGIN: &str = "correctionguy";

/// Opens all that we say to an agent, so that it is never taken for the user's words when a host echoes it.
pub const SENDER: &str = "[Correction Guy]";

/// What the user sees while the agent is held at a stop.
pub const STOP_LABEL: &str = "Correction Guy is checking the work";

/// Follows the event's name in the command of a stop that has a wake hook beside it.
pub const WAKES_FLAG: &str = "--wakes";

/// The exit status of a wake hook that has a block on its standard error. The hook's command turns it into the 2 that
/// the host wants, since a shell gives a 2 for its own faults too.
pub const WAKE_STATUS: u8 = 75;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantArray, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    Claude,
    Codex,
    Cursor,
    Pi,
    Copilot,
    #[value(name = "opencode")]
    OpenCode,
    Gemini,
}

impl Host {
    pub fn all() -> impl Iterator<Item = Host> {
        Host::VARIANTS.iter().copied()
    }

    pub fn named(name: &str) -> Option<Host> {
        Host::all().find(|host| host.name() == name)
    }

    pub const fn spec(self) -> &'static Spec {
        match self {
            Host::Claude => &claude::SPEC,
            Host::Codex => &codex::SPEC,
            Host::Cursor => &cursor::SPEC,
            Host::Pi => &pi::SPEC,
            Host::Copilot => &copilot::SPEC,
            Host::OpenCode => &opencode::SPEC,
            Host::Gemini => &gemini::SPEC,
        }
    }

    pub const fn name(self) -> &'static str {
        self.spec().name
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Start,
    Compaction,
    Prompt,
    /// The agent is about to call a tool.
    Call,
    SubagentStart,
    Tools,
    /// Something to write down for a host whose transcript lacks it.
    Record,
    Stop,
    /// A subagent means to report back.
    SubagentStop,
    /// It comes with a stop, holds nobody, and lasts until that stop's verdict. Its block starts the agent again.
    Wake,
    /// The user has left the session.
    End,
}

impl Moment {
    /// Seconds that the host allows the hook. A stop has room for the longest review, and a wake for the checks too.
    pub const fn timeout(self) -> u32 {
        match self {
            Moment::Stop => 300,
            Moment::Wake => 7200,
            Moment::End => 2,
            _ => 20,
        }
    }
}

pub struct Hook {
    /// As the host names it.
    pub event: &'static str,
    pub moment: Moment,
}

const fn on(event: &'static str, moment: Moment) -> Hook {
    Hook { event, moment }
}
