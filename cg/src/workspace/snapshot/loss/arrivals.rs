//! What has come to other places in a turn, where moved work would be.

use super::texts::Texts;
use super::{Group, Touched, lines};
use crate::workspace::name::{self, Name};
use crate::workspace::snapshot::{AttributionInput, Content, Id, Kept, Snapshots};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

/// Moved lines are looked for in so many of the files that the turn has written, and as many that it has committed.
const MOST_SEARCHED: usize = 500;
const MOST_DESTINATIONS: usize = 50;

/// A file that git has put back as it is committed brings nothing.
pub struct Arrivals {
    /// The contents of the files that were written.
    pub written: HashSet<Id>,
    /// Those of the files that were not, or that git has put back, as under its old name for a file that had been renamed.
    pub already_there: HashSet<Id>,
    /// A new file has come that is too large to be known by its content.
    pub has_unread_file: bool,
    /// For a file that was moved, its new name and content.
    pub moves: HashMap<Name, (Name, Content)>,
    /// The letters of the new lines in the files, commits and stashes.
    pub lines: HashSet<u64>,
    /// The paths outside the snapshots that the agent's commands name, as `mv` does its target.
    pub destinations: Vec<PathBuf>,
}

/// A touched file with its content now, and the committed one.
type Written<'a> = (&'a Touched<'a>, Content, Option<Id>);

impl Arrivals {
    pub fn of(all: &Snapshots, groups: &[Group], texts: &Texts, input: &AttributionInput) -> Arrivals {
        let touched = || groups.iter().flat_map(|(git, files)| files.iter().map(move |file| (git, file)));
        let written =
            touched().filter_map(|(git, file)| Some((file, file.now?, git.committed.get(file.name).copied())));
        let (restored, written): (Vec<_>, Vec<_>) = written.partition(|(_, now, committed)| Some(now.id) == *committed);
        let moves = written.iter().flat_map(|(file, now, _)| {
            file.events
                .iter()
                .filter_map(|event| Some((event.moved_from.as_ref()?.0.clone(), (file.name.clone(), *now))))
        });
        let names: HashSet<_> = touched().map(|(_, file)| file.name).collect();
        let wanted: HashSet<_> = touched().filter_map(|(_, file)| Some(file.before?.id)).collect();
        let untouched = all.files().filter(|(name, content)| wanted.contains(&content.id) && !names.contains(name));
        Arrivals {
            written: written.iter().map(|(_, now, _)| now.id).collect(),
            already_there: untouched
                .map(|(_, content)| content.id)
                .chain(restored.iter().map(|(_, now, _)| now.id))
                .collect(),
            has_unread_file: written.iter().any(|(file, now, _)| file.before.is_none() && !now.has_bytes()),
            moves: moves.collect(),
            lines: new_lines(&written, groups, texts),
            destinations: destinations(all, input),
        }
    }
}

fn new_lines(written: &[Written], groups: &[Group], texts: &Texts) -> HashSet<u64> {
    let in_git = |id: Option<Id>| id.map(|id| (id, Kept::InGit));
    let of_files = written.iter().take(MOST_SEARCHED).map(|(file, now, committed)| {
        (file.name, [Some((now.id, now.kept)), file.before.map(|old| (old.id, old.kept)), in_git(*committed)])
    });
    let versions = groups.iter().flat_map(|(git, _)| git.versions().unwrap_or_default());
    let of_commits = versions.filter(|version| version.is_new).take(MOST_SEARCHED);
    let of_commits =
        of_commits.map(|version| (&version.name, [in_git(Some(version.id)), in_git(version.parents), None]));
    let all = Vec::from_iter(of_files.chain(of_commits));
    texts.fetch(all.iter().flat_map(|(name, sides)| sides.iter().flatten().map(|(id, kept)| (*name, *id, *kept))));
    let new_in = |(_, sides): &(_, [Option<(Id, Kept)>; 3])| {
        let [new, old, committed] = sides.map(|side| texts.start(side.map(|(id, _)| id)));
        Vec::from_iter(lines::only_in(&new, &[&old, &committed]).iter().map(|line| line.letters))
    };
    all.iter().flat_map(new_in).collect()
}

fn destinations(all: &Snapshots, AttributionInput { ledger, project, .. }: &AttributionInput) -> Vec<PathBuf> {
    let patches = ledger.activity.patches.iter().rev().filter(|patch| patch.when.turn + 1 >= ledger.turn);
    let paths =
        patches.filter(|patch| patch.by_shell && !patch.deleted).map(|patch| name::resolve(&patch.path, project));
    let is_unwatched = |path: &PathBuf| {
        let name = name::of(path, &all.root);
        !all.files.contains_key(&name) && !all.folders.contains_key(&name) && path.symlink_metadata().is_ok()
    };
    paths.filter(is_unwatched).take(MOST_DESTINATIONS).collect()
}
