//! OpenCode 2. The events and the replies are those of our own module, `adapters/opencode/index.js`.

use super::*;
use crate::config::table::Reviewer;

const AGENTS: Load = Load::File("AGENTS.md");

pub const SPEC: Spec = Spec {
    name: "opencode",
    title: "OpenCode",
    hooks: &[
        on("start", Moment::Start),
        on("compaction", Moment::Compaction),
        on("prompt", Moment::Prompt),
        on("execute.before", Moment::Call),
        on("execute.after", Moment::Tools),
        on("idle", Moment::Stop),
        on("wake", Moment::Wake),
        on("end", Moment::End),
        on("subagent.start", Moment::SubagentStart),
        on("subagent.idle", Moment::SubagentStop),
    ],
    hook_file: HookFile {
        paths: &["adapters/opencode/hooks.json"],
        on_windows: OnWindows::ByModule,
        launcher_folder: "..",
        entries: pi::entries,
        whole: |events| events,
    },
    session_key: "session_id",
    replies: Replies { has_context_before_call: false, shows_block: false, ..pi::REPLIES },
    waking: Waking::ByModule,
    home: Folder { variable: Some(("XDG_CONFIG_HOME", "opencode")), usual: ".config/opencode" },
    chats: Chats {
        home: Some(Folder { variable: Some(("XDG_DATA_HOME", "opencode")), usual: ".local/share/opencode" }),
        folder: "opencode.db",
        project: ChatProject::InFirstRecord,
        in_reports: true,
    },
    instructions: Instructions { in_project: &[AGENTS], in_home: &[AGENTS], ..NO_INSTRUCTIONS },
    variables: Variables { in_shell: &["OPENCODE_SESSION_ID"], private: &["OPENCODE_SESSION_ID"], login: &[] },
    install: Install::OpenCodeModule,
    trust: None,
    own_reviewer: Some(Reviewer::OpenCode),
    borrows_login: true,
    routes_subagents: false,
    skill_prefix: "/",
    batches: false,
    hooks_see_every_call: true,
    hides_parent: false,
    // The module puts it in the system prompt.
    keeps_prelude: true,
    transcript_marks_user: true,
};
