//! For a repository with no snapshot from before the work: its files against `HEAD`. The user's uncommitted work is
//! among the differences, so only lines that an edit call recorded count as the agent's.

use super::attribute::Found;
use super::content::{Content, MAX_COPIES};
use super::repository::Repository;
use super::{AttributionInput, Event, Mark, Snapshots, walk};
use crate::workspace::author::{Author, Calls, Period};
use crate::workspace::name::{self, Name};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

const MOST_FILES: usize = 5000;

impl Snapshots {
    /// `None` where git cannot tell.
    pub fn against_head(repository: &Path, input: &AttributionInput) -> Option<Snapshots> {
        let root = &input.project.root;
        let mut view = Snapshots { root: root.clone(), ..Snapshots::default() };
        let repository = Repository::as_of(name::of(repository, root), root, i64::MAX);
        let dirty = view.git(&repository)?.dirty()?;
        let committed = repository.first_files(root);
        let names = dirty.iter().take(MOST_FILES).map(|path| name::below(&repository.folder, path));
        let mut found: Vec<_> = names.filter_map(|name| view.differing(name, &committed)).collect();
        view.repositories.push(repository);
        view.marks.push(Mark::default());
        let session = Period { from: 0, to: input.last_active, calls_before: 0, is_in_turn: true };
        if !input.is_followed {
            found.iter_mut().for_each(in_hindsight(session, input));
        }
        view.attribute(found, session, 0, input);
        Some(view)
    }

    /// All that differs from the commit `base`, as one author's work. For a branch, or a session that no hook saw.
    pub fn since_commit(root: &Path, base: &str) -> Option<Snapshots> {
        let mut view = Snapshots { root: root.to_owned(), marks: vec![Mark::default(); 2], ..Snapshots::default() };
        let repository = Repository { start: Some(base.to_owned()), ..Repository::default() };
        let git = view.git(&repository)?;
        let committed = repository.first_files(root);
        let names: BTreeSet<_> =
            git.differences(Some(base), "HEAD").into_iter().map(|file| file.path).chain(git.dirty()?).collect();
        let found: Vec<_> = names.into_iter().filter_map(|name| view.differing(name, &committed)).collect();
        let sources = view.sources(&found);
        for file in found.iter().filter(|file| !Content::are_same(file.old, file.new)) {
            let event = file.event(1, 0, sources.get(&file.name).copied());
            view.events.push(Event { rest: Author::Agent, is_blurred: false, ..event });
        }
        view.repositories.push(repository);
        Some(view)
    }

    fn differing(&mut self, name: Name, committed: &HashMap<Name, Content>) -> Option<Found> {
        let path = name::path(&name, &self.root);
        let old = committed.get(&name).copied();
        let new = walk::stat(&path).map(|stat| self.copies.take(&path, &stat, old, MAX_COPIES));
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
