//! `cg review --base`: the work since a merge base, under the settings and rules that stood there.

use super::{Args, Judged, Reviewing, coverage, exit_code, screen, with_flags};
use crate::cli::Here;
use crate::cli::style::{self, DIM, say};
use crate::config::{Config, PROJECT_FILE};
use crate::git::Git;
use crate::judge::{Case, Files, Subject};
use crate::ledger::Ledger;
use crate::memory::rules::Rulebook;
use crate::redact::{Redactor, Stores};
use crate::session::State;
use crate::step::Step;
use crate::text;
use crate::tools::Request;
use crate::workspace::name;
use crate::workspace::snapshot::{MAX_FILE, Snapshots};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub struct Branch<'a> {
    args: &'a Args,
    here: &'a Here,
    pub git: Git,
    /// What the user has named as the base, fit to be shown.
    reference: String,
    merge_base: String,
    pub config: Config,
    /// What the work was meant to do.
    pub request: Option<String>,
}

/// A branch's result.
pub struct Reviewed {
    pub judged: Judged,
    /// How much was reviewed and since when, as "2 changed files since commit 0123456789".
    pub extent: String,
}

impl<'a> Branch<'a> {
    pub fn open(reference: &str, args: &'a Args, here: &'a Here) -> Result<Branch<'a>> {
        let project = &here.project;
        let git = Git::open(&project.root).filter(|_| project.is_git()).context(
            "--base compares git commits, but this folder is not in a git repository. Run it inside your project",
        )?;
        let merge_base = merge_base(&git, reference)?;
        Redactor::of([Stores::All(project.clone())]).install();
        // A branch must not choose how it is judged.
        let at_base = |path: &Path| Ok(committed(&git, &merge_base, path, &project.root).unwrap_or_default());
        let config = with_flags(Config::with_files(&here.home, project, &at_base), args)?;
        let (reference, request) = (text::label(reference, 100), args.request.clone());
        Ok(Branch { args, here, git, reference, merge_base, config, request })
    }

    /// Does what the flags ask for, and prints the result.
    pub fn run(&self, call: Option<&Request>) -> Result<ExitCode> {
        self.config.problems.iter().for_each(|problem| style::warning(problem));
        if let Some(request) = call {
            return self.means()?.look_up(&self.case(), request);
        }
        if self.args.print_brief {
            let mut means = self.means()?;
            means.snapshots = Some(self.changes()?);
            means.print_brief(&self.case());
            return Ok(ExitCode::SUCCESS);
        }
        let Reviewed { judged, extent } = self.review()?;
        judged.warnings.iter().for_each(|warning| style::warning(warning));
        if self.args.json {
            style::json(&serde_json::json!({"host": null, "base": self.merge_base, "stops": [&judged]}))?;
        } else {
            say!("{DIM}{extent}, where this branch left {}{DIM:#}", self.reference);
            screen::print(&judged, None);
        }
        Ok(exit_code(&[judged]))
    }

    pub fn review(&self) -> Result<Reviewed> {
        // A settings file that cannot be read switches the runs off, and is then the real cause.
        let means = self.means().map_err(|error| match self.config.problems.first() {
            Some(problem) => error.context(problem.clone()),
            None => error,
        });
        let (mut means, changes) = (means?, self.changes()?);
        let rulebook = Rulebook { home: &self.here.home, settings: &self.config.settings, project: &self.here.project };
        ensure!(
            self.args.run || !means.available.is_empty() || rulebook.for_stop().is_ok_and(|rules| !rules.is_empty()),
            "nothing can check this branch: it needs a reviewer or --run. \
             Add --run to run the project's tests, or name a model with --reviewer"
        );
        let files = text::count(changes.events.len(), "changed file");
        let changed =
            Vec::from_iter(changes.events.iter().map(|event| name::path(&event.name, &self.here.project.root)));
        means.snapshots = Some(changes);
        let extent = format!("{files} since commit {}", text::head(&self.merge_base, 10));
        let mut judged = means.review(&self.case());
        judged.warnings.extend(rulebook.problems(None)?);
        self.note_gaps(&mut judged, &changed);
        Ok(Reviewed { judged, extent })
    }

    fn note_gaps(&self, judged: &mut Judged, changed: &[PathBuf]) {
        let project = &self.here.project;
        let has_settings = |folder: &Path| {
            let file = folder.join(PROJECT_FILE);
            file.is_file() && committed(&self.git, &self.merge_base, &file, &project.root).is_some()
        };
        judged.warnings.extend(coverage::of_settings(project, changed, has_settings));
        if let Some(warning) = coverage::of_checkout(project, changed, &self.git).filter(|_| self.args.run) {
            judged.lack_checks(warning);
        }
    }

    fn means(&self) -> Result<Reviewing<'_>> {
        Reviewing::new(self.here, &self.config.settings, None, None, self.args)
    }

    fn case(&self) -> Case {
        let mut ledger = Ledger::default();
        self.request.iter().for_each(|request| ledger.apply(Step::Prompt { text: request.clone(), at: None }));
        let state = State { project: self.here.project.clone(), ..State::default() };
        Case::new(Subject::Branch, None, ledger, Files::Since(self.merge_base.clone()), &state)
    }

    fn changes(&self) -> Result<Snapshots> {
        let snapshots = Snapshots::since_commit(&self.here.project.root, &self.merge_base, self.here.home.root())?;
        ensure!(
            !snapshots.events.is_empty(),
            "nothing has changed since this branch left `{}`, so there is nothing to review. \
             Check out the branch with the changes, or name an earlier base",
            self.reference
        );
        Ok(snapshots)
    }
}

fn merge_base(git: &Git, reference: &str) -> Result<String> {
    let shown = text::label(reference, 100);
    let commit = (!reference.starts_with('-')).then(|| git.commit(&format!("{reference}^{{commit}}"))).flatten();
    let commit = commit.with_context(|| {
        format!("`{shown}` is not a branch, tag or commit in this clone. Check its spelling, or `git fetch` it first")
    })?;
    git.merge_base(&commit, "HEAD").with_context(|| {
        format!(
            "`{shown}` and this branch have no commit in common, so they cannot be compared. \
             If the clone is shallow, run `git fetch --unshallow`"
        )
    })
}

/// The text of a file below `root` in a commit.
pub fn committed(git: &Git, commit: &str, path: &Path, root: &Path) -> Option<String> {
    let name = path.strip_prefix(root).ok()?.to_string_lossy().replace('\\', "/");
    Some(crate::decode::lines(&git.objects(&[format!("{commit}:{name}")], MAX_FILE as usize).pop()??))
}
