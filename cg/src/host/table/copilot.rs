//! GitHub Copilot CLI.

use super::*;
use serde_json::json;

pub const SPEC: Spec = Spec {
    name: "copilot",
    title: "GitHub Copilot CLI",
    hooks: &[
        on("sessionStart", Moment::Start),
        on("preCompact", Moment::Compaction),
        on("userPromptSubmitted", Moment::Prompt),
        on("preToolUse", Moment::Call),
        on("postToolUse", Moment::Tools),
        on("postToolUseFailure", Moment::Tools),
        on("agentStop", Moment::Stop),
    ],
    hook_file: HookFile {
        // Copilot looks in the second only. A link would not survive a checkout on Windows.
        paths: &["adapters/agent-plugins/hooks.json", "com.github.copilot/hooks/hooks.json"],
        on_windows: OnWindows::Key("powershell"),
        launcher_folder: "${PLUGIN_ROOT}/adapters",
        entries: |hook, command| json!([{"type": "command", "bash": command, "timeoutSec": hook.moment.timeout()}]),
        whole: |events| json!({"version": 1, "hooks": events}),
    },
    session_key: "sessionId",
    replies: Replies {
        context: |_, text| json!({"additionalContext": text}),
        block: |_, reason| json!({"decision": "block", "reason": reason}),
        deny: |_, reason| json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        has_context_at_start: true,
        has_context_before_call: false,
        shows_block: true,
        notices: Notices::OnOwnLine(|_, text| json!({"type": "progress", "message": text})),
    },
    waking: Waking::Never,
    home: Folder { variable: Some(("COPILOT_HOME", "")), usual: ".copilot" },
    chats: Chats { home: None, folder: "session-state", project: ChatProject::InFirstRecord, in_reports: false },
    instructions: Instructions {
        in_project: &[
            Load::File("AGENTS.md"),
            Load::File("CLAUDE.md"),
            Load::File(".github/copilot-instructions.md"),
            Load::Rules(".github/instructions"),
        ],
        in_home: &[Load::File("copilot-instructions.md")],
        ..NO_INSTRUCTIONS
    },
    variables: Variables {
        in_shell: &["COPILOT_CLI"],
        private: &[
            "COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN",
            "GITHUB_COPILOT_API_TOKEN",
        ],
        login: &[],
    },
    install: Install::Marketplace(Marketplace {
        record: Record::SettingsJson,
        add_plugin: "install",
        remove_plugin: "uninstall",
        refresh_marketplace: "update",
        update_plugin: None,
    }),
    trust: None,
    own_reviewer: None,
    borrows_login: true,
    routes_subagents: false,
    skill_prefix: "/",
    batches: false,
    hooks_see_every_call: false,
    hides_parent: false,
    keeps_prelude: false,
    transcript_marks_user: true,
};
