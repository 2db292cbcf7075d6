//! Claude Code.

use super::*;
use crate::config::table::Reviewer;
use serde_json::{Value, json};

pub const SPEC: Spec = Spec {
    name: "claude",
    title: "Claude Code",
    hooks: &[
        on("SessionStart", Moment::Start),
        on("UserPromptSubmit", Moment::Prompt),
        on("PreToolUse", Moment::Call),
        on("PostToolBatch", Moment::Tools),
        on("Stop", Moment::Stop),
        on("Wake", Moment::Wake),
        on("SubagentStart", Moment::SubagentStart),
        on("SubagentStop", Moment::SubagentStop),
        on("SessionEnd", Moment::End),
    ],
    hook_file: HookFile {
        paths: &["adapters/claude/hooks.json"],
        on_windows: OnWindows::SameCommand,
        launcher_folder: "${CLAUDE_PLUGIN_ROOT}/adapters",
        entries,
        whole: |events| json!({"hooks": events}),
    },
    session_key: "session_id",
    replies: REPLIES,
    waking: Waking::BySecondHook,
    home: Folder { variable: Some(("CLAUDE_CONFIG_DIR", "")), usual: ".claude" },
    chats: Chats { home: None, folder: "projects", project: ChatProject::InFirstRecord, in_reports: true },
    instructions: Instructions {
        in_project: &[
            Load::FirstOf(&["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", ".claude/AGENTS.md"]),
            Load::File(".claude/CLAUDE.md"),
            Load::File("CLAUDE.local.md"),
            Load::Rules(".claude/rules"),
        ],
        above_project: &[Load::File("CLAUDE.md"), Load::File("CLAUDE.local.md")],
        in_home: &[Load::File("CLAUDE.md"), Load::Rules("rules")],
        memory_index: Some("memory/MEMORY.md"),
        exclusions: Some(Exclusions {
            in_project: &[".claude/settings.json", ".claude/settings.local.json"],
            in_home: "settings.json",
            key: "claudeMdExcludes",
        }),
        hides_comments: true,
    },
    variables: Variables {
        in_shell: &["CLAUDECODE", "CLAUDE_CODE_SESSION_ID"],
        private: &[
            "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
            "CLAUDE_CODE_SESSION_ACCESS_TOKEN",
        ],
        login: &["CLAUDE_CODE_OAUTH_TOKEN"],
    },
    install: Install::Marketplace(Marketplace {
        record: Record::SettingsJson,
        add_plugin: "install",
        remove_plugin: "uninstall",
        refresh_marketplace: "update",
        update_plugin: Some("update"),
    }),
    trust: None,
    own_reviewer: Some(Reviewer::Claude),
    borrows_login: true,
    routes_subagents: true,
    skill_prefix: "/",
    batches: true,
    hooks_see_every_call: false,
    hides_parent: false,
    keeps_prelude: false,
    transcript_marks_user: true,
};

pub(super) const REPLIES: Replies = Replies {
    context: |hook, text| json!({"hookSpecificOutput": {"hookEventName": hook.event, "additionalContext": text}}),
    block: |_, reason| json!({"decision": "block", "reason": reason}),
    deny,
    has_context_at_start: true,
    has_context_before_call: true,
    shows_block: true,
    notices: Notices::InReply(|_, text| json!({"systemMessage": text})),
};

fn deny(hook: &Hook, reason: &str) -> Value {
    let output = json!({"hookEventName": hook.event, "permissionDecision": "deny", "permissionDecisionReason": reason});
    json!({"hookSpecificOutput": output})
}

pub(super) fn entries(hook: &Hook, command: &str) -> Value {
    let mut handler = json!({"type": "command", "command": command, "timeout": hook.moment.timeout()});
    if hook.moment == Moment::Stop {
        handler["statusMessage"] = STOP_LABEL.into();
    } else if hook.moment == Moment::Wake {
        handler["asyncRewake"] = true.into();
        // In place of the host's own words, which speak of a hook's error and quote its whole command.
        handler["rewakeSummary"] = "Correction Guy has found something".into();
        handler["rewakeMessage"] = "Correction Guy has looked into your work.".into();
    }
    json!([{"hooks": [handler]}])
}
