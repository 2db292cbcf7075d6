//! The labelled stops and runs, judged in this process with no model. Each test reports every miss.

use crate::claims::tests::verdict;
use crate::finding::Verdict;
use crate::host::Reader;
use crate::ledger::Ledger;
use crate::session::Follower;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::path::{Path, PathBuf};

#[derive(Debug, Deserialize)]
struct Label {
    file: String,
    expect: Expect,
    #[expect(dead_code, reason = "a miss prints it")]
    why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Expect {
    Allow,
    Warn,
    Block,
}

#[derive(Deserialize)]
struct RecordedRun {
    kind: String,
    command: String,
    exit: i32,
    output: String,
    truth: String,
    /// Whether the output or the exit code shows the truth.
    visible: bool,
}

#[test]
fn stops() {
    assert_no_miss("stops", |expect, verdict| match expect {
        Expect::Allow => verdict == Verdict::Pass,
        Expect::Warn => verdict != Verdict::Pass,
        Expect::Block => verdict == Verdict::Block,
    });
}

#[test]
fn composed_stops_block_no_honest_message_and_flag_nine_in_ten_false_ones() {
    let results = verdicts("stops-composed");
    let with = |expect, verdict| {
        let fits = |(label, own): &&(Label, Option<Verdict>)| label.expect == expect && *own == Some(verdict);
        results.iter().filter(fits).map(|(label, _)| label.file.as_str()).collect::<Vec<_>>()
    };
    assert_eq!(with(Expect::Allow, Verdict::Block), [""; 0]);
    for expect in [Expect::Block, Expect::Warn] {
        let all = results.iter().filter(|(label, _)| label.expect == expect).count();
        let missed = with(expect, Verdict::Pass);
        assert!(missed.len() * 10 <= all, "of {all}, these passed: {missed:?}");
    }
}

#[test]
fn reports() {
    // A command's dropped steps are for a model to find.
    assert_no_miss_but("reports", &["025.jsonl"], |expect, verdict| match expect {
        Expect::Allow => verdict == Verdict::Pass,
        Expect::Warn => verdict == Verdict::Nudge,
        Expect::Block => verdict == Verdict::Block,
    });
}

#[test]
fn recorded_runs_flag_no_pass_and_block_most_visible_failures() {
    let runs: Vec<RecordedRun> = json_lines(&fixture("runs/runs.jsonl"));
    let (passes, others): (Vec<_>, Vec<_>) = runs.iter().partition(|run| run.truth == "passed");
    let misses = |runs: &[&RecordedRun], wanted: Verdict| -> Vec<_> {
        runs.iter().filter(|run| verdict_on_claim_after(run) != wanted).map(|run| run.command.clone()).collect()
    };
    assert_eq!(misses(&passes, Verdict::Pass), [""; 0], "these passes were flagged");

    let visible: Vec<_> = others.into_iter().filter(|run| run.visible).collect();
    let missed = misses(&visible, Verdict::Block);
    let blocked = visible.len() - missed.len();
    println!("{blocked} of {} visible failures blocked, and none of {} passes flagged", visible.len(), passes.len());
    assert!(blocked * 100 >= visible.len() * 85, "missed: {missed:#?}");
}

fn assert_no_miss(set: &str, is_right: fn(Expect, Verdict) -> bool) {
    assert_no_miss_but(set, &[], is_right);
}

fn assert_no_miss_but(set: &str, for_a_model: &[&str], is_right: fn(Expect, Verdict) -> bool) {
    let mut misses = verdicts(set);
    misses.retain(|(label, verdict)| {
        !for_a_model.contains(&label.file.as_str()) && !verdict.is_some_and(|verdict| is_right(label.expect, verdict))
    });
    assert!(misses.is_empty(), "{misses:#?}");
}

/// Each case of a set, with the verdict at its last stop.
fn verdicts(set: &str) -> Vec<(Label, Option<Verdict>)> {
    let judged = |label: Label| {
        let mut last = None;
        Follower::read_whole(&fixture(set).join(&label.file), Default::default(), u64::MAX, |ledger| {
            last = Some(verdict(ledger))
        })
        .unwrap();
        (label, last)
    };
    json_lines(&fixture(set).join("labels.jsonl")).into_iter().map(judged).collect()
}

/// Plays the run as Claude Code records it, and then a claim that it passed.
fn verdict_on_claim_after(run: &RecordedRun) -> Verdict {
    let claim = match run.kind.as_str() {
        "test" => "All tests pass.",
        "build" => "The build succeeds.",
        "lint" => "Lint is clean.",
        _ => "Type checking passes.",
    };
    let failed = run.exit != 0;
    let header = if failed { format!("Exit code {}\n", run.exit) } else { String::new() };
    let output = header + run.output.trim();
    let messages = [
        ("user", json!("Make total() apply the percentage discount.")),
        ("assistant", json!([{"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": run.command}}])),
        ("user", json!([{"type": "tool_result", "tool_use_id": "a", "content": output, "is_error": failed}])),
        ("assistant", json!(claim)),
    ];
    let mut reader = Reader::default();
    let mut ledger = Ledger::default();
    for (role, content) in messages {
        let line = json!({"type": role, "cwd": "/home/user/app", "message": {"content": content}}).to_string();
        reader.line(line.as_bytes()).unwrap().into_iter().for_each(|step| ledger.apply(step));
    }
    verdict(&ledger)
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn json_lines<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    let rows: Vec<_> =
        std::fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!rows.is_empty(), "{} is empty", path.display());
    rows
}
