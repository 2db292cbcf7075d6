use super::Here;
use crate::cli::style::{self, BOLD, DIM, say};
use crate::correction::Origin;
use crate::host::{Host, chats};
use crate::memory::report::{self, Gathered, Report};
use crate::memory::{ask, forget};
use crate::{clock, files, paths, text};
use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::path::PathBuf;

const QUOTES_SHOWN: usize = 3;

/// Have a model pick your corrections out of your old chats, and group them by kind
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cg report --dry-run\n  cg report --days 90 --seed --html corrections.html")]
pub struct Args {
    /// Only this coding agent's chats
    #[arg(long, value_parser = PossibleValuesParser::new(hosts().map(Host::name))
        .try_map(|name| <Host as clap::ValueEnum>::from_str(&name, true)))]
    host: Option<Host>,
    /// How far back to look; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = 30)]
    days: u32,
    /// The most messages to send, newest first; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = 400)]
    max: usize,
    /// Read Claude Code chats from here, and none from the usual folders
    #[arg(long, value_name = "DIR")]
    claude_dir: Option<PathBuf>,
    /// Read Codex chats from here, and none from the usual folders
    #[arg(long, value_name = "DIR")]
    codex_dir: Option<PathBuf>,
    /// Say what would be sent, and send nothing
    #[arg(long, conflicts_with_all = ["seed", "html", "json"])]
    dry_run: bool,
    /// Save the corrections, each in the project where it was said
    #[arg(long)]
    seed: bool,
    /// Also write a page with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    // Found out now, and not after the calls are paid for.
    crate::cli::ensure_may_hold_page(args.html.as_deref())?;
    let generation = forget::generation(&here.home);
    let since = (args.days > 0).then(|| clock::now() - i64::from(args.days) * clock::DAY);
    let gathered = report::gather(&here.home, &roots(args)?, since, if args.max == 0 { usize::MAX } else { args.max });
    gathered.unreadable.iter().for_each(|cause| style::warning(cause));
    let tell = |line: String| if args.json { anstream::eprintln!("{line}") } else { say!("{line}") };
    plan(args, here, &gathered)?.into_iter().for_each(tell);
    if args.dry_run {
        say!("Nothing was sent.");
        return Ok(());
    }
    let bar = super::progress_bar(gathered.messages.len());
    let report = report::judge(&here.home, &here.config.settings, &gathered, |done| bar.inc(done as u64));
    bar.finish_and_clear();
    if report.judged == 0 && report.not_judged > 0 {
        bail!("the model could read no message: {}", report.failures.join(" "));
    }
    report.failures.iter().for_each(|cause| style::warning(cause));
    match args.json {
        true => style::json(&report)?,
        false => show(&report),
    }

    let seeded = args.seed.then(|| seed(here, &report, &generation).map(tell));
    if let Some(file) = &args.html {
        files::replace(file, report::html::page(&report).as_bytes())?;
        tell(format!("Wrote {}.", file.display()));
    }
    seeded.unwrap_or(Ok(()))
}

fn hosts() -> impl Iterator<Item = Host> {
    Host::all().filter(|host| host.spec().chats.in_reports)
}

fn roots(args: &Args) -> Result<Vec<(Host, PathBuf)>> {
    let given = [(Host::Claude, &args.claude_dir), (Host::Codex, &args.codex_dir)];
    let mut roots: Vec<_> = given.into_iter().filter_map(|(host, root)| Some((host, root.clone()?))).collect();
    for (_, root) in &roots {
        ensure!(root.is_dir(), "{} is not a folder", root.display());
    }
    if roots.is_empty() {
        roots = hosts().map(|host| (host, chats::root(host))).collect();
    }
    roots.retain(|(host, _)| args.host.is_none_or(|only| only == *host));
    Ok(roots)
}

/// How much goes to which model.
fn plan(args: &Args, here: &Here, gathered: &Gathered) -> Result<Vec<String>> {
    if gathered.messages.is_empty() {
        let period = format!(" of the last {} (--days 0 reads all)", text::count(args.days as usize, "day"));
        return Ok(vec![format!(
            "There is no message of yours in the chats{}.",
            if args.days == 0 { "" } else { &period }
        )]);
    }
    let line = |(host, messages): (Host, &[_])| {
        Ok(format!(
            "{}: {} and the replies before them ({} KB, secrets removed) go in {} to {}.",
            host.spec().title,
            text::count(messages.len(), "message"),
            report::bytes_sent(messages).div_ceil(1000),
            text::count(messages.len().div_ceil(ask::BATCH), "call"),
            ask::recipients(&here.home, &here.config.settings, Some(host))?
        ))
    };
    gathered.by_host().map(line).collect()
}

fn show(report: &Report) {
    say!("\n{}", report.summary());
    for group in &report.kinds {
        say!("\n{BOLD}{:>3}  {}{BOLD:#} {DIM}({}){DIM:#}", group.count, group.title, group.kind);
        for found in group.corrections.iter().take(QUOTES_SHOWN) {
            say!("     \"{}\"", text::label(&found.correction, 160));
        }
    }
}

fn seed(here: &Here, report: &Report, generation: &str) -> Result<String> {
    let added = report.seed(&here.home, &super::open(here)?, super::origin(Origin::History), generation)?;
    let others = report.found() - added;
    let count = text::count(added, "correction");
    if added > 0 {
        super::announce(here, &format!("saved {count} from old chats. See them: {} list", paths::program()));
    }
    let others = if others > 0 { format!(" {others} were saved already or had no folder.") } else { String::new() };
    Ok(format!("\nSaved {count}, each in the project where it was said.{others}"))
}
