//! What a rule asks about the files, the branch and the session. Nothing is read until it asks.

use crate::ledger::{Call, Ledger, is_scratch};
use crate::rule::{Location, RuleContext};
use crate::shell::started::{self, Started};
use crate::{files, paths, project::Project};
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

const LARGEST_FILE: u64 = 8 * 1024 * 1024;

pub struct LiveContext<'a> {
    project: &'a Project,
    /// Where the call starts.
    pub(super) folder: &'a Path,
    read_ledger: &'a dyn Fn() -> Option<Ledger>,
    ledger: OnceCell<Option<Ledger>>,
    passed: OnceCell<Vec<Started>>,
    changed: OnceCell<Vec<Location>>,
}

impl<'a> LiveContext<'a> {
    pub fn new(project: &'a Project, folder: &'a Path, read_ledger: &'a dyn Fn() -> Option<Ledger>) -> Self {
        LiveContext {
            project,
            folder,
            read_ledger,
            ledger: OnceCell::new(),
            passed: OnceCell::new(),
            changed: OnceCell::new(),
        }
    }

    /// Takes these as the changed files, in place of those that the ledger's calls name.
    pub fn with_changed<'p>(self, paths: impl Iterator<Item = &'p str>) -> Self {
        LiveContext { changed: paths.map(|path| self.locate(&[], path)).collect::<Vec<_>>().into(), ..self }
    }

    fn ledger(&self) -> Option<&Ledger> {
        self.ledger.get_or_init(self.read_ledger).as_ref()
    }

    fn resolve(&self, moves: &[String], path: &str) -> PathBuf {
        let steps = moves.iter().map(String::as_str).chain([path]);
        let joined =
            steps.fold(self.folder.to_owned(), |here, step| here.join(paths::expand(&step.replace("$HOME/", "~/"))));
        paths::without_dots(&joined)
    }

    /// The path from the root of whichever of the project's worktrees holds it.
    fn inside(&self, path: &Path) -> Option<PathBuf> {
        let folder = path.ancestors().find(|folder| folder.is_dir())?;
        let there = Project::of(folder);
        let real = there.folder.join(path.strip_prefix(folder).ok()?);
        let root = if there.key == self.project.key { &there.root } else { &self.project.root };
        real.strip_prefix(root).or_else(|_| path.strip_prefix(root)).ok().map(Path::to_owned)
    }
}

impl RuleContext for LiveContext<'_> {
    fn locate(&self, moves: &[String], path: &str) -> Location {
        // A folder that a variable names could be anywhere.
        let is_unknown = |step: &str| step.starts_with(['$', '`']) && !step.starts_with("$HOME/");
        if is_unknown(path) || (Path::new(path).is_relative() && moves.iter().any(|step| is_unknown(step))) {
            return Location::default();
        }
        let whole = self.resolve(moves, path);
        let from_home = whole.strip_prefix(paths::user_home()).ok().map(|rest| Path::new("~").join(rest));
        let text = |path: &Path| {
            path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/").trim_end_matches('/').to_owned()
        };
        Location {
            inside: self.inside(&whole).as_deref().map(text),
            whole: [whole].iter().chain(&from_home).map(|path| text(path)).collect(),
        }
    }

    fn is_on_branch(&self, moves: &[String], fits: &dyn Fn(&str) -> bool) -> bool {
        let folder = self.resolve(moves, ".");
        folder.is_dir() && Project::of(&folder).branch().is_some_and(|branch| fits(&branch))
    }

    fn text_of(&self, file: &Location) -> String {
        file.whole.first().and_then(|path| files::read_text(path.as_ref(), LARGEST_FILE).ok()).unwrap_or_default()
    }

    fn passed(&self) -> &[Started] {
        self.passed.get_or_init(|| {
            let mut passed = Vec::new();
            for (.., call) in self.ledger().iter().flat_map(|ledger| ledger.calls().rev()) {
                if has_passed(call) {
                    passed.extend(started::all(call.title.as_str()));
                }
                if call.edits.iter().any(|edit| !is_scratch(&edit.path) && !edit.path.ends_with(".log")) {
                    break;
                }
            }
            passed
        })
    }

    fn changed(&self) -> &[Location] {
        self.changed.get_or_init(|| {
            let start = [self.project.folder.to_string_lossy().into_owned()];
            self.ledger().iter().flat_map(|ledger| &ledger.edited).map(|path| self.locate(&start, path)).collect()
        })
    }
}

/// Whether a command has ended with no sign of failure.
fn has_passed(call: &Call) -> bool {
    let is_red = call.has_failed() || call.runs.iter().any(|run| run.has_failed());
    call.is_shell() && call.status.is_some() && !call.was_refused() && !is_red
}
