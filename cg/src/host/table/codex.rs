//! Codex, whose hook file and replies have Claude Code's form.

use super::*;
use crate::config::table::Reviewer;
use serde_json::json;

const AGENTS: Load = Load::FirstOf(&["AGENTS.override.md", "AGENTS.md"]);

pub const SPEC: Spec = Spec {
    name: "codex",
    title: "Codex",
    hooks: &[
        on("SessionStart", Moment::Start),
        on("UserPromptSubmit", Moment::Prompt),
        on("PreToolUse", Moment::Call),
        on("PostToolUse", Moment::Tools),
        on("Stop", Moment::Stop),
        on("SubagentStart", Moment::SubagentStart),
        on("SubagentStop", Moment::SubagentStop),
    ],
    hook_file: HookFile {
        paths: &["adapters/codex/hooks.json"],
        on_windows: OnWindows::Key("commandWindows"),
        launcher_folder: "${PLUGIN_ROOT}",
        entries: claude::entries,
        whole: |events| json!({"hooks": events}),
    },
    session_key: "session_id",
    replies: claude::REPLIES,
    waking: Waking::Never,
    home: Folder { variable: Some(("CODEX_HOME", "")), usual: ".codex" },
    chats: Chats { home: None, folder: "sessions", project: ChatProject::InFirstRecord, in_reports: true },
    instructions: Instructions { in_project: &[AGENTS], in_home: &[AGENTS], ..NO_INSTRUCTIONS },
    variables: Variables {
        in_shell: &["CODEX_THREAD_ID"],
        private: &["CODEX_THREAD_ID", "CODEX_SESSION_ID"],
        login: &[],
    },
    install: Install::Marketplace(Marketplace {
        record: Record::ConfigToml,
        add_plugin: "add",
        remove_plugin: "remove",
        refresh_marketplace: "upgrade",
        update_plugin: None,
    }),
    trust: Some(TrustQuery::CodexAppServer),
    own_reviewer: Some(Reviewer::Codex),
    borrows_login: true,
    routes_subagents: true,
    skill_prefix: "$correctionguy:",
    batches: false,
    hooks_see_every_call: false,
    hides_parent: false,
    keeps_prelude: false,
    transcript_marks_user: true,
};
