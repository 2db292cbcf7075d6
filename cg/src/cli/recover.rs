//! `cg recover`: uncommitted work that the agent has destroyed, as a patch or as whole files.

use super::Here;
use super::style::{self, say};
use crate::git::patch::{self, Blob};
use crate::project::Project;
use crate::workspace::name::{self, Name};
use crate::workspace::recovery::{Change, Recovery, Version};
use crate::workspace::snapshot::{Harm, LostFile, Mode, Naming, Snapshots};
use crate::{clock, files, paths, session, text};
use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

const MOST_NAMED: usize = 8;

#[derive(clap::Args)]
#[command(
    after_help = "It prints a patch, and changes nothing in the project.\n\nExamples:\n  cg recover | git apply --whitespace=nowarn\n  cg recover src/cart.py --to ../rescued"
)]
pub struct Args {
    /// Files or folders, each as it was before its latest loss [default: all of the latest loss]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write the whole files into this folder instead; none of them may be there yet
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
}

/// A lost file in one of the sessions.
#[derive(Clone)]
struct Found<'a> {
    session: usize,
    file: &'a LostFile,
    path: PathBuf,
    /// When the loss was seen, in milliseconds.
    time: i64,
}

pub fn run(args: &Args, here: &Here) -> Result<()> {
    let sessions = session::with_losses(&here.home, &here.project);
    let chosen = choose(args, here, &sessions)?;
    let scratch = tempfile::Builder::new().prefix("cg-").tempdir().context("cannot make a temporary folder")?;
    let of_session = |(session, all): (usize, &Snapshots)| {
        let own = chosen.iter().filter(|found| found.session == session).map(|found| found.file);
        Recovery::of(all, &Vec::from_iter(own), scratch.path())
    };
    let recoveries = Vec::from_iter(sessions.iter().enumerate().flat_map(of_session));
    let when = clock::ago(chosen.iter().map(|found| found.time).max().unwrap_or(0) / 1000);
    match &args.to {
        Some(folder) => write_whole(&recoveries, &here.project.root, folder, &when),
        None => print_patch(&recoveries, here, scratch.path(), &when),
    }
}

/// The files of the latest loss, or the latest loss of each file that is asked for.
fn choose<'a>(args: &Args, here: &Here, sessions: &'a [Snapshots]) -> Result<Vec<Found<'a>>> {
    let mut all = Vec::from_iter(sessions.iter().enumerate().flat_map(|(session, all)| {
        let time = |file: &LostFile| all.marks.get(file.mark).map_or(0, |mark| mark.time);
        all.lost.iter().map(move |file| Found {
            session,
            file,
            path: name::path(&file.name, &all.root),
            time: time(file),
        })
    }));
    all.sort_by_key(|found| found.time);
    let root = &here.project.root;
    let latest = all.iter().rfind(|found| found.file.harm != Harm::Incidental).cloned().context(
        "there is nothing to recover: no session here has destroyed uncommitted work in the time for which sessions are kept",
    )?;
    let mut chosen = Vec::new();
    for asked in &args.paths {
        let path = located(asked, &here.project.folder);
        let known = chosen.len();
        chosen.extend(all.iter().filter(|found| found.path.starts_with(&path)));
        let lost = || list(all.iter().rev().filter(|found| found.file.harm != Harm::Incidental), root);
        ensure!(
            chosen.len() > known,
            "there is nothing to recover for {}. What was lost is {}",
            asked.display(),
            lost()
        );
    }
    if args.paths.is_empty() {
        chosen.extend(
            all.iter().filter(|found| (found.session, found.file.prompts) == (latest.session, latest.file.prompts)),
        );
    }
    let by_path: BTreeMap<_, _> = chosen.into_iter().map(|found| (&found.path, found)).collect();
    let (inside, outside): (Vec<_>, Vec<_>) = by_path.into_values().partition(|found| found.path.starts_with(root));
    let elsewhere =
        format!("{} lay outside {}; run this where that was", list(outside.iter().copied(), root), root.display());
    ensure!(!inside.is_empty(), "there is nothing to recover here: {elsewhere}");
    if !outside.is_empty() {
        style::warning(&elsewhere);
    }
    Ok(inside.into_iter().cloned().collect())
}

/// The whole path of a file that need not exist. A link on its way is followed, and the file itself is not.
fn located(asked: &Path, folder: &Path) -> PathBuf {
    let path = paths::without_dots(&folder.join(asked));
    path.parent()
        .zip(path.file_name())
        .map_or_else(|| path.clone(), |(above, file)| files::real_so_far(above).join(file))
}

fn list<'a>(found: impl Iterator<Item = &'a Found<'a>>, root: &Path) -> String {
    let mut seen = std::collections::HashSet::new();
    let names = found.filter(|found| seen.insert(&found.path)).map(|found| name::of(&found.path, root).to_string());
    text::some_of(&Vec::from_iter(names), MOST_NAMED)
}

fn print_patch(recoveries: &[Recovery], here: &Here, scratch: &Path, when: &str) -> Result<()> {
    let project = &here.project;
    let (mut changes, mut has_failed) = (Vec::<(Name, Change)>::new(), false);
    for recovery in recoveries {
        let name = name::of(&recovery.path, &project.root);
        match recovery.change() {
            Ok(change) => changes.extend(change.map(|change| (name, change))),
            Err(error) => {
                let cure = if recovery.whole().is_ok() { " Get it with --to DIR." } else { "" };
                style::warning(&format!("{name} is not in the patch: {error:#}.{cure}"));
                has_failed = true;
            }
        }
    }
    if changes.is_empty() {
        ensure!(!has_failed, "there is no patch, for the reasons above");
        bail!(
            "there is nothing to recover: the work that was lost {when} is back. For an earlier loss, name its files"
        );
    }
    let side = |pick: fn(&Change) -> Option<&Version>| {
        Vec::from_iter(changes.iter().filter_map(|(name, change)| {
            pick(change).map(|version| Blob { path: name, mode: version.mode.in_git(), bytes: &version.bytes })
        }))
    };
    let repository = scratch.join("repository");
    files::create_dir(&repository)?;
    let sides = [side(|change| change.from.as_ref()), side(|change| change.to.as_ref())];
    let is_sha256 = matches!(Naming::of(&project.root), Naming::Sha256);
    patch::write([&sides[0], &sides[1]], is_sha256, &repository, &mut std::io::stdout().lock())?;
    describe(&changes, project, when);
    Ok(())
}

/// Says what the patch does, and what to beware of.
fn describe(changes: &[(Name, Change)], project: &Project, when: &str) {
    let names = Vec::from_iter(changes.iter().map(|(name, _)| name.to_string()));
    style::remark(&format!("This patch brings back what was lost {when}: {}.", text::some_of(&names, MOST_NAMED)));
    let undone =
        Vec::from_iter(changes.iter().filter(|(_, change)| change.undoes_more).map(|(name, _)| name.to_string()));
    if !undone.is_empty() {
        let names = text::some_of(&undone, MOST_NAMED);
        style::warning(&format!(
            "it also takes out all else that came to these in that turn: {names}. To compare first, use --to DIR."
        ));
    }
    for (name, _) in changes.iter().filter(|(_, change)| change.has_conflicts) {
        style::warning(&format!(
            "{name} has changed again in the same lines, so it gets both versions, between conflict markers."
        ));
    }
    if changes.iter().any(|(name, _)| !name::path(name, &project.root).starts_with(&project.folder)) {
        let root = paths::quoted(&project.root);
        style::warning(&format!(
            "git passes over the files outside the folder that it runs in, so use `git -C {root} apply`."
        ));
    }
}

fn write_whole(recoveries: &[Recovery], root: &Path, folder: &Path, when: &str) -> Result<()> {
    let mut wanted = Vec::new();
    for recovery in recoveries {
        let name = name::of(&recovery.path, root);
        match recovery.whole() {
            Ok(version) => wanted.extend(version.map(|version| (name::path(&name, folder), version, recovery.file))),
            Err(error) => style::warning(&format!("{name} is left out: {error}.")),
        }
    }
    ensure!(!wanted.is_empty(), "there is no file to write");
    for (target, ..) in &wanted {
        let is_in_the_way = |path: &&Path| path.symlink_metadata().is_ok() && (path == target || !path.is_dir());
        if let Some(path) = target.ancestors().find(is_in_the_way) {
            bail!("{} exists already, so nothing was written. Name another folder", path.display());
        }
    }
    for (target, version, file) in &wanted {
        let permissions = file.before.and_then(|before| before.permissions);
        write_new(target, version, permissions).with_context(|| format!("cannot write {}", target.display()))?;
    }
    let names = Vec::from_iter(wanted.iter().map(|(target, ..)| target.display().to_string()));
    say!("Wrote what was lost {when}: {}.", text::printable(&text::some_of(&names, MOST_NAMED)));
    Ok(())
}

fn write_new(path: &Path, version: &Version, permissions: Option<u16>) -> Result<()> {
    path.parent().map(std::fs::create_dir_all).transpose()?;
    if version.mode == Mode::Link {
        return Ok(files::link(&version.bytes.to_path_lossy(), path)?);
    }
    files::create_private(path)?.write_all(&version.bytes)?;
    Ok(permissions.map_or(Ok(()), |bits| files::set_permissions(path, bits))?)
}
