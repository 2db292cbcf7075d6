//! How often the right correction is shown, and how much is shown when none fits.

use super::{json, json_lines, text};
use crate::scratch::{self, Scratch};
use crate::workspace;
use anyhow::Result;
use serde_json::Value;
use std::path::Path;

pub fn run(cg: &Path, folder: &Path) -> Result<()> {
    let mut corrections = json_lines(&folder.join("corrections.jsonl"))?;
    let requests = json_lines(&folder.join("requests.jsonl"))?;
    println!("Recall with situations: {}", measure(cg, &corrections, &requests)?);
    corrections.iter_mut().filter_map(Value::as_object_mut).for_each(|row| drop(row.remove("situations")));
    println!("Recall without: {}", measure(cg, &corrections, &requests)?);
    Ok(())
}

fn measure(cg: &Path, corrections: &[Value], requests: &[Value]) -> Result<String> {
    let scratch = Scratch::new()?;
    let file = scratch.path("corrections.jsonl");
    workspace::write(&file, corrections.iter().map(|row| format!("{row}\n")).collect::<String>())?;
    scratch::output(scratch.command(cg).arg("import").arg(&file), 0)?;
    let mut related = 0;
    let mut hits = 0;
    let mut unrelated = 0u32;
    let mut noise = 0u32;
    for request in requests {
        let result = json(scratch.command(cg).args(["explain", "--json", "--", text(&request["text"])]))?;
        let shown = result["shown"].as_array().cloned().unwrap_or_default();
        let wanted: Vec<_> = corrections
            .iter()
            .filter(|row| request["relevant"].as_array().is_some_and(|ids| ids.contains(&row["id"])))
            .collect();
        if wanted.is_empty() {
            unrelated += 1;
            noise += u32::try_from(shown.len())?;
        } else {
            related += 1;
            hits +=
                u32::from(shown.iter().any(|quote| wanted.iter().any(|row| row["correction"] == quote["correction"])));
        }
    }
    Ok(format!(
        "{hits} of {related} found, {:.2} quotes per unrelated request",
        f64::from(noise) / f64::from(unrelated)
    ))
}
