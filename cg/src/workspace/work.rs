//! The agent's work on the files: its diff, what else has changed, and whose a quoted line is.

use super::author::Author;
use super::history::{self, Contents, History};
use super::note::{self, Note};
use super::snapshot::{AttributionInput, Id, Kept, Repository, Snapshots};
use super::weave::{self, Weave};
use super::{damage, name, recorded};
use crate::ledger::{GitVerb, Ledger, is_scratch};
use crate::pause::Span;
use crate::project::Project;
use crate::redact::excerpt;
use std::collections::{BTreeSet, HashMap};
use std::ops::{RangeBounds, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// More files than this are named only.
const MAX_COMPARED: usize = 150;
const MAX_NAMED: usize = 1000;
const MAX_DIFF: usize = 200_000;
const MOST_OTHER_REPOSITORIES: usize = 4;

pub struct Change {
    pub path: String,
    pub note: Note,
    /// Redacted.
    pub diff: String,
    /// The agent, or unknown.
    pub author: Author,
    /// It was made in a turn that is being judged.
    pub is_recent: bool,
    /// Someone else has changed the file too, and the diff leaves that out.
    pub is_shared: bool,
}

/// How much of the workspace could be seen.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Coverage {
    /// Snapshots from before the work.
    Whole,
    /// The files against `HEAD`.
    Uncommitted,
    #[default]
    RecordedEdits,
}

#[derive(Default)]
pub struct Work {
    /// The most telling first.
    pub changes: Vec<Change>,
    /// What the snapshots show of them since the agent was last sent back, if that was asked for.
    pub since_block: Option<Vec<Change>>,
    pub coverage: Coverage,
    /// Files that only others have changed of late.
    pub by_others: BTreeSet<String>,
    /// Commits that a reset of the agent's has left behind.
    pub dropped_commits: Vec<String>,
    /// Sentences on harm that the diff does not show.
    pub damage: Vec<String>,
    /// The worktree that the agent is in, from which paths are shown.
    root: PathBuf,
    pauses: Vec<Span>,
    pub(super) snapshots: Option<Arc<Snapshots>>,
    pub(super) against_head: Vec<Snapshots>,
    pub(super) weaves: HashMap<PathBuf, Weave>,
}

impl Change {
    /// Its diff is of the agent's edit calls, and not of the file.
    pub fn is_recorded(&self) -> bool {
        self.note == Note::Recorded
    }

    /// It is committed on another branch, and not in the working tree.
    pub fn is_elsewhere(&self) -> bool {
        self.note == Note::Elsewhere
    }

    /// A recent change of the agent's, with no diff.
    pub(super) fn new(path: String, note: Note) -> Change {
        Change { path, note, diff: String::new(), author: Author::Agent, is_recent: true, is_shared: false }
    }
}

impl Work {
    /// When the files are not on this machine, or also hold later work.
    pub fn recorded_only(ledger: &Ledger) -> Work {
        let mut work = Work { changes: recorded::changes(ledger, |_, _| false, str::to_owned), ..Work::default() };
        work.rank();
        work
    }

    /// `snapshots` end with one of the files as they are now.
    pub fn new(snapshots: Option<Arc<Snapshots>>, input: &AttributionInput, root: &Path, pauses: Vec<Span>) -> Work {
        let snapshots = snapshots.filter(|snapshots| snapshots.marks.len() > 1);
        let mut work = Work { root: root.to_owned(), pauses, ..Work::default() };
        let unwatched = unwatched_repositories(snapshots.as_deref(), input);
        let against_head: Vec<_> =
            unwatched.iter().filter_map(|folder| Snapshots::against_head(folder, input)).collect();
        snapshots.as_deref().into_iter().chain(&against_head).for_each(|view| work.add_changes(view, ..));
        work.against_head = against_head;
        work.coverage = match snapshots {
            Some(_) => Coverage::Whole,
            None if work.against_head.is_empty() => Coverage::RecordedEdits,
            None => Coverage::Uncommitted,
        };
        if let Some(snapshots) = &snapshots {
            work.add_what_else_happened(snapshots);
            work.damage = damage::in_this_turn(snapshots, input.project, root);
        }
        work.snapshots = snapshots;
        work.add_recorded(input);
        work.rank();
        work
    }

    /// Notes what has changed since the snapshot `mark`, at which the agent was sent back.
    pub fn add_since_block(&mut self, mark: usize) {
        self.since_block =
            self.snapshots.as_deref().filter(|all| mark < all.marks.len()).map(|all| self.part(all, mark + 1..));
    }

    /// What the calls with these serial numbers changed, which are those of one round.
    pub fn of_calls(&self, calls: &RangeInclusive<u64>, ledger: &Ledger, project: &Project) -> Vec<Change> {
        let all = self.snapshots.as_deref();
        let mut changes = all.and_then(|all| Some(self.part(all, all.marks_of(calls)?))).unwrap_or_default();
        let path = |recorded: &str| name::resolve(recorded, project);
        // No snapshot shows an edit that was made before the first, or was undone before the next.
        let is_shown = |recorded: &str, serial: u64| {
            let has_diff = |change: &Change| {
                change.path == self.shown(&path(recorded)) && !matches!(change.note, Note::NotKept | Note::Paused)
            };
            !calls.contains(&serial)
                || (all.is_some_and(|all| serial > all.marks[0].calls) && changes.iter().any(has_diff))
        };
        let recorded = recorded::changes(ledger, is_shown, |recorded| self.shown(&path(recorded)));
        changes.extend(recorded);
        changes
    }

    /// The changes that these snapshots found.
    fn part(&self, all: &Snapshots, marks: impl RangeBounds<usize>) -> Vec<Change> {
        let mut part = Work { root: self.root.clone(), pauses: self.pauses.clone(), ..Work::default() };
        part.add_changes(all, marks);
        part.rank();
        part.changes
    }

    /// Whether the snapshots show every change of this file.
    pub fn watches(&self, change: &Change) -> bool {
        self.snapshots.as_ref().is_some_and(|all| all.watch(&name::of(&self.root.join(&change.path), &all.root)))
    }

    /// What those of these files that the snapshots have kept held at the stop, by their paths as they are shown.
    pub fn texts_at_stop(&self, paths: &[&String]) -> HashMap<String, String> {
        let Some(all) = &self.snapshots else { return HashMap::new() };
        let named = paths.iter().map(|path| (*path, name::of(&self.root.join(path), &all.root)));
        let files: Vec<_> = named.filter_map(|(path, name)| Some((path, all.content(&name)?, name))).collect();
        let contents = all.read(files.iter().map(|(_, content, name)| (name, content.id, content.kept)));
        let text = |id| history::as_text(&contents, Some(id)).ok();
        files.iter().filter_map(|(path, content, _)| Some(((*path).clone(), text(content.id)?))).collect()
    }

    fn add_changes(&mut self, view: &Snapshots, marks: impl RangeBounds<usize>) {
        let mut histories = History::all(view, marks);
        histories.sort_by_cached_key(|history| {
            (
                !history.is_edited_by_hand(),
                history.author() != Author::Agent,
                note::is_minor(&history.name.to_string()),
                std::cmp::Reverse(history.last_touched()),
            )
        });
        let is_compared =
            |history: &&History| note::summary_only(&history.name.to_string(), history.is_edited_by_hand()).is_none();
        let contents = view.read(histories.iter().take(MAX_COMPARED).filter(is_compared).flat_map(History::wanted));
        for (place, history) in histories.iter().enumerate().take(MAX_NAMED) {
            let path = name::path(history.name, &view.root);
            let summary = note::summary_only(&history.name.to_string(), history.is_edited_by_hand())
                .or(history.spans_pause(&view.marks, &self.pauses).then_some(Note::Paused))
                .or((place >= MAX_COMPARED).then_some(Note::NamedOnly));
            let named = Change {
                author: history.author(),
                is_recent: history.last_touched() >= view.first_judged_turn(),
                ..Change::new(self.shown(&path), Note::Deleted)
            };
            match summary.map_or_else(|| history.weave(view, &contents), Err) {
                Ok(weave) => {
                    self.changes.extend(woven_changes(history, &weave, &named));
                    self.weaves.insert(path, weave);
                }
                Err(_) if history.is_undone() => {}
                Err(_) if history.is_deleted() => self.changes.push(named),
                Err(note) => self.changes.push(Change { note, ..named }),
            }
        }
    }

    fn add_what_else_happened(&mut self, snapshots: &Snapshots) {
        let others = snapshots.events.iter().filter(|event| !event.may_be_agents());
        self.by_others = others.map(|event| self.shown(&name::path(&event.name, &snapshots.root))).collect();
        self.by_others.retain(|path| !self.changes.iter().any(|change| change.path == *path));
        for repository in &snapshots.repositories {
            self.dropped_commits.extend(repository.dropped.iter().map(|subject| excerpt(subject, 200)));
            self.add_commits_elsewhere(snapshots, repository);
        }
    }

    /// The agent's commits that are on another branch than the one it has ended on.
    fn add_commits_elsewhere(&mut self, snapshots: &Snapshots, repository: &Repository) {
        let Some(git) = (!repository.commits.is_empty()).then(|| snapshots.git(repository)).flatten() else { return };
        let elsewhere = git.only_on_other_branches();
        let commits = repository.commits.iter().filter(|commit| elsewhere.contains(commit));
        let files = commits.flat_map(|commit| git.differences(Some(&format!("{commit}^")), commit)).take(MAX_COMPARED);
        let files: Vec<_> = files
            .map(|file| (name::below(&repository.folder, &file.path), [Id::parse(&file.old), Id::parse(&file.new)]))
            .collect();
        let contents = snapshots
            .read(files.iter().flat_map(|(name, ids)| ids.iter().flatten().map(move |id| (name, *id, Kept::InGit))));
        for (name, ids) in &files {
            let path = self.shown(&name::path(name, &snapshots.root));
            let diff = committed_diff(&contents, *ids)
                .filter(|_| note::summary_only(&path, false).is_none())
                .unwrap_or_default();
            self.changes.push(Change { diff, ..Change::new(path, Note::Elsewhere) });
        }
    }

    /// Edits from before the first snapshot or the last commit, and those of files that are ignored or elsewhere.
    fn add_recorded(&mut self, input: &AttributionInput) {
        let project = input.project;
        let mut commits = input
            .ledger
            .calls()
            .filter(|(.., call)| call.git_actions.iter().any(|git_action| git_action.verb == GitVerb::Commit));
        let last_commit = commits.next_back().map_or(0, |(.., call)| call.when.serial);
        let is_shown = |recorded: &str, serial: u64| {
            let path = name::resolve(recorded, project);
            let name = name::of(&path, &project.root);
            let came_and_went = !path.is_file()
                && path.starts_with(&project.root)
                && !self.changes.iter().any(|change| change.note == Note::NotKept);
            let is_watched = self
                .snapshots
                .as_ref()
                .is_some_and(|all| serial > all.marks[0].calls && (all.watch(&name) || came_and_went));
            let is_compared = self.against_head.iter().any(|view| serial >= last_commit && view.watch(&name));
            let lacks_diff = self
                .changes
                .iter()
                .any(|change| matches!(change.note, Note::NotKept | Note::Paused) && change.path == self.shown(&path));
            // A snapshot that was taken after the edit shows no change, though the edit stands.
            let was_missed = || {
                !self.weaves.contains_key(&path)
                    && recorded::first_edit_stands(input.ledger, recorded, &path)
                    && !self.changes.iter().any(|change| change.path == self.shown(&path))
            };
            (is_watched || is_compared) && !lacks_diff && !was_missed()
        };
        let mut changes = recorded::changes(input.ledger, is_shown, |path| self.shown(&name::resolve(path, project)));
        changes
            .retain(|change| !self.changes.iter().any(|shown| shown.path == change.path && shown.note == change.note));
        self.changes.extend(changes);
    }

    fn rank(&mut self) {
        self.changes.sort_by_key(|change| {
            (change.author != Author::Agent, is_scratch(&change.path), note::is_minor(&change.path), !change.is_recent)
        });
    }

    fn shown(&self, path: &Path) -> String {
        name::of(path, &self.root).to_string()
    }
}

/// The agent's part of a file's change, and the part whose author is unknown.
fn woven_changes(history: &History, weave: &Weave, named: &Change) -> Vec<Change> {
    let note = history.note(weave);
    let change = |author, diff: String| Change {
        path: named.path.clone(),
        note: note.clone(),
        // The files were compared as they are. Only what is sent is redacted.
        diff: if note == Note::Generated { String::new() } else { excerpt(&diff, MAX_DIFF) },
        author,
        is_shared: weave.has_work_of(Author::Other),
        ..*named
    };
    let diffs = [Author::Agent, Author::Unknown].map(|author| (author, weave.diff_of(author)));
    let mut changes: Vec<_> =
        diffs.into_iter().filter(|(_, diff)| !diff.is_empty()).map(|(author, diff)| change(author, diff)).collect();
    let has_no_lines_to_show =
        note != Note::Changed && !history.is_undone() && !history.has_incoming() && !weave.has_work_of(Author::Other);
    if changes.is_empty() && has_no_lines_to_show {
        changes.push(change(named.author, String::new()));
    }
    changes
}

fn committed_diff(contents: &Contents, [old, new]: [Option<Id>; 2]) -> Option<String> {
    let text = |id| history::as_text(contents, id).ok();
    Some(excerpt(&weave::unified(&text(old)?, &text(new)?), MAX_DIFF))
}

/// The repositories in which the agent was seen writing and that no snapshot covers, its own among them.
fn unwatched_repositories(snapshots: Option<&Snapshots>, input: &AttributionInput) -> Vec<PathBuf> {
    let AttributionInput { ledger, project, .. } = input;
    let edited = ledger.edited.iter().filter_map(|path| Some(name::resolve(path, project).parent()?.to_owned()));
    let visited = ledger.wrote_in.iter().map(|folder| name::resolve(folder, project));
    let folders: BTreeSet<_> = edited.chain(visited).chain([project.folder.clone()]).collect();
    let repositories: BTreeSet<_> = folders
        .iter()
        .map(|folder| Project::of(folder))
        .filter(|other| other.is_git() && !other.holds_home())
        .map(|other| other.root)
        .collect();
    let is_watched = |root: &PathBuf| {
        snapshots.is_some_and(|all| all.repositories.iter().any(|known| known.folder == name::of(root, &all.root)))
    };
    repositories.into_iter().filter(|root| !is_watched(root)).take(MOST_OTHER_REPOSITORIES).collect()
}
