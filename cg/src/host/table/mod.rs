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
}

impl Moment {
    /// Seconds that the host allows the hook. A stop has room for the longest review.
    pub const fn timeout(self) -> u32 {
        if matches!(self, Moment::Stop) { 300 } else { 20 }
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
