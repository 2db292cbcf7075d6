//! What Claude Code's tool results say: how a call ended, and what the user said or approved in one.

use crate::host::wire::Block;
use crate::step::{Status, Step};
use crate::text::{self, between};

/// How the result of `AskUserQuestion` starts.
const ANSWERED: &[&str] = &["The user answered", "User has answered"];
/// How the result of `ExitPlanMode` starts, if the user has agreed.
const APPROVED: &str = "User has approved";
/// How the result of a call that never ran starts.
const REFUSALS: &[&str] = &[
    "<tool_use_error>", "The user doesn't want", "Permission to use", "Permission for this", "[Request interrupted",
    "This command requires approval", "PreToolUse:", "Claude requested permissions",
];

/// The steps of one result in the record `line`. `denied` is whether the record says that the call was refused.
pub fn steps(block: Block, denied: bool, line: &[u8]) -> Vec<Step> {
    let output = block.content.text();
    let id = block.id.unwrap_or_default();
    let status = if denied { Status::Refused } else { status(&output, Some(block.is_error == Some(true))) };
    let more = match status {
        _ if text::starts_with_any(&output, ANSWERED) => answers(line),
        _ if output.starts_with(APPROVED) => approval(line),
        Status::Refused => Vec::from_iter(reason_for_refusal(&output)),
        _ => Vec::from_iter(of_subagent(&id, text::tail(&output, 1500))),
    };
    std::iter::once(Step::Result { id, output, status }).chain(more).collect()
}

fn reason_for_refusal(output: &str) -> Option<Step> {
    let (_, words) = output.strip_prefix("The user doesn't want")?.split_once("the user said:\n")?;
    Some(Step::Answer {
        question: "(leave for a step, which the user refused)".into(),
        text: words.to_owned(),
        is_typed: true,
    })
}

/// The plan that the user has approved, from the record. The result's text alone could be any command's output.
fn approval(line: &[u8]) -> Vec<Step> {
    let record: serde_json::Value = crate::json::parse(line).unwrap_or_default();
    let plan = record["toolUseResult"]["plan"].as_str();
    plan.map_or_else(Vec::new, |plan| vec![Step::Plan(plan.to_owned()), Step::Planning(false)])
}

/// A subagent's report ends with its id and the number of its calls.
fn of_subagent(call: &str, ending: &str) -> Option<Step> {
    if ending.contains("\ntool_uses: 0\n") || ending.contains("<tool_uses>0</tool_uses>") {
        return Some(Step::Delegated { subagent: call.to_owned(), steps: Vec::new() });
    }
    let subagent = ending.rsplit_once("\nagentId: ")?.1.split_whitespace().next()?;
    Some(Step::Spawned { call: call.to_owned(), subagent: subagent.to_owned() })
}

/// What the user answered to `AskUserQuestion`. The result's text alone could be any command's output.
fn answers(line: &[u8]) -> Vec<Step> {
    let record: serde_json::Value = crate::json::parse(line).unwrap_or_default();
    let pairs = record["toolUseResult"]["answers"].as_object().into_iter().flatten();
    let questions = crate::json::items(&record["toolUseResult"]["questions"]);
    let options = questions.iter().flat_map(|question| crate::json::items(&question["options"]));
    let labels: Vec<_> = options.filter_map(|option| option["label"].as_str()).collect();
    let is_typed = |text: &str| {
        labels.iter().fold(text.to_owned(), |rest, label| rest.replace(label, "")).contains(char::is_alphanumeric)
    };
    let answer = |question: &String, text: &str| Step::Answer {
        question: question.clone(),
        text: text.into(),
        is_typed: is_typed(text),
    };
    pairs.filter_map(|(question, text)| Some(answer(question, text.as_str()?))).collect()
}

/// How a background command or subagent ended.
pub fn notification(text: &str) -> Option<Vec<Step>> {
    let tag = |name: &str| between(text, &format!("<{name}>"), &format!("</{name}>"));
    let summary = tag("summary").unwrap_or_default();
    let code = summary.rfind("exit code").and_then(|at| text::number_after(&summary[at..], "exit code"));
    let status = match (code, tag("status")?) {
        (Some(code), _) => Status::Exit(code),
        (None, "completed") => Status::Exit(0),
        _ => Status::Unknown,
    };
    let id = tag("tool-use-id").or_else(|| tag("task-id"))?.to_owned();
    let usage = text.rsplit_once("<usage>").and_then(|(_, usage)| of_subagent(&id, usage));
    let result = Step::Result { id, output: tag("result").unwrap_or(summary).to_owned(), status };
    Some(std::iter::once(result).chain(usage).collect())
}

/// `is_error` is unknown in a hook's payload, which has only the text.
pub fn status(output: &str, is_error: Option<bool>) -> Status {
    let start = text::head(output, 300);
    let word_after = |marker: &str| start.split_once(marker)?.1.split([' ', '.', ')', '\n']).next();
    let may_be_error = is_error != Some(false);
    if may_be_error
        && output.starts_with("Exit code")
        && let Some(code) = text::number_after(start, "Exit code")
    {
        return Status::Exit(code);
    }
    if may_be_error && text::starts_with_any(output, REFUSALS) {
        return Status::Refused;
    }
    if output.starts_with("Command ") && start.contains("background") {
        return Status::Running(word_after("ID: ").unwrap_or_default().to_owned());
    }
    if output.starts_with("Async agent launched") {
        return Status::Running(word_after("agentId: ").unwrap_or_default().to_owned());
    }
    // The answer to a poll.
    if text::starts_with_any(output, &["<status>", "<retrieval_status>"]) {
        return text::number_after(output, "<exit_code>").map_or(Status::Running(String::new()), Status::Exit);
    }
    // An error with no exit code is a time-out or a refusal in other words, which says nothing of the command.
    if is_error == Some(true) { Status::Refused } else { Status::Exit(0) }
}
