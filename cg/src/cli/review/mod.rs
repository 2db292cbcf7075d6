//! `cg review`: judges a transcript or a branch as the stop check would, and changes no state.

mod branch;
mod coverage;
mod github;
mod judged;
mod means;
mod screen;

use super::Here;
use super::style::{self, DIM, say};
use crate::config::{Config, table::Key};
use crate::host::{Host, chats};
use crate::judge::{Case, Files, Subject};
use crate::ledger::Ledger;
use crate::pause::Pauses;
use crate::redact::{Redactor, Stores};
use crate::session::{CLOSE_READING, Follower, Session, Source, State, Unchecked};
use crate::tools::Request;
use crate::{project::Project, text};
use anyhow::{Context, Result, bail, ensure};
use branch::Branch;
use judged::{Judged, exit_code};
use means::Reviewing;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const NO_TURN: &str =
    "The agent has not finished a turn in this session, so there is nothing to review. Try again when it has.";

const HELP: &str = "\
Exit codes:
  0  Nothing blocks. There may be warnings, or the turn needed no review.
  1  A finding blocks.
  2  There was an error, or a review or a check gave no result.

Examples:
  cg review examples/false-done.jsonl --reviewer none
  cg review --base origin/main --run
  cg review --tool search '{\"pattern\": \"fn total\"}'";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// The file in which a coding agent has recorded a session [default: this project's newest]
    transcript: Option<PathBuf>,
    /// Which model reviews: `auto`, `none`, or a list of codex, claude, pi, opencode, gemini, http and command
    #[arg(long, value_name = "NAMES")]
    reviewer: Option<String>,
    /// Review the end of every turn, not only the last
    #[arg(long)]
    every_stop: bool,
    /// Review a branch instead of a session: all that has changed since it left REF
    #[arg(long, value_name = "REF", conflicts_with_all = ["transcript", "every_stop"])]
    base: Option<String>,
    /// With --base: tell the reviewer what the change is meant to do
    #[arg(long, value_name = "TEXT", requires = "base", allow_hyphen_values = true)]
    request: Option<String>,
    /// Run the project's checks (tests, lint, build) and the reviewer's test scripts, in a sandbox
    #[arg(long, conflicts_with = "print_brief")]
    run: bool,
    /// Print what the reviewer would be sent, and send nothing
    #[arg(long)]
    print_brief: bool,
    /// Try one of the reviewer's tools and print its answer: read, search, list, history, or run (with --run)
    #[arg(long, num_args = 1..=2, value_names = ["NAME", "JSON"], conflicts_with_all = ["print_brief", "every_stop", "json"])]
    tool: Vec<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// With --base and --run, in GitHub Actions: write annotations and a job summary, and exit 1 for new tests that fail
    #[arg(long, requires_all = ["base", "run"], conflicts_with_all = ["json", "tool", "print_brief", "transcript", "every_stop"])]
    github: bool,
}

impl Args {
    /// The call of `--tool`, if there is one.
    fn call(&self) -> Result<Option<Request>> {
        let Some(name) = self.tool.first() else { return Ok(None) };
        let arguments = self.tool.get(1).map_or(Ok(serde_json::Value::Null), |text| serde_json::from_str(text));
        let arguments = arguments
            .context(r#"the arguments of --tool are not valid JSON. Write them like '{"path": "README.md"}'"#)?;
        let request = Request::parse(name, &arguments)?;
        ensure!(
            self.run || !matches!(request, Request::Run(_)),
            "the tool `run` runs a script, so it needs --run. Add that flag"
        );
        Ok(Some(request))
    }
}

/// A transcript that has been read to its end.
struct Transcript {
    path: PathBuf,
    pauses: Pauses,
    host: Host,
    project: Project,
    session: Option<Session>,
    /// How many calls it has. A stop with fewer is older than the files on disk.
    calls: u64,
    last_stop: Option<Ledger>,
}

pub fn run(args: &Args, here: &Here) -> Result<ExitCode> {
    let call = args.call()?;
    if let Some(base) = &args.base {
        return if args.github {
            github::run(base, args, here)
        } else {
            Branch::open(base, args, here)?.run(call.as_ref())
        };
    }
    let transcript = Transcript::open(args, here)?;
    let is_here = transcript.project.folder.is_dir();
    let config = if is_here { Config::load(&here.home, &transcript.project) } else { here.config.clone() };
    config.problems.iter().for_each(|problem| style::warning(problem));
    let settings = with_flags(config, args)?.settings;
    let known = transcript.session.as_ref().and_then(Session::state).unwrap_or_default();
    let mut state = State { project: transcript.project.clone(), readings: known.readings, ..State::default() };
    if args.run {
        (state.findings, state.unchecked) = (known.findings, Unchecked { aside: Vec::new(), ..known.unchecked });
        state.findings.remove(|known| !(known.is_open() && matches!(known.source, Source::Break { .. })));
    }
    let mut means = Reviewing::new(here, &settings, transcript.session.as_ref(), Some(transcript.host), args)?;
    let case_of = |ledger: &Ledger| {
        Case::new(Subject::Turn, Some(transcript.host), ledger.clone(), transcript.files_at(ledger, args), &state)
    };
    if let Some(request) = &call {
        let stop = transcript.last_stop.as_ref().context(NO_TURN)?;
        return means.look_up(&case_of(stop), request);
    }
    if args.print_brief {
        if transcript.last_stop.is_none() {
            style::warning(NO_TURN);
        }
        transcript.visit_stops(args, |ledger| means.print_brief(&case_of(ledger)))?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut stops = Vec::new();
    transcript.visit_stops(args, |ledger| {
        let judged = means.review(&case_of(ledger));
        judged.warnings.iter().for_each(|warning| style::warning(warning));
        stops.push(judged);
    })?;
    if args.json {
        style::json(&serde_json::json!({"host": transcript.host, "stops": stops}))?;
    } else {
        print(&transcript, &stops);
    }
    Ok(exit_code(&stops))
}

fn with_flags(mut config: Config, args: &Args) -> Result<Config> {
    if let Some(reviewer) = &args.reviewer {
        config.set_by_flag(Key::Reviewer, reviewer)?;
    }
    Ok(config)
}

impl Transcript {
    fn open(args: &Args, here: &Here) -> Result<Transcript> {
        let path = args.transcript.clone().or_else(|| chats::newest(&here.project));
        let path = path.context(
            "no session of this project was found. Run `cg review` where you have used a coding agent, \
            name a session's file with `cg review FILE`, or review a branch with `cg review --base main --run`",
        )?;
        // Before the reading, which redacts some of what it keeps.
        if let Some(chat) = chats::opening(&path).filter(|chat| chat.folder.is_dir()) {
            let project = Project::of(&chat.folder);
            // One call cannot afford to look through a large workspace, if the hooks have done so.
            let list = chat.id.map(|id| Session::named(&here.home, chat.host, &id).secret_files());
            match list.filter(|list| !args.tool.is_empty() && list.is_file()) {
                Some(list) => Redactor::of([Stores::Near(project), Stores::ListedIn(list)]).install(),
                None => Redactor::of([Stores::All(project)]).install(),
            }
        }
        let pauses = Pauses::of(&here.home);
        let (follower, last_stop) = read(&path, &pauses, args.every_stop)?;
        let Some(host) = follower.reader.host() else {
            let cause = match follower.first_damage {
                Some((line, cause)) => format!("line {line}: {cause}"),
                None => "none of its lines is in a known format".into(),
            };
            let hosts = Vec::from_iter(Host::all().map(|host| host.spec().title)).join(", ");
            bail!(
                "{} is not a transcript that cg can read ({cause}). Name a session's file from one of: {hosts}",
                path.display()
            );
        };
        if let Some((line, cause)) = &follower.first_damage {
            let skipped = text::count(follower.damaged as usize, "line");
            style::warning(&format!(
                "the review leaves out {skipped} that could not be read. The first is {}:{line}: {cause}",
                path.display()
            ));
        }
        let ledger = follower.ledger;
        let project = Project::of(Path::new(ledger.folder.as_deref().unwrap_or_default()));
        let session = ledger.id.map(|id| Session::named(&here.home, host, &id));
        Ok(Transcript { path, pauses, host, project, session, calls: ledger.calls, last_stop })
    }

    /// Where the files of a stop are. Checks that are asked for now run on the files as they are now.
    fn files_at(&self, stop: &Ledger, args: &Args) -> Files {
        let is_last = stop.calls == self.calls;
        let is_for_now = args.run && args.tool.is_empty();
        let saved = self.session.as_ref().filter(|_| !is_for_now).and_then(|session| session.snapshot_at_stop(stop));
        saved.map_or(if is_last { Files::Live } else { Files::Recorded }, Files::Saved)
    }

    fn visit_stops(&self, args: &Args, mut visit: impl FnMut(&Ledger)) -> Result<()> {
        if args.every_stop {
            // A second pass, so that only one stop is in memory at a time.
            Follower::read_whole(&self.path, self.pauses.clone(), u64::MAX, visit)?;
        } else if let Some(ledger) = &self.last_stop {
            visit(ledger);
        }
        Ok(())
    }
}

/// The whole transcript, and the ledger at its last stop.
fn read(path: &Path, pauses: &Pauses, closely: bool) -> Result<(Follower, Option<Ledger>)> {
    let mut last = None;
    let close_reading = if closely { u64::MAX } else { CLOSE_READING };
    let follower = Follower::read_whole(path, pauses.clone(), close_reading, |ledger| last = Some(ledger.clone()))?;
    // The last stop may lie in the part that was only skimmed.
    if last.is_none() && follower.offset > close_reading { read(path, pauses, true) } else { Ok((follower, last)) }
}

fn print(transcript: &Transcript, stops: &[Judged]) {
    let path = transcript.path.to_string_lossy();
    say!("{DIM}{} session, {}{DIM:#}", transcript.host.spec().title, text::printable(&path));
    if stops.is_empty() {
        say!("{NO_TURN}");
    }
    for (number, stop) in (1..).zip(stops) {
        screen::print(stop, (stops.len() > 1).then_some(number));
    }
}
