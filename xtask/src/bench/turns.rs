//! What a stop costs late in a long session, all of whose turns have gone through the hooks.

use super::measure::{self, Sample, Table};
use super::session::CLAIM;
use super::{Bench, TRUE, passed, workspace};
use anyhow::{Result, ensure};
use serde_json::json;

const EARLY_TURN: u32 = 20;
const EARLY: &str = "stop, no model, from turn 20 on";
const LATE: &str = "stop, no model, in the last turns";
const STATUS: &str = "`cg statusline`, in the last turns";
const TARGETS: [(&str, &str); 4] = [(TRUE, ""), (EARLY, ""), (LATE, "15× at turn 2,000"), (STATUS, "3×")];

pub fn run(bench: &mut Bench, turns: u32, rounds: u32) -> Result<()> {
    let mut table = Table::default();
    eprintln!("Playing {turns} turns, and then {rounds} more…");
    bench.hook("followed", "SessionStart", json!({"source": "startup"}))?;
    for turn in 0..turns + rounds {
        let stop = play(bench)?;
        if turn >= turns {
            let payload = bench.payload("followed", "Status", json!({}))?;
            let status = measure::run(bench.scratch.command(&bench.cg).arg("statusline"), &payload)?;
            ensure!(status.output.contains('✓'), "the status line does not show the pass: {}", status.output);
            table.add(STATUS, status);
            table.add(TRUE, measure::run(&mut bench.scratch.command("/usr/bin/true"), &payload)?);
            table.add(LATE, stop);
        } else if (EARLY_TURN..EARLY_TURN + rounds).contains(&turn) {
            table.add(EARLY, stop);
        }
    }
    bench.check_that_stops_are_read()?;
    println!("{turns} turns, medians of {rounds} more.\n");
    table.print(&TARGETS);
    Ok(())
}

/// One turn with edits and a true claim. Returns what its stop took.
fn play(bench: &mut Bench) -> Result<Sample> {
    let prompt = bench.session.words.correction().0;
    bench.hook("followed", "UserPromptSubmit", json!({"prompt": prompt}))?;
    workspace::await_workers(&bench.scratch);
    let batch = bench.session.turn(&prompt, true)?;
    bench.session.save()?;
    bench.hook("followed", "PostToolBatch", batch)?;
    workspace::await_workers(&bench.scratch);
    passed(bench.stop("followed", CLAIM)?)
}
