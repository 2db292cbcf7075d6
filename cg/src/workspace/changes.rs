//! This session's diff: from git where there is one, and else from the recorded edits.

use super::start::Start;
use super::version::{MAX_FILE, Note, Version, compare, summary_only};
use crate::facts::Ledger;
use crate::git::{Blob, Git};
use crate::redact::excerpt;
use crate::{files, project::Project};

use std::collections::{BTreeMap, BTreeSet};

/// More files than this are named only.
const MAX_COMPARED: usize = 150;
const MAX_NAMED: usize = 1000;

pub struct Change {
    pub path: String,
    pub note: Note,
    pub diff: String,
    /// Whether a step of the agent could have made it.
    pub explained: bool,
}

/// The paths that the agent edited, as git names them.
pub fn edited(ledger: &Ledger, project: &Project) -> BTreeSet<String> {
    ledger.edited.iter().map(|path| from_root(path, project)).collect()
}

fn from_root(path: &str, project: &Project) -> String {
    let whole = project.folder.join(crate::paths::expand(path));
    // An edit through a link changes its target. Of a deleted file, only the folder can be resolved.
    let in_real_folder = whole.parent().zip(whole.file_name()).map(|(folder, name)| files::real(folder).join(name));
    let whole = files::real(&in_real_folder.unwrap_or(whole));
    whole.strip_prefix(&project.root).unwrap_or(&whole).to_string_lossy().replace('\\', "/")
}

/// `project` is `None` when the workspace cannot be used.
pub fn of_session(ledger: &Ledger, project: Option<&Project>, start: Option<&Start>) -> Vec<Change> {
    let recorded = recorded(ledger, project);
    let Some(repository) = project.and_then(|project| Repository::open(ledger, project, start)) else {
        return recorded;
    };
    let mut changes = repository.changes();
    changes.sort_by_key(|change| !change.explained);
    let mut beyond_git = repository.not_shown_by_git(recorded);
    beyond_git.retain(|change| !changes.iter().any(|shown| shown.path == change.path));
    changes.extend(beyond_git);
    changes
}

/// A repository as a session sees it.
struct Repository<'a> {
    ledger: &'a Ledger,
    project: &'a Project,
    start: Option<&'a Start>,
    git: Git,
    /// The commit that the work stands on.
    base: Option<String>,
    /// That is not known to be the commit on which the session began.
    base_has_moved: bool,
    /// The files that differ from `base`.
    differing: BTreeSet<String>,
    /// The uncommitted work from before the session.
    earlier_work: BTreeMap<String, Version>,
    edited: BTreeSet<String>,
    edited_this_turn: BTreeSet<String>,
}

impl<'a> Repository<'a> {
    fn open(ledger: &'a Ledger, project: &'a Project, start: Option<&'a Start>) -> Option<Repository<'a>> {
        let git = Git::open(&project.root)?;
        let mut differing = git.dirty()?;
        let base = start.map_or_else(|| git.head(), |start| start.base(&git));
        let base_has_moved = start.is_none_or(|start| start.moved || start.head != base);
        if start.is_some() {
            differing.extend(git.committed_since(base.as_deref()));
        }
        let mut earlier_work = start.map(|start| start.dirty.clone()).unwrap_or_default();
        // After a switch, the user's earlier work may be in a stash.
        earlier_work.retain(|path, _| !base_has_moved || differing.contains(path));
        let edits = ledger.calls_this_turn().flat_map(|call| &call.edits).filter(|edit| !edit.path.is_empty());
        let edited_this_turn = edits.map(|edit| from_root(&edit.path, project)).collect();
        let edited = edited(ledger, project);
        Some(Repository {
            ledger,
            project,
            start,
            git,
            base,
            base_has_moved,
            differing,
            earlier_work,
            edited,
            edited_this_turn,
        })
    }

    fn changes(&self) -> Vec<Change> {
        let paths = self.candidates();
        let (compared, only_named) = paths.split_at(paths.len().min(MAX_COMPARED));
        let blobs = self.base.as_ref().map(|base| self.git.contents(base, compared, MAX_FILE)).unwrap_or_default();
        let change =
            |path: &String, note, diff| Change { path: path.clone(), note, diff, explained: self.is_explained(path) };

        let mut changes = Vec::new();
        for (at, path) in compared.iter().enumerate() {
            let old = match self.earlier_work.get(*path) {
                Some(earlier) => earlier,
                None => &Version::committed(path, blobs.get(at).unwrap_or(&Blob::Absent)),
            };
            changes.extend(compare(path, old, &self.on_disk(path)).map(|(note, diff)| change(path, note, diff)));
        }
        changes.extend(only_named.iter().map(|path| change(path, Note::Changed, String::new())));
        changes
    }

    /// The files that may have changed in this session, those that the agent edited first.
    fn candidates(&self) -> Vec<&String> {
        let mut paths = Vec::from_iter(BTreeSet::from_iter(self.differing.iter().chain(self.earlier_work.keys())));
        paths.sort_by_key(|path| (!self.edited.contains(*path), self.earlier_work.contains_key(*path)));
        paths.retain(|path| self.earlier_work.get(*path).is_none_or(|old| !old.is_same_as(&self.on_disk(path))));
        paths.truncate(MAX_NAMED);
        paths
    }

    fn is_explained(&self, path: &str) -> bool {
        let by_user = self.start.is_some_and(|start| start.written_while_idle(&self.project.root.join(path)));
        let by_agent =
            || self.edited.contains(path) || self.ledger.writes_widely || is_named_by_command(self.ledger, path);
        self.edited_this_turn.contains(path) || (!by_user && by_agent())
    }

    /// Git does not show ignored files, files elsewhere, or commits from before the start that we have.
    fn not_shown_by_git(&self, recorded: Vec<Change>) -> Vec<Change> {
        let at_head = self.git.contents("HEAD", &Vec::from_iter(recorded.iter().map(|change| &change.path)), 0);
        let is_missed = |(change, at_head): &(Change, Blob)| {
            let is_untracked = *at_head == Blob::Absent && self.project.root.join(&change.path).exists();
            // A shell line's path is read from the session's first folder, which the agent may have left.
            let is_guessed = self.ledger.moved_to.is_some() && change.diff.is_empty();
            // A forked session starts with the agent's earlier work among the uncommitted files.
            let is_inherited = self.earlier_work.contains_key(&change.path);
            (self.base_has_moved || is_untracked || is_inherited) && !is_guessed
        };
        recorded.into_iter().zip(at_head).filter(is_missed).map(|(change, _)| change).collect()
    }

    fn on_disk(&self, path: &str) -> Version {
        Version::on_disk(&self.project.root, path)
    }
}

fn is_named_by_command(ledger: &Ledger, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    ledger.calls().any(|(.., call)| call.may_write() && call.title.as_str().contains(name))
}

fn recorded(ledger: &Ledger, project: Option<&Project>) -> Vec<Change> {
    let mut diffs: BTreeMap<_, _> = ledger.edited.iter().map(|path| (path.as_str(), String::new())).collect();
    for edit in ledger.all_edits().filter(|edit| !edit.path.is_empty()) {
        let diff = diffs.entry(&edit.path).or_default();
        if edit.whole || edit.deleted {
            diff.clear();
        }
        match (edit.deleted, edit.diff.as_str()) {
            (true, _) => diff.push_str("(deleted)\n"),
            (false, "") => {}
            (false, text) => diff.push_str(&format!("@@\n{}\n", text.trim_end())),
        }
    }
    let change = |(path, diff): (&str, String)| {
        let summary = summary_only(path);
        let path = project.map_or_else(|| path.to_owned(), |project| from_root(path, project));
        Change {
            path,
            note: summary.unwrap_or(Note::Recorded),
            diff: if summary.is_some() { String::new() } else { excerpt(&diff, 20_000) },
            explained: true,
        }
    };
    diffs.into_iter().map(change).collect()
}
