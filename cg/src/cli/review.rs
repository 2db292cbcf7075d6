//! `cg review`: judges a transcript as the stop check would, and changes no state.

use super::Here;
use super::style::{self, BAD, BOLD, DIM, GOOD, WARN, say};
use crate::config::{Config, Source};
use crate::facts::{self, Ledger, checks};
use crate::finding;
use crate::finding::{Finding, Severity};
use crate::host::{Host, Reader, chats};
use crate::model::{self, Purpose};
use crate::review::{Case, Sources};
use crate::session::{CLOSE_READING, Follower, Session};
use crate::{project::Project, text};
use anyhow::{Context, Result, bail};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 for a pass or a nudge, 1 for a block, 2 for an error.\n\nExample:\n  cg review examples/false-done.jsonl --reviewer none"
)]
pub struct Args {
    /// A transcript of any host [default: this project's newest]
    transcript: Option<PathBuf>,
    /// `auto`, `none`, or a list of codex, claude, pi, http and command
    #[arg(long, value_name = "R")]
    reviewer: Option<String>,
    /// Judge each stop, not only the last
    #[arg(long)]
    every_stop: bool,
    /// Print what a model would get, and call none
    #[arg(long)]
    print_brief: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Stop {
    verdict: &'static str,
    reviewed_by: Vec<&'static str>,
    findings: Vec<Finding>,
    /// A model should have reviewed it, and none did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    not_reviewed: bool,
    #[serde(skip)]
    message: String,
    #[serde(skip)]
    remarks: Vec<String>,
}

pub fn run(args: &Args, here: &Here) -> Result<ExitCode> {
    let path = args
        .transcript
        .clone()
        .or_else(|| chats::newest(&here.project))
        .context("no session of this project was found; name a transcript, as in `cg review FILE`")?;
    let (follower, last) = read(&path, args.every_stop)?;
    let Some(host) = follower.reader.host() else {
        let first = follower.first_damage.map(|(line, cause)| format!("line {line}: {cause}"));
        let first = first.unwrap_or_else(|| "it has no known record on a line that ends in LF or CRLF".into());
        bail!("{} is not a transcript of Claude Code, Codex, Pi, Cursor or Copilot ({first})", path.display());
    };
    if let Some((line, cause)) = &follower.first_damage {
        style::warning(&format!(
            "{}:{line}: {cause}; skipped {}",
            path.display(),
            text::count(follower.damaged as usize, "line")
        ));
    }
    let project = Project::of(Path::new(follower.ledger.folder.as_deref().unwrap_or_default()));
    let mut config = if project.folder.is_dir() { Config::load(&here.home, &project) } else { here.config.clone() };
    config.problems.iter().for_each(|problem| style::warning(problem));
    if let Some(reviewer) = &args.reviewer {
        config.set("reviewer", reviewer, Source::CommandLine)?;
    }
    let chain = model::chain(&config, Some(host), Purpose::Stop);
    let mut judge = Judge {
        here,
        host,
        project,
        config,
        chain,
        print_brief: args.print_brief,
        calls: follower.ledger.calls,
        stops: Vec::new(),
        failed: false,
    };
    if args.every_stop {
        // A second pass, so that only one stop is in memory at a time.
        let mut again = Follower::new(&path, Reader::default());
        again.read(u64::MAX, |ledger| judge.stop(ledger))?;
        again.ledger.is_at_stop().then(|| judge.stop(&again.ledger));
    } else if let Some(ledger) = &last {
        judge.stop(ledger);
    }
    match (args.print_brief, args.json) {
        (true, _) if last.is_none() => style::warning("the transcript has no stop, so there is no brief"),
        (true, _) => {}
        (false, true) => style::json(&serde_json::json!({"host": host, "stops": judge.stops}))?,
        (false, false) => print(host, &path, &judge),
    }
    let blocked = judge.stops.iter().any(|stop| stop.verdict == "block");
    Ok(ExitCode::from(if blocked { 1 } else { 2 * u8::from(judge.failed) }))
}

/// The whole transcript, and the ledger at its last stop.
fn read(path: &Path, closely: bool) -> Result<(Follower, Option<Ledger>)> {
    let (mut follower, mut last) = (Follower::new(path, Reader::default()), None);
    follower.read(if closely { u64::MAX } else { CLOSE_READING }, |ledger| last = Some(ledger.clone()))?;
    if follower.ledger.is_at_stop() {
        last = Some(follower.ledger.clone());
    }
    // The last stop may lie in the part that was only skimmed.
    if last.is_none() && !closely && follower.offset > CLOSE_READING { read(path, true) } else { Ok((follower, last)) }
}

struct Judge<'a> {
    here: &'a Here,
    host: Host,
    project: Project,
    config: Config,
    chain: Vec<&'static str>,
    print_brief: bool,
    /// The calls of the whole transcript. A stop with fewer is older than the files on disk.
    calls: u64,
    stops: Vec<Stop>,
    failed: bool,
}

impl Judge<'_> {
    fn stop(&mut self, ledger: &Ledger) {
        let leads = checks::at_stop(ledger);
        if self.print_brief {
            return say!("{}", self.case(ledger, &leads).brief(&self.config).trim_end());
        }
        let (mut findings, mut reviewed_by, mut remarks) = (Vec::new(), vec!["facts"], Vec::new());
        let wants_model = finding::verdict(&leads) != "block" && facts::is_worth_review(ledger, false);
        if wants_model && !self.chain.is_empty() {
            let review = self.case(ledger, &leads).review(&self.here.home, &self.config, &self.chain);
            for failure in &review.failures {
                style::warning(&format!(
                    "{}{failure}",
                    if review.reviewer.is_none() { "not reviewed by a model: " } else { "" }
                ));
                self.chain.retain(|name| *name != failure.reviewer);
            }
            review.refusal.iter().for_each(|refusal| style::warning(refusal));
            self.failed |= review.reviewer.is_none();
            reviewed_by.extend(review.reviewer);
            remarks = review
                .unfounded
                .iter()
                .map(|finding| format!("Dropped, since its quote was not found: {finding}"))
                .collect();
            findings = review.findings;
        }
        let findings = finding::merge(findings, leads);
        self.stops.push(Stop {
            not_reviewed: wants_model && self.failed,
            verdict: finding::verdict(&findings),
            reviewed_by,
            findings,
            message: text::label(ledger.closing(), 160),
            remarks,
        });
    }

    fn case<'a>(&self, ledger: &'a Ledger, leads: &[Finding]) -> Case<'a> {
        let home = &self.here.home;
        let start = ledger.id.as_ref().and_then(|id| Session::named(home, self.host, id).start());
        let sources = Sources {
            host: self.host,
            project: &self.project,
            start: start.as_ref(),
            files_are_current: ledger.calls == self.calls,
        };
        let mut case = Case::gather(home, &self.config, ledger, &sources);
        case.leads = leads.to_vec();
        case
    }
}

fn print(host: Host, path: &Path, judge: &Judge) {
    say!("{DIM}{} session, {}{DIM:#}", host.spec().title, text::printable(&path.to_string_lossy()));
    if judge.stops.is_empty() {
        say!("The agent has not handed a turn back yet, so there is nothing to judge.");
    }
    for (index, stop) in judge.stops.iter().enumerate() {
        let colour = match stop.findings.first().map(|finding| finding.severity) {
            Some(Severity::Block) => BAD,
            Some(Severity::Nudge) => WARN,
            None if stop.not_reviewed => WARN,
            None => GOOD,
        };
        let number = if judge.stops.len() > 1 { format!("stop {}, ", index + 1) } else { String::new() };
        let by = if stop.reviewed_by.len() > 1 {
            stop.reviewed_by.join(" and ")
        } else {
            "facts alone, with no model".into()
        };
        say!(
            "\n{colour}{}{colour:#}  {DIM}{number}checked by {by}{DIM:#}",
            if stop.not_reviewed && stop.findings.is_empty() {
                "NOT REVIEWED".into()
            } else {
                stop.verdict.to_uppercase()
            }
        );
        say!("  {DIM}agent said{DIM:#}  {}", stop.message);
        for finding in &stop.findings {
            say!(
                "\n  {colour}{}{colour:#}{}",
                finding.failure.name(),
                finding.file.as_ref().map(|file| format!(" in {}", text::label(file, 200))).unwrap_or_default()
            );
            say!("  {BOLD}{}{BOLD:#}", text::printable(&finding.correction));
            text::printable(&finding.quote).lines().for_each(|line| say!("  {DIM}evidence  {DIM:#}  {line}"));
        }
        stop.remarks.iter().for_each(|remark| say!("  {DIM}{}{DIM:#}", text::printable(remark)));
    }
}
