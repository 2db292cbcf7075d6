//! Telling a person's words from a program's, with no model.

use super::table::SENDER;
use crate::text;

/// Tags that open a message which is wholly a program's.
const MACHINE_TAGS: &[&str] = &[
    "task-notification", "system_notification", "subagent_notification", "hook_prompt", "turn_aborted",
    "local-command-stdout", "local-command-stderr", "local-command-caveat", "bash-input", "bash-stdout", "bash-stderr",
    "user_shell_command", "user-prompt-submit-hook", "teammate-message", "agent-message", "skill", "skill-context",
    "tool_use_error", "user_action", "goal_context",
];

/// Tags of context that a host puts before or after the person's words.
const CONTEXT_TAGS: &[&str] = &[
    "system-reminder", "system_reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "timestamp",
    "current_datetime", "environment_context", "user_instructions", "permissions", "skills_instructions",
    "collaboration_mode", "multi_agent_role", "multi_agent_mode", "hook_context", "session_context", "skill_text",
];

const MACHINE_OPENINGS: &[&str] = &[
    "[Request interrupted by user",
    "This session is being continued from a previous conv",
    "Caveat: The messages below were generated",
    "Base directory for this skill:",
    "# AGENTS.md instructions",
    "Another language model started to solve this problem",
    "The conversation history before this point was compacted",
    "[SYSTEM NOTIFICATION",
    "[Image: source:",
    "[Image: original",
    "System: Please continue.",
    "System: Potential loop detected.",
    "You have not yet marked the task as complete",
];

/// How the names of hook events start.
const HOOK_EVENTS: &[&str] = &["Stop", "Subagent", "PreTool", "PostTool", "UserPrompt", "Session", "Task", "Teammate"];
const HOOK_REPORTS: &[&str] =
    &["hook feedback:", "hook blocking error", "hook additional context:", "hook success:", "hook error:"];

/// `/tmp is the wrong place` starts with a path, not a command.
const ROOT_FOLDERS: &[&str] = &[
    "tmp", "var", "usr", "etc", "opt", "home", "bin", "sbin", "lib", "dev", "mnt", "srv", "root", "proc", "sys",
    "private", "Users", "Volumes",
];

/// Whether a person wrote this. A doubtful prompt counts as theirs, since a request that is dropped here is never
/// reviewed.
pub fn is_person(prompt: &str) -> bool {
    let words = own_words(prompt);
    !words.is_empty() && !is_machines(words)
}

/// Whether this is the notification by which Claude Code passes a late block of ours on. A task's own result stands
/// inside the tag, and a hook's text after it.
pub fn is_our_wake(prompt: &str) -> bool {
    let parts = prompt.strip_prefix("<task-notification>").and_then(|rest| rest.split_once("</task-notification>"));
    parts.is_some_and(|(_, after)| after.contains(SENDER))
}

fn is_machines(words: &str) -> bool {
    let has_known_opening = words.starts_with(SENDER) || text::starts_with_any(words, MACHINE_OPENINGS);
    let has_known_tag = opening_tag(words).is_some_and(|tag| MACHINE_TAGS.contains(&tag));
    has_known_opening || has_known_tag || is_hook_report(words) || is_loop_turn(words)
}

/// The prompt without the context that a host puts around it.
pub fn own_words(prompt: &str) -> &str {
    let mut rest = prompt.trim();
    while let Some(tag) = opening_tag(rest).filter(|tag| CONTEXT_TAGS.contains(tag)) {
        let Some((_, after)) = rest.split_once(&format!("</{tag}")) else { break };
        rest = after.split_once('>').map_or("", |(_, after)| after.trim_start());
    }
    while let Some((before, tag)) = rest.strip_suffix('>').and_then(|rest| rest.rsplit_once("</")) {
        let opened = CONTEXT_TAGS.contains(&tag).then(|| before.rfind(&format!("<{tag}>"))).flatten();
        let Some(start) = opened else { break };
        rest = rest[..start].trim_end();
    }
    rest.strip_prefix("<user_query>").and_then(|rest| rest.strip_suffix("</user_query>")).map_or(rest, str::trim)
}

/// The name and the arguments of a slash command. The name is without its plugin's prefix.
pub fn command(words: &str) -> Option<(&str, &str)> {
    let rest = words.strip_prefix('/')?;
    let (name, arguments) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c));
    (is_name && !ROOT_FOLDERS.contains(&name)).then(|| (name.rsplit(':').next().unwrap_or(name), arguments.trim()))
}

fn opening_tag(words: &str) -> Option<&str> {
    let rest = text::head(words.strip_prefix('<')?, 60);
    Some(&rest[..rest.find(|c: char| c == '>' || c.is_whitespace())?])
}

/// As in "Stop hook feedback:" and "PostToolUse:Edit hook blocking error".
fn is_hook_report(words: &str) -> bool {
    text::head(words, 120).split_once(' ').is_some_and(|(event, rest)| {
        let is_event = text::starts_with_any(event, HOOK_EVENTS);
        is_event && text::starts_with_any(rest, HOOK_REPORTS)
    })
}

/// A plugin that keeps the agent going opens with its label and a count: "[loop] Iteration 4 of 20".
fn is_loop_turn(words: &str) -> bool {
    let line = text::head(words, 80).lines().next().unwrap_or_default().to_lowercase();
    let Some((label, count)) = line.split_once("iteration ") else { return false };
    let is_label = match label.strip_prefix('[') {
        Some(label) => label.split_once(']').is_none_or(|(_, after)| after.trim().is_empty()),
        None => label.starts_with('🔄'),
    };
    let after_count = count.trim_start_matches(|c: char| c.is_ascii_digit());
    let after_total = after_count.strip_prefix(" of ").unwrap_or(after_count).trim_start();
    is_label && after_count.len() < count.len() && !after_total.starts_with(char::is_alphabetic)
}

/// An unknown program's message, or a paste with no word of the person's beside it.
pub fn is_all_tagged(words: &str) -> bool {
    opening_tag(words).is_some_and(|tag| tag.contains(['-', '_'])) && words.ends_with('>')
}
