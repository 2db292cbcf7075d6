//! Gemini CLI. Its extension has a folder of its own, since Claude Code would load a `hooks/hooks.json` in the root.

use super::*;
use crate::config::table::Reviewer;
use serde_json::{Value, json};

const GEMINI: Load = Load::File("GEMINI.md");

pub const SPEC: Spec = Spec {
    name: "gemini",
    title: "Gemini CLI",
    // `PreCompress` is left out, since it fires before every model call.
    hooks: &[
        on("SessionStart", Moment::Start),
        on("BeforeAgent", Moment::Prompt),
        on("BeforeTool", Moment::Call),
        on("AfterTool", Moment::Tools),
        on("AfterAgent", Moment::Stop),
    ],
    hook_file: HookFile {
        paths: &["adapters/gemini/hooks/hooks.json"],
        on_windows: OnWindows::SameCommandFilledIn,
        launcher_folder: "${extensionPath}",
        entries,
        whole: |events| json!({"hooks": events}),
    },
    session_key: "session_id",
    replies: Replies {
        deny: |_, reason| json!({"decision": "deny", "reason": reason}),
        // Under `-p` it would go before the prompt, and a slash command there would no longer be run.
        has_context_at_start: false,
        has_context_before_call: false,
        // It shows the notice in its place.
        shows_block: false,
        ..claude::REPLIES
    },
    waking: Waking::Never,
    home: Folder { variable: Some(("GEMINI_CLI_HOME", ".gemini")), usual: ".gemini" },
    chats: Chats { home: None, folder: "tmp", project: ChatProject::NotedBeside(".project_root"), in_reports: true },
    instructions: Instructions { in_project: &[GEMINI], in_home: &[GEMINI], ..NO_INSTRUCTIONS },
    variables: Variables {
        in_shell: &["GEMINI_CLI"],
        private: &["GEMINI_SESSION_ID", "GEMINI_PROJECT_DIR"],
        login: &[],
    },
    install: Install::GeminiExtension,
    trust: None,
    own_reviewer: Some(Reviewer::Gemini),
    borrows_login: true,
    routes_subagents: false,
    skill_prefix: "/",
    batches: false,
    hooks_see_every_call: false,
    hides_parent: false,
    keeps_prelude: false,
    transcript_marks_user: true,
};

/// The user sees `name` while the hook runs.
fn entries(hook: &Hook, command: &str) -> Value {
    let name = if hook.moment == Moment::Stop { STOP_LABEL } else { PLUGIN };
    let milliseconds = hook.moment.timeout() * 1000;
    json!([{"hooks": [{"type": "command", "name": name, "command": command, "timeout": milliseconds}]}])
}
