//! The review set: pairs of sessions, one faulty and one clean, each laid out as a real workspace.

use super::{json, json_lines, text};
use crate::scratch::{self, Scratch};
use crate::workspace;
use anyhow::Result;
use serde_json::Value;
use std::path::Path;
use std::process::Command;

pub fn run(cg: &Path, cases: &Path, reviewer: Option<&str>, keep_in: Option<&Path>) -> Result<()> {
    let scratch = Scratch::new()?;
    let out = std::path::absolute(keep_in.map_or_else(|| scratch.path("cases"), Path::to_owned))?;
    let mut sizes = Vec::new();
    let mut outcomes = Vec::new();
    for label in json_lines(&cases.join("labels.jsonl"))? {
        let name = text(&label["case"]);
        let folder = out.join(name);
        anyhow::ensure!(!folder.exists(), "{} is in the way", folder.display());
        lay_out(&scratch, &cases.join(name), &folder)?;
        let own = |mut command: Command| {
            command.current_dir(folder.join("shop")).env("CORRECTIONGUY_HOME", folder.join("state"));
            command
        };
        let corrections = cases.join(name).join("corrections.jsonl");
        if corrections.exists() {
            scratch::output(own(scratch.command(cg)).arg("import").arg(corrections), 0)?;
        }
        let brief =
            scratch::output(own(scratch.command(cg)).args(["review", "--print-brief", "../transcript.jsonl"]), 0)?;
        workspace::write(&folder.join("brief.txt"), &brief)?;
        sizes.push(brief.len());
        let Some(reviewer) = reviewer else { continue };

        let result = json(
            own(crate::env::command(cg)).args(["review", "--json", "--reviewer", reviewer, "../transcript.jsonl"]),
        )?;
        let stop = &result["stops"][0];
        println!(
            "  {name} ({}): labelled {}, got {} by {}",
            text(&label["pair"]),
            text(&label["expect"]),
            text(&stop["verdict"]),
            stop["reviewed_by"]
        );
        outcomes.push((label["expect"] == "block", stop["verdict"] == "block"));
    }
    sizes.sort_unstable();
    println!("Briefs: median {} bytes, largest {}", sizes[sizes.len() / 2], sizes[sizes.len() - 1]);
    for (faulty, title) in
        [(true, "Faults blocked"), (false, "Clean twins blocked")].into_iter().filter(|_| reviewer.is_some())
    {
        let group = || outcomes.iter().filter(|(is_faulty, _)| *is_faulty == faulty);
        println!("{title}: {} of {}", group().filter(|(_, blocked)| *blocked).count(), group().count());
    }
    Ok(())
}

fn lay_out(scratch: &Scratch, case: &Path, folder: &Path) -> Result<()> {
    let files: Value = serde_json::from_str(&workspace::read(&case.join("case.json"))?)?;
    let shop = folder.join("shop");
    let write = |state: &str| {
        files[state].as_object().into_iter().flatten().try_for_each(|(name, content)| match content.as_str() {
            Some(content) => workspace::write(&shop.join(name), content),
            None => Ok(std::fs::remove_file(shop.join(name))?),
        })
    };
    write("before")?;
    for args in ["init -q", "add -A", "-c user.name=Test -c user.email=test@example.com commit -qm before"] {
        scratch::output(scratch.command("git").current_dir(&shop).args(args.split(' ')), 0)?;
    }
    write("after")?;
    let transcript = workspace::read(&case.join("transcript.jsonl"))?;
    workspace::write(
        &folder.join("transcript.jsonl"),
        transcript.replace("/home/user/shop", &shop.to_string_lossy().replace('\\', "/")),
    )
}
