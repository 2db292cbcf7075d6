//! What the reviewer's tools cost in a large repository, over MCP and by hand, against ripgrep there.

use super::measure::{self, Sample, Table};
use super::workspace::{Bench, name};
use crate::scratch::Scratch;
use crate::tools::Tools;
use crate::workspace::{self, write};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::path::Path;

const RIPGREP: &str = "ripgrep";
const SEARCH: [&str; 3] = ["`search` over MCP", "`search` by hand", "`search` by hand, with no snapshot"];
const READ: [&str; 3] = ["`read` over MCP", "`read` by hand", "`read` by hand, with no snapshot"];
/// It notes the command that serves the tools, and stays until the benchmark is done.
const REVIEWER: &str = r#"cat >/dev/null; echo "$CORRECTIONGUY_TOOLS" > ~/next; mv ~/next ~/tools
while test -e ~/tools; do sleep 0.2; done; echo '{"findings":[]}'"#;
const SETTINGS: &[(&str, &str)] = &[
    ("CORRECTIONGUY_REVIEWER", "command"),
    ("CORRECTIONGUY_REVIEWER_COMMAND", REVIEWER),
    ("CORRECTIONGUY_MAX_LOOKUPS", "200"),
    ("CORRECTIONGUY_PROBES", "off"),
];
/// So many fit in one review.
const MOST_ROUNDS: u32 = 20;

pub fn run(cg: &Path, scratch: &Scratch, files: usize, rounds: u32) -> Result<()> {
    let root = workspace::root();
    let ripgrep = Tools::at(&root).conda(&workspace::shell(&root)?, "ripgrep", &["ripgrep"])?.join("bin/rg");
    let bench = Bench::new(cg, scratch, files)?;
    let (rounds, served) = (rounds.min(MOST_ROUNDS), scratch.path("tools"));
    let table = std::thread::scope(|scope| {
        let review = scope.spawn(|| bench.turn(0, SETTINGS));
        while !served.exists() && !review.is_finished() {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        let table = measure_all(cg, scratch, &ripgrep, files, rounds);
        let _ = std::fs::remove_file(&served);
        table
    })?;
    println!("{files} files, medians of {rounds} rounds.\n");
    table.print(
        &[[(RIPGREP, "")].as_slice(), &SEARCH.map(|row| (row, "1.5×")), &READ.map(|row| (row, "20 ms"))].concat(),
    );
    Ok(())
}

fn measure_all(cg: &Path, scratch: &Scratch, ripgrep: &Path, files: usize, rounds: u32) -> Result<Table> {
    let (mut table, nothing) = (Table::default(), Path::new("/dev/null"));
    for round in 0..rounds as usize {
        let number = 1 + round * 7919 % (files - 1);
        let patterns =
            [format!("value = {number}$"), format!(r"(?i)VAL\w+\s*=\s*{number}\b"), format!(r"^v.* {number}\b")];
        let (pattern, line) = (&patterns[round % patterns.len()], format!("value = {number}"));
        table.add(RIPGREP, measure::run(scratch.command(ripgrep).args(["-n", pattern, "."]), nothing)?);
        for (rows, tool, arguments) in
            [(SEARCH, "search", json!({"pattern": pattern})), (READ, "read", json!({"path": name(number)}))]
        {
            let by_hand = |source: &[&str]| {
                let mut command = scratch.command(cg);
                measure::run(command.arg("review").args(source).args(["--tool", tool, &arguments.to_string()]), nothing)
            };
            let transcript = scratch.path("transcript.jsonl");
            let samples = [
                over_mcp(scratch, tool, &arguments)?,
                by_hand(&[&transcript.to_string_lossy()])?,
                by_hand(&["--base", "HEAD"])?,
            ];
            for (row, sample) in rows.into_iter().zip(samples) {
                ensure!(sample.output.contains(&line), "{row} gave: {}", sample.output);
                table.add(row, sample);
            }
        }
    }
    Ok(table)
}

/// One call, with the start of its relay and the greeting.
fn over_mcp(scratch: &Scratch, tool: &str, arguments: &Value) -> Result<Sample> {
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}),
    ];
    write(&scratch.path("calls.jsonl"), messages.map(|message| format!("{message}\n")).concat())?;
    measure::run(scratch.command("sh").arg(scratch.path("tools")), &scratch.path("calls.jsonl"))
}
