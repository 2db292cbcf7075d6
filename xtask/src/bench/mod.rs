//! What each hook costs, as whole processes. The rows take turns, so that a busy machine slows all alike.

mod lookups;
mod measure;
mod rules;
mod session;
mod turns;
mod words;
mod workspace;

use crate::scratch::{self, Scratch};
use crate::tools;
use anyhow::{Result, ensure};
use measure::{Sample, Table};
use serde_json::{Value, json};
use session::Session;
use std::io::Write;
use std::path::{Path, PathBuf};
use words::Words;

#[derive(clap::Args)]
pub struct Args {
    /// Use a 1 GB transcript and 150,000 corrections
    #[arg(long, conflicts_with_all = ["megabytes", "corrections"])]
    large: bool,
    /// The transcript's size
    #[arg(long, default_value_t = 100)]
    megabytes: u64,
    #[arg(long, default_value_t = 15_000)]
    corrections: usize,
    /// Samples for each row. The two slow rows take a fifth as many
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Measure the snapshots instead, in a repository of this many files
    #[arg(long, conflicts_with_all = ["large", "megabytes", "corrections"])]
    files: Option<usize>,
    /// Measure the hook before a tool instead, with this many rules
    #[arg(long, conflicts_with_all = ["large", "megabytes", "corrections", "files"])]
    rules: Option<usize>,
    /// Put those rules in the team's file, and not in the store
    #[arg(long, requires = "rules")]
    team: bool,
    /// Measure the reviewer's tools instead, against ripgrep, in a repository of this many files
    #[arg(long, conflicts_with_all = ["large", "megabytes", "corrections", "files", "rules"])]
    lookups: Option<usize>,
    /// Measure a stop and the status line instead, after this many turns through the hooks
    #[arg(long, conflicts_with_all = ["large", "megabytes", "corrections", "files", "rules", "lookups"])]
    turns: Option<u32>,
    /// Measure this binary, and build nothing
    #[arg(long)]
    bin: Option<PathBuf>,
    /// Keep the scratch home, for a profiler
    #[arg(long)]
    keep: bool,
}

const TRUE: &str = "`true`";
const NODE: &str = "`node -e 0`";
const BATCH: &str = "tool batch";
const LAUNCHED: &str = "tool batch, through the launcher";
const PROMPT: &str = "prompt, with recall";
const FOLLOWED: &str = "stop, no model, session already followed";
const UNSEEN: &str = "stop, no model, transcript never seen";
const TARGETS: [(&str, &str); 7] = [
    (TRUE, ""),
    (NODE, ""),
    (BATCH, "3×"),
    (LAUNCHED, "5×"),
    (PROMPT, "7×"),
    (FOLLOWED, "10×"),
    (UNSEEN, "120× at 100 MB, under 50 MiB"),
];

struct Bench {
    cg: PathBuf,
    launcher: PathBuf,
    scratch: Scratch,
    session: Session,
}

pub fn run(root: &Path, args: Args) -> Result<()> {
    let (megabytes, corrections) = if args.large { (1000, 150_000) } else { (args.megabytes, args.corrections) };
    let cg = args.bin.map_or_else(|| scratch::build_cg(root, "dist"), |path| Ok(path.canonicalize()?))?;
    let scratch = Scratch::new()?;
    if let Some(files) = args.lookups {
        return lookups::run(&cg, &scratch, files, args.rounds);
    }
    if let Some(files) = args.files {
        return workspace::run(&cg, &scratch, files, args.rounds);
    }
    if let Some(count) = args.rules {
        return rules::run(&cg, &scratch, count, args.team, args.rounds);
    }
    let mut session = Session::new(&scratch.project, &scratch.path("transcript.jsonl"))?;
    scratch.commit()?;
    let launcher = root.join("adapters/launcher.sh");
    if let Some(turns) = args.turns {
        let mut bench = Bench { cg, launcher, scratch, session };
        turns::run(&mut bench, turns, args.rounds)?;
        bench.keep_if(args.keep);
        return Ok(());
    }
    crate::workspace::write(
        &scratch.path(".local/share/correctionguy/bin/installed"),
        cg.to_string_lossy().as_bytes(),
    )?;
    eprintln!("Importing {corrections} corrections and writing {megabytes} MB of transcript…");
    let requests = import(&cg, &scratch, corrections)?;
    session.grow_to(megabytes * 1_000_000)?;

    let mut bench = Bench { cg, launcher, scratch, session };
    let (table, recalled) = bench.rounds(root, args.rounds, &requests)?;
    bench.check_that_stops_are_read()?;
    println!("{megabytes} MB transcript, {corrections} corrections, medians of {} rounds.", args.rounds);
    println!("{recalled} of the prompts recalled a correction.\n");
    table.print(&TARGETS);
    bench.keep_if(args.keep);
    Ok(())
}

/// Returns a few of the requests, spread over the store.
fn import(cg: &Path, scratch: &Scratch, count: usize) -> Result<Vec<String>> {
    let path = scratch.path("corrections.jsonl");
    let mut words = Words::new(1);
    let mut requests = Vec::new();
    let mut file = std::io::BufWriter::new(std::fs::File::create(&path)?);
    for index in 0..count {
        let (request, correction) = words.correction();
        writeln!(file, "{}", json!({"request": request, "correction": correction}))?;
        if index % count.div_ceil(100) == 0 {
            requests.push(request);
        }
    }
    file.flush()?;
    scratch::output(scratch.command(cg).arg("import").arg(path), 0)?;
    Ok(requests)
}

impl Bench {
    fn keep_if(self, is_wanted: bool) {
        if is_wanted {
            println!("\nHOME={}", self.scratch.path("").display());
            std::mem::forget(self.scratch);
        }
    }

    /// Each round is one user turn: a prompt, tool batches, and a stop with a true claim.
    fn rounds(&mut self, root: &Path, rounds: u32, requests: &[String]) -> Result<(Table, u32)> {
        let node = Some(tools::Tools::at(root).folder.join("bin/node")).filter(|node| node.exists());
        let node = node.or_else(|| tools::on_path("node"));
        let mut table = Table::default();
        let mut recalled = 0;
        self.hook("followed", "SessionStart", json!({"source": "resume"}))?;
        self.stop("followed", session::CLAIM)?;
        for round in 0..rounds {
            let again = requests.get(round as usize % requests.len().max(1)).map_or("Tidy the cart.", String::as_str);
            // Every other prompt is a new one, which may match nothing.
            let prompt = if round % 2 == 0 { again.to_owned() } else { self.session.words.correction().0 };
            let asked = self.hook("followed", "UserPromptSubmit", json!({"prompt": prompt}))?;
            recalled += u32::from(asked.output.contains("additionalContext"));
            table.add(PROMPT, asked);
            // No agent has finished a turn before the prompt's worker has.
            std::thread::sleep(std::time::Duration::from_millis(100));

            let batch = self.session.turn(&prompt, true)?;
            self.session.save()?;
            let batch = self.payload("followed", "PostToolBatch", batch)?;
            let arguments = ["claude", "PostToolBatch"];
            table.add(BATCH, measure::run(self.scratch.command(&self.cg).arg("hook").args(arguments), &batch)?);
            table.add(TRUE, measure::run(&mut self.scratch.command("/usr/bin/true"), &batch)?);
            table.add(
                LAUNCHED,
                measure::run(self.scratch.command("/bin/sh").arg(&self.launcher).args(arguments), &batch)?,
            );
            table.add(FOLLOWED, passed(self.stop("followed", session::CLAIM)?)?);
            if round % 5 == 0 {
                table.add(UNSEEN, passed(self.stop(&format!("unseen-{round}"), session::CLAIM)?)?);
                if let Some(node) = &node {
                    table.add(NODE, measure::run(self.scratch.command(node).args(["-e", "0"]), &batch)?);
                }
            }
        }
        ensure!(recalled > 0 || requests.is_empty(), "no prompt recalled anything, so recall was not measured");
        Ok((table, recalled))
    }

    /// A hook exits 0 on a fault too, and would look fast. Only a stop that read the transcript can block this.
    fn check_that_stops_are_read(&mut self) -> Result<()> {
        let prompt = "Make the last test pass.";
        self.hook("followed", "UserPromptSubmit", json!({"prompt": prompt}))?;
        self.session.turn(prompt, false)?;
        self.session.save()?;
        for id in ["followed", "unseen"] {
            let reply = self.stop(id, session::CLAIM)?.output;
            ensure!(blocks(&reply), "the {id} session's false claim was not blocked: {reply}");
        }
        Ok(())
    }

    fn stop(&self, id: &str, message: &str) -> Result<Sample> {
        self.hook(id, "Stop", json!({"stop_hook_active": false, "last_assistant_message": message}))
    }

    fn hook(&self, id: &str, event: &str, fields: Value) -> Result<Sample> {
        measure::run(self.scratch.command(&self.cg).args(["hook", "claude", event]), &self.payload(id, event, fields)?)
    }

    fn payload(&self, id: &str, event: &str, mut fields: Value) -> Result<PathBuf> {
        fields["session_id"] = id.into();
        fields["transcript_path"] = json!(self.scratch.path("transcript.jsonl"));
        fields["cwd"] = json!(self.scratch.project);
        fields["hook_event_name"] = event.into();
        let path = self.scratch.path(&format!("{event}.json"));
        crate::workspace::write(&path, fields.to_string())?;
        Ok(path)
    }
}

fn blocks(reply: &str) -> bool {
    serde_json::from_str::<Value>(reply).is_ok_and(|reply| reply["decision"] == "block")
}

fn passed(stop: Sample) -> Result<Sample> {
    ensure!(!blocks(&stop.output), "a true claim was blocked: {}", stop.output);
    Ok(stop)
}
