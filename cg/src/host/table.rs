//! The hosts and their events, once. xtask compiles this file too, for the manifests, so it imports nothing of ours.

use serde::{Deserialize, Serialize};

/// The name of the plugin and of its marketplace.
pub const PLUGIN: &str = "correctionguy";
/// Opens all that we say to an agent, so that it is never taken for the user's words when a host echoes it.
pub const SENDER: &str = "[Correction Guy]";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    Claude,
    Codex,
    Cursor,
    Pi,
    Copilot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Start,
    Compaction,
    Prompt,
    /// The agent is about to start a helper.
    Helper,
    Tools,
    /// Something to write down for a host whose transcript lacks it.
    Record,
    Stop,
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
    pub matcher: Option<&'static str>,
}

pub struct Spec {
    /// As in `cg hook <name>`.
    pub name: &'static str,
    pub title: &'static str,
    pub hooks: &'static [Hook],
    /// Whether a hook can show text to the user alone.
    pub user_channel: bool,
    /// Whether one event covers all the tool calls of a model's reply.
    pub batches: bool,
    /// Whether a prompt in the transcript is known to be the user's. Pi writes other extensions' messages alike.
    pub transcript_marks_user: bool,
    /// How the user invokes one of our skills, up to its name.
    pub skill_prefix: &'static str,
}

const fn on(event: &'static str, moment: Moment) -> Hook {
    Hook { event, moment, matcher: None }
}

const CLAUDE: Spec = Spec {
    name: "claude",
    title: "Claude Code",
    hooks: &[
        on("SessionStart", Moment::Start),
        on("UserPromptSubmit", Moment::Prompt),
        Hook { event: "PreToolUse", moment: Moment::Helper, matcher: Some("Agent|Task") },
        on("PostToolBatch", Moment::Tools),
        on("Stop", Moment::Stop),
    ],
    user_channel: true,
    batches: true,
    transcript_marks_user: true,
    skill_prefix: "/",
};

const CODEX: Spec = Spec {
    name: "codex",
    title: "Codex",
    hooks: &[
        on("SessionStart", Moment::Start),
        on("UserPromptSubmit", Moment::Prompt),
        Hook { event: "PreToolUse", moment: Moment::Helper, matcher: Some(".*spawn_agent$") },
        on("PostToolUse", Moment::Tools),
        on("Stop", Moment::Stop),
    ],
    user_channel: true,
    batches: false,
    transcript_marks_user: true,
    skill_prefix: "$correctionguy:",
};

const CURSOR: Spec = Spec {
    name: "cursor",
    title: "Cursor",
    hooks: &[
        on("sessionStart", Moment::Start),
        on("preCompact", Moment::Compaction),
        on("beforeSubmitPrompt", Moment::Prompt),
        on("postToolUse", Moment::Tools),
        on("postToolUseFailure", Moment::Tools),
        on("afterShellExecution", Moment::Record),
        on("afterFileEdit", Moment::Record),
        on("afterAgentResponse", Moment::Record),
        on("stop", Moment::Stop),
    ],
    user_channel: false,
    batches: false,
    transcript_marks_user: true,
    skill_prefix: "/",
};

const PI: Spec = Spec {
    name: "pi",
    title: "Pi",
    hooks: &[
        on("session_start", Moment::Start),
        on("session_compact", Moment::Compaction),
        on("input", Moment::Prompt),
        on("turn_end", Moment::Tools),
        on("agent_before_settle", Moment::Stop),
    ],
    user_channel: true,
    batches: true,
    transcript_marks_user: false,
    skill_prefix: "/skill:",
};

const COPILOT: Spec = Spec {
    name: "copilot",
    title: "GitHub Copilot CLI",
    hooks: &[
        on("sessionStart", Moment::Start),
        on("preCompact", Moment::Compaction),
        on("userPromptSubmitted", Moment::Prompt),
        on("postToolUse", Moment::Tools),
        on("postToolUseFailure", Moment::Tools),
        on("agentStop", Moment::Stop),
    ],
    user_channel: false,
    batches: false,
    transcript_marks_user: true,
    skill_prefix: "/",
};

impl Host {
    pub const ALL: [Host; 5] = [Host::Claude, Host::Codex, Host::Cursor, Host::Pi, Host::Copilot];

    pub const fn spec(self) -> &'static Spec {
        match self {
            Host::Claude => &CLAUDE,
            Host::Codex => &CODEX,
            Host::Cursor => &CURSOR,
            Host::Pi => &PI,
            Host::Copilot => &COPILOT,
        }
    }

    pub const fn name(self) -> &'static str {
        self.spec().name
    }
}
