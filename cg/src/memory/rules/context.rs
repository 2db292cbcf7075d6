//! What a rule asks about the files, the branch and the session. Nothing is read until it asks.

use crate::ledger::{Call, Ledger, is_scratch};
use crate::rule::{Checkout, Head, Location, Meaning, RuleContext};
use crate::shell::started::{self, Started};
use crate::{files, git, git::Git, paths, project::Project};
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

const LARGEST_FILE: u64 = 8 * 1024 * 1024;
/// Stands for the folder above one that only the shell could tell, such as `$(mktemp -d)`. It exists nowhere.
const UNKNOWN: &str = "/\0";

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

    /// The same call, as another project sees it.
    pub(super) fn for_project(&self, project: &'a Project) -> Self {
        LiveContext::new(project, self.folder, self.read_ledger)
    }

    /// Takes these as the changed files, in place of those that the ledger's calls name.
    pub fn with_changed<'p>(self, paths: impl Iterator<Item = &'p str>) -> Self {
        LiveContext {
            changed: paths.map(|path| self.locate(&self.resolve(&[], path))).collect::<Vec<_>>().into(),
            ..self
        }
    }

    fn ledger(&self) -> Option<&Ledger> {
        self.ledger.get_or_init(self.read_ledger).as_ref()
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
    fn resolve(&self, moves: &[String], path: &str) -> PathBuf {
        moves.iter().map(String::as_str).chain([path]).fold(self.folder.to_owned(), |here, step| follow(&here, step))
    }

    fn locate(&self, whole: &Path) -> Location {
        if whole.starts_with(UNKNOWN) {
            return Location::default();
        }
        let from_home = whole.strip_prefix(paths::user_home()).ok().map(|rest| Path::new("~").join(rest));
        let text = |path: &Path| {
            path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/").trim_end_matches('/').to_owned()
        };
        Location {
            inside: self.inside(whole).as_deref().map(text),
            whole: [whole].into_iter().chain(from_home.as_deref()).map(text).collect(),
        }
    }

    fn checkout(&self, path: &Path) -> Option<Checkout> {
        let there =
            Project::of(path.ancestors().find(|folder| folder.is_dir()).filter(|_| !path.starts_with(UNKNOWN))?);
        let is_own = there.key == self.project.key || self.adopts(&there.root);
        let branch = git::current_branch(&there);
        there.is_git().then(|| Checkout {
            root: there.root,
            repository: there.key.into(),
            is_own,
            head: branch.map_or(Head::Unknown, Head::On),
        })
    }

    fn adopts(&self, root: &Path) -> bool {
        !self.project.is_git() && self.inside(root).is_some()
    }

    fn is_own_source(&self, folder: &Path, address: &str) -> bool {
        let spelled_out = address.starts_with(['~', '$']).then(|| follow(folder, address));
        match spelled_out {
            Some(path) => path.starts_with(UNKNOWN) || self.project.is_at_address(&path.to_string_lossy(), folder),
            None => self.project.is_at_address(address, folder),
        }
    }

    fn meaning(&self, root: &Path, name: &str) -> Meaning {
        let Some(git) = Git::open(root).filter(|_| !name.starts_with('-')) else { return Meaning::Nothing };
        let name = if name.starts_with("@{") { git.branch_named(name).unwrap_or(name.into()) } else { name.into() };
        match git.branch(&name) {
            Some(branch) => {
                branch.worktree.map_or(Meaning::Branch(name), |tree| Meaning::BranchInUse(files::real(&tree)))
            }
            None if git.commit(&format!("{name}^{{commit}}")).is_some() => Meaning::Commit,
            None if git.has_remote_branch(&name) => Meaning::RemoteBranch,
            None => Meaning::Nothing,
        }
    }

    fn push_target(&self, root: &Path, branch: &str) -> Option<(String, String)> {
        Git::open(root)?.branch(branch)?.pushes_to
    }

    fn is_tracked(&self, root: &Path, path: &Path) -> bool {
        let name = files::real_so_far(path).strip_prefix(root).map(|name| name.to_string_lossy().replace('\\', "/"));
        name.is_ok_and(|name| Git::open(root).is_some_and(|git| git.tracks(&name)))
    }

    fn exists(&self, path: &Path) -> bool {
        path.symlink_metadata().is_ok()
    }

    fn text_of(&self, file: &Path) -> String {
        files::read_text(file, LARGEST_FILE).unwrap_or_default()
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
            self.ledger()
                .iter()
                .flat_map(|ledger| &ledger.edited)
                .map(|path| self.locate(&self.resolve(&start, path)))
                .collect()
        })
    }
}

/// Where a path that the shell is given leads from `here`.
fn follow(here: &Path, step: &str) -> PathBuf {
    let end_of_first = match step.get(..2) {
        Some("$(") => step.find(')').map(|at| at + 1),
        _ => step.find('/'),
    };
    let (first, rest) = step.split_at(end_of_first.unwrap_or(step.len()));
    let start = match first {
        "~" | "$HOME" | "${HOME}" => paths::user_home(),
        "$PWD" | "${PWD}" | "$(pwd)" => here.to_owned(),
        "$(git rev-parse --show-toplevel)" => Project::repository_around(here).unwrap_or(here).to_owned(),
        _ if step.starts_with(['$', '`']) => Path::new(UNKNOWN).join(crate::text::key(first)),
        _ => return paths::without_dots(&here.join(step)),
    };
    paths::without_dots(&start.join(rest.trim_start_matches('/')))
}

/// Whether a command has ended with no sign of failure.
fn has_passed(call: &Call) -> bool {
    let is_red = call.has_failed() || call.runs.iter().any(|run| run.has_failed());
    call.is_shell() && call.status.is_some() && !call.was_refused() && !is_red
}
