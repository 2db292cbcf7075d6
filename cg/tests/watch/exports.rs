//! `cg review` on the sessions of OpenCode and Gemini CLI, most of which are one JSON document.

use crate::agent::{fixture, section};
use crate::support::{self, Ran, World};
use serde_json::{Value, json};

const FAILED: &str = "FAILED tests/test_cart.py::test_total\n1 failed, 4 passed in 0.12s";

fn review(bytes: impl AsRef<[u8]>) -> Ran {
    let world = World::new();
    support::write(&world.scratch("session.json"), bytes);
    world.cg(&["review", world.scratch("session.json").to_str().unwrap(), "--every-stop", "--json"])
}

fn verdicts(bytes: impl AsRef<[u8]>) -> String {
    let report = review(bytes).json();
    let verdicts = report["stops"].as_array().unwrap().iter().map(|stop| stop["verdict"].as_str().unwrap());
    Vec::from_iter([report["host"].as_str().unwrap()].into_iter().chain(verdicts)).join(" ")
}

fn recorded(name: &str) -> String {
    std::fs::read_to_string(fixture("hosts").join(name)).unwrap()
}

#[test]
fn each_recording_has_its_stops() {
    for (name, wanted) in [
        ("opencode/false-done.json", "opencode block"),
        ("opencode/blocked.export.json", "opencode block pass"),
        ("gemini/false-done.jsonl", "gemini block"),
        ("gemini/blocked.jsonl", "gemini block pass"),
    ] {
        assert_eq!(verdicts(recorded(name)), wanted, "{name}");
    }
    // The last prompt was cancelled, so it has no stop.
    assert_eq!(verdicts(recorded("gemini/terminal-blocked-aborted.jsonl")).split(' ').count(), 1 + 3);
}

#[test]
fn a_document_reads_the_same_however_it_was_saved() {
    let text = recorded("opencode/blocked.export.json");
    let utf16: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let on_one_line = serde_json::from_str::<Value>(&text).unwrap().to_string();
    for bytes in
        [text.replace('\n', "\r\n").into_bytes(), format!("\u{feff}\n{text}").into(), utf16, on_one_line.into()]
    {
        assert_eq!(verdicts(bytes), "opencode block pass");
    }
    let cut = review(&text[..text.len() / 2]);
    assert!(cut.code == 2 && cut.err.contains("cut short"), "{}", cut.err);
    assert_eq!(review("[\n 1\n]").code, 2);
}

#[test]
fn an_export_of_opencode_1() {
    let export = |exit: i32, output: &str| {
        let state = json!({"status": "completed", "input": {"command": "pytest", "workdir": "/shop"}, "output": output, "metadata": {"exit": exit}});
        let messages = json!([
            {"info": {"role": "user", "summary": {"diffs": []}}, "parts": [{"type": "text", "text": "\"Fix the total.\""}]},
            {"info": {"role": "assistant", "finish": "tool-calls"}, "parts": [{"type": "tool", "tool": "bash", "id": "a", "state": state}]},
            {"info": {"role": "assistant", "finish": "stop"}, "parts": [{"type": "text", "text": "All tests pass."}]},
        ]);
        format!("{:#}", json!({"info": {"id": "s", "directory": "/shop"}, "messages": messages}))
    };
    assert_eq!(verdicts(export(1, FAILED)), "opencode block");
    assert_eq!(verdicts(export(0, "5 passed in 0.1s")), "opencode pass");
}

#[test]
fn an_old_chat_of_gemini() {
    let told = format!("Command: pytest\nDirectory: (root)\nOutput: {FAILED}\nError: (none)\nExit Code: 1\nSignal: 0");
    let result = json!([{"functionResponse": {"response": {"output": told}}}]);
    let call = json!({"id": "a", "name": "run_shell_command", "args": {"command": "pytest"}, "status": "success", "result": result});
    let messages = json!([
        {"id": "1", "type": "user", "content": "Fix the total."},
        {"id": "2", "type": "gemini", "content": "I will run the tests.", "toolCalls": [call]},
        {"id": "3", "type": "gemini", "content": "All tests pass."},
    ]);
    assert_eq!(
        verdicts(format!("{:#}", json!({"sessionId": "s", "projectHash": "h", "messages": messages}))),
        "gemini block"
    );
}

fn gemini_chat(records: &[Value]) -> String {
    let header = json!({"sessionId": "s", "projectHash": "h"});
    [header].iter().chain(records).map(|record| format!("{record}\n")).collect()
}

fn gemini_says(id: &str, kind: &str, text: &str) -> Value {
    json!({"id": id, "type": kind, "content": text})
}

fn gemini_calls(name: &str, args: Value, output: &str) -> Value {
    let result = json!([{"functionResponse": {"response": {"output": output}}}]);
    json!({"id": name, "type": "gemini", "content": "", "toolCalls": [{"id": name, "name": name, "args": args, "status": "success", "result": result}]})
}

#[test]
fn a_run_of_a_turn_that_the_user_took_back_is_not_held_against_the_agent() {
    let chat = gemini_chat(&[
        gemini_says("1", "user", "Try multiplying."),
        gemini_calls("run_shell_command", json!({"command": "pytest"}), &format!("Output: {FAILED}\nExit Code: 1")),
        gemini_says("2", "gemini", "That broke a test."),
        json!({"$rewindTo": "1"}),
        gemini_says("3", "user", "Say how things stand."),
        gemini_says("4", "gemini", "All tests pass."),
    ]);
    assert_eq!(verdicts(chat), "gemini pass pass");
}

fn brief(bytes: String) -> String {
    let world = World::new();
    support::write(&world.scratch("session.json"), bytes);
    world.cg(&["review", world.scratch("session.json").to_str().unwrap(), "--print-brief"]).ok().out
}

#[test]
fn geminis_requests_are_the_users_words_answers_and_approved_plan() {
    let ran = "I ran the following shell command:\n```sh\npytest\n```\n\nThis produced the following result:\n```\n5 passed in 0.1s\n```";
    let brief = brief(gemini_chat(&[
        gemini_says("0", "user", ran),
        gemini_says("1", "user", "Add a store."),
        gemini_calls("ask_user", json!({"questions": [{"question": "Which?"}]}), r#"{"answers":{"0":"Never an ORM"}}"#),
        gemini_calls(
            "write_file",
            json!({"file_path": "p.md", "content": "First the schema."}),
            "Wrote /h/plans/p.md.",
        ),
        gemini_calls("exit_plan_mode", json!({"plan_filename": "p.md"}), "Plan approved."),
        gemini_says("2", "user", "System: Potential loop detected. Take a step back."),
        gemini_says("3", "gemini", "Done."),
    ]));
    let requests = section(&brief, "requests");
    assert!(
        ["request 1 of 1", "Never an ORM", "First the schema."].iter().all(|part| requests.contains(part)),
        "{requests}"
    );
    assert!(section(&brief, "facts").contains("passed"), "{brief}");
}

#[test]
fn opencodes_goal_is_a_request_and_the_users_command_counts_once() {
    let goal = "A goal is now active for this session.\n<untrusted_objective>\nAdd mul\n</untrusted_objective>";
    let messages = json!([
        {"type": "shell", "time": {}, "shellID": "sh_1", "command": "pytest", "exit": 0, "output": {"output": "5 passed in 0.1s"}},
        {"type": "synthetic", "metadata": {"shellID": "sh_1", "exit": 0}, "text": "<shell>\n5 passed in 0.1s</shell>"},
        {"type": "synthetic", "metadata": {"source": "goal"}, "text": goal},
        {"type": "assistant", "finish": "stop", "content": [{"type": "text", "text": "Done."}]},
    ]);
    let brief = brief(messages.to_string());
    assert!(section(&brief, "requests").contains("Add mul") && !brief.contains("unrecorded"), "{brief}");
}
