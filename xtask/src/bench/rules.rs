//! What the hook before a tool costs, with few rules and with many.

use super::measure::{self, Table};
use super::{TRUE, words::Words};
use crate::scratch::{self, Scratch};
use crate::workspace;
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::path::Path;

const COMMAND: &str = "a command that no rule names";
const GIT: &str = "a git command that no rule names";
const NEAR: &str = "a command that nearly matches";
const EDIT: &str = "an edit";
const REFUSED: &str = "a refused command";

/// Rules that many people have. They name the programs that an agent calls most, and so cost the most to rule out.
const COMMON: [&str; 6] =
    ["git push --force*|-f", "git commit --no-verify", "git reset --hard", "npm install", "pip install", "rm -rf"];

pub fn run(cg: &Path, scratch: &Scratch, count: usize, are_teams: bool, rounds: u32) -> Result<()> {
    let mut words = Words::new(1);
    let corrections = (0..count).map(|n| (format!("{} {n}", words.correction().1), rule(n)));
    if are_teams {
        let tables: Vec<_> = corrections.map(|(text, rule)| json!({"text": text, "rules": [rule]})).collect();
        workspace::write(
            &scratch.project.join(".correctionguy.toml"),
            toml::to_string(&json!({"correction": tables}))?,
        )?;
    } else {
        let lines = corrections.map(|(text, rule)| format!("{}\n", json!({"correction": text, "rules": [rule]})));
        workspace::write(&scratch.path("rules.jsonl"), lines.collect::<String>())?;
        scratch::output(scratch.command(cg).arg("import").arg(scratch.path("rules.jsonl")), 0)?;
    }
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
        (GIT, shell("git status --short && git log --oneline -5")),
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
    println!(
        "Before a tool, with {count} rules of the {}, medians of {rounds} rounds.\n",
        if are_teams { "team's" } else { "user's" }
    );
    let target = "3× with 1,000 rules, 4× with 5,000";
    table.print(&[(TRUE, ""), (COMMAND, target), (GIT, target), (EDIT, target), (NEAR, ""), (REFUSED, "")]);
    Ok(())
}

fn rule(n: usize) -> Value {
    match n % 5 {
        _ if let Some(shape) = n.checked_sub(1).and_then(|place| COMMON.get(place)) => {
            json!({"on": "run", "run": [shape], "action": "deny"})
        }
        0 => json!({"on": "run", "run": [format!("git push --force{n}*")], "action": "forbid"}),
        1 => json!({"on": "run", "run": [format!("npm run task{n}|job{n}")], "action": "deny"}),
        2 => json!({"on": "write", "path": [format!("src/gen{n}/**")], "action": "deny"}),
        3 => json!({"on": "write", "path": ["**/*.ts"], "text": format!(r"\blegacy{n}\("), "action": "deny"}),
        _ => json!({"on": "tool", "tool": [format!("*create_ticket{n}")], "action": "remind"}),
    }
}
