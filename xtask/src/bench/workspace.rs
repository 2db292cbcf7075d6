//! What the snapshots and a stage cost in a large repository, against `git status` there.

use super::measure::{self, Sample, Table};
use crate::scratch::Scratch;
use crate::tools::Tools;
use crate::workspace::write;
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::io::Write;
use std::path::Path;

const FILES_IN_FOLDER: usize = 25;
const STATUS: &str = "`git status`";
const PROMPT: &str = "prompt";
const STOP: &str = "stop after one edit, with a reviewer that answers at once";
const BARE: &str = "stop after one edit, with no reviewer and no check";
const STAGED: &str = "the same with one check, `true`, in a sandbox";
const LOSS: &str = "stop after a command has reverted two uncommitted files";
const RECOVER: &str = "`cg recover` after that";
const TARGETS: [(&str, &str); 7] = [
    (STATUS, ""),
    (PROMPT, "no wait for the snapshot"),
    (STOP, "2×"),
    (BARE, ""),
    (STAGED, "150 ms more at 30,000 files"),
    (LOSS, ""),
    (RECOVER, ""),
];
const REVIEWED: &[(&str, &str)] = &[
    ("CORRECTIONGUY_REVIEWER", "command"),
    ("CORRECTIONGUY_REVIEWER_COMMAND", r#"cat > ~/brief; echo '{"findings":[]}'"#),
    ("CORRECTIONGUY_PROBES", "off"),
];
const NO_REVIEWER: (&str, &str) = ("CORRECTIONGUY_REVIEWER", "none");

pub struct Bench<'a> {
    cg: &'a Path,
    scratch: &'a Scratch,
    files: usize,
    /// With bubblewrap on it.
    path: std::ffi::OsString,
}

pub fn run(cg: &Path, scratch: &Scratch, files: usize, rounds: u32) -> Result<()> {
    let bench = Bench::new(cg, scratch, files)?;
    let brief = scratch.path("brief");
    let mut table = Table::default();
    for round in (0..rounds as usize * 3).step_by(3) {
        let [prompt, stop] = bench.turn(round, REVIEWED)?;
        table.add(PROMPT, prompt);
        table.add(STOP, stop);
        let [_, bare] = bench.turn(round + 1, &[NO_REVIEWER])?;
        table.add(BARE, bare);
        let [_, staged] = bench.turn(round + 2, &[NO_REVIEWER, ("CORRECTIONGUY_CHECKS", "true")])?;
        table.add(STAGED, staged);
        let log = scratch.command(cg).args(["log", "-n", "1", "--json"]).output()?.stdout;
        let log: Value = serde_json::from_slice(&log)?;
        ensure!(log["reviews"][0]["runs"][0]["result"] == "passed", "the check did not run; see `cg doctor`");
        let edit = format!("+changed_in_round = {round}\n");
        ensure!(std::fs::read_to_string(&brief)?.contains(&edit), "the brief of round {round} lacks the edit");
        table.add(LOSS, bench.loss(round)?);
        let patch = measure::run(scratch.command(cg).arg("recover"), &brief)?;
        ensure!(patch.output.contains(&format!("+work of round {round}")), "the patch of round {round} lacks the work");
        table.add(RECOVER, patch);
        table.add(STATUS, measure::run(scratch.command("git").args(["status", "--porcelain"]), &brief)?);
    }
    println!("{files} files, medians of {rounds} rounds.\n");
    table.print(&TARGETS);
    Ok(())
}

pub fn name(number: usize) -> String {
    let folder = number / FILES_IN_FOLDER;
    format!("packages/p{}/src/m{folder}/file{number}.py", folder % 60)
}

impl<'a> Bench<'a> {
    pub fn new(cg: &'a Path, scratch: &'a Scratch, files: usize) -> Result<Bench<'a>> {
        eprintln!("Writing and committing {files} files…");
        for number in 0..files {
            write(&scratch.project.join(name(number)), format!("value = {number}\n").repeat(20))?;
        }
        scratch.commit()?;
        Ok(Bench { cg, scratch, files, path: Tools::at(&crate::workspace::root()).path() })
    }

    /// A prompt, one edit and a stop. Returns what the two hooks took.
    pub fn turn(&self, round: usize, settings: &[(&str, &str)]) -> Result<[Sample; 2]> {
        let change =
            || write(&self.scratch.project.join(name(round % self.files)), format!("changed_in_round = {round}\n"));
        self.turn_with(&round.to_string(), "./change", change, settings)
    }

    /// A turn in which the agent throws away what the user has just written. Returns what its stop took.
    fn loss(&self, round: usize) -> Result<Sample> {
        let names = [1, 2].map(|place| name(self.files.saturating_sub(place)));
        for name in &names {
            write(&self.scratch.project.join(name), format!("work of round {round} in {name}\n"))?;
        }
        // A file's time is coarser than the clock.
        std::thread::sleep(std::time::Duration::from_millis(50));
        let revert =
            || Ok(self.scratch.command("git").args(["checkout", "-q", "--"]).args(&names).status().map(drop)?);
        let command = format!("git checkout -- {}", names.join(" "));
        let [_, stop] = self.turn_with(&format!("loss-{round}"), &command, revert, &[NO_REVIEWER])?;
        Ok(stop)
    }

    /// `work` does what `command` stands for.
    fn turn_with(
        &self,
        id: &str,
        command: &str,
        work: impl Fn() -> Result<()>,
        settings: &[(&str, &str)],
    ) -> Result<[Sample; 2]> {
        let scratch = self.scratch;
        let request = format!("Change value {id}.");
        let prompt = self.hook("UserPromptSubmit", json!({"prompt": request}), settings)?;
        append(scratch, "user", request.into())?;
        await_workers(scratch);
        append(
            scratch,
            "assistant",
            json!([{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}]),
        )?;
        work()?;
        append(scratch, "user", json!([{"type": "tool_result", "tool_use_id": id, "content": ""}]))?;
        append(scratch, "assistant", "Done.".into())?;
        Ok([prompt, self.hook("Stop", json!({"last_assistant_message": "Done."}), settings)?])
    }

    fn hook(&self, event: &str, mut fields: Value, settings: &[(&str, &str)]) -> Result<Sample> {
        let scratch = self.scratch;
        fields["session_id"] = "large".into();
        fields["transcript_path"] = json!(scratch.path("transcript.jsonl"));
        fields["cwd"] = json!(scratch.project);
        write(&scratch.path("payload.json"), fields.to_string())?;
        let mut command = scratch.command(self.cg);
        command.args(["hook", "claude", event]).env("PATH", &self.path).envs(settings.iter().copied());
        command.envs([("CORRECTIONGUY_CAPTURE", "off"), ("CORRECTIONGUY_MAX_CALLS_PER_HOUR", "1000")]);
        measure::run(&mut command, &scratch.path("payload.json"))
    }
}

fn append(scratch: &Scratch, role: &str, content: Value) -> Result<()> {
    let mut file = std::fs::OpenOptions::new().create(true).append(true).open(scratch.path("transcript.jsonl"))?;
    Ok(writeln!(
        file,
        "{}",
        json!({"type": role, "sessionId": "large", "cwd": scratch.project, "message": {"content": content}})
    )?)
}

/// An agent thinks for longer than a snapshot takes. A worker is known by its folder, on Linux only.
pub fn await_workers(scratch: &Scratch) {
    let is_ours =
        |process: std::fs::DirEntry| process.path().join("cwd").read_link().is_ok_and(|cwd| cwd == scratch.project);
    std::thread::sleep(std::time::Duration::from_secs(if cfg!(target_os = "linux") { 0 } else { 5 }));
    while std::fs::read_dir("/proc").into_iter().flatten().flatten().any(is_ours) {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}
