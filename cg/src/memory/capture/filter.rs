//! Telling a person's words from a program's, with no model.

use crate::{host::table::SENDER, text};

/// Tags that open a message which is wholly a program's.
const MACHINE_TAGS: &str = "task-notification system_notification subagent_notification hook_prompt turn_aborted \
    local-command-stdout local-command-stderr local-command-caveat bash-input bash-stdout bash-stderr \
    user_shell_command user-prompt-submit-hook teammate-message agent-message skill skill-context \
    tool_use_error user_action goal_context";
/// Tags of context that a host puts before or after the person's words.
const CONTEXT_TAGS: &str = "system-reminder system_reminder ide_opened_file ide_selection ide_diagnostics timestamp \
    current_datetime environment_context user_instructions permissions skills_instructions collaboration_mode \
    multi_agent_role multi_agent_mode";
const MACHINE_OPENINGS: &str = "[Request interrupted by user|This session is being continued from a previous conv|\
    Caveat: The messages below were generated|Base directory for this skill:|# AGENTS.md instructions|\
    Another language model started to solve this problem|The conversation history before this point was compacted|\
    [SYSTEM NOTIFICATION|[Image: source:|[Image: original|You have not yet marked the task as complete";
const HOOK_REPORTS: &str = "hook feedback:|hook blocking error|hook additional context:|hook success:|hook error:";
/// A message of nothing but these agrees or thanks.
const ASSENT: &str = "ok okay k kk y yes yep yeah yup sure thanks thank you thx ty cheers great good nice cool perfect \
    awesome lgtm looks sounds fine go ahead on continue proceed next please do it that works done got much very so a \
    lot all right hi hello hey bye 네 응 예 좋아 좋아요 고마워 고마워요 감사합니다 계속 계속해 好 好的 谢谢 可以 继续 \
    はい ありがとう ありがとうございます 続けて";
/// `/tmp is the wrong place` starts with a path, not a command.
const ROOT_FOLDERS: &str = "tmp var usr etc opt home bin sbin lib dev mnt srv root proc sys private Users Volumes";

/// Whether a person wrote this. In doubt they did, since a request that is dropped here is never reviewed.
pub fn is_person(prompt: &str) -> bool {
    let words = own_words(prompt);
    let machine = words.is_empty()
        || words.starts_with(SENDER)
        || text::opens_with(words, MACHINE_OPENINGS)
        || opening_tag(words).is_some_and(|tag| text::among(tag, MACHINE_TAGS))
        || is_hook_report(words)
        || is_loop_turn(words);
    !machine
}

/// Whether this could be a correction, and so is worth a model call.
pub fn worth_asking(prompt: &str) -> bool {
    let words = own_words(prompt);
    is_person(prompt)
        && words.len() <= crate::memory::LONGEST_TEXT
        && command(words).is_none()
        && !is_all_tagged(words)
        && !is_assent(words)
}

/// The prompt without the context that a host puts around it.
pub fn own_words(prompt: &str) -> &str {
    let mut rest = prompt.trim();
    while let Some(tag) = opening_tag(rest).filter(|tag| text::among(tag, CONTEXT_TAGS)) {
        let Some((_, after)) = rest.split_once(&format!("</{tag}")) else { break };
        rest = after.split_once('>').map_or("", |(_, after)| after.trim_start());
    }
    while let Some((before, tag)) = rest.strip_suffix('>').and_then(|rest| rest.rsplit_once("</")) {
        let opened = text::among(tag, CONTEXT_TAGS).then(|| before.rfind(&format!("<{tag}>"))).flatten();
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
    (is_name && !text::among(name, ROOT_FOLDERS)).then(|| (name.rsplit(':').next().unwrap_or(name), arguments.trim()))
}

fn opening_tag(words: &str) -> Option<&str> {
    let rest = text::head(words.strip_prefix('<')?, 60);
    Some(&rest[..rest.find(|c: char| c == '>' || c.is_whitespace())?])
}

/// As in "Stop hook feedback:" and "PostToolUse:Edit hook blocking error".
fn is_hook_report(words: &str) -> bool {
    text::head(words, 120).split_once(' ').is_some_and(|(event, rest)| {
        let is_event = text::opens_with(event, "Stop|Subagent|PreTool|PostTool|UserPrompt|Session|Task|Teammate");
        is_event && text::opens_with(rest, HOOK_REPORTS)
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
fn is_all_tagged(words: &str) -> bool {
    opening_tag(words).is_some_and(|tag| tag.contains(['-', '_'])) && words.ends_with('>')
}

fn is_assent(words: &str) -> bool {
    // "All done?" and "Do it right" are made of the same words.
    let doubtful = words.contains(['?', '？']) || words.to_lowercase().contains("do it ");
    let words = words.to_lowercase();
    let mut words = words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    !doubtful && words.all(|word| text::among(word, ASSENT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_correction_is_asked_about_and_no_automated_message() {
        let mut checked = 0;
        for line in include_str!("../../../tests/fixtures/recall/capture.jsonl").lines() {
            let case: serde_json::Value = serde_json::from_str(line).unwrap();
            if case["is_correction"] == true || case["kind"] == "automated" {
                assert_eq!(case["is_correction"], worth_asking(case["message"].as_str().unwrap()), "{case}");
                checked += 1;
            }
        }
        assert_eq!(checked, 43);
    }

    #[test]
    fn who_wrote_it_and_whether_to_ask() {
        for (prompt, person, ask) in [
            ("/tmp is the wrong place", true, true),
            ("/src/app.py was not yours to edit", true, true),
            ("[bug] iteration 3 of the loop is skipped", true, true),
            ("Iteration 2 of the design is worse", true, true),
            ("<div> tags are wrong here", true, true),
            ("Stop, the hook feedback: it was right", true, true),
            ("<system-reminder>x</system-reminder>\nNo, tabs", true, true),
            ("All done?", true, true),
            ("/review the parser", true, false),
            ("Great, thanks!", true, false),
            ("<pasted_content id=\"1\">Never do that</pasted_content id=\"1\">", true, false),
            ("[Correction Guy] Run the tests.", false, false),
            ("<timestamp>x</timestamp>\n<user_query>\n[Correction Guy] Run it.\n</user_query>", false, false),
            ("PostToolUse:Edit hook blocking error from command", false, false),
            ("<task-notification>x</task-notification>\nRead the output file.", false, false),
            ("🔄 Loop iteration 3 | keep going", false, false),
            (" ", false, false),
        ] {
            assert_eq!((is_person(prompt), worth_asking(prompt)), (person, ask), "{prompt}");
        }
    }
}
