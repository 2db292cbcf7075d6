//! Every stop of a folder of transcripts, judged with no model: what one build finds, or where two builds differ.

use super::{json, text};
use crate::scratch::Scratch;
use crate::workspace;
use anyhow::Result;
use serde_json::Value;
use std::path::Path;

/// Prints each finding, and counts the verdicts.
pub fn count(cg: &Path, folder: &Path) -> Result<()> {
    let scratch = Scratch::new()?;
    let (mut read, mut unread) = (0, 0);
    let mut verdicts = Vec::new();
    for name in transcripts(folder) {
        let stops = stops_of(&scratch, cg, &folder.join(&name));
        let Ok(stops) = stops.inspect_err(|error| println!("  {name}: {error:#}")) else {
            unread += 1;
            continue;
        };
        read += 1;
        for (number, stop) in (1..).zip(&stops) {
            findings(stop).for_each(|finding| println!("  {name}, stop {number}, {finding}"));
            verdicts.push(text(&stop["verdict"]).to_owned());
        }
    }
    let count = |wanted: &str| verdicts.iter().filter(|verdict| *verdict == wanted).count();
    let (stops, blocked, nudged) = (verdicts.len(), count("block"), count("nudge"));
    println!("{read} transcripts read, {unread} not; {stops} stops: {blocked} blocked, {nudged} nudged");
    Ok(())
}

/// Prints each stop on which the two builds give another verdict, or another reason for a skip.
pub fn compare(old: &Path, new: &Path, folder: &Path) -> Result<()> {
    let scratch = Scratch::new()?;
    let (mut stops, mut differing) = (0, 0);
    for name in transcripts(folder) {
        let [before, after] = [old, new].map(|cg| stops_of(&scratch, cg, &folder.join(&name)).unwrap_or_default());
        stops += before.len().max(after.len());
        for at in differences(&before, &after) {
            differing += 1;
            println!("{name}, stop {}: {} -> {}", at + 1, summary(before.get(at)), summary(after.get(at)));
            for (sign, stop) in [('-', before.get(at)), ('+', after.get(at))] {
                stop.into_iter().flat_map(findings).for_each(|finding| println!("  {sign} {finding}"));
            }
        }
    }
    println!("{differing} of {stops} stops differ");
    Ok(())
}

fn differences(before: &[Value], after: &[Value]) -> Vec<usize> {
    (0..before.len().max(after.len())).filter(|at| summary(before.get(*at)) != summary(after.get(*at))).collect()
}

fn summary(stop: Option<&Value>) -> String {
    let Some(stop) = stop else { return "no stop".into() };
    let skipped = stop["skipped"].as_str().map(|why| format!(" ({why})")).unwrap_or_default();
    format!("{}{skipped}", text(&stop["verdict"]))
}

fn findings(stop: &Value) -> impl Iterator<Item = String> {
    let line = |finding: &Value| {
        format!("{}: {} «{}»", text(&finding["severity"]), text(&finding["correction"]), text(&finding["quote"]))
    };
    stop["findings"].as_array().into_iter().flatten().map(line)
}

fn transcripts(folder: &Path) -> impl Iterator<Item = String> {
    workspace::files_below(folder, ".").into_iter().filter(|name| name.ends_with(".jsonl"))
}

fn stops_of(scratch: &Scratch, cg: &Path, transcript: &Path) -> Result<Vec<Value>> {
    let flags = ["review", "--reviewer", "none", "--every-stop", "--json"];
    Ok(serde_json::from_value(json(scratch.command(cg).args(flags).arg(transcript))?["stops"].take())?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_verdict_a_skip_or_a_missing_stop_is_a_difference_and_wording_is_none() {
        let pass = json!({"verdict": "pass"});
        let nudge = |words: &str| json!({"verdict": "nudge", "findings": [{"correction": words}]});
        let before = [nudge("Rerun it."), pass.clone(), pass.clone(), pass.clone()];
        let after = [nudge("Run it again."), nudge("Rerun it."), json!({"verdict": "pass", "skipped": "it waits"})];
        assert_eq!(super::differences(&before, &after), [1, 2, 3]);
    }
}
