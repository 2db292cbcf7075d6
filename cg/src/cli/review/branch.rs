//! `cg review --base`: the work since a merge base, under the settings and rules that stood there.

use super::{Args, Reviewing, exit_code, settings_of};
use crate::cli::Here;
use crate::cli::style::{self, DIM, say};
use crate::config::Config;
use crate::git::Git;
use crate::judge::{Case, Files, Subject};
use crate::ledger::Ledger;
use crate::memory::rules::Rulebook;
use crate::redact::{Redactor, Stores};
use crate::session::State;
use crate::step::Step;
use crate::text;
use crate::tools::Request;
use crate::workspace::snapshot::{MAX_FILE, Snapshots};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::ExitCode;

pub fn run(reference: &str, call: Option<&Request>, args: &Args, here: &Here) -> Result<ExitCode> {
    let project = &here.project;
    let git = Git::open(&project.root)
        .filter(|_| project.is_git())
        .context("--base needs a git repository, and this folder is in none")?;
    let base = merge_base(&git, reference)?;
    let shown = text::label(reference, 100);
    Redactor::of([Stores::All(project.clone())]).install();
    // A branch must not choose how it is judged.
    let at_base = |path: &Path| Ok(committed(&git, &base, path, &project.root).unwrap_or_default());
    let settings = settings_of(Config::with_files(&here.home, project, &at_base), args)?;
    let mut ledger = Ledger::default();
    args.request.iter().for_each(|request| ledger.apply(Step::Prompt { text: request.clone(), at: None }));
    let state = State { project: project.clone(), ..State::default() };
    let case = Case::new(Subject::Branch, None, ledger, Files::Since(base.clone()), &state);
    let mut means = Reviewing::new(here, &settings, None, None, args)?;
    if let Some(request) = call {
        return means.look_up(&case, request);
    }
    let snapshots = Snapshots::since_commit(&project.root, &base, here.home.root())?;
    ensure!(
        !snapshots.events.is_empty(),
        "nothing has changed since the merge base with `{shown}`, so there is nothing to judge"
    );
    let has_rules =
        || Rulebook { home: &here.home, settings: &settings, project }.for_stop().is_ok_and(|rules| !rules.is_empty());
    ensure!(
        args.print_brief || args.run || !means.available.is_empty() || has_rules(),
        "a branch has no claims to check, so it needs a reviewer or --run"
    );
    let changes = text::count(snapshots.events.len(), "changed file");
    means.snapshots = Some(snapshots);
    let Some(stops) = means.review(&case).map(|judged| [judged]) else { return Ok(ExitCode::SUCCESS) };
    if args.json {
        style::json(&serde_json::json!({"host": null, "base": base, "stops": stops}))?;
    } else {
        say!("{DIM}{changes} since {}, the merge base with {shown}{DIM:#}", text::head(&base, 10));
        stops[0].print("");
    }
    Ok(exit_code(&stops))
}

fn merge_base(git: &Git, reference: &str) -> Result<String> {
    let shown = text::label(reference, 100);
    let commit = (!reference.starts_with('-')).then(|| git.commit(&format!("{reference}^{{commit}}"))).flatten();
    let commit =
        commit.with_context(|| format!("`{shown}` is no branch, tag or commit here. In CI, fetch it first"))?;
    git.merge_base(&commit, "HEAD").with_context(|| {
        format!("`{shown}` and HEAD share no commit. If the clone is shallow, fetch its whole history")
    })
}

fn committed(git: &Git, commit: &str, path: &Path, root: &Path) -> Option<String> {
    let name = path.strip_prefix(root).ok()?.to_string_lossy().replace('\\', "/");
    Some(crate::decode::lines(&git.objects(&[format!("{commit}:{name}")], MAX_FILE as usize).pop()??))
}
