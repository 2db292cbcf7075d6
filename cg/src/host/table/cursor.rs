//! Cursor.

use super::*;
use serde_json::{Value, json};

pub const SPEC: Spec = Spec {
    name: "cursor",
    title: "Cursor",
    hooks: &[
        on("sessionStart", Moment::Start),
        on("preCompact", Moment::Compaction),
        on("beforeSubmitPrompt", Moment::Prompt),
        on("preToolUse", Moment::Call),
        on("postToolUse", Moment::Tools),
        on("postToolUseFailure", Moment::Tools),
        on("afterShellExecution", Moment::Record),
        on("afterFileEdit", Moment::Record),
        on("afterAgentResponse", Moment::Record),
        on("stop", Moment::Stop),
    ],
    hook_file: HookFile {
        paths: &["adapters/cursor/hooks.json"],
        on_windows: OnWindows::SameCommandPiped,
        launcher_folder: "${CURSOR_PLUGIN_ROOT}/adapters",
        entries,
        whole: |events| json!({"version": 1, "hooks": events}),
    },
    session_key: "conversation_id",
    replies: Replies {
        context,
        block: |_, reason| json!({"followup_message": reason}),
        deny: |_, reason| json!({"permission": "deny", "user_message": reason, "agent_message": reason}),
        has_context_at_start: true,
        has_context_before_call: false,
        shows_block: true,
        notices: Notices::ThroughAgent,
    },
    waking: Waking::Never,
    home: Folder { variable: None, usual: ".cursor" },
    chats: Chats { home: None, folder: "projects", project: ChatProject::InFolderName, in_reports: false },
    instructions: Instructions {
        in_project: &[
            Load::File("AGENTS.md"),
            Load::File("CLAUDE.md"),
            Load::File(".cursorrules"),
            Load::Rules(".cursor/rules"),
        ],
        ..NO_INSTRUCTIONS
    },
    variables: Variables { in_shell: &["CURSOR_AGENT"], private: &["CURSOR_API_KEY", "CURSOR_AUTH_TOKEN"], login: &[] },
    install: Install::CursorHooks,
    trust: None,
    own_reviewer: None,
    borrows_login: true,
    routes_subagents: false,
    skill_prefix: "/",
    batches: false,
    hooks_see_every_call: true,
    hides_parent: true,
    keeps_prelude: false,
    transcript_marks_user: true,
};

fn context(hook: &Hook, text: &str) -> Value {
    if hook.moment == Moment::Prompt {
        json!({"continue": true, "additional_context": text})
    } else {
        json!({"additional_context": text})
    }
}

fn entries(hook: &Hook, command: &str) -> Value {
    let mut entry = json!({"command": command, "timeout": hook.moment.timeout()});
    if hook.moment == Moment::Stop {
        // We cap blocks for each turn. Cursor's own limit may count over a whole conversation.
        entry["loop_limit"] = Value::Null;
    }
    json!([entry])
}
