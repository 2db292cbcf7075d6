//! `cg review`: judges a transcript as the stop check would, and changes no state.

mod branch;
mod judged;

use super::Here;
use super::style::{self, DIM, say};
use crate::config::{
    Config, Settings,
    table::{Key, Runs},
};
use crate::host::{Host, chats};
use crate::judge::{INSTRUCTIONS_CUT, Orders, Past, Sources, Stop};
use crate::ledger::Ledger;
use crate::model::{self, Purpose, Reviewer};
use crate::runs::Catalogue;
use crate::session::{CLOSE_READING, Follower, Session};
use crate::workspace::{secrets, snapshot::Snapshots};
use crate::{project::Project, redact, text};
use anyhow::{Context, Result, bail};
use judged::{Judged, exit_code};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 for a pass or a nudge, 1 for a block, 2 for an error.\n\nExample:\n  cg review examples/false-done.jsonl --reviewer none\n  cg review --base origin/main --run"
)]
pub struct Args {
    /// A transcript of any host [default: this project's newest]
    transcript: Option<PathBuf>,
    /// `auto`, `none`, or a list of codex, claude, pi, opencode, gemini, http and command
    #[arg(long, value_name = "R")]
    reviewer: Option<String>,
    /// Judge each stop, not only the last
    #[arg(long)]
    every_stop: bool,
    /// Judge the work since the merge base with REF, with no transcript
    #[arg(long, value_name = "REF", conflicts_with_all = ["transcript", "every_stop"])]
    base: Option<String>,
    /// With --base: what was asked for
    #[arg(long, value_name = "TEXT", requires = "base", allow_hyphen_values = true)]
    request: Option<String>,
    /// Run the project's checks and the reviewer's probes, in a sandbox
    #[arg(long, conflicts_with = "print_brief")]
    run: bool,
    /// Print what a model would get, and call none
    #[arg(long)]
    print_brief: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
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
    if let Some(base) = &args.base {
        return branch::run(base, args, here);
    }
    let transcript = Transcript::open(args, here)?;
    let is_here = transcript.project.folder.is_dir();
    let settings =
        settings_of(if is_here { Config::load(&here.home, &transcript.project) } else { here.config.clone() }, args)?;
    let sources = |ledger: &Ledger| Sources {
        home: &here.home,
        settings: &settings,
        host: transcript.host,
        project: &transcript.project,
        session: transcript.session.as_ref(),
        files_are_current: ledger.calls == transcript.calls,
        is_branch: false,
    };
    if args.print_brief {
        if transcript.last_stop.is_none() {
            style::warning("the transcript has no stop, so there is no brief");
        }
        transcript.visit_stops(args, |ledger| {
            print_brief(&stop_at(ledger), &sources(ledger), sources(ledger).look(ledger))
        })?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut available = model::chain(&settings, Some(transcript.host), Purpose::Stop);
    let mut stops = Vec::new();
    transcript.visit_stops(args, |ledger| {
        let sources = sources(ledger);
        let needs_files = args.run || !available.is_empty();
        let snapshots = needs_files.then(|| sources.look(ledger)).flatten();
        let mut stop = stop_at(ledger);
        stop.check_rules(&sources, &|| sources.look(ledger));
        stops.push(judge(stop, &sources, ledger, snapshots, &mut available, args.run));
    })?;
    let stops = stops.into_iter().collect::<Result<Vec<_>>>()?;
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

/// A reviewer that fails is taken out of `available`.
fn judge(
    mut stop: Stop,
    sources: &Sources,
    ledger: &Ledger,
    snapshots: Option<Snapshots>,
    available: &mut Vec<Reviewer>,
    may_run: bool,
) -> Result<Judged> {
    if may_run && sources.files_are_current {
        let mut catalogue = Catalogue::load(sources.home, sources.project);
        catalogue.learn(ledger, sources.project);
        let mut checks = sources.rulebook().allowed(catalogue.in_force(sources.settings, sources.project));
        // They are asked for by hand, so none is set aside.
        checks.iter_mut().for_each(|check| (check.last, check.millis) = (None, None));
        if checks.is_empty() {
            style::warning("no check is known here, so none is run; set `checks` in .correctionguy.toml");
        }
        stop.run(
            sources,
            Orders {
                checks,
                snapshots: snapshots.as_ref(),
                unmended: Default::default(),
                has_reviewer: !available.is_empty(),
                may_relay: false,
            },
        );
        refuse_if_checks_are_left(&stop, sources.settings)?;
    }
    let judgement = stop.judge(sources, available, snapshots, &|| true);
    available.retain(|reviewer| !judgement.review.failures.iter().any(|failure| failure.reviewer == *reviewer));
    Ok(Judged::new(judgement, ledger))
}

/// A job that asks for runs must not pass without them.
fn refuse_if_checks_are_left(stop: &Stop, settings: &Settings) -> Result<()> {
    match (stop.running().filter(|running| !running.unrun.is_empty()), settings.runs) {
        (_, Runs::Agent | Runs::None) => bail!("--run needs the `runs` setting to be `auto` or `unconfined`"),
        (Some(_), Runs::Unconfined) => bail!(
            "the checks of a project's file run only in a sandbox, and `runs` is `unconfined`. Set CORRECTIONGUY_CHECKS instead"
        ),
        (Some(running), Runs::Auto) => running
            .no_sandbox
            .as_ref()
            .map_or(Ok(()), |no_sandbox| bail!("--run needs a sandbox, but {}. {}", no_sandbox.cause, no_sandbox.cure)),
        (None, _) => Ok(()),
    }
}

fn print_brief(stop: &Stop, sources: &Sources, snapshots: Option<Snapshots>) {
    let brief = stop.brief(sources, snapshots);
    if brief.cuts_instructions {
        style::warning(INSTRUCTIONS_CUT);
    }
    say!("{}", brief.text.trim_end());
}

fn settings_of(mut config: Config, args: &Args) -> Result<Settings> {
    config.problems.iter().for_each(|problem| style::warning(problem));
    if let Some(reviewer) = &args.reviewer {
        config.set_by_flag(Key::Reviewer, reviewer)?;
    }
    Ok(config.settings)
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
            let hosts = Vec::from_iter(Host::all().map(|host| host.spec().title)).join(", ");
            bail!("{} is not a transcript of any of {hosts} ({cause})", path.display());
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
