//! `cg review`: judges a transcript as the stop check would, and changes no state.

use super::Here;
use super::style::{self, BOLD, DIM, say};
use crate::config::{Config, Settings, table::Key};
use crate::facts::Ledger;
use crate::finding::{Finding, Verdict};
use crate::host::{Host, chats};
use crate::model::{self, Purpose};
use crate::review::{INSTRUCTIONS_CUT, Judgement, Past, Review, Sources, Stop};
use crate::session::{CLOSE_READING, Follower, Session};
use crate::store::history::ReviewedBy;
use crate::workspace::secrets;
use crate::{project::Project, redact, text};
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

/// One stop as it is printed.
#[derive(Serialize)]
struct Judged {
    verdict: Verdict,
    reviewed_by: Vec<ReviewedBy>,
    findings: Vec<Finding>,
    /// A model should have reviewed it, and none did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    not_reviewed: bool,
    /// Why the stop was not judged in full, though nothing failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<String>,
    #[serde(skip)]
    message: String,
    #[serde(skip)]
    unfounded: Vec<Finding>,
}

/// A transcript that has been read to its end.
struct Transcript {
    path: PathBuf,
    host: Host,
    project: Project,
    session: Option<Session>,
    /// A stop with fewer calls is older than the files on disk.
    calls: u64,
    last_stop: Option<Ledger>,
}

pub fn run(args: &Args, here: &Here) -> Result<ExitCode> {
    let transcript = Transcript::open(args, here)?;
    let settings = settings_for(&transcript.project, args, here)?;
    let sources = |ledger: &Ledger| Sources {
        home: &here.home,
        settings: &settings,
        host: transcript.host,
        project: &transcript.project,
        session: transcript.session.as_ref(),
        files_are_current: ledger.calls == transcript.calls,
    };
    if args.print_brief {
        if transcript.last_stop.is_none() {
            style::warning("the transcript has no stop, so there is no brief");
        }
        transcript.visit_stops(args, |ledger| {
            let brief = stop_at(ledger).brief(&sources(ledger));
            if brief.cuts_instructions {
                style::warning(INSTRUCTIONS_CUT);
            }
            say!("{}", brief.text.trim_end());
        })?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut available = model::chain(&settings, Some(transcript.host), Purpose::Stop);
    let mut stops = Vec::new();
    transcript.visit_stops(args, |ledger| {
        let sources = sources(ledger);
        let judgement = stop_at(ledger).judge(&sources, &available, || sources.look(ledger));
        warn_of_failures(&judgement.review);
        available.retain(|reviewer| !judgement.review.failures.iter().any(|failure| failure.reviewer == *reviewer));
        stops.push(Judged::new(judgement, ledger));
    })?;
    if args.json {
        style::json(&serde_json::json!({"host": transcript.host, "stops": stops}))?;
    } else {
        print(&transcript, &stops);
    }
    Ok(exit_code(&stops))
}

fn stop_at(ledger: &Ledger) -> Stop<'_> {
    Stop::new(ledger, Past::default(), false)
}

/// Those of the session's own project, if that is on this machine.
fn settings_for(project: &Project, args: &Args, here: &Here) -> Result<Settings> {
    let mut config = if project.folder.is_dir() { Config::load(&here.home, project) } else { here.config.clone() };
    config.problems.iter().for_each(|problem| style::warning(problem));
    if let Some(reviewer) = &args.reviewer {
        config.set_by_flag(Key::Reviewer, reviewer)?;
    }
    Ok(config.settings)
}

fn warn_of_failures(review: &Review) {
    let consequence = if review.missed { "not reviewed by a model: " } else { "" };
    review.failures.iter().for_each(|failure| style::warning(&format!("{consequence}{failure}")));
    review.refusal.iter().for_each(|refusal| style::warning(refusal));
    if review.cuts_instructions {
        style::warning(INSTRUCTIONS_CUT);
    }
}

fn exit_code(stops: &[Judged]) -> ExitCode {
    if stops.iter().any(|stop| stop.verdict == Verdict::Block) {
        ExitCode::from(1)
    } else if stops.iter().any(|stop| stop.not_reviewed) {
        ExitCode::from(2)
    } else {
        ExitCode::SUCCESS
    }
}

impl Transcript {
    fn open(args: &Args, here: &Here) -> Result<Transcript> {
        let path = args.transcript.clone().or_else(|| chats::newest(&here.project));
        let path = path.context("no session of this project was found; name a transcript, as in `cg review FILE`")?;
        // Before the reading, which redacts some of what it keeps.
        if let Some(folder) = chats::folder_of(&path).filter(|folder| folder.is_dir()) {
            redact::also_hide_those_in(move || secrets::all(&Project::of(&folder)));
        }
        let (follower, last_stop) = read(&path, args.every_stop)?;
        let Some(host) = follower.reader.host() else {
            let cause = match follower.first_damage {
                Some((line, cause)) => format!("line {line}: {cause}"),
                None => "it has no known record on a line that ends in LF or CRLF".into(),
            };
            bail!("{} is not a transcript of Claude Code, Codex, Pi, Cursor or Copilot ({cause})", path.display());
        };
        if let Some((line, cause)) = &follower.first_damage {
            let skipped = text::count(follower.damaged as usize, "line");
            style::warning(&format!("{}:{line}: {cause}; skipped {skipped}", path.display()));
        }
        let ledger = follower.ledger;
        let project = Project::of(Path::new(ledger.folder.as_deref().unwrap_or_default()));
        let session = ledger.id.map(|id| Session::named(&here.home, host, &id));
        Ok(Transcript { path, host, project, session, calls: ledger.calls, last_stop })
    }

    fn visit_stops(&self, args: &Args, mut visit: impl FnMut(&Ledger)) -> Result<()> {
        if args.every_stop {
            // A second pass, so that only one stop is in memory at a time.
            Follower::read_whole(&self.path, u64::MAX, visit)?;
        } else if let Some(ledger) = &self.last_stop {
            visit(ledger);
        }
        Ok(())
    }
}

/// The whole transcript, and the ledger at its last stop.
fn read(path: &Path, closely: bool) -> Result<(Follower, Option<Ledger>)> {
    let mut last = None;
    let close_reading = if closely { u64::MAX } else { CLOSE_READING };
    let follower = Follower::read_whole(path, close_reading, |ledger| last = Some(ledger.clone()))?;
    // The last stop may lie in the part that was only skimmed.
    if last.is_none() && follower.offset > close_reading { read(path, true) } else { Ok((follower, last)) }
}

fn print(transcript: &Transcript, stops: &[Judged]) {
    let path = transcript.path.to_string_lossy();
    say!("{DIM}{} session, {}{DIM:#}", transcript.host.spec().title, text::printable(&path));
    if stops.is_empty() {
        say!("The agent has not handed a turn back yet, so there is nothing to judge.");
    }
    for (number, stop) in (1..).zip(stops) {
        stop.print(&if stops.len() > 1 { format!("stop {number}, ") } else { String::new() });
    }
}

impl Judged {
    fn new(Judgement { findings, review, skipped, .. }: Judgement, ledger: &Ledger) -> Judged {
        Judged {
            verdict: Verdict::of(&findings),
            reviewed_by: [ReviewedBy::Facts].into_iter().chain(review.reviewer.map(ReviewedBy::Model)).collect(),
            findings,
            not_reviewed: review.missed,
            skipped: skipped.map(|skip| skip.to_string()),
            message: text::label(ledger.closing(), 160),
            unfounded: review.unfounded,
        }
    }

    fn print(&self, number: &str) {
        let verdict = self.verdict.unless_missed(self.not_reviewed || self.skipped.is_some());
        let colour = style::of(verdict);
        let by = match &self.reviewed_by[..] {
            [facts, model] => format!("{facts} and {model}"),
            _ => "facts alone, with no model".into(),
        };
        say!("\n{colour}{}{colour:#}  {DIM}{number}checked by {by}{DIM:#}", verdict.to_string().to_uppercase());
        say!("  {DIM}agent said{DIM:#}  {}", self.message);
        if let Some(reason) = &self.skipped {
            say!("  {DIM}skipped     {DIM:#}{reason}");
        }
        for finding in &self.findings {
            say!("\n  {colour}{}{colour:#}{}", finding.failure, finding.place());
            say!("  {BOLD}{}{BOLD:#}", text::printable(&finding.correction));
            text::printable(&finding.quote).lines().for_each(|line| say!("  {DIM}evidence  {DIM:#}  {line}"));
        }
        for finding in &self.unfounded {
            say!("  {DIM}Dropped, since its quote was not found: {}{DIM:#}", text::printable(&finding.to_string()));
        }
    }
}
