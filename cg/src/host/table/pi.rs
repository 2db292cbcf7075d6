//! Pi. The hook file and the replies are for our own extension, `adapters/pi/index.js`.

use super::*;
use crate::config::table::Reviewer;
use serde_json::{Value, json};

const AGENTS: Load = Load::FirstOf(&["AGENTS.md", "CLAUDE.md"]);

pub const SPEC: Spec = Spec {
    name: "pi",
    title: "Pi",
    hooks: &[
        on("session_start", Moment::Start),
        on("session_compact", Moment::Compaction),
        on("input", Moment::Prompt),
        on("tool_call", Moment::Call),
        on("turn_end", Moment::Tools),
        on("agent_before_settle", Moment::Stop),
        on("wake", Moment::Wake),
        on("session_shutdown", Moment::End),
    ],
    hook_file: HookFile {
        paths: &["adapters/pi/hooks.json"],
        // The extension finds the launcher itself.
        on_windows: OnWindows::ByModule,
        launcher_folder: "..",
        entries,
        whole: |events| events,
    },
    session_key: "session_id",
    replies: REPLIES,
    waking: Waking::ByModule,
    home: Folder { variable: Some(("PI_CODING_AGENT_DIR", "")), usual: ".pi/agent" },
    chats: Chats { home: None, folder: "sessions", project: ChatProject::InFirstRecord, in_reports: true },
    instructions: Instructions {
        in_project: &[AGENTS],
        above_project: &[AGENTS],
        in_home: &[AGENTS],
        ..NO_INSTRUCTIONS
    },
    variables: Variables { in_shell: &["PI_CODING_AGENT"], private: &[], login: &[] },
    install: Install::PiPackage,
    trust: None,
    own_reviewer: Some(Reviewer::Pi),
    borrows_login: false,
    routes_subagents: false,
    skill_prefix: "/skill:",
    batches: true,
    hooks_see_every_call: false,
    hides_parent: false,
    // The extension puts it in the system prompt.
    keeps_prelude: true,
    // Other extensions' messages are written like the user's.
    transcript_marks_user: false,
};

/// What `adapters/launch.js` reads.
pub(super) const REPLIES: Replies = Replies {
    context: |_, text| json!({"context": text}),
    block: |_, reason| json!({"block": reason}),
    deny: |_, reason| json!({"block": reason}),
    has_context_at_start: true,
    has_context_before_call: true,
    shows_block: true,
    notices: Notices::InReply(|_, text| json!({"notice": text})),
};

pub(super) fn entries(hook: &Hook, _command: &str) -> Value {
    json!({"timeout": hook.moment.timeout(), "label": (hook.moment == Moment::Stop).then_some(STOP_LABEL)})
}
