//! For a repository with no snapshot from before the work: its files against `HEAD`. The user's uncommitted work is
//! among the differences, so only lines that an edit call recorded count as the agent's.

use super::attribute::Found;
use super::content::{Content, Kept};
use super::copies::Original;
use super::repository::Repository;
use super::take::folders_of;
use super::walk::Folders;
use super::{AttributionInput, Event, FolderEvent, Mark, Snapshots, walk};
use crate::git::Git;
use crate::workspace::author::{Author, Calls, Period};
use crate::workspace::name::{self, Name};
use anyhow::{Context, Result};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

const MOST_FILES: usize = 5000;

/// What git says of the files, against the commit at which a branch starts.
struct Start {
    committed: HashMap<Name, Content>,
    /// Those that may differ now.
    names: BTreeSet<Name>,
    /// Those of them whose change is not committed.
    dirty: BTreeSet<Name>,
}

impl Snapshots {
    /// `None` where git cannot tell.
    pub fn against_head(repository: &Path, input: &AttributionInput) -> Option<Snapshots> {
        let root = &input.project.root;
        let mut view = Snapshots { root: root.clone(), ..Snapshots::default() };
        let repository = Repository::as_of(name::of(repository, root), root, i64::MAX);
        let dirty = view.git(&repository)?.dirty()?;
        let committed = repository.first_files(root);
        let names = dirty.iter().take(MOST_FILES).map(|path| name::below(&repository.folder, path));
        let names: Vec<_> = names.collect();
        view.repositories.push(repository);
        let mut found: Vec<_> = names.into_iter().filter_map(|name| view.differing(name, &committed)).collect();
        view.marks.push(Mark::default());
        let session = Period { from: 0, to: input.last_active, calls_before: 0, is_in_turn: true };
        if !input.is_followed {
            found.iter_mut().for_each(in_hindsight(session, input));
        }
        view.attribute(found, session, 0, input);
        Some(view)
    }

    /// All that differs from the commit `base`, as one author's work. For a branch, or a session that no hook saw.
    pub fn since_commit(root: &Path, base: &str, own_folder: &Path) -> Result<Snapshots> {
        let mut view = Snapshots::of_disk(root, own_folder)?;
        view.marks.insert(0, Mark::default());
        let Start { committed, names, dirty } = view.start_at(base).context("git could not list the changes")?;
        let differing = |name: Name| {
            let (old, new) = (committed.get(&name).copied(), view.files.get(&name).map(|file| file.content));
            let time = walk::last_change(&name::path(&name, root))?;
            // Git would not list a file whose endings it converts itself.
            let differs = !Content::are_same(old, new)
                || new.is_some_and(|new| new.has_converted_endings() && dirty.contains(&name));
            let old = old.map(|old| {
                if differs && Content::are_same(Some(old), new) { Content { kept: Kept::InGit, ..old } } else { old }
            });
            differs.then_some(Found { name, old, new, time, is_blurred: false })
        };
        let found: Vec<_> = names.into_iter().filter_map(differing).collect();
        let sources = view.sources(&found);
        let event = |file: &Found| Event { rest: Author::Agent, ..file.event(1, 0, sources.get(&file.name).copied()) };
        view.events = found.iter().map(event).collect();
        // A commit has only the folders that hold its files.
        let then: Folders = folders_of(committed.keys(), &view.folders).collect();
        let touched = folders_of(found.iter().map(|file| &file.name), &view.folders).map(|(name, _)| name);
        let event = |name: Name| FolderEvent { old: then.get(&name).copied(), name, mark: 1 };
        view.folder_events = touched.map(event).collect();
        Ok(view)
    }

    /// Has the repository start at `base`, and each submodule at the commit that it pins.
    fn start_at(&mut self, base: &str) -> Option<Start> {
        let (mut committed, mut names, mut dirty) = (HashMap::new(), BTreeSet::new(), BTreeSet::new());
        let top = Git::open(&self.root).filter(|_| !self.repositories.is_empty())?;
        for (place, repository) in self.repositories.iter_mut().enumerate() {
            let start = if place == 0 { Some(base.to_owned()) } else { top.pinned(base, &repository.folder) };
            let (Some(start), Some(git)) = (start, Git::open(&name::path(&repository.folder, &self.root))) else {
                continue;
            };
            let changed = git.differences(Some(&start), "HEAD").into_iter();
            names.extend(changed.map(|file| name::below(&repository.folder, &file.path)));
            dirty.extend(git.dirty()?.iter().map(|path| name::below(&repository.folder, path)));
            repository.start = Some(start);
            committed.extend(repository.first_files(&self.root));
        }
        names.extend(dirty.iter().cloned());
        Some(Start { committed, names, dirty })
    }

    fn differing(&mut self, name: Name, committed: &HashMap<Name, Content>) -> Option<Found> {
        let path = name::path(&name, &self.root);
        let old = committed.get(&name).copied();
        let naming = self.repository_of(&name)?.naming;
        let take = |stat| {
            self.copies.take(&Original { path: &path, stat: &stat, naming, old, indexed: None, is_first: false })
        };
        let new = walk::stat(&path).map(take);
        (old.is_some() || new.is_some()).then_some(Found {
            time: walk::last_change(&path)?,
            name,
            old,
            new,
            is_blurred: true,
        })
    }
}

/// `cg review` may meet files that were copied after the session, whose times say nothing. It sends no agent back, so
/// it takes a command's word for the files that it names.
fn in_hindsight<'a>(session: Period, input: &AttributionInput<'a>) -> impl Fn(&mut Found) + 'a {
    let calls = Calls::during(session, input.ledger, input.project);
    let ended = input.ledger.last_time().unwrap_or(i64::MAX);
    let root = &input.project.root;
    move |file| {
        if *file.time.start() > ended {
            file.time = 0..=ended;
        }
        file.is_blurred = !calls.names(&name::path(&file.name, root));
    }
}
