//! `cg review` on the sessions of OpenCode and Gemini CLI, most of which are one JSON document.

use crate::agent::fixture;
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
