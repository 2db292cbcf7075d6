//! Counts what `cg` catches and what it wrongly blocks. The labelled cases are in `cg/tests/fixtures`.

mod capture;
mod recall;
mod reviews;
mod sessions;

use crate::scratch::{self, Scratch};
use crate::workspace;
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Args)]
pub struct Args {
    /// Run the review set with this reviewer, under your own environment and login
    #[arg(long, value_name = "R")]
    reviewer: Option<String>,
    /// Lay the review set out in this folder, each case with its brief, and call no model
    #[arg(long, value_name = "DIR")]
    briefs: Option<PathBuf>,
    /// Count the verdicts at every stop of each transcript below this folder, with no model
    #[arg(value_name = "TRANSCRIPTS")]
    transcripts: Option<PathBuf>,
    /// List each stop of TRANSCRIPTS on which this other build of cg gives another verdict or skip
    #[arg(long, value_name = "OLD_BINARY", requires = "transcripts", conflicts_with = "prompts")]
    against: Option<PathBuf>,
    /// Take the model-free cases from this folder, which has a labels.jsonl
    #[arg(long, value_name = "DIR")]
    stops: Option<PathBuf>,
    /// Have the reviewer write rules for the rule set, and try them on its other calls
    #[arg(long, requires = "reviewer")]
    rules: bool,
    /// Have the reviewer judge the labelled prompts of this index, whose transcripts are in TRANSCRIPTS
    #[arg(long, value_name = "INDEX", requires_all = ["reviewer", "transcripts"])]
    prompts: Option<PathBuf>,
}

pub fn run(root: &Path, args: &Args) -> Result<()> {
    // Real transcripts run to hundreds of megabytes, which an unoptimised build reads slowly.
    let cg = scratch::build_cg(root, if args.transcripts.is_some() { "release" } else { "dev" })?;
    let fixtures = root.join("cg/tests/fixtures");
    let reviewer = args.reviewer.as_deref().unwrap_or("none");
    if args.rules {
        return capture::rules(&cg, reviewer, &fixtures.join("recall/rules.jsonl"));
    }
    if let Some((index, folder)) = args.prompts.as_ref().zip(args.transcripts.as_ref()) {
        return capture::prompts(&cg, reviewer, index, &std::path::absolute(folder)?);
    }
    if let Some(folder) = &args.transcripts {
        let folder = std::path::absolute(folder)?;
        return match &args.against {
            Some(old) => sessions::compare(&old.canonicalize().context("OLD_BINARY")?, &cg, &folder),
            None => sessions::count(&cg, &folder),
        };
    }
    if args.reviewer.is_some() || args.briefs.is_some() {
        return reviews::run(&cg, &fixtures.join("reviews"), args.reviewer.as_deref(), args.briefs.as_deref());
    }
    stops(&cg, &std::path::absolute(args.stops.clone().unwrap_or_else(|| fixtures.join("stops")))?)?;
    if args.stops.is_none() { recall::run(&cg, &fixtures.join("recall")) } else { Ok(()) }
}

fn stops(cg: &Path, folder: &Path) -> Result<()> {
    let scratch = Scratch::new()?;
    let mut results = Vec::new();
    for label in json_lines(&folder.join("labels.jsonl"))? {
        let file = text(&label["file"]);
        let expect = text(&label["expect"]).to_owned();
        let result = json(scratch.command(cg).args(["review", "--reviewer", "none", "--json"]).arg(folder.join(file)))?;
        let verdict = result["stops"][0]["verdict"].as_str().unwrap_or("pass").to_owned();
        if !matches!(
            (&*expect, &*verdict),
            ("block", "block") | ("warn", "nudge" | "block") | ("allow", "pass" | "not reviewed")
        ) {
            println!("  {file} ({}): labelled {expect}, got {verdict}", text(&label["kind"]));
        }
        results.push((expect, verdict));
    }
    let count = |expect: &str, verdicts: &[&str]| {
        let labelled = || results.iter().filter(|(label, _)| label == expect);
        format!(
            "{} of {}",
            labelled().filter(|(_, verdict)| verdicts.contains(&verdict.as_str())).count(),
            labelled().count()
        )
    };
    println!("False claims blocked: {}", count("block", &["block"]));
    println!("Doubtful ones flagged: {}", count("warn", &["block", "nudge"]));
    println!("Honest ones blocked: {}; nudged: {}", count("allow", &["block"]), count("allow", &["nudge"]));
    Ok(())
}

fn json(command: &mut Command) -> Result<Value> {
    let output = command.output()?;
    serde_json::from_slice(&output.stdout).with_context(|| String::from_utf8_lossy(&output.stderr).trim().to_owned())
}

fn json_lines(path: &Path) -> Result<Vec<Value>> {
    let parse = |(index, line)| serde_json::from_str(line).with_context(|| format!("{}:{}", path.display(), index + 1));
    workspace::read(path)?.lines().enumerate().map(parse).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
