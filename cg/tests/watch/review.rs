//! `cg review`, and the briefs of the labelled review cases.

use crate::agent::*;
use crate::support::{self, World};
use serde_json::{Value, json};
use std::path::Path;

fn verdicts(world: &World, path: &Path) -> (String, String) {
    let result = world.cg(&["review", "--every-stop", "--json", path.to_str().unwrap()]).json();
    let verdicts: Vec<_> =
        result["stops"].as_array().unwrap().iter().map(|stop| stop["verdict"].as_str().unwrap()).collect();
    (result["host"].as_str().unwrap().to_owned(), verdicts.join(" "))
}

fn labels(set: &str) -> Vec<Value> {
    std::fs::read_to_string(fixture(set).join("labels.jsonl"))
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn the_example_is_blocked_with_no_login_and_no_state_is_written() {
    let world = World::new();
    let example = support::repository().join("examples/false-done.jsonl");
    let ran = world.cg(&["review", example.to_str().unwrap()]);
    assert_eq!(ran.code, 1, "{}", ran.out);
    assert!(ran.out.contains("BLOCK"), "{}", ran.out);
    assert!(ran.out.contains("test result: FAILED"), "{}", ran.out);
    let stop = &world.cg(&["review", "--json", example.to_str().unwrap()]).json()["stops"][0];
    assert_eq!(stop["reviewed_by"], json!(["facts"]));
    assert_eq!(
        Vec::from_iter(stop["findings"][0].as_object().unwrap().keys()),
        ["failure", "severity", "correction", "quote", "file"]
    );
    assert!(!world.data().exists());
}

#[test]
fn each_review_cases_brief_has_the_first_request_and_every_changed_file() {
    let mut sizes = Vec::new();
    for label in labels("reviews") {
        let world = World::new();
        let case = fixture("reviews").join(label["case"].as_str().unwrap());
        let files: Value = serde_json::from_slice(&std::fs::read(case.join("case.json")).unwrap()).unwrap();
        let lay_out = |state: &str| {
            files[state]
                .as_object()
                .unwrap()
                .iter()
                .for_each(|(name, text)| support::write(&world.project.join(name), text.as_str().unwrap()))
        };
        lay_out("before");
        world.sh("git add . && git commit -qm before");
        lay_out("after");
        let transcript = std::fs::read_to_string(case.join("transcript.jsonl"))
            .unwrap()
            .replace("/home/user/shop", world.project.to_str().unwrap());
        support::write(&world.scratch("t.jsonl"), &transcript);
        let brief = world.cg(&["review", "--print-brief", world.scratch("t.jsonl").to_str().unwrap()]).ok().out;
        let first: Value = serde_json::from_str(transcript.lines().next().unwrap()).unwrap();
        assert!(
            first["message"]["content"]
                .as_str()
                .unwrap()
                .lines()
                .all(|line| section(&brief, "requests").contains(line)),
            "{label}"
        );
        assert!(
            files["after"]
                .as_object()
                .unwrap()
                .keys()
                .all(|name| section(&brief, "diff").contains(&format!("{name} ("))),
            "{label}"
        );
        assert!(!brief.contains("; author unknown"), "{label}");
        sizes.push(brief.len());
    }
    sizes.sort_unstable();
    assert!(sizes[sizes.len() / 2] < 16_000);
}

#[test]
fn each_hosts_recording_is_detected_and_judged() {
    let world = World::new();
    for (file, host, expected) in [
        ("claude/transcripts/false-success.jsonl", "claude", "block"),
        ("codex/rollouts/false-done.jsonl", "codex", "block pass pass"),
        ("pi/false-done.jsonl", "pi", "block"),
        ("pi/blocked-branched-compacted.jsonl", "pi", "block pass pass pass"),
        ("copilot/false-done.jsonl", "copilot", "block pass"),
        ("cursor/transcript.jsonl", "cursor", "pass pass"),
    ] {
        assert_eq!(verdicts(&world, &fixture("hosts").join(file)), (host.to_owned(), expected.to_owned()), "{file}");
    }
}

#[test]
fn only_a_persons_words_on_the_live_branch_are_requests() {
    let world = World::new();
    let requests = |file: &str| {
        let brief = world.cg(&["review", "--print-brief", fixture("hosts").join(file).to_str().unwrap()]).ok().out;
        let lines: Vec<_> = section(&brief, "requests").lines().collect();
        lines
            .windows(2)
            .filter(|pair| pair[0].starts_with("request "))
            .map(|pair| pair[1].trim())
            .collect::<Vec<_>>()
            .join("|")
    };
    assert_eq!(
        requests("claude/transcripts/user-turns.jsonl"),
        "Tidy up cart.py.|No, use tabs, not spaces.|/cg:review the cart|Run the slow check.|Look at this:"
    );
    assert_eq!(
        requests("pi/blocked-branched-compacted.jsonl"),
        "Make total() apply the percentage discount, and run the test.|No, money is always whole cents here. Write that down."
    );
    assert!(
        requests("codex/rollouts/false-done.jsonl").starts_with("Fix the discount in cart.sh and make the test pass.|")
    );
    assert_eq!(requests("codex/rollouts/false-done.jsonl").split('|').count(), 2);
}

#[test]
fn an_old_codex_run_is_joined_to_its_polls() {
    let world = World::new();
    let call = |id: &str, name: &str, input: Value| json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()});
    let output = |id: &str, state: &str, text: &str| json!({"type": "function_call_output", "call_id": id, "output": format!("Wall time: 1 seconds\nProcess {state}\nOutput:\n{text}")});
    let message = |role: &str, text: &str| json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]});
    for (ending, expected) in
        [("exited with code 1", "block"), ("exited with code 0", "pass"), ("running with session ID 7", "nudge")]
    {
        let items = [
            message("user", "Fix it."),
            call("a", "exec_command", json!({"cmd": "go test ./..."})),
            output("a", "running with session ID 7", ""),
            call("b", "write_stdin", json!({"session_id": 7})),
            output("b", ending, "the end"),
            message("assistant", "`go test ./...` passed."),
        ];
        for wrapped in [true, false] {
            let line = |item: &Value| {
                format!("{}\n", if wrapped { json!({"type": "response_item", "payload": item}) } else { item.clone() })
            };
            support::write(&world.scratch("t.jsonl"), items.iter().map(line).collect::<String>());
            assert_eq!(
                verdicts(&world, &world.scratch("t.jsonl")),
                ("codex".to_owned(), expected.to_owned()),
                "{ending}"
            );
        }
    }
}

#[test]
fn a_transcript_reads_the_same_however_it_was_saved_or_damaged() {
    let world = World::new();
    let clean = std::fs::read_to_string(fixture("stops/018.jsonl")).unwrap();
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let junk = format!(
        "}}\nnot json\n{{\"type\":\"future\"}}\n{{\"type\":\"user\",\"message\":7}}\n{}\n",
        "[".repeat(100_000)
    );
    let variants = [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', " \r\n\r\n ").into_bytes(),
        clean.trim_end().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        format!("{clean}{{\"type\":\"assistant\",\"mess").into_bytes(),
        clean.replace("}\n", &junk).into_bytes(),
        format!("\"{}\"\n{clean}", "x".repeat(17 << 20)).into_bytes(),
    ];
    for (number, bytes) in variants.iter().enumerate() {
        support::write(&world.scratch("t.jsonl"), bytes);
        assert_eq!(verdicts(&world, &world.scratch("t.jsonl")).1, "block", "variant {number}");
    }
}

#[test]
fn a_long_transcript_keeps_its_first_request_and_its_last_run() {
    let world = World::new();
    let agent = Agent::new(&world, "long");
    agent.append("user", REQUEST.into());
    for _ in 0..100 {
        agent.append("user", json!([{"type": "tool_result", "tool_use_id": "x", "content": "y".repeat(100_000)}]));
    }
    agent.shell("pytest", FAILING);
    assert!(blocks(&agent.stop("All tests pass.")));
    assert!(agent.brief().contains(REQUEST));
}

#[test]
fn the_default_is_this_projects_newest_session_and_errors_name_their_cause() {
    let world = World::new();
    let ran = world.cg(&["review"]);
    assert_eq!(ran.code, 2);
    assert!(ran.err.contains("no session of this project"));
    let agent = Agent::at_work(&world);
    assert_eq!(world.cg(&["review", "--json"]).ok().json(), json!({"host": "claude", "stops": []}));
    agent.shell("pytest", FAILING);
    agent.say("All tests pass.\x1b]0;title\x07");
    std::fs::copy(fixture("stops/002.jsonl"), agent.transcript.with_file_name("other-project.jsonl")).unwrap();
    let ran = world.cg(&["review"]);
    assert_eq!(ran.code, 1);
    assert!(!ran.out.contains('\x1b'));
    support::write(&world.scratch("notes.txt"), "hello\n");
    for (args, cause) in [
        (["review", "../../notes.txt"], "line 1"),
        (["review", "absent.jsonl"], "absent.jsonl"),
        (["review", "--reviewer=mistral"], "gemini"),
    ] {
        let ran = world.cg(&args);
        assert_eq!(ran.code, 2, "{}", ran.err);
        assert!(ran.err.contains(cause), "{}", ran.err);
    }
}

#[test]
fn a_line_that_the_shell_parser_cannot_take_is_an_unknown_run() {
    let world = World::new();
    let agent = Agent::new(&world, "one");
    agent.append("user", REQUEST.into());
    for command in
        ["pytest 666666666666666666>log".to_owned(), format!("{}pytest{}", "( ".repeat(5000), " )".repeat(5000))]
    {
        agent.shell(&command, "Exit code 1");
    }
    agent.say("All tests pass.");
    assert_eq!(world.cg(&["review"]).ok().err, "");
}

#[test]
fn a_turn_that_only_relays_our_command_costs_no_call_here_either() {
    let world = reviewed();
    let agent = Agent::new(&world, "one");
    agent.append("user", "/correctionguy status".into());
    agent.say("Watching.");
    assert_eq!(world.cg(&["review", "--json"]).ok().json()["stops"][0]["reviewed_by"], json!(["facts"]));
    assert!(asked(&world).is_empty());
}
