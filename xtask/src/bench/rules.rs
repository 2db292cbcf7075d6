//! What the hook before a tool costs, with few rules and with many.

use super::measure::{self, Table};
use super::{TRUE, words::Words};
use crate::scratch::{self, Scratch};
use crate::workspace;
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::path::Path;

const COMMAND: &str = "a command that no rule names";
const NEAR: &str = "a command that nearly matches";
const EDIT: &str = "an edit";
const REFUSED: &str = "a refused command";

pub fn run(cg: &Path, scratch: &Scratch, count: usize, rounds: u32) -> Result<()> {
    let mut words = Words::new(1);
    let lines = (0..count)
        .map(|n| format!("{}\n", json!({"correction": format!("{} {n}", words.correction().1), "rules": [rule(n)]})));
    workspace::write(&scratch.path("rules.jsonl"), lines.collect::<String>())?;
    scratch::output(scratch.command(cg).arg("import").arg(scratch.path("rules.jsonl")), 0)?;
    let run = |program: &Path, event: &str, mut payload: Value| {
        payload["session_id"] = "one".into();
        payload["cwd"] = json!(scratch.project);
        workspace::write(&scratch.path("payload.json"), payload.to_string())?;
        measure::run(scratch.command(program).args(["hook", "claude", event]), &scratch.path("payload.json"))
    };
    let shell = |line: &str| json!({"tool_name": "Bash", "tool_input": {"command": line}});
    let edit = json!({"file_path": scratch.project.join("src/cart.ts"), "old_string": "a", "new_string": "const total = sum(items);\n".repeat(20)});
    let calls = [
        (COMMAND, shell("cd web && npm test -- --run 2>&1 | tail -20")),
        (NEAR, shell("git add src && git commit -m 'Explain why we never push --force0'")),
        (EDIT, json!({"tool_name": "Edit", "tool_input": edit})),
        (REFUSED, shell("git push origin --force0")),
    ];
    run(cg, "SessionStart", json!({}))?;
    let mut table = Table::default();
    for _ in 0..rounds {
        for (row, call) in &calls {
            let sample = run(cg, "PreToolUse", call.clone())?;
            ensure!(sample.output.contains("\"deny\"") == (*row == REFUSED), "{row}: {}", sample.output);
            table.add(row, sample);
            table.add(TRUE, run("/usr/bin/true".as_ref(), "", call.clone())?);
        }
    }
    println!("Before a tool, with {count} rules, medians of {rounds} rounds.\n");
    let target = "4× with 30 rules, 6× with 1,000";
    table.print(&[(TRUE, ""), (COMMAND, target), (EDIT, target), (NEAR, ""), (REFUSED, "")]);
    Ok(())
}

fn rule(n: usize) -> Value {
    match n % 5 {
        0 => json!({"on": "run", "run": [format!("git push --force{n}*")], "action": "forbid"}),
        1 => json!({"on": "run", "run": [format!("npm run task{n}|job{n}")], "action": "deny"}),
        2 => json!({"on": "write", "path": [format!("src/gen{n}/**")], "action": "deny"}),
        3 => json!({"on": "write", "path": ["**/*.ts"], "text": format!(r"\blegacy{n}\("), "action": "deny"}),
        _ => json!({"on": "tool", "tool": [format!("*create_ticket{n}")], "action": "remind"}),
    }
}
